"""Which word a misspelling stands for.

The known words that look like it are ranked by a weighted sum of a few measures: how far their
letters and their sounds are from the misspelling's, how common they are, and how well they fit the
words around them. A difference of 1 between two scores is a factor of e between their odds. The
weights come from a conditional logit on JFLEG's `dev` and some model-written misspellings, and were
then rounded and adjusted.
"""

import math
import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from nli_core.annotate.lexicon import is_misspelt, lexicon
from nli_core.patterns.dictionaries import (
    has_pronunciation,
    inflect,
    is_name,
    pair_frequency,
    words_starting,
)


class Measures(NamedTuple):
    """What speaks for or against a known word, as the one that a misspelling stands for."""

    edits: float
    """Letters added, left out, replaced or swapped."""
    consonant_edits: float = 0
    """The same for the consonants alone, once both words are spelt as they sound."""
    letters_added: float = 0
    """How much longer the misspelling is. Writers leave out more letters than they add."""
    only_left_out: float = 0
    """Whether the misspelling has no letter that the word lacks, unless by doubling one."""
    other_first_letter: float = 0
    same_letters: float = 0
    """Whether only the order of the letters differs."""
    same_sound: float = 0
    wrong_inflection: float = 0
    """Whether the misspelling is the word's lemma with a regular ending, as `babys` is."""
    log_frequency: float = 0


_WEIGHTS = Measures(
    edits=-2.2,
    consonant_edits=-1.2,
    letters_added=-0.4,
    only_left_out=1.6,
    other_first_letter=-0.9,
    same_letters=1.2,
    same_sound=1.4,
    wrong_inflection=1.3,
    log_frequency=0.55,
)
_PAIR_WEIGHT = 0.55
"""For the log frequency of a word together with the one before, and with the one after."""
_IN_ESSAY_WEIGHT = 1.5
"""For a word that the writer spells rightly elsewhere."""
_BRITISH_WEIGHT = 1.2
"""For a British spelling. It makes up for the counts of words, which are mostly American."""
_BRITISH = re.compile(r"our|is(?:e[ds]?|ing|ations?)$|mmes?$|tres?$|ll(?:ed|ing|ers?)$")
_LENGTH_WEIGHT = 0.5
"""For each letter: a long word is seldom near another by chance."""
_FOREIGN = 3.7
"""The score of the rival reading, that the word is foreign or new and spelt as it should be."""
_SHORT_FOREIGN_NOUN = 5.3
"""That score for a short noun, which is near some English word by chance."""
_NAME = 6.3
"""That score for a word with a capital."""
_LOANWORD = 7.0
"""That score for a word with an ending that few English words have."""
_LOANWORD_ENDING = re.compile(r"...(?:[iou]|os|(?<!e)as?)$")
_WORTH_OFFERING = 4.0
"""How far behind the best a word may be."""
_SURE = 0.9
"""The probability from which a word is safe to put in."""

_SHORT_WORD = 5
_SHORT_NOUN = 6
_MOST_CANDIDATES = 8
_MOST_IN_CONTEXT = 4
_LONGEST_WORD = 24
_WRITTEN_WORDS, _SPOKEN_WORDS = 550e9, 1.6e9
"""The sums of the counts in SymSpell's list, from books, and in pyspellchecker's, from films."""
_RAREST_PAIR_PER_BILLION = 30
_HIGHEST_PER_BILLION = 500_000
"""The very commonest words are seldom misspelt, so they count as no commoner than this."""

_SOUNDS = {
    "ph": "f",
    "ck": "k",
    "qu": "kw",
    "x": "ks",
    "wh": "w",
    "^kn": "n",
    "^wr": "r",
    "ght": "t",
    "(?:ss|[tsc])i(?=[aou])": "sh",
    "t?ch": "sh",
    "s?c(?=[eiy])": "s",
    "[cq]": "k",
    "d?g(?=[eiy])": "j",
    "z": "s",
    "e[ea]|ie|ei|y": "i",
    "oo|ou": "u",
    "e$": "",
}
_SOUND = re.compile("|".join(f"({letters})" for letters in _SOUNDS))
_SOUND_SPELLINGS = list(_SOUNDS.values())
_DOUBLE = re.compile(r"(.)(?=\1)")
_WITHOUT_VOWELS = str.maketrans("", "", "aeiou")
_SAME_START = ("ae", "ei", "ou", "ck", "cs", "fp", "gj", "vw")
"""First letters that writers take for one another."""
_PREFIX = re.compile(
    "anti|auto|bio|co|counter|crypto|cyber|de|e|eco|geo|hyper|inter|macro|mega|meta|micro|mid|mini"
    "|multi|nano|neo|neuro|non|over|post|pre|pro|pseudo|re|semi|socio|sub|super|tele|ultra|under"
)
_SUFFIXES = ("able", "ish", "less", "like", "ness")
_USUAL_COUNT = 300
"""The count in pyspellchecker's list from which a word is used to build others."""
_USUAL_PAIR = 8
"""The `pair_frequency` from which two words are taken to have been run together."""
_NEGATIVES = [f"{verb}n't" for verb in ("do", "does", "did", "is", "was", "were", "have", "could")]
_REGULAR_ENDINGS = {
    "ed": ("VBD", "VBN"),
    "ing": ("VBG",),
    "s": ("NNS", "VBZ"),
    "es": ("NNS",),
    "er": ("JJR",),
    "est": ("JJS",),
}


class Guess(NamedTuple):
    """The words that a misspelling may stand for, the likeliest first."""

    words: list[str]
    sure: bool


def guess_words(
    written: str,
    before: str,
    after: str,
    essay: Container[str],
    *,
    may_be_name: bool = False,
    is_noun: bool = False,
) -> Guess:
    """Rank the words that a word in no word list may stand for.

    Parameters
    ----------
    written, before, after : str
        The word and its neighbours, in small letters. A neighbour may be "".
    essay : container of str
        The other words of its text.
    may_be_name : bool
        Whether it has a capital. It must then be nearer to a known word to count as misspelt.
    is_noun : bool
        Whether it is used as a singular noun, as most loanwords are.

    Returns
    -------
    Guess
        With no words if none is near enough, as for most loanwords and new words.
    """
    if may_be_name and has_pronunciation(written):  # That dictionary is full of names.
        return Guess([], False)
    rival = _score_as_written(written, may_be_name, is_noun)
    scores = dict(_candidates(written))
    if max(scores.values(), default=rival) <= rival:
        return Guess([], False)
    for word in scores:
        parts = word.split()
        if len(scores) > 1:
            scores[word] += _PAIR_WEIGHT * math.log1p(pair_frequency(before, parts[0]))
            scores[word] += _PAIR_WEIGHT * math.log1p(pair_frequency(parts[-1], after))
        if word in essay and word not in lexicon("en").common:
            scores[word] += _IN_ESSAY_WEIGHT
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    total = sum(math.exp(score) for score in (*scores.values(), rival))
    sure = math.exp(scores[ranked[0]]) / total >= _SURE
    likely = [word for word in ranked if scores[word] > scores[ranked[0]] - _WORTH_OFFERING]
    return Guess([word.capitalize() if is_name(word) else word for word in likely], sure)


def _score_as_written(written: str, may_be_name: bool, is_noun: bool) -> float:
    """The score of the reading that a word is foreign or new, and spelt as it should be."""
    if _LOANWORD_ENDING.search(written):
        return _LOANWORD
    if may_be_name:
        return _NAME
    return _SHORT_FOREIGN_NOUN if is_noun and len(written) <= _SHORT_NOUN else _FOREIGN


@lru_cache(maxsize=8192)
def _candidates(written: str) -> list[tuple[str, float]]:
    """The best few words with their scores, whatever the context."""
    if len(written) > _LONGEST_WORD:
        return []
    scores = {}
    for word, measures in measure_candidates(written).items():
        weighted = sum(weight * value for weight, value in zip(_WEIGHTS, measures, strict=True))
        scores[word] = weighted + _LENGTH_WEIGHT * len(written)
        if word not in lexicon("en").frequencies and _BRITISH.search(word):
            scores[word] += _BRITISH_WEIGHT
    best = sorted(scores.items(), key=lambda item: (-item[1], item[0]))[:_MOST_IN_CONTEXT]
    if best and _is_coined(written, best[0][0]):
        return []
    return [(word, score) for word, score in best if score > best[0][1] - _WORTH_OFFERING]


def measure_candidates(written: str) -> dict[str, Measures]:
    """The known words, and pairs of words, that are anywhere near a misspelling."""
    inflected = _right_inflections(written)
    found = _look_alikes(written) | inflected
    measured = {
        word: _measure(written, word, word in inflected) for word in found if _is_word(word)
    }

    for negative in _NEGATIVES:
        if written.endswith(("nt", "not")) and OSA.distance(written, negative) <= 2:
            measures = _measure(written, negative.replace("'", ""), wrong_inflection=False)
            measured[negative] = measures._replace(log_frequency=math.log(_HIGHEST_PER_BILLION))
    for cut in range(1, len(written) - 1):
        first, second = written[:cut], written[cut:]
        if _may_be_run_together(first, second):
            log_count = math.log(pair_frequency(first, second) * _RAREST_PAIR_PER_BILLION)
            measured[f"{first} {second}"] = Measures(edits=1, log_frequency=log_count)
    return measured


def _look_alikes(written: str) -> set[str]:
    """The known words that are fewest edits away, or one more.

    Most misspellings are one edit from a usual word with the same first letter. The slower search,
    among rare words and with other first letters, is for the rest and for short words.
    """
    is_short = len(written) <= _SHORT_WORD
    edits = _usual_words_near(written, written[0], most_edits=2 if is_short else 3)
    if is_short or 1 not in edits.values():
        for letter in _other_first_letters(written[0]):
            edits |= _usual_words_near(written, letter, most_edits=2)
        edits |= dict.fromkeys(lexicon("en").near(written), 1)
    fewest = min(edits.values(), default=0)
    return {word for word, count in edits.items() if count <= fewest + 1}


def _usual_words_near(written: str, letter: str, most_edits: int) -> dict[str, float]:
    """The nearest usual words with a first letter, and how many edits away each is."""
    near = process.extract(
        written,
        words_starting(letter).keys(),
        scorer=OSA.distance,
        score_cutoff=most_edits,
        limit=_MOST_CANDIDATES,
    )
    return {word: edits for word, edits, _ in near}


def _measure(written: str, word: str, wrong_inflection: bool) -> Measures:
    ours, theirs = _describe(written), _describe(word)
    edits = OSA.distance(written, word)
    consonant_edits = OSA.distance(ours.consonants, theirs.consonants)
    lacks_letters = edits == len(word) - len(written)
    if wrong_inflection:  # That is one slip, however unlike the two words look.
        edits, consonant_edits = 1, 0
    return Measures(
        edits=edits,
        consonant_edits=consonant_edits,
        letters_added=max(len(written) - len(word), 0),
        only_left_out=lacks_letters or _DOUBLE.sub("", written) == _DOUBLE.sub("", word),
        other_first_letter=ours.sounds[:1] != theirs.sounds[:1],
        same_letters=ours.letters == theirs.letters,
        same_sound=ours.sounds == theirs.sounds,
        wrong_inflection=wrong_inflection,
        log_frequency=_log_frequency(word),
    )


def _log_frequency(word: str) -> float:
    """The log of a word's uses in a billion words, half of them written and half spoken."""
    written = words_starting(word[0]).get(word, 0) / _WRITTEN_WORDS
    spoken = lexicon("en").frequencies.get(word, 0) / _SPOKEN_WORDS
    return math.log(min(1 + 1e9 * (written + spoken) / 2, _HIGHEST_PER_BILLION))


class _Description(NamedTuple):
    letters: list[str]
    """In alphabetical order."""
    sounds: str
    """The word spelt roughly as it sounds."""
    consonants: str


@lru_cache(maxsize=16384)
def _describe(word: str) -> _Description:
    sounds = _SOUND.sub(lambda found: _SOUND_SPELLINGS[(found.lastindex or 1) - 1], word)
    sounds = _DOUBLE.sub("", sounds)
    consonants = sounds.translate(_WITHOUT_VOWELS)
    return _Description(sorted(word), sounds, consonants)


def _may_be_run_together(first: str, second: str) -> bool:
    """Two rarer words make a new compound, as in `fanfiction`, and so does a particle: `signup`."""
    known, common = lexicon("en").frequencies, lexicon("en").common
    if first not in known or second not in known:
        return False
    if (first not in common and second not in common) or second in ("up", "down", "off", "out"):
        return False
    return pair_frequency(first, second) > _USUAL_PAIR


def _is_word(word: str) -> bool:
    return word[0].isascii() and not is_misspelt(word)


def _other_first_letters(letter: str) -> list[str]:
    return [pair.replace(letter, "") for pair in _SAME_START if letter in pair]


def _right_inflections(written: str) -> set[str]:
    """What a wrongly made inflection stands for: `babies` for `babys`, `swam` for `swimmed`."""
    forms = set()
    for ending, tags in _REGULAR_ENDINGS.items():
        stem = written.removesuffix(ending)
        if stem == written or len(stem) < 3:
            continue
        stems = {stem, stem + "e"} if ending == "ed" else {stem}
        if stem[-1] == stem[-2]:
            stems.add(stem[:-1])
        for lemma in stems & lexicon("en").frequencies.keys():
            forms |= {inflect(lemma, tag) for tag in tags}
    return {form for form in forms if form}


def _is_coined(written: str, nearest: str) -> bool:
    """Whether a word is built from known parts, as `cyberbully` is, and no slip for another."""
    is_one_slip = OSA.distance(written, nearest) == 1
    sounds_alike = _describe(written).consonants == _describe(nearest).consonants
    if (is_one_slip or sounds_alike) and " " not in nearest:
        return False
    for cut in range(1, len(written) - 2):
        start, rest = written[:cut], written[cut:]
        if _PREFIX.fullmatch(start) and _is_usual(rest):
            return True
        if " " not in nearest and _is_usual(start) and (_is_usual(rest) or rest in _SUFFIXES):
            return True
    return False


def _is_usual(word: str) -> bool:
    return len(word) > 3 and lexicon("en").frequencies.get(word, 0) > _USUAL_COUNT
