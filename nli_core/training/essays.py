"""Choosing the essays that a run is trained and tested on, and saying what was left out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nli_core.corpus.duplicates import with_copy_groups
from nli_core.corpus.types import Corpus, Essay
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.fitting.folds import FoldPlan, assign_folds, inseparable_groups, make_plan
from nli_core.fitting.settings import Settings
from nli_core.formatting.wording import counted, listed
from nli_core.runs.rows import essay_table
from nli_core.schema import CORPUS, TRAINING_ONLY, EvaluationInfo

MOST_LABELS = 100


@dataclass
class Selection:
    """The essays in use, and `table`, their rows of `essays.parquet`."""

    essays: list[Essay]
    table: pd.DataFrame
    evaluation: EvaluationInfo
    small_labels: dict[str, int] = field(default_factory=dict)
    unshared_labels: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    plan: FoldPlan = field(init=False)

    @property
    def labels(self) -> list[str]:
        """The L1s, in alphabetical order."""
        return sorted(self.table["gold"].unique())

    def leave_out(self, rows: pd.Series) -> dict[str, int]:
        """Remove some essays, and count them by L1."""
        lost = dict(Counter(self.table["gold"][rows]))
        self.essays = [self.essays[place] for place in np.flatnonzero(~rows)]
        self.table = self.table[~rows].reset_index(drop=True)
        return lost


def select_essays(corpus: Corpus, settings: Settings) -> Selection:
    """Choose the essays and plan their folds, or explain why training is impossible."""
    chosen = Selection(list(corpus.essays), essay_table(corpus.essays), {"kind": "folds"})
    if len(chosen.labels) < 2:
        found = f"only one L1, {chosen.labels[0]}" if chosen.labels else "no usable essays"
        raise L1LensError(
            f"The corpus has {found}, and a classifier needs at least two labels to tell apart. "
            "Add essays of another L1, or check the columns",
            Advice(" with `l1lens inspect`.", ".", "."),
        )
    chosen.table = with_copy_groups(chosen.table, (essay.text for essay in corpus.essays))
    chosen.table["fold"] = TRAINING_ONLY
    _apply_split(chosen, settings)
    _drop_small_labels(chosen, settings)
    if settings.group_by == "corpus":
        _drop_unshared_labels(chosen)
    _drop_labels_of_few_writers(chosen, settings)
    if len(chosen.labels) > MOST_LABELS:
        raise L1LensError(
            f"The corpus has {len(chosen.labels)} labels, and the limit is {MOST_LABELS}. Raise ",
            Option("min_essays"),
            ", or name the right column with ",
            Option("l1_column"),
            ".",
        )
    if chosen.evaluation["kind"] == "folds":
        chosen.table["fold"] = assign_folds(chosen.table, settings)
        repeated = chosen.table["copy_group"].dropna().duplicated().sum()
        if repeated:
            chosen.notes.append(
                f"Duplicates or near-duplicates of another essay: {repeated:,}. No essay is tested "
                "by a model that saw a copy of it."
            )
    elif (chosen.table["fold"] == TRAINING_ONLY).all():
        raise L1LensError(
            "No test essay has an L1 that the training essays share. Correct the split column, "
            "or remove it to use cross-validation."
        )
    chosen.plan = make_plan(chosen.table, settings)
    return chosen


def _apply_split(chosen: Selection, settings: Settings) -> None:
    splits = {essay.split for essay in chosen.essays}
    if splits == {None}:
        return
    if settings.group_by != "writer":
        chosen.notes.append(
            f"The corpus's own split is not used: a whole {settings.group_by} is held out at once."
        )
    elif "test" not in splits or splits == {"test"}:
        chosen.notes.append(
            "The corpus's own split lacks a training or a test part, so folds are used instead."
        )
    else:
        _leave_out_leaks(chosen, np.array([essay.split == "test" for essay in chosen.essays]))


def _leave_out_leaks(chosen: Selection, test: np.ndarray) -> None:
    """Use the corpus's own split, less the training essays that give a test essay away."""
    table, group = chosen.table, chosen.table["copy_group"].fillna(0).astype(int)
    table.loc[test, "fold"] = 0
    by_tested = ~test & table["writer"].isin(table["writer"][test])
    copies = ~test & (group > 0) & group.isin(group[test])
    writers, crossing = table["writer"][by_tested].nunique(), group[test].isin(group[copies])
    chosen.evaluation = {"kind": "split", "shared_writers": writers}
    chosen.evaluation["dropped_essays"] = int(by_tested.sum())
    if writers:
        chosen.notes.append(
            f"Writers on both sides of the split: {writers:,}. "
            f"Their training essays, {by_tested.sum():,} in all, are left out."
        )
    if copies.any():
        chosen.evaluation["crossing_copies"] = int(crossing.sum())
        chosen.notes.append(
            f"Duplicates or near-duplicates cross the split for "
            f"{counted(crossing.sum(), 'test essay')}. Their copies among the training essays, "
            f"{copies.sum():,} in all, are left out."
        )
    chosen.leave_out(by_tested | copies)


def _drop_small_labels(chosen: Selection, settings: Settings) -> None:
    sizes = dict(Counter(chosen.table["gold"]).most_common())
    small = {label: size for label, size in sizes.items() if size < settings.min_essays}
    if len(sizes) - len(small) < 2:
        raise L1LensError(
            f"Fewer than two L1s have {settings.min_essays} essays or more "
            f"({_with_counts(sizes)}). Lower ",
            Option("min_essays"),
            ", or add essays.",
        )
    _drop(chosen, small, f"fewer than {settings.min_essays} essays", Option("min_essays"))


def _drop_unshared_labels(chosen: Selection) -> None:
    """When its one corpus is held out, nothing is left to learn such an L1 from."""
    table, option = chosen.table, Option("group_by", "corpus")
    if CORPUS not in table or table[CORPUS].isna().any():
        raise L1LensError(option, " needs several corpora. Name more, or hold out writers instead.")
    alone = table.groupby("gold")[CORPUS].transform("nunique") == 1
    if table["gold"][~alone].nunique() < 2:
        raise L1LensError(
            option,
            " needs two L1s that each occur in more than one corpus. Add a corpus, spell the L1s "
            "alike with ",
            Option("labels"),
            ", or hold out writers instead.",
        )
    chosen.unshared_labels = chosen.leave_out(alone)
    if chosen.unshared_labels:
        names = _with_counts(chosen.unshared_labels)
        chosen.notes.append(
            Message("Left out, as only one corpus has them (", option, f"): {names}.")
        )


def _drop_labels_of_few_writers(chosen: Selection, settings: Settings) -> None:
    """Each fold needs a writer of each L1, and writers who share a copied essay share a fold."""
    training = chosen.table[chosen.table["fold"] == TRAINING_ONLY]
    by_l1 = training.assign(group=inseparable_groups(training, settings)).groupby("gold")
    counts = by_l1[["writer", "group"]].nunique().reindex(chosen.labels, fill_value=0)
    few = {}
    for l1, writers, groups in counts[counts["group"] < settings.folds].itertuples():
        joined = f" (whom copies of essays join into {counted(groups, 'group')})"
        few[l1] = f"{writers}{joined}" if groups < writers else writers
    if len(chosen.labels) - len(few) < 2:
        raise L1LensError(
            f"There are too few writers for {settings.folds} folds ({_with_counts(few)}). Each L1 "
            "needs a training writer per fold, since no writer, and no copy of an essay, may be on "
            "both sides of a split. Lower ",
            Option("folds"),
            ", or add essays by other writers.",
        )
    _drop(chosen, few, f"too few writers for {settings.folds} folds", Option("folds"))


def _drop(chosen: Selection, labels: Mapping[str, object], reason: str, option: Option) -> None:
    if labels:
        chosen.small_labels |= chosen.leave_out(chosen.table["gold"].isin(labels))
        names = _with_counts(labels)
        chosen.notes.append(Message(f"Left out, with {reason} (", option, f"): {names}."))


def _with_counts(counts: Mapping[str, object]) -> str:
    return listed([f"{label} {count}" for label, count in counts.items()], 8)
