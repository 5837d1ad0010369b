"""The changes that a correction can make to a word, such as the `.ing` in `{2.ing}`.

Each takes the word's text so far, in small letters, and the token that it stands for.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nli_core.patterns.dictionaries import (
    WordClass,
    indefinite_articles,
    inflect,
    lemmas,
    pair_frequency,
    words_starting,
)
from nli_core.patterns.spelling import guess_words
from nli_core.patterns.words import Word


class Choices(NamedTuple):
    """Texts that could stand in one place, the likeliest first. There are none if none is known."""

    texts: list[str]
    sure: bool = True
    """Whether the first is safe to put in."""


Form = Callable[[str, Word], Choices]

_CLASS_OF_TAG: dict[str, WordClass] = {"N": "noun", "V": "verb", "J": "adj"}
_SURE_TAGS = {"was": "VBD", "were": "VBD", "did": "VBD", "is": "VBZ", "'s": "VBZ"}
"""The parser can mistake these where the words around them are wrong."""
_SUBJECT_PRONOUNS = ("i", "he", "she", "we", "they")
_PLURAL_PRONOUNS = ("we", "you", "they", "these", "those", "people", "many", "both", "some")
_PAST_TIMES = ("yesterday", "ago")
_PAST_MODALS = ("could", "would")
_ARTICLE_COUNTS = {"the": 133_000, "a": 60_000, "an": 9_700}
"""The sum of `pair_frequency` over the pairs that start with each."""
_PLURAL_MARGIN = 3
"""Writers leave out an article more often than a plural's ending."""


def inflect_like(text: str, word: Word | None, model: Word) -> Choices:
    """A verb in the form that `model` has: `make` like the `did` of “I did” is `made`."""
    lemma = _lemma(text, word, "verb") if word else text
    tag = _SURE_TAGS.get(model.lower, model.tag)
    if lemma == "be" and tag in ("VBD", "VBZ", "VBP"):
        return Choices([_form_of_be(_subject(model), past=tag == "VBD")])
    if tag in ("VBD", "VBN", "VBG", "VBZ"):
        return _known(inflect(lemma, tag))
    return Choices([lemma])


def _known(text: str | None) -> Choices:
    return Choices([text] if text else [])


def _lemma(text: str, word: Word, word_class: WordClass) -> str:
    """The table's lemma. The parser's can be wrong just where the writer was."""
    known = lemmas(text, word_class)
    if text != word.lower and text in known:  # A list has put it in, as a lemma.
        return text
    if word.lemma in known and word.lemma != text:
        return word.lemma
    if known:
        return known[0]
    return word.lemma if text == word.lower else text


def _inflected(tag: str, text: str, word: Word) -> Choices:
    lemma = _lemma(text, word, _CLASS_OF_TAG[tag[0]])
    return _known(inflect(lemma, tag))


def _base(text: str, word: Word) -> Choices:
    is_verb = lemmas(text, "verb") and word.pos != "NOUN"
    return Choices([_lemma(text, word, "verb" if is_verb else "noun")])


def verb_for_number(verb: Word, plural: bool) -> str:
    """A verb that shows number, such as `goes` or `were`, for a singular or plural subject."""
    if verb.lower in ("was", "were"):
        return "were" if plural else "was"
    lemma = _lemma(verb.lower, verb, "verb")
    if plural:
        return "are" if lemma == "be" else lemma
    return inflect(lemma, "VBZ") or verb.lower


def _singular(text: str, word: Word) -> Choices:
    if word.tag == "VBP" or text in ("are", "were", "have"):
        return Choices([verb_for_number(word, plural=False)])
    return Choices(["person" if text == "people" else _lemma(text, word, "noun")])


def _plural(text: str, word: Word) -> Choices:
    if word.tag == "VBZ" or text == "was":
        return Choices([verb_for_number(word, plural=True)])
    return _inflected("NNS", text, word)


def _present(text: str, word: Word) -> Choices:
    """The present tense that agrees with the subject."""
    lemma = _lemma(text, word, "verb")
    be = _form_of_be(_subject(word), past=False)
    if lemma == "be":
        return Choices([be])
    return _known(inflect(lemma, "VBZ") if be == "is" else lemma)


def _past(text: str, word: Word) -> Choices:
    if _lemma(text, word, "verb") == "be":
        return Choices([_form_of_be(_subject(word), past=True)])
    return _inflected("VBD", text, word)


def _subject(verb: Word) -> Word | None:
    """The noun or pronoun that a verb has to agree with."""
    before = verb.before
    while before and before.pos in ("AUX", "ADV", "PART"):
        before = before.before
    if before and before.lower in _SUBJECT_PRONOUNS and before.relation != "conj":
        return before
    main = verb.head if verb.relation in ("aux", "auxpass") and verb.head else verb
    subject = main.child("nsubj", "nsubjpass") or main.child("attr")
    if subject is None and main.relation == "conj" and main.head:
        return _subject(main.head)
    if subject and subject.lower in ("who", "which", "that") and main.relation == "relcl":
        return main.head
    return subject or before


def _is_plural(subject: Word | None) -> bool:
    if subject is None:
        return False
    is_plural_noun = subject.tag in ("NNS", "NNPS")
    return is_plural_noun or subject.lower in _PLURAL_PRONOUNS or bool(subject.child("conj"))


def _form_of_be(subject: Word | None, past: bool) -> str:
    if _is_plural(subject):
        return "were" if past else "are"
    if past:
        return "was"
    return "am" if subject and subject.lower == "i" else "is"


def _share_of_past(word: Word) -> float:
    """How much of the text around a word is in the past tense, from 0 to 1.

    Nearer verbs count for more. With no verbs around, it is the present.
    """
    past, present = 0.0, 0.1
    sentence = word.sentence
    for other in word.nearby(back=30, ahead=15):
        weight = (3 if other.place in sentence else 1) / math.sqrt(abs(other.place - word.place))
        tag = other.tag
        if tag == "VBD" or other.lower in _PAST_TIMES:
            past += weight
        elif tag in ("VBZ", "VBP") or (tag == "MD" and other.lower not in _PAST_MODALS):
            present += weight
    return past / (past + present)


def _by_tense(present: str | None, past: str | None, word: Word) -> Choices:
    share = _share_of_past(word)
    ranked = [past, present] if share > 0.5 else [present, past]
    if share < 0.15:
        return _known(present)
    return Choices([text for text in ranked if text], sure=False)


def _third_person(text: str, word: Word) -> Choices:
    """`lives`, or `lived` where the text around it is in the past."""
    lemma = _lemma(text, word, "verb")
    return _by_tense(inflect(lemma, "VBZ"), inflect(lemma, "VBD"), word)


def _with_helper(helper: str, text: str, word: Word) -> Choices:
    """A word after the form of `be` or `do` that fits the subject and the tense around it."""
    subject = _subject(word)
    if text == "born":
        return Choices([f"{_form_of_be(subject, past=True)} {text}"])
    if helper == "be":
        present, past = _form_of_be(subject, past=False), _form_of_be(subject, past=True)
    else:
        present = "does" if _form_of_be(subject, past=False) == "is" else "do"
        past = "did"
    return _by_tense(f"{present} {text}", f"{past} {text}", word)


def _with_indefinite_article(text: str, word: Word) -> Choices:
    return Choices([f"{indefinite_articles(text)[0]} {text}"])


def _counted(text: str, word: Word) -> Choices:
    """As `a-or-the`, but a noun that is usually plural in its place is first made plural."""
    with_article = _with_either_article(text, word).texts
    is_whole_phrase = word.tag == "NN" and word.relation != "compound"
    plural = inflect(text, "NNS") if is_whole_phrase else None
    if plural and word.before and _is_usually_plural(word.before.lower, text, plural):
        return Choices([plural, *with_article], sure=False)
    return Choices(with_article, sure=False)


def _is_usually_plural(before: str, noun: str, plural: str) -> bool:
    """Whether “for students” is commoner than “for a student” and than “for the student”.

    Only pairs of words were counted, so a count of three is estimated from its two pairs.
    """
    with_article = [
        pair_frequency(before, article) * pair_frequency(article, noun) / _ARTICLE_COUNTS[article]
        for article in (indefinite_articles(noun)[0], "the")
    ]
    return pair_frequency(before, plural) > _PLURAL_MARGIN * max(with_article)


def _with_either_article(text: str, word: Word) -> Choices:
    """The first word of a noun phrase after `a` and after `the`, the likelier first."""
    articles = [indefinite_articles(text)[0], "the"]
    if _log_odds_of_the(word, indefinite=articles[0]) > 0:
        articles.reverse()
    return Choices([f"{article} {text}" for article in articles], sure=False)


def _log_odds_of_the(first: Word, indefinite: str) -> float:
    """How much likelier `the` is than `a` before the `first` word of a noun phrase.

    The weights are from a logistic regression on the articles in JFLEG's corrected `dev`. The one
    for a preposition is set from the articles that its writers left out. It has single sentences,
    so the weight for an earlier mention is an estimate.
    """
    noun = first
    while noun.after and (noun.pos != "NOUN" or noun.after.pos == "NOUN"):
        noun = noun.after
    before = first.before

    def log_frequency(article: str) -> float:
        frequency = pair_frequency(article, first.lower) + 0.5
        if before:
            frequency *= (pair_frequency(before.lower, article) + 0.5) / _ARTICLE_COUNTS[article]
        return math.log(frequency)

    odds = 0.6 * (log_frequency("the") - log_frequency(indefinite))
    if before and before.pos in ("VERB", "AUX"):
        odds -= 0.25
    if before and before.lemma in ("be", "have", "become", "as"):
        odds -= 0.7
    if before and before.pos == "ADP" and before.lower not in ("of", "to"):
        odds -= 0.75
    if first.tag in ("JJ", "JJR", "RB"):
        odds -= 0.8
    if noun.after and noun.after.lower == "of":
        odds += 0.4
    if noun.relation in ("nsubj", "nsubjpass"):
        odds += 1.5
    if f" {noun.lower}" in first.essay.text[: first.start].lower():
        odds += 0.9
    return odds


def _is_abbreviation(text: str, word: Word) -> bool:
    """Whether a word is the start of a longer one, with a full stop that ends no sentence."""
    following = [other.text for other in word.nearby(back=0, ahead=2)]
    if len(following) < 2 or following[0] != "." or not following[1].islower():
        return False
    return any(longer.startswith(text) for longer in words_starting(text[0]))


def _spelt(text: str, word: Word) -> Choices:
    before, after = (other.lower if other else "" for other in (word.before, word.after))
    if _is_abbreviation(text, word):
        return Choices([])
    could_be_noun = word.before is not None or word.pos in ("PROPN", "NOUN")
    may_be_name = not word.text.islower() and could_be_noun
    is_noun = word.tag == "NN"
    essay = word.essay.vocabulary
    guess = guess_words(text, before, after, essay, may_be_name=may_be_name, is_noun=is_noun)
    return Choices(guess.words, guess.sure)


FORMS: dict[str, Form] = {
    "base": _base,
    "s": partial(_inflected, "VBZ"),
    "ing": partial(_inflected, "VBG"),
    "present": _present,
    "past": _past,
    "participle": partial(_inflected, "VBN"),
    "s-or-past": _third_person,
    "with-be": partial(_with_helper, "be"),
    "with-do": partial(_with_helper, "do"),
    "plural": _plural,
    "singular": _singular,
    "er": partial(_inflected, "JJR"),
    "est": partial(_inflected, "JJS"),
    "a": _with_indefinite_article,
    "a-or-the": _with_either_article,
    "counted": _counted,
    "lower": lambda text, word: Choices([text]),
    "capital": lambda text, word: Choices([text.capitalize()]),
    "spelt": _spelt,
}
