"""Time our `eliminate` against scikit-learn's `RFE(LinearSVC())`, on the paper's schedule."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.svm import LinearSVC

from benchmarks import kupa
from benchmarks.measuring import Result, timed
from nli_core.selection import Ranking, eliminate
from nli_core.selection.elimination import schedule

_LEAST_SPEED_UP = 10
_LEAST_AGREEMENT = 0.95
_PAPER_SELECTED = 40_000
_BIN_SIZE = 100
_BEST_BINS = 10


def measure(one_essay_in: int) -> Iterator[Result]:
    """Time both stages of RFE for the document model, on a share of the shipped run's essays.

    The number of features to select shrinks in proportion, so that it stays a small share of all.
    """
    n_selected = _PAPER_SELECTED // one_essay_in
    essays = kupa.largest(8)[::one_essay_in]
    task = kupa.task(kupa.dataset(essays), "document")
    reference_matrix = task.as_liblinear_wants()

    def rank_ours(columns: slice = slice(None)) -> Ranking:
        X = task.X[:, columns]
        return eliminate(
            X, task.y, C=task.C, class_weight="balanced", solver="native", seed=0, keep=n_selected
        )

    def rank_by_reference() -> tuple[np.ndarray, np.ndarray]:
        """Return the selected columns, and the bin of each. The best bin is number 1."""
        svm = LinearSVC(C=task.C, class_weight="balanced", random_state=0)
        selection = RFE(svm, n_features_to_select=n_selected, step=0.01)
        selected_matrix = selection.fit_transform(reference_matrix, task.y)
        binning = RFE(svm, n_features_to_select=_BIN_SIZE, step=_BIN_SIZE)
        binning.fit(selected_matrix, task.y)
        return selection.get_support(indices=True), binning.ranking_

    rank_ours(slice(2 * _BIN_SIZE))  # Compiles the kernels, if this is their first use.
    our_time, ranking = timed(rank_ours)
    reference_time, (reference_columns, reference_bins) = timed(rank_by_reference)

    agreement = float(np.isin(ranking.columns, reference_columns).mean())
    our_best = ranking.columns[ranking.bins <= _BEST_BINS]
    reference_best = reference_columns[reference_bins <= _BEST_BINS]
    agreement_on_best = np.isin(our_best, reference_best).mean()
    speed_up = reference_time / our_time
    n_steps = len(schedule(task.X.shape[1], n_selected, _BIN_SIZE))
    yield Result(
        "RFE, all essays" if one_essay_in == 1 else f"RFE, 1 essay in {one_essay_in}",
        our_time,
        reference_time,
        outcome=f"{speed_up:.1f}x as fast, {agreement:.1%} the same",
        target=f"{_LEAST_SPEED_UP}x, {_LEAST_AGREEMENT:.0%}",
        met=speed_up >= _LEAST_SPEED_UP and agreement >= _LEAST_AGREEMENT,
        notes=[
            f"{task.size}, {n_steps} steps",
            f"the same features at default tolerances: {agreement:.2%} of the {n_selected:,} "
            f"selected, {agreement_on_best:.1%} of the best {_BEST_BINS * _BIN_SIZE:,}",
        ],
    )
