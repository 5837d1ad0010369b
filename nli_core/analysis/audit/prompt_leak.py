"""How well the prompt alone gives the L1 away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.notation import at_floor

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
        return at_floor(self.p, self.permutations)


def prompt_leak(essays: pd.DataFrame, column: str = "prompt") -> PromptLeak:
    """Guess each essay's L1 from its prompt alone, or another column, in folds grouped by writer.

    The guess is the L1 whose training essays answer that prompt most often, relative to their
    number. The null shuffles L1s among writers, so a writer's essays stay together. The folds
    ignore the L1s, which keeps the test exact.
    """
    random = np.random.default_rng(0)
    gold, labels = pd.factorize(essays["gold"], sort=True)
    writer = pd.factorize(essays["writer"], sort=True, use_na_sentinel=False)[0]
    prompt, prompts = pd.factorize(essays[column], sort=True, use_na_sentinel=False)
    fold = (random.permutation(writer.max() + 1) % _FOLDS)[writer]
    shape = (_FOLDS, len(prompts), len(labels))
    cell = np.ravel_multi_index((fold, prompt, 0), shape)

    units, unit = np.unique(writer * len(labels) + gold, return_inverse=True)
    permutations = int(np.clip(_WORK // (len(essays) + 4 * np.prod(shape)), 199, 999))
    null = np.array(
        [
            _macro_f1(cell + random.permutation(units % len(labels))[unit], shape)
            for _ in range(permutations)
        ]
    )
    observed = _macro_f1(cell + gold, shape)
    return PromptLeak(
        macro_f1=observed,
        null_mean=float(null.mean()),
        null_high=float(np.quantile(null, 0.95)),
        p=float((1 + (null >= observed).sum()) / (1 + permutations)),
        permutations=permutations,
    )


def favoured_l1_by_prompt(essays: pd.DataFrame) -> pd.DataFrame:
    """`prompt, essays, favoured_l1, share, overall`: each prompt's most over-represented L1.

    `share` is that L1's part of the prompt's essays and `overall` its part of all essays. The
    prompts are in order of the cell's Pearson residual, so large surprises come first.
    """
    counts = essays.groupby(["prompt", "gold"]).size().unstack(fill_value=0)
    observed = counts.to_numpy()
    sizes, overall = observed.sum(axis=1), observed.sum(axis=0) / observed.sum()
    expected = np.outer(sizes, overall)
    residual = (observed - expected) / np.sqrt(expected)
    best = residual.argmax(axis=1)
    table = pd.DataFrame(
        {
            "prompt": counts.index,
            "essays": sizes,
            "favoured_l1": counts.columns[best],
            "share": observed[np.arange(len(best)), best] / sizes,
            "overall": overall[best],
        }
    )
    return table.iloc[np.argsort(-residual.max(axis=1), kind="stable")].reset_index(drop=True)


def _macro_f1(cells: np.ndarray, shape: tuple[int, int, int]) -> float:
    held_out = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    training = held_out.sum(axis=0) - held_out
    guess = (training / np.maximum(training.sum(axis=1, keepdims=True), 1)).argmax(axis=2)
    right = np.take_along_axis(held_out, guess[..., None], axis=2)
    hits = np.bincount(guess.ravel(), right.ravel(), shape[2])
    guessed = np.bincount(guess.ravel(), held_out.sum(axis=2).ravel(), shape[2])
    return float(np.mean(2 * hits / (guessed + held_out.sum(axis=(0, 1)))))
