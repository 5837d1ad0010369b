"""One model's scores for a text before and after an edit, and which sentences moved them.

A text's log-odds are the model's baseline plus each sentence's contribution. The baseline is the
same before and after, so the moves of the sentences add up to the move of the whole text.
"""

from dataclasses import dataclass

import pandas as pd

from nli_core.errors import L1LensError
from nli_core.results import Score, Span
from nli_core.scoring.differences import Link, Piece, changed_words, link_sentences

_BASELINE_TOLERANCE = 1e-3
"""A run stores its held-out contributions with fewer digits than a fresh fit has."""


@dataclass(frozen=True)
class Passage:
    """A sentence before and after an edit, or a few of them where the edit split or joined some."""

    link: Link
    span: Span
    """Its characters in the edited text. A removed sentence has an empty span."""
    gap: list[Piece]
    """What stands between the last passage and this one, such as a paragraph break."""
    words: list[Piece]
    before: dict[str, float]
    """Its contribution to each L1 before the edit, in logits."""
    after: dict[str, float]

    @property
    def is_changed(self) -> bool:
        """Whether its words, or the space before it, were edited."""
        return any(piece.is_changed for piece in [*self.gap, *self.words])

    @property
    def numbers(self) -> str:
        """Its sentences' numbers in the edited text, such as "3" or "3–4"."""
        ends = dict.fromkeys(self.link.new[:1] + self.link.new[-1:])
        return "–".join(str(index + 1) for index in ends)

    @property
    def status(self) -> str:
        """What the edit did to it: "added", "removed", "changed" or "unchanged"."""
        if not self.link.old:
            return "added"
        if not self.link.new:
            return "removed"
        return "changed" if self.is_changed else "unchanged"

    def log_odds(self, label: str, against: str) -> tuple[float, float]:
        """Its contribution to the log-odds of `label` against `against`, before and after."""
        return self.before[label] - self.before[against], self.after[label] - self.after[against]

    def move(self, label: str, against: str) -> float:
        """How far it moved the text towards `label`, and away from `against`."""
        before, after = self.log_odds(label, against)
        return after - before


@dataclass(frozen=True)
class Comparison:
    """Two scores, with the edited text cut into passages."""

    before: Score
    after: Score
    passages: list[Passage]
    """In the order of the edited text."""
    ending: list[Piece]
    """What follows the last passage."""

    @property
    def is_flipped(self) -> bool:
        """Whether the answer changed."""
        return self.before.predicted != self.after.predicted

    @property
    def is_reordered(self) -> bool:
        """Whether the sentences that remain stand in another order."""
        kept = [passage.link for passage in self.passages if passage.link.old and passage.link.new]
        places = [link.old[0] for link in kept]
        return places != sorted(places)

    @property
    def pieces(self) -> list[Piece]:
        """The whole text. The `new` parts join up to exactly the edited text."""
        pieces = []
        for passage in self.passages:
            pieces += [*passage.gap, *passage.words]
        return [*pieces, *self.ending]

    def probabilities(self) -> pd.DataFrame:
        """Each L1's probability, in the columns `label`, `before` and `after`."""
        table = pd.DataFrame(
            {"before": self.before.probabilities, "after": self.after.probabilities}
        )
        return table.reset_index(names="label")

    def default_pair(self) -> tuple[str, str]:
        """The two L1s that show the move best, of which the first gained on the second.

        They are the new answer and the old. Where the answer stayed, they are that answer and the
        rival whose probability changed most.
        """
        before, after = self.before.probabilities, self.after.probabilities
        answer = self.after.predicted
        if self.is_flipped:
            return answer, self.before.predicted
        rivals = [label for label in after if label != answer]
        rival = max(rivals, key=lambda label: abs(after[label] - before[label]))
        if self.move(answer, rival) >= 0:
            return answer, rival
        return rival, answer

    def log_odds(self, label: str, against: str) -> tuple[float, float]:
        """The whole text's log-odds of `label` against `against`, before and after."""
        return _log_odds(self.before, label, against), _log_odds(self.after, label, against)

    def move(self, label: str, against: str) -> float:
        """The change in those log-odds, which is the sum of the passages' moves."""
        before, after = self.log_odds(label, against)
        return after - before

    def moves(self, label: str, against: str) -> pd.DataFrame:
        """Split the move towards `label`, and away from `against`, among the passages.

        Returns
        -------
        DataFrame
            A row for each passage, in the order of the edited text. `sentence` is its number there
            ("3", "3–4", or empty if it was removed), `status` what the edit did, and `old` and
            `new` its text. `before` and `after` are its contribution to the log-odds, and `move`
            their difference.
        """
        rows = []
        for passage in self.passages:
            before, after = passage.log_odds(label, against)
            old = "".join(piece.old for piece in passage.words)
            new = "".join(piece.new for piece in passage.words)
            rows.append([passage.numbers, passage.status, old, new, before, after, after - before])
        columns = ["sentence", "status", "old", "new", "before", "after", "move"]
        return pd.DataFrame(rows, columns=columns)


def compare_scores(before: Score, after: Score) -> Comparison:
    """Set the score of an edited text beside that of the original.

    Parameters
    ----------
    before, after : Score
        Both by the same fitted model. For a corpus essay, score the edit with `as_essay`.

    Returns
    -------
    Comparison
        Its passages hold the changed words, and each sentence's contribution before and after.

    Raises
    ------
    L1LensError
        If two models gave the scores, so that the difference is not the edit's alone.
    """
    _require_same_model(before, after)
    links = link_sentences(
        [sentence.text for sentence in before.sentences],
        [sentence.text for sentence in after.sentences],
    )
    # Where sentences only swapped places, the paragraph breaks did not move with them.
    has_same_layout = _gaps(before) == _gaps(after)
    passages = []
    done = 0
    for link in links:
        old_gap, old_words = _gap_and_words(before, link.old)
        new_gap, new_words = _gap_and_words(after, link.new)
        # That a first sentence has no space before it is no change either.
        is_first = 0 in [*link.old, *link.new] and not (old_gap + new_gap).strip()
        if link.new and (has_same_layout or is_first):
            old_gap = new_gap
        start = done + len(new_gap)
        done = start + len(new_words)
        passage = Passage(
            link,
            span=(start, done),
            gap=changed_words(old_gap, new_gap),
            words=changed_words(old_words, new_words),
            before=_contribution(before, link.old),
            after=_contribution(after, link.new),
        )
        passages.append(passage)
    ending = changed_words(before.text[before.sentences[-1].end :], after.text[done:])
    return Comparison(before, after, passages, ending)


def _require_same_model(before: Score, after: Score) -> None:
    has_baselines = bool(before.baseline) and before.baseline.keys() == after.baseline.keys()
    if has_baselines and before.model == after.model:
        gaps = [abs(before.baseline[label] - after.baseline[label]) for label in before.baseline]
        if max(gaps) <= _BASELINE_TOLERANCE:
            return
    raise L1LensError(
        "The two texts were not scored by the same fitted model, so their difference would not "
        "be the edit's alone. Score both with one model and, for a corpus essay, as that essay."
    )


def _gap_and_words(score: Score, indexes: list[int]) -> tuple[str, str]:
    """The text between some consecutive sentences and the one before them, and their own text."""
    if not indexes:
        return "", ""
    first, last = indexes[0], indexes[-1]
    previous_end = score.sentences[first - 1].end if first else 0
    start, end = score.sentences[first].start, score.sentences[last].end
    return score.text[previous_end:start], score.text[start:end]


def _gaps(score: Score) -> list[str]:
    return [_gap_and_words(score, [index])[0] for index in range(len(score.sentences))]


def _contribution(score: Score, indexes: list[int]) -> dict[str, float]:
    sentences = [score.sentences[index] for index in indexes]
    return {
        label: sum(sentence.evidence[label] for sentence in sentences) for label in score.baseline
    }


def _log_odds(score: Score, label: str, against: str) -> float:
    logits = _contribution(score, list(range(len(score.sentences))))
    return score.baseline[label] + logits[label] - score.baseline[against] - logits[against]
