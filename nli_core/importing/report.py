"""The problems and notes that an import collects for its user."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nli_core.corpus.messages import listing
from nli_core.corpus.types import FoundLabel

UNKNOWN = "Unknown ids, which the run does not have; left out"
NOT_HELD_OUT = "Ids of essays that the run only trained on; left out"
REPEATED = "Repeated ids; the first row of each is kept"
MISSING = "Missing ids, which the run has and the table lacks; the model is scored without them"
DISAGREEING = "Ids whose gold label disagrees with the run's; the run's is used"
INCONSISTENT = "Ids whose gold label disagrees between rows; the first is used"
NO_ID = "Rows without an id; left out"
MAPPED_AWAY = "Ids with a label that was mapped to nothing; left out"
NO_GOLD = "Ids without one usable gold label; left out"
OUTSIDE_LABELS = "Ids with an answer outside the labels; counted as wrong"
OVERLONG = "Ids whose text is over 100,000 characters; the prediction is kept without it"
UNMATCHED = "Sentences that are not among the run's; used only for the whole-essay answer"
UNANSWERED = "Sentences of the run that have no row; the model is scored without them"


@dataclass
class Report:
    """The ids that each problem concerns, and other things worth knowing."""

    problems: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    found_labels: list[FoundLabel] = field(default_factory=list)
    """Each spelling among the gold labels and the answers, and what it became."""

    def record_spellings(
        self, cells: Iterable[str], labels: Iterable[str], remarks: Mapping[str, str]
    ) -> None:
        """Record what each cell became. An empty label means that it was left out."""
        found = {one.typed: one for one in self.found_labels}
        for (cell, label), rows in Counter(zip(cells, labels, strict=True)).most_common():
            if cell in found:
                rows += found[cell].rows
            found[cell] = FoundLabel(cell, label or None, rows, remarks.get(label, ""))
        self.found_labels[:] = list(found.values())

    def flag(self, problem: str, ids: Iterable[str]) -> None:
        """Record `problem` for these ids, if there are any."""
        all_ids = [*self.problems.get(problem, []), *ids]
        if all_ids:
            self.problems[problem] = list(dict.fromkeys(all_ids))

    def warnings(self) -> list[str]:
        """One line for each problem, with its count and its first ids."""
        return [f"{what} ({len(ids):,}): {listing(ids)}." for what, ids in self.problems.items()]
