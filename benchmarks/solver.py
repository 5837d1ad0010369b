"""Time our `LinearSVM` against scikit-learn's `LinearSVC`, with equally accurate solutions."""

from collections.abc import Iterator

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks import kupa
from benchmarks.measuring import Result, fastest, timed
from nli_core.models.svm import LinearSVM

_LEAST_SPEED_UP = 4
_TOLERANCES = (0.8, 0.4, 0.2, 0.1, 0.05, 0.025, 0.012, 0.006, 0.003, 0.001)


def measure() -> Iterator[Result]:
    """Time one fit of the document model and one of the sentence model, on the 11 largest L1s."""
    data = kupa.dataset(kupa.largest(11))
    for model in ("document", "sentence"):
        yield _compare(model, kupa.task(data, model))


def _compare(model: str, task: kupa.Task) -> Result:
    reference_matrix = task.as_liblinear_wants()

    def fit_ours() -> LinearSVM:
        return LinearSVM(task.C, class_weight="balanced").fit(task.X, task.y)

    def fit_reference(tol: float) -> LinearSVC:
        svm = LinearSVC(C=task.C, class_weight="balanced", tol=tol, random_state=0)
        return svm.fit(reference_matrix, task.y)

    converged_time, converged = timed(lambda: fit_reference(LinearSVC().tol))
    exact_scores = converged.decision_function(reference_matrix)

    def largest_error(fitted: LinearSVM | LinearSVC) -> float:
        return np.abs(fitted.decision_function(reference_matrix) - exact_scores).max()

    # Equal errors cannot be had exactly, so the reference gets the benefit of the gap: it stops at
    # the last tolerance at which it is still less accurate than we are.
    our_error = largest_error(fit_ours())
    tol = _TOLERANCES[0]
    reference_error = np.inf
    for tighter_tol in _TOLERANCES:
        error = largest_error(fit_reference(tighter_tol))
        if error < our_error:
            break
        tol = tighter_tol
        reference_error = error

    our_time, reference_time = fastest(fit_ours, lambda: fit_reference(tol), rounds=3)
    speed_up = reference_time / our_time
    return Result(
        f"Solver, {model}s",
        our_time,
        reference_time,
        outcome=f"{speed_up:.1f}x as fast",
        target=f"{_LEAST_SPEED_UP}x",
        met=speed_up >= _LEAST_SPEED_UP,
        notes=[
            task.size,
            f"largest error in a decision value: ours {our_error:.3f} at the default tol, "
            f"LinearSVC's {reference_error:.3f} at tol={tol}",
            f"LinearSVC at its default tol, which counts as converged: {converged_time:.1f} s",
        ],
    )
