"""`eliminate` against scikit-learn's `RFE(LinearSVC())`, on the paper's schedule."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.svm import LinearSVC

from benchmarks import kupa
from benchmarks.measuring import Result, timed
from nli_core.selection import Ranking, eliminate
from nli_core.selection.elimination import schedule

_TARGET, _AGREEMENT = 10, 0.95
_KEEP, _BIN = 40_000, 100
_BEST_BINS = 10


def measure(every: int) -> Iterator[Result]:
    """Both stages of the document task, on one in `every` essays of the shipped run's 8 L1s.

    The number of features to select shrinks in proportion, so that it stays a small share.
    """
    keep = _KEEP // every
    task = kupa.task(kupa.dataset(kupa.largest(8)[::every]), "document")
    wide = task.as_liblinear_wants()

    def ours(columns: slice = slice(None)) -> Ranking:
        X = task.X[:, columns]
        return eliminate(
            X, task.y, C=task.C, class_weight="balanced", solver="native", seed=0, keep=keep
        )

    def reference() -> tuple[np.ndarray, np.ndarray]:
        svm = LinearSVC(C=task.C, class_weight="balanced", random_state=0)
        coarse = RFE(svm, n_features_to_select=keep, step=0.01).fit(wide, task.y)
        fine = RFE(svm, n_features_to_select=_BIN, step=_BIN).fit(coarse.transform(wide), task.y)
        return coarse.get_support(indices=True), fine.ranking_

    ours(slice(2 * _BIN))  # Compiles, if this is the first use.
    our_time, ranking = timed(ours)
    their_time, (selected, bins) = timed(reference)
    same = np.isin(ranking.columns, selected).mean()
    best = np.isin(ranking.columns[ranking.bins <= _BEST_BINS], selected[bins <= _BEST_BINS]).mean()
    ratio = their_time / our_time
    yield Result(
        "RFE, all essays" if every == 1 else f"RFE, 1 essay in {every}",
        our_time,
        their_time,
        f"{ratio:.1f}x as fast, {same:.1%} the same",
        f"{_TARGET}x, {_AGREEMENT:.0%}",
        ratio >= _TARGET and bool(same >= _AGREEMENT),
        [
            f"{task.size}, {len(schedule(task.X.shape[1], keep, _BIN))} steps",
            f"the same features at default tolerances: {same:.2%} of the {keep:,} selected, "
            f"{best:.1%} of the best {_BEST_BINS * _BIN:,}",
        ],
    )
