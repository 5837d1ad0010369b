"""Making a rule's corrections fit the place where it matched.

A filled template is not yet English. In “I'm agree” the match starts inside a word, in “an more
easier way” the article has to follow, and in “DEPENDS OF” the new word needs capitals.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nli_core.patterns.agreeing import take_in_verbs
from nli_core.patterns.dictionaries import indefinite_articles, is_name
from nli_core.patterns.templates import Template
from nli_core.patterns.words import Word

MOST_SUGGESTIONS = 3

_SHORT_FORMS = ("n't", "nt", "'s", "'m", "'re", "'ve", "'ll", "'d")
_SPACE_BEFORE_SHORT_FORM = re.compile(r" (?=(?:n['’]t|['’](?:s|m|re|ve|ll|d))\b)", re.IGNORECASE)
_IRREGULAR_NEGATIVES = {"amn't": "am not", "willn't": "won't", "cann't": "can't"}
_ARTICLE_AND_WORD = re.compile(r"(?<!\S)(an?) (?=([^\W_]+))", re.IGNORECASE)
_SPACES = re.compile(r"\s+")


class Fix(NamedTuple):
    """What could stand at the characters `start:end` of an essay."""

    start: int
    end: int
    correction: str | None
    suggestions: tuple[str, ...]


def propose_fix(words: list[Word], safe: Template | None, others: Sequence[Template]) -> Fix:
    """Fill a rule's templates from the `words` that it matched.

    Parameters
    ----------
    words : list of Word
        The match.
    safe : Template or None
        The rule's correction. It counts as a suggestion if one of its fields is in doubt.
    others : sequence of Template
        The rule's suggestions.

    Returns
    -------
    Fix
        It covers whole words, and any article or verb nearby that has to change with them.
    """
    texts = [word.text for word in words]
    moves_capital = _has_opening_capital(words[0])
    if moves_capital and not _always_has_capital(words[0]):
        texts[0] = texts[0].lower()

    first_choices = safe.fill(words, texts) if safe else None
    drafts = list(first_choices.texts) if first_choices else []
    is_safe = bool(first_choices and first_choices.sure and drafts)
    for template in others:
        drafts += template.fill(words, texts).texts
    drafts = [" ".join(draft.split()) for draft in drafts]
    if moves_capital:
        drafts = [draft[:1].upper() + draft[1:] for draft in drafts]

    drafts = list(dict.fromkeys(drafts))[:MOST_SUGGESTIONS]
    words, drafts, all_agree = take_in_verbs(words, drafts)
    is_safe = is_safe and all_agree
    words, drafts = _take_in_neighbours(words, drafts)
    start, end = words[0].start, words[-1].end
    original = words[0].essay.text[start:end]
    finished = [_finish(draft, original, words) for draft in drafts]
    suggestions = tuple(dict.fromkeys(text for text in finished if text != original))
    correction = finished[0] if is_safe and finished[0] != original else None
    return Fix(start, end, correction, suggestions)


def _has_opening_capital(word: Word) -> bool:
    """Whether a word's capital belongs to its place, at the start of a sentence or a quotation."""
    if not word.text[0].isupper() or (word.text.isupper() and len(word.text) > 1):
        return False
    return word.before is None or (word.before.pos == "PUNCT" and word.before.lower != ",")


def _always_has_capital(word: Word) -> bool:
    return word.lower == "i" or word.pos == "PROPN" or is_name(word.lower)


def _is_short_form(word: Word | None) -> bool:
    return word is not None and word.glued and word.lower in _SHORT_FORMS


def _take_in_neighbours(words: list[Word], drafts: list[str]) -> tuple[list[Word], list[str]]:
    """Widen a match and its drafts by a short form, or an article, that it cannot do without."""
    before, after = words[0].before, words[-1].after
    if not drafts:
        return words, drafts
    if before and (_is_short_form(words[0]) or _needs_other_article(before, words[0], drafts)):
        words = [before, *words]
        drafts = [f"{before.text} {draft}".strip() for draft in drafts]
    if after and _is_short_form(after) and after.lower in ("n't", "nt"):
        words = [*words, after]
        drafts = [f"{draft} n't" for draft in drafts]
    return words, drafts


def _needs_other_article(before: Word, first: Word, drafts: list[str]) -> bool:
    if before.lower not in ("a", "an") or before.pos != "DET":
        return False
    openings = {draft.split()[0].lower() for draft in drafts if draft} - {first.lower}
    return any(before.lower not in indefinite_articles(opening) for opening in openings)


def _finish(draft: str, original: str, words: list[Word]) -> str:
    """Join short forms, choose `a` or `an`, and restore the writer's typing."""
    text = _SPACE_BEFORE_SHORT_FORM.sub("", draft)
    for regular, irregular in _IRREGULAR_NEGATIVES.items():
        text = text.replace(regular, irregular)
    text = _ARTICLE_AND_WORD.sub(_fitting_article, text)
    if "’" in original:
        text = text.replace("'", "’")
    if _is_in_capitals(original, words):
        text = text.upper()
    if text.count(" ") == 0:
        return text
    spaces = iter(_SPACES.findall(original))
    return re.sub(" ", lambda _: next(spaces, " "), text)


def _fitting_article(found: re.Match[str]) -> str:
    article, word = found.groups()
    fitting = indefinite_articles(word.lower())
    is_letter = article == "A" and found.start() > 0  # As in "vitamin A and".
    if is_letter or article.lower() in fitting:
        return found[0]
    return f"{article[0]}{fitting[0][1:]} "


def _is_in_capitals(original: str, words: list[Word]) -> bool:
    """A lone “I” or “A” is in capitals only if the next word is."""
    if not original.isupper():
        return False
    after = words[-1].after
    return sum(map(str.isalpha, original)) > 1 or (after is not None and after.text.isupper())
