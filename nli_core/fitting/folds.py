"""Which essays each fit may see.

A stored run's fits are planned again from its essays, so the same table must always give the
same plan. Runs that were written before copies were kept together have no `copy_group`.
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


@dataclass(frozen=True, eq=False)
class Split:
    """Two masks over the essays. No writer is in both, and no text, even as a near-copy."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Fold:
    """A model to fit, and the inner splits whose test parts cover its training essays.

    An inner split trains on a part of `split.train` only.
    """

    split: Split
    inner: list[Split]


@dataclass(frozen=True)
class FoldPlan:
    """The folds that are reported, and the fit on all training essays that scores new text."""

    held_out: list[Fold]
    last: Fold


def assign_folds(essays: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A fold for each essay: stratified and grouped by writer, or grouped by prompt or corpus."""
    if settings.group_by == "writer":
        return _dealt(essays["gold"], inseparable(essays, settings), settings.folds, settings.seed)
    if settings.group_by == "corpus":
        return pd.factorize(essays[CORPUS])[0]
    n_prompts, lacking = essays["prompt"].nunique(), essays["prompt"].isna().sum()
    if n_prompts < 2 or lacking:
        raise L1LensError(
            Option("group_by", "prompt"),
            f" needs a prompt for every essay and at least two prompts, but there are {n_prompts} "
            f"prompts and {lacking} essays without one. Name the column with ",
            Option("prompt_column"),
            ", or hold out writers instead.",
        )
    # The seed only breaks ties between prompts of one size, so the folds stay even.
    codes = pd.factorize(essays["prompt"])[0]
    prompts = np.random.default_rng(settings.seed).permutation(n_prompts)[codes]
    folds = np.empty(len(essays), int)
    splits = GroupKFold(min(settings.folds, n_prompts)).split(folds, groups=prompts)
    for fold, (_, test) in enumerate(splits):
        folds[test] = fold
    return folds


def inseparable(essays: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A number for each essay, which it shares with its writer's essays, its copies, and theirs.

    Stock answers can chain most writers together. A chain that would not fit in a fold is left
    as single writers, and `make_plan` still keeps a held-out essay's copies out of training.
    """
    writers, texts, size = pd.factorize(essays["writer"])[0], _texts(essays), len(essays)
    links = sparse.coo_array((np.ones(size), (writers, size + texts)), shape=(2 * size + 1,) * 2)
    chains = connected_components(links, directed=False)[1][writers]
    lengths = pd.Series(texts).groupby(chains).transform("nunique")
    too_long = lengths > max(len(set(texts)) / settings.folds, 1)
    return pd.factorize(np.where(too_long, -1 - writers, chains))[0]


def _texts(essays: pd.DataFrame) -> np.ndarray:
    """A number for each essay, which it shares with its copies."""
    own = np.arange(len(essays))
    groups = essays["copy_group"].to_numpy(int, na_value=0) if "copy_group" in essays else 0
    return pd.factorize(np.where(groups > 0, -groups, own))[0]


def _dealt(gold: pd.Series, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    folds = np.empty(len(gold), int)
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    y, groups = pd.factorize(gold)[0], pd.factorize(groups)[0]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, test) in enumerate(splitter.split(folds, y, groups)):
            folds[test] = fold
    return np.unique(folds, return_inverse=True)[1]


def make_plan(essays: pd.DataFrame, settings: Settings) -> FoldPlan:
    """The fits that follow from the essays' `fold` column."""
    folds, groups, texts = essays["fold"].to_numpy(), inseparable(essays, settings), _texts(essays)

    def holding_out(test: np.ndarray, among: np.ndarray | bool = True) -> Split:
        return Split(among & ~np.isin(groups, groups[test]) & ~np.isin(texts, texts[test]), test)

    def inner_splits(train: np.ndarray) -> list[Split]:
        gold, parts = essays["gold"][train], np.full(len(essays), -1)
        n_parts = min(_INNER_FOLDS, pd.Series(groups[train]).groupby(gold.array).nunique().max())
        parts[train] = _dealt(gold, groups[train], n_parts, settings.seed) if n_parts > 1 else 0
        return [holding_out(parts == part, train) for part in range(parts.max() + 1)]

    numbers = np.unique(folds[folds != TRAINING_ONLY]).tolist()
    outer = [holding_out(folds == number) for number in numbers]
    if any(essays["gold"][split.train].nunique() < 2 for split in outer):
        raise L1LensError(
            "Holding out a fold, with its essays' copies and its writers' other essays, leaves "
            "fewer than two L1s to train on. Raise ",
            Option("folds"),
            ", or hold out writers instead.",
        )
    if len(numbers) > 3:
        # The other folds serve as inner folds. The fit without folds a and b then serves both.
        pairs = {(a, b): holding_out(np.isin(folds, [a, b])) for a in numbers for b in range(a)}
        inner = [[split for pair, split in pairs.items() if own in pair] for own in numbers]
    else:
        inner = [inner_splits(split.train) for split in outer]
    held_out = [Fold(split, splits) for split, splits in zip(outer, inner, strict=True)]
    if len(outer) == 1:
        return FoldPlan(held_out, held_out[0])
    everything = np.ones(len(essays), bool)
    return FoldPlan(held_out, Fold(Split(everything, ~everything), outer))


def restricted(folds: list[Fold], sample: np.ndarray) -> list[Fold]:
    """The folds with the same held-out essays, fitted and calibrated on a sample alone."""
    smaller = cache(lambda split: Split(split.train & sample, split.test))
    return [Fold(smaller(fold.split), [smaller(split) for split in fold.inner]) for fold in folds]
