"""A teacher's decisions about the marks in one essay: which to dismiss, and how to correct."""

from collections import Counter
from dataclasses import dataclass, field, replace

from nli_core.results import PatternMatch, Score

MarkKey = tuple[str, str, int]
"""A mark's pattern, its words with those just before, and how many such marks precede it.

Unlike its place in the text, this still names the mark after an edit elsewhere.
"""

_CHARACTERS_BEFORE = 15


def marks_by_key(score: Score) -> dict[MarkKey, PatternMatch]:
    """A text's marks in their order, each under the key that a `Review` knows it by."""
    marks = {}
    seen: Counter[tuple[str, str]] = Counter()
    for match in score.patterns:
        start = max(match.start - _CHARACTERS_BEFORE, 0)
        words = score.text[start : match.end]
        marks[match.id, words, seen[match.id, words]] = match
        seen[match.id, words] += 1
    return marks


@dataclass
class Review:
    """What a teacher decided. A mark without a decision stays as the rules made it."""

    dismissed: set[MarkKey] = field(default_factory=set, repr=False)
    corrections: dict[MarkKey, str] = field(default_factory=dict, repr=False)
    """What the teacher chose or typed to replace the marked words."""

    def apply(self, score: Score) -> Score:
        """The score without the dismissed marks, and with the teacher's corrections.

        Parameters
        ----------
        score : Score
            The essay with its marks as the rules found them.

        Returns
        -------
        Score
            A copy, which differs only in `patterns`.
        """
        kept = []
        for key, match in marks_by_key(score).items():
            if key in self.dismissed:
                continue
            if key in self.corrections:
                chosen = self.corrections[key]
                kept.append(replace(match, correction=chosen, suggestions=[chosen]))
            else:
                kept.append(match)
        return replace(score, patterns=kept)
