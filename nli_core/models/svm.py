"""A linear SVM that solves LIBLINEAR's L2-loss problem for all classes in one pass."""

import threading
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nli_core.errors import L1LensError
from nli_core.models import svm_kernels as kernels
from nli_core.models.svm_dual import Dual, rows_of
from nli_core.models.svm_primal import has_small_hessian, newton

ClassWeight = str | dict[Any, float] | None

SOLVERS = ("native", "liblinear")


class LinearSVM(ClassifierMixin, BaseEstimator):
    """A faster `LinearSVC`: squared hinge loss, L2 penalty, each class against the rest.

    As in `LinearSVC`, the intercept is the weight of a constant feature, and is penalised.
    A float32 CSR matrix is read where it lies, whether or not its indices are sorted.

    Parameters
    ----------
    C : float, default=1.0
        The cost of errors. Smaller values regularise more.
    tol : float, default=0.02
        Stop when no sample's dual gradient, which is in units of the decision value, exceeds
        this. The default keeps decision values within 0.05 of converged. With many features the
        weights are in single precision, so values below 1e-5 gain nothing.
    class_weight : dict, "balanced" or None, default=None
        Multiplies `C` for a class. As in LIBLINEAR, with more than two classes it applies only
        in that class's own problem: "the rest" always have weight 1.
    warm_start : bool, default=False
        Start from the last fit if it had as many samples and classes. The features may differ.
        Data with few features is solved exactly by Newton's method, always from zero.
    max_iter : int, default=1000
        The most passes over the data.
    random_state : int, RandomState or None, default=0
        Seeds the order in which samples are visited.

    Attributes
    ----------
    classes_, coef_, intercept_, n_features_in_, n_iter_
        As in `LinearSVC`.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 0.02,
        class_weight: ClassWeight = None,
        warm_start: bool = False,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.tol = tol
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse `X`. A sample's weight multiplies `C` for that sample."""
        self._check_settings()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        self.classes_, signs, costs = one_against_rest(y, self.C, self.class_weight, sample_weight)
        if has_small_hessian(X):
            start = np.zeros((signs.shape[1], X.shape[1] + 1))
            converged = self._fit_primal(X, signs, costs, start)
        else:
            converged = self._fit_dual(X, signs, costs)
        if not converged:
            warnings.warn(
                f"LinearSVM did not converge in {self.max_iter} iterations. "
                "Scale the features, lower C, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """One score per class, or with two classes one score that is positive for the second."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        if sparse.issparse(X):
            scores = kernels.multiply(rows_of(X, X.dtype), self.coef_.T) + self.intercept_
        else:
            scores = X @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _fit_dual(self, X: Any, signs: np.ndarray, costs: np.ndarray) -> bool:
        rows, n_features = rows_of(X), X.shape[1]
        earlier = getattr(self, "_alpha", None) if self.warm_start else None
        if earlier is not None:
            earlier = earlier * (costs > 0) if earlier.shape == signs.shape else None
        dual = Dual.start(rows, n_features, signs, earlier)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.n_iter_, converged = dual.descend(
            rows,
            signs,
            costs,
            tol=self.tol,
            max_iter=self.max_iter,
            rng=np.random.default_rng(seed),
        )
        self._alpha = dual.alpha
        self.coef_, self.intercept_ = dual.weights[:, : signs.shape[1]].T, dual.bias
        return converged or self._fit_primal(
            X, signs, costs, np.column_stack([self.coef_, self.intercept_])
        )

    def _fit_primal(self, X: Any, signs: np.ndarray, costs: np.ndarray, start: np.ndarray) -> bool:
        self.n_iter_, converged = newton(
            X, signs, costs, start, tol=self.tol, max_iter=self.max_iter
        )
        self.coef_, self.intercept_ = start[:, :-1], start[:, -1]
        return converged

    def _check_settings(self) -> None:
        for name, kind in (("C", Real), ("tol", Real), ("max_iter", Integral)):
            value: Any = getattr(self, name)
            if not (isinstance(value, kind) and 0 < float(value) < np.inf):
                wanted = "whole number" if kind is Integral else "number"
                raise ValueError(f"{name} must be a positive {wanted}, not {value!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def one_against_rest(
    y: np.ndarray, C: float, class_weight: ClassWeight, sample_weight: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes, and each sample's sign and cost in each binary problem, as in LIBLINEAR."""
    check_classification_targets(y)
    weights = _sample_weights(sample_weight, len(y))
    classes, codes = np.unique(y, return_inverse=True)
    if len(np.unique(codes[weights > 0])) < 2:
        raise ValueError("An SVM needs samples of at least 2 classes, but these have one class.")
    with np.errstate(divide="ignore"):  # A class may have no weight at all.
        by_class = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weights)
    if not (by_class >= 0).all():
        raise ValueError(f"class_weight must not be negative, but is {class_weight!r}.")
    own = np.where(weights > 0, by_class[codes], 0)[:, None]
    if len(classes) == 2:
        positive, factors = codes[:, None] == 1, own
    else:
        positive = codes[:, None] == np.arange(len(classes))
        factors = np.where(positive, own, 1.0)
    return classes, np.where(positive, 1, -1).astype(np.int8), C * weights[:, None] * factors


def dual_coefficients(X: Any, y: np.ndarray, n_labels: int, C: float) -> np.ndarray:
    """Each sample's factor in each class's weights, for an SVM with balanced classes.

    The weights are `X.T @ factors`, with a column for each of `n_labels` classes. At the optimum
    a factor is twice the sample's cost times the amount by which it falls short of its margin.
    That amount is small, so the SVM is solved more exactly here than training needs.
    """
    factors = np.zeros((len(y), n_labels))
    if len(np.unique(y)) < 2 or X.shape[1] == 0:
        return factors
    svm = LinearSVM(C, tol=1e-4, class_weight="balanced").fit(X, y)
    classes, signs, costs = one_against_rest(y, C, "balanced")
    scores = svm.decision_function(X).reshape(signs.shape)
    own = 2 * costs * signs * np.maximum(1 - signs * scores, 0)
    # Two classes are one problem, whose score is for the second.
    factors[:, classes] = own * [-1, 1] if len(classes) == 2 else own
    return factors


def _sample_weights(given: Any, n_samples: int) -> np.ndarray:
    if given is None or isinstance(given, Real):
        given = np.full(n_samples, 1.0 if given is None else given)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected {(n_samples,)}.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all weights may be zero.")
    return weights


class _Liblinear(LinearSVC):
    """`LinearSVC`, one fit at a time: LIBLINEAR's threads would share one random generator."""

    _lock: ClassVar[threading.Lock] = threading.Lock()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._lock:
            return super().fit(X, y, sample_weight)


def make_svm(
    solver: str, *, C: float, class_weight: ClassWeight, seed: int, tol: float | None = None
) -> LinearSVM | LinearSVC:
    """An unfitted SVM, `native` or the reference `liblinear`, that is safe to fit in any thread."""
    if solver not in SOLVERS:
        raise L1LensError(f"There is no solver {solver!r}. Choose {' or '.join(SOLVERS)}.")
    kind = LinearSVM if solver == "native" else _Liblinear
    model = kind(C=C, class_weight=class_weight, random_state=seed)
    return model if tol is None else model.set_params(tol=tol)
