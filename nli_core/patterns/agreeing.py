"""Changing the verbs that have to agree with a correction.

When “informations” loses its ending, “there are” before it must become “there is”. When “she cook”
gains one, so must the verb of “and clean”.
"""

from typing import NamedTuple

from nli_core.patterns.dictionaries import inflect, lemmas
from nli_core.patterns.forms import verb_for_number
from nli_core.patterns.rules import MOST_WORDS
from nli_core.patterns.words import Word

_SUBJECTS = ("nsubj", "nsubjpass")
_QUANTITIES = ("lot", "lots", "plenty", "some", "most", "all")
"""In “a lot of money is”, the verb agrees with the noun after these."""


class Widened(NamedTuple):
    """A match and its drafts, with any verb that had to change."""

    words: list[Word]
    drafts: list[str]
    all_agree: bool
    """False if such a verb is too far away for one mark to cover it."""


class _Change(NamedTuple):
    verb: Word
    texts: list[str]
    """What the verb becomes with each draft."""


def take_in_verbs(words: list[Word], drafts: list[str]) -> Widened:
    """Widen a match, and the drafts of its correction, by a verb that has to change with them.

    Parameters
    ----------
    words : list of Word
        The match.
    drafts : list of str
        The texts that could replace it, the likeliest first.

    Returns
    -------
    Widened
        The match as it was, if no verb depends on it or that verb is too far away.
    """
    if not drafts or not all(drafts):
        return Widened(words, drafts, True)
    change = _verb_of_changed_noun(words, drafts) or _verb_joined_to_changed_verb(words[-1], drafts)
    if change is None:
        return Widened(words, drafts, True)

    verb = change.verb
    first, last = words[0].place, words[-1].place
    places = range(min(first, verb.place), max(last, verb.place) + 1)
    wider = [Word(verb.essay, place) for place in places]
    if verb.glued or sum(not word.glued for word in wider[1:]) >= MOST_WORDS:
        return Widened(words, drafts, change.texts[0] == verb.lower)

    pairs = zip(drafts, change.texts, strict=True)
    if verb.place < first:
        between = verb.essay.text[verb.end : words[0].start]
        return Widened(wider, [text + between + draft for draft, text in pairs], True)
    between = verb.essay.text[words[-1].end : verb.start]
    if change.texts[0].endswith("ing"):  # As in “enjoys to sing and to dance”.
        between = between.removesuffix("to ")
    return Widened(wider, [draft + between + text for draft, text in pairs], True)


def _verb_of_changed_noun(words: list[Word], drafts: list[str]) -> _Change | None:
    """The verb outside a match whose subject is in it, if a draft gives that another number."""
    for from_end, noun in enumerate(reversed(words), 1):
        verb = _agreeing_verb(noun) if noun.tag in ("NN", "NNS") else None
        if verb is None or verb in words:
            continue
        numbers = [_is_plural_in(draft, noun, from_end) for draft in drafts]
        texts = [verb_for_number(verb, plural) for plural in numbers]
        is_changed = any(plural != (noun.tag == "NNS") for plural in numbers)
        # A lesser suggestion is no reason to mark more words than the next.
        deciding = texts if verb.place == words[-1].place + 1 else texts[:1]
        if is_changed and set(deciding) != {verb.lower}:
            return _Change(verb, texts)
    return None


def _agreeing_verb(noun: Word) -> Word | None:
    """The verb or auxiliary that shows a noun's number, if one does."""
    of = noun.head
    if of and of.lower == "of" and of.head and of.head.lower in _QUANTITIES:
        noun = of.head
    verb = noun.head
    if verb is None or noun.relation not in (*_SUBJECTS, "attr") or noun.child("conj"):
        return None
    if noun.relation == "attr" and not verb.child("expl"):
        return None
    verb = verb.child("aux", "auxpass") or verb
    return verb if verb.tag in ("VBZ", "VBP") or verb.lower in ("was", "were") else None


def _is_plural_in(draft: str, noun: Word, from_end: int) -> bool:
    """Whether a draft has a noun in the plural. It is as far from the end as in the match."""
    tokens = draft.lower().split()
    if noun.lower in tokens or from_end > len(tokens):
        return noun.tag == "NNS"
    new = tokens[-from_end]
    return new == "people" or lemmas(new, "noun")[:1] not in ([], [new])


def _verb_joined_to_changed_verb(verb: Word, drafts: list[str]) -> _Change | None:
    """The bare verb after “and”, if the drafts give an ending to the one before it."""
    joined = verb.child("conj") if verb.tag in ("VB", "VBP") else None
    if joined is None or joined.tag not in ("VB", "VBP") or joined.child(*_SUBJECTS):
        return None
    helper = joined.child("aux")
    if helper and helper.lower != "to":
        return None

    tags = {inflect(verb.lower, tag): tag for tag in ("VBN", "VBD", "VBZ", "VBG")}
    texts = []
    for draft in drafts:
        tag = tags.get(draft.split()[-1].lower())
        text = inflect(joined.lower, tag) if tag else None
        texts.append(text or joined.lower)
    return _Change(joined, texts) if texts[0] != joined.lower else None
