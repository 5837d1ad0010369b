"""`LinearSVM` against `LinearSVC`, at equal accuracy of solution."""

from collections.abc import Iterator

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks import kupa
from benchmarks.measuring import Result, fastest, timed
from nli_core.models.svm import LinearSVM

_TARGET = 4
_TOLERANCES = (0.8, 0.4, 0.2, 0.1, 0.05, 0.025, 0.012, 0.006, 0.003, 0.001)


def measure() -> Iterator[Result]:
    """One fit of the document model and one of the sentence model, on the 11 largest L1s."""
    data = kupa.dataset(kupa.largest(11))
    for model in ("document", "sentence"):
        yield _compare(model, kupa.task(data, model))


def _compare(model: str, task: kupa.Task) -> Result:
    wide = task.as_liblinear_wants()

    def ours() -> LinearSVM:
        return LinearSVM(task.C, class_weight="balanced").fit(task.X, task.y)

    def reference(tol: float) -> LinearSVC:
        svm = LinearSVC(C=task.C, class_weight="balanced", tol=tol, random_state=0)
        return svm.fit(wide, task.y)

    default_time, converged = timed(lambda: reference(LinearSVC().tol))
    exact = converged.decision_function(wide)

    def error(fitted: LinearSVM | LinearSVC) -> float:
        return np.abs(fitted.decision_function(wide) - exact).max()

    # Equal errors cannot be had exactly, so the reference gets the benefit of the gap: it stops at
    # the last tolerance at which it is still less accurate than we are.
    our_error, tol, their_error = error(ours()), _TOLERANCES[0], np.inf
    for tighter in _TOLERANCES:
        if (found := error(reference(tighter))) < our_error:
            break
        tol, their_error = tighter, found
    our_time, their_time = fastest(ours, lambda: reference(tol), rounds=3)
    ratio = their_time / our_time
    notes = [
        task.size,
        f"largest error in a decision value: ours {our_error:.3f} at the default tol, "
        f"LinearSVC's {their_error:.3f} at tol={tol}",
        f"LinearSVC at its default tol, which counts as converged: {default_time:.1f} s",
    ]
    outcome, target = f"{ratio:.1f}x as fast", f"{_TARGET}x"
    return Result(
        f"Solver, {model}s", our_time, their_time, outcome, target, ratio >= _TARGET, notes
    )
