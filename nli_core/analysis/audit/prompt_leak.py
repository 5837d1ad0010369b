"""Testing how well an essay's prompt alone gives its L1 away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.formatting.notation import is_lowest_possible_p

_FOLDS = 5
_WORK = 4_000_000  # Array cells to spend on the permutations.


@dataclass(frozen=True)
class PromptLeak:
    """The held-out macro-F1 of guessing from the prompt, beside what shuffled L1s give."""

    macro_f1: float
    null_mean: float
    null_high: float
    """The 95th percentile of the shuffles."""
    p: float
    permutations: int

    @property
    def bound(self) -> bool:
        """Whether no shuffle did as well, so that `p` is only an upper limit."""
        return is_lowest_possible_p(self.p, self.permutations)


def prompt_leak(essays: pd.DataFrame, column: str = "prompt") -> PromptLeak:
    """Guess each essay's L1 from its prompt alone, or another column, in folds grouped by writer.

    The guess is the L1 whose training essays answer that prompt most often, relative to their
    number. The null shuffles L1s among writers, so a writer's essays stay together. The folds
    ignore the L1s, which keeps the test exact.
    """
    rng = np.random.default_rng(0)
    gold, labels = pd.factorize(essays["gold"], sort=True)
    writer = pd.factorize(essays["writer"], sort=True, use_na_sentinel=False)[0]
    prompt, prompts = pd.factorize(essays[column], sort=True, use_na_sentinel=False)
    fold_of_writer = rng.permutation(writer.max() + 1) % _FOLDS

    # Essays are counted in a flat array by fold, prompt and L1. Adding the L1 gives their place.
    shape = (_FOLDS, len(prompts), len(labels))
    offset = np.ravel_multi_index((fold_of_writer[writer], prompt, 0), shape)
    observed = _held_out_macro_f1(offset + gold, shape)

    # What is shuffled is the L1 of a unit: all the essays of one writer and one L1.
    units, unit_of_essay = np.unique(writer * len(labels) + gold, return_inverse=True)
    l1_of_unit = units % len(labels)
    work_per_permutation = len(essays) + 4 * np.prod(shape)
    permutations = int(np.clip(_WORK // work_per_permutation, 199, 999))
    null = np.empty(permutations)
    for number in range(permutations):
        shuffled = rng.permutation(l1_of_unit)[unit_of_essay]
        null[number] = _held_out_macro_f1(offset + shuffled, shape)
    return PromptLeak(
        macro_f1=observed,
        null_mean=float(null.mean()),
        null_high=float(np.quantile(null, 0.95)),
        p=float((1 + (null >= observed).sum()) / (1 + permutations)),
        permutations=permutations,
    )


def favoured_l1_by_prompt(essays: pd.DataFrame) -> pd.DataFrame:
    """Find each prompt's most over-represented L1.

    The columns are `prompt, essays, favoured_l1, share, overall`. `share` is that L1's part of the
    prompt's essays and `overall` its part of all essays. The prompts are in order of the Pearson
    residual, so large surprises come first.
    """
    counts = essays.groupby(["prompt", "gold"]).size().unstack(fill_value=0)
    observed = counts.to_numpy()
    sizes = observed.sum(axis=1)
    overall = observed.sum(axis=0) / observed.sum()
    expected = np.outer(sizes, overall)
    residual = (observed - expected) / np.sqrt(expected)
    favoured = residual.argmax(axis=1)
    table = pd.DataFrame(
        {
            "prompt": counts.index,
            "essays": sizes,
            "favoured_l1": counts.columns[favoured],
            "share": observed[np.arange(len(favoured)), favoured] / sizes,
            "overall": overall[favoured],
        }
    )
    order = np.argsort(-residual.max(axis=1), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def _held_out_macro_f1(places: np.ndarray, shape: tuple[int, int, int]) -> float:
    """Score the guesses, given each essay's place in a flat array by fold, prompt and L1."""
    n_labels = shape[2]
    held_out = np.bincount(places, minlength=np.prod(shape)).reshape(shape)
    training = held_out.sum(axis=0) - held_out
    share_of_l1 = training / np.maximum(training.sum(axis=1, keepdims=True), 1)
    guess = share_of_l1.argmax(axis=2)  # One for each fold and prompt.

    right = np.take_along_axis(held_out, guess[..., None], axis=2)
    n_right = np.bincount(guess.ravel(), right.ravel(), n_labels)
    n_guessed = np.bincount(guess.ravel(), held_out.sum(axis=2).ravel(), n_labels)
    n_true = held_out.sum(axis=(0, 1))
    return float(np.mean(2 * n_right / (n_guessed + n_true)))
