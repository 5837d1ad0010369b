"""Planning cross-validation: which essays each fit trains on, and which it predicts.

`assign_folds` gives each essay a fold number, and `make_plan` turns those numbers into splits.
Calibration needs out-of-fold scores of a model's training essays, so the plan is nested: each
fold has inner splits of its own.

A stored run's fits are planned again from its essays, so the same table must always give the
same plan.
"""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from nli_core.errors import L1LensError, Option
from nli_core.fitting.settings import Settings
from nli_core.schema import CORPUS, TRAINING_ONLY

_INNER_FOLDS = 4

_FEWEST_FOLDS_TO_REUSE = 4
"""With this many folds or more, the other folds serve as each fold's inner folds."""


@dataclass(frozen=True, eq=False)
class Split:
    """The essays of one fit, as two masks. No writer is in both, and no text, even as a near-copy.

    Splits are compared by identity. One that serves several folds is fitted once for all of them.
    """

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Fold:
    """One model's split, and the inner splits that calibrate that model.

    An inner split trains on a part of `split.train` only. Their test parts together cover it.
    """

    split: Split
    inner: list[Split]


@dataclass(frozen=True)
class FoldPlan:
    """All the models that a run fits from one recipe."""

    held_out: list[Fold]
    """The folds whose predictions are reported."""
    last: Fold
    """The fit on all training essays, which scores new text."""


def assign_folds(essays: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Give each essay a fold number, keeping together what `settings.group_by` names."""
    if settings.group_by == "writer":
        groups = inseparable_groups(essays, settings)
        return _stratified_folds(essays["gold"], groups, settings.folds, settings.seed)
    if settings.group_by == "corpus":
        return pd.factorize(essays[CORPUS])[0]
    return _folds_by_prompt(essays["prompt"], settings)


def _stratified_folds(gold: pd.Series, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Give each essay a fold number, with each group in one fold and each L1 spread evenly."""
    y = pd.factorize(gold)[0]
    groups = pd.factorize(groups)[0]
    folds = np.empty(len(gold), int)
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, test) in enumerate(splitter.split(folds, y, groups)):
            folds[test] = fold
    # A fold can come out empty, so number the others without a gap.
    _, renumbered = np.unique(folds, return_inverse=True)
    return renumbered


def _folds_by_prompt(prompts: pd.Series, settings: Settings) -> np.ndarray:
    """Give each essay a fold number, with each prompt in one fold."""
    n_prompts = prompts.nunique()
    n_missing = prompts.isna().sum()
    if n_prompts < 2 or n_missing:
        raise L1LensError(
            Option("group_by", "prompt"),
            f" needs a prompt for every essay and at least two prompts, but there are {n_prompts} "
            f"prompts and {n_missing} essays without one. Name the column with ",
            Option("prompt_column"),
            ", or hold out writers instead.",
        )
    # The seed only breaks ties between prompts of one size, so the folds stay even.
    shuffled_numbers = np.random.default_rng(settings.seed).permutation(n_prompts)
    groups = shuffled_numbers[pd.factorize(prompts)[0]]
    folds = np.empty(len(prompts), int)
    splitter = GroupKFold(min(settings.folds, n_prompts))
    for fold, (_, test) in enumerate(splitter.split(folds, groups=groups)):
        folds[test] = fold
    return folds


def inseparable_groups(essays: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Number the groups of essays that must stay on one side of a split.

    A writer's essays form a group. If two writers handed in copies of one text, their groups join.

    Stock answers can chain most writers together. A chain that would not fit in a fold is left
    as single writers, and `make_plan` still keeps a held-out essay's copies out of training.
    """
    n_essays = len(essays)
    writers = pd.factorize(essays["writer"])[0]
    texts = _text_numbers(essays)

    # In this graph, writers and texts are the nodes, and each essay links its writer to its text.
    text_nodes = n_essays + texts
    n_nodes = 2 * n_essays + 1
    graph = sparse.coo_array((np.ones(n_essays), (writers, text_nodes)), shape=(n_nodes, n_nodes))
    _, chain_of_node = connected_components(graph, directed=False)
    chains = chain_of_node[writers]

    texts_in_chain = pd.Series(texts).groupby(chains).transform("nunique")
    texts_per_fold = max(len(set(texts)) / settings.folds, 1)
    # Writers get negative numbers here, so that none is taken for a chain.
    groups = np.where(texts_in_chain > texts_per_fold, -1 - writers, chains)
    return pd.factorize(groups)[0]


def _text_numbers(essays: pd.DataFrame) -> np.ndarray:
    """Give each essay a number, which it shares with its copies."""
    positions = np.arange(len(essays))
    if "copy_group" not in essays:  # The run was written before copies were kept together.
        return positions
    copy_groups = essays["copy_group"].to_numpy(int, na_value=0)
    return pd.factorize(np.where(copy_groups > 0, -copy_groups, positions))[0]


class _Splitter:
    """Makes splits of one table of essays, so that no writer or text is on both sides."""

    def __init__(self, essays: pd.DataFrame, settings: Settings) -> None:
        self._gold = essays["gold"]
        self._groups = inseparable_groups(essays, settings)
        self._texts = _text_numbers(essays)
        self._seed = settings.seed

    def hold_out(self, test: np.ndarray, among: np.ndarray | None = None) -> Split:
        """Test on the essays in a mask, and train on the unrelated ones: all, or those `among`."""
        shares_a_group = np.isin(self._groups, self._groups[test])
        shares_a_text = np.isin(self._texts, self._texts[test])
        train = ~shares_a_group & ~shares_a_text
        if among is not None:
            train &= among
        return Split(train, test)

    def inner_splits(self, train: np.ndarray) -> list[Split]:
        """Divide the essays in a mask into a few parts, and hold out each part in turn."""
        gold = self._gold[train]
        groups = self._groups[train]
        groups_per_l1 = pd.Series(groups).groupby(gold.array).nunique()
        n_parts = min(_INNER_FOLDS, groups_per_l1.max())
        parts = np.full(len(train), -1)
        parts[train] = _stratified_folds(gold, groups, n_parts, self._seed) if n_parts > 1 else 0
        return [self.hold_out(parts == part, among=train) for part in range(parts.max() + 1)]


def make_plan(essays: pd.DataFrame, settings: Settings) -> FoldPlan:
    """Plan the fits that follow from the essays' `fold` column."""
    splitter = _Splitter(essays, settings)
    folds = essays["fold"].to_numpy()
    numbers = np.unique(folds[folds != TRAINING_ONLY]).tolist()
    outer = [splitter.hold_out(folds == number) for number in numbers]
    if any(essays["gold"][split.train].nunique() < 2 for split in outer):
        raise L1LensError(
            "Holding out a fold, with its essays' copies and its writers' other essays, leaves "
            "fewer than two L1s to train on. Raise ",
            Option("folds"),
            ", or hold out writers instead.",
        )

    if len(numbers) >= _FEWEST_FOLDS_TO_REUSE:
        inner = _inner_splits_from_pairs(splitter, folds, numbers)
    else:
        inner = [splitter.inner_splits(split.train) for split in outer]
    held_out = [Fold(split, splits) for split, splits in zip(outer, inner, strict=True)]

    if len(held_out) == 1:  # The corpus has its own test set, which no model may train on.
        return FoldPlan(held_out, last=held_out[0])
    everything = np.ones(len(essays), bool)
    return FoldPlan(held_out, last=Fold(Split(train=everything, test=~everything), inner=outer))


def _inner_splits_from_pairs(
    splitter: _Splitter, folds: np.ndarray, numbers: list[int]
) -> list[list[Split]]:
    """For each fold, list the splits that hold it out together with one other fold.

    The fit without folds a and b is an inner fit of both, which halves the number of inner fits.
    """
    split_of_pair = {}
    for a in numbers:
        for b in range(a):
            split_of_pair[a, b] = splitter.hold_out(np.isin(folds, [a, b]))
    return [
        [split for pair, split in split_of_pair.items() if number in pair] for number in numbers
    ]


def restrict_training(folds: list[Fold], sample: np.ndarray) -> list[Fold]:
    """Return folds with the same held-out essays, which train only on the mask `sample`."""

    @cache  # A split that several folds share must stay one object, to be fitted once.
    def restrict(split: Split) -> Split:
        return Split(split.train & sample, split.test)

    return [Fold(restrict(fold.split), [restrict(split) for split in fold.inner]) for fold in folds]
