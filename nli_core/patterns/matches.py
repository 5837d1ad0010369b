"""The `Match` class, and choosing among error matches that overlap."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from nli_core.patterns.records import Pattern
from nli_core.patterns.rules import Rule

_TOPICS_OF_WRITING = ("Spelling", "Capitals", "Punctuation")
_GENERAL_PATTERNS = ("missing-article", "a-or-an")
"""Another pattern that fits the same words knows more about them."""
_WORD = re.compile(r"\S+")


@dataclass(frozen=True)
class Match:
    """A pattern at the characters `start:end` of a text as given."""

    pattern: Pattern
    start: int
    end: int
    correction: str | None
    """What to put in their place, where that is safe to say."""
    suggestions: tuple[str, ...]
    """Up to three texts for their place, the likeliest first. A correction is the first."""
    rule: Rule = field(repr=False, compare=False)

    @property
    def id(self) -> str:
        """The pattern's id."""
        return self.pattern.id

    @property
    def explanation(self) -> str:
        """Why this place is marked. It may differ between the matches of one pattern."""
        return self.rule.explanation


def separate(matches: list[Match], text: str, nouns: set[int]) -> list[Match]:
    """Make errors that overlap stand apart, so that one fault gets one mark.

    Two faults can share a word that one of them leaves as it is: in “she have car”, the verb is
    wrong and an article is missing after it. One match then gives that word up. Otherwise they are
    two readings of one fault, and the weaker is dropped. So are two readings of a noun's number.

    Parameters
    ----------
    matches : list of Match
        The errors of one text.
    text : str
        That text.
    nouns : set of int
        Where the nouns that the matches cover start.
    """
    kept: list[Match] = []
    kept_at: dict[int, list[int]] = defaultdict(list)  # A character's matches, as places in `kept`.
    for match in sorted(matches, key=_strength, reverse=True):
        nearby = {number for place in range(match.start, match.end) for number in kept_at[place]}
        rivals = [number for number in sorted(nearby) if _overlap(match, kept[number])]
        moved = {}
        for number in rivals:
            apart = _set_apart(match, kept[number], text, nouns)
            if apart is None:
                break
            match, moved[number] = apart
        else:
            for number, shortened in moved.items():
                kept[number] = shortened
            for place in range(match.start, match.end):
                kept_at[place].append(len(kept))
            kept.append(match)
    return kept


def _strength(match: Match) -> tuple[bool, bool, bool, int]:
    """A slip of writing misleads the parser, so it is the likeliest cause of other matches."""
    return (
        match.pattern.topic in _TOPICS_OF_WRITING,
        match.id not in _GENERAL_PATTERNS,
        match.correction is not None,
        match.end - match.start,
    )


def _overlap(one: Match, other: Match) -> range:
    return range(max(one.start, other.start), min(one.end, other.end))


def _set_apart(
    weaker: Match, stronger: Match, text: str, nouns: set[int]
) -> tuple[Match, Match] | None:
    """The two matches with one of them shortened, or None if they are one fault."""
    shared = _overlap(weaker, stronger)
    if not shared:
        return weaker, stronger
    is_grammar = stronger.pattern.topic not in _TOPICS_OF_WRITING
    if is_grammar and not nouns.isdisjoint(shared):
        return None
    shortened = _without(weaker, shared, text)
    if shortened:
        return shortened, stronger
    shortened = _without(stronger, shared, text)
    return (weaker, shortened) if shortened else None


def _without(match: Match, shared: range, text: str) -> Match | None:
    """A match cut down to the words after `shared` or before it, if it changes only those."""
    if not match.suggestions:
        return None
    words = list(_WORD.finditer(text, match.start, match.end))
    later = [word for word in words if word.start() >= shared.stop]
    earlier = [word for word in words if word.end() <= shared.start]
    for part in filter(None, (later, earlier)):
        start, end = part[0].start(), part[-1].end()
        opening, closing = text[match.start : start], text[end : match.end]
        if all(one.startswith(opening) and one.endswith(closing) for one in match.suggestions):
            cut = [one[len(opening) : len(one) - len(closing)] for one in match.suggestions]
            correction = None if match.correction is None else cut[0]
            return replace(
                match, start=start, end=end, correction=correction, suggestions=tuple(cut)
            )
    return None
