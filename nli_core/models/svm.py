"""`LinearSVM`, a scikit-learn estimator that solves the same problem as `LinearSVC`, but sooner.

There is one binary problem for each class against the rest, or a single one for two classes.
The solvers take all the problems at once, as two arrays of shape (n_samples, n_problems):
`signs` is +1 or -1 for a sample's side, and `costs` is its `C` after all weighting.

This module checks the input and chooses a solver. Data with many features goes to dual coordinate
descent (`svm_dual`), and data with few to Newton's method (`svm_primal`).
"""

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
from nli_core.models.svm_dual import DualSolution, csr_arrays
from nli_core.models.svm_primal import has_few_features, solve_by_newton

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
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        The weights of the features.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The constant in each decision value.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_iter_ : int
        The passes over the data, or the Newton steps, that the fit took.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from nli_core import LinearSVM
    >>> texts = ["a red apple", "a ripe pear", "a fast train", "a slow bus"]
    >>> model = make_pipeline(TfidfVectorizer(), LinearSVM(C=10))
    >>> model = model.fit(texts, ["fruit", "fruit", "vehicle", "vehicle"])
    >>> model.predict(["the pear", "the fast bus"]).tolist()
    ['fruit', 'vehicle']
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
        """Fit the model to training data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their classes, of which there must be at least two.
        sample_weight : array-like of shape (n_samples,), optional
            Multiplies `C` for each sample.

        Returns
        -------
        LinearSVM
            This estimator, fitted.

        Raises
        ------
        ValueError
            If a setting is not positive, a weight is negative, or there is only one class.

        Warns
        -----
        ConvergenceWarning
            If `max_iter` was not enough.
        """
        self._check_settings()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        self.classes_, signs, costs = one_against_rest(y, self.C, self.class_weight, sample_weight)
        if has_few_features(X):
            zeros = np.zeros((signs.shape[1], X.shape[1] + 1))
            converged = self._fit_by_newton(X, signs, costs, start=zeros)
        else:
            converged = self._fit_by_descent(X, signs, costs)
            if not converged:
                so_far = np.column_stack([self.coef_, self.intercept_])
                converged = self._fit_by_newton(X, signs, costs, start=so_far)
        if not converged:
            warnings.warn(
                f"LinearSVM did not converge in {self.max_iter} iterations. "
                "Scale the features, lower C, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Compute each sample's score for each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            The scores. With two classes, a positive score is for `classes_[1]`.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        if sparse.issparse(X):
            scores = kernels.multiply(csr_arrays(X, X.dtype), self.coef_.T) + self.intercept_
        else:
            scores = X @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Predict each sample's class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            The class with the highest score.
        """
        scores = self.decision_function(X)
        winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[winners]

    def _fit_by_descent(self, X: Any, signs: np.ndarray, costs: np.ndarray) -> bool:
        """Fit by dual coordinate descent, and return whether it converged."""
        matrix = csr_arrays(X)
        solution = DualSolution.start(matrix, X.shape[1], signs, self._warm_alpha(costs))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.n_iter_, converged = solution.descend(
            matrix,
            signs,
            costs,
            tol=self.tol,
            max_iter=self.max_iter,
            rng=np.random.default_rng(seed),
        )
        self._alpha = solution.alpha
        self.coef_ = solution.weights[:, : solution.n_problems].T
        self.intercept_ = solution.bias
        return converged

    def _warm_alpha(self, costs: np.ndarray) -> np.ndarray | None:
        """Return the last fit's dual variables, if this fit may start from them."""
        alpha = getattr(self, "_alpha", None)
        if not self.warm_start or alpha is None or alpha.shape != costs.shape:
            return None
        # A sample whose weight has become zero is never visited, so it must start at zero.
        return np.where(costs > 0, alpha, 0.0)

    def _fit_by_newton(
        self, X: Any, signs: np.ndarray, costs: np.ndarray, start: np.ndarray
    ) -> bool:
        """Fit by Newton's method, which overwrites `start`, and return whether it converged."""
        self.n_iter_, converged = solve_by_newton(
            X, signs, costs, start, tol=self.tol, max_iter=self.max_iter
        )
        self.coef_ = start[:, :-1]
        self.intercept_ = start[:, -1]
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
    """Set up the binary problems as LIBLINEAR does: one per class, or one in all for two classes.

    Returns
    -------
    classes : ndarray of shape (n_classes,)
        The distinct values of `y`, sorted.
    signs : ndarray of shape (n_samples, n_problems)
        +1 where a sample is of the problem's class, and otherwise -1. Of two classes, the second
        is the positive one.
    costs : ndarray of shape (n_samples, n_problems)
        `C` times the weights of the sample and its class.
    """
    check_classification_targets(y)
    weights = _check_sample_weight(sample_weight, len(y))
    classes, codes = np.unique(y, return_inverse=True)
    if len(np.unique(codes[weights > 0])) < 2:
        raise ValueError("An SVM needs samples of at least 2 classes, but these have one class.")
    with np.errstate(divide="ignore"):  # A class may have no weight at all.
        by_class = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weights)
    if not (by_class >= 0).all():
        raise ValueError(f"class_weight must not be negative, but is {class_weight!r}.")

    own_class_weight = np.where(weights > 0, by_class[codes], 0)[:, None]
    if len(classes) == 2:
        is_positive = codes[:, None] == 1
        class_factors = own_class_weight
    else:
        is_positive = codes[:, None] == np.arange(len(classes))
        class_factors = np.where(is_positive, own_class_weight, 1.0)
    signs = np.where(is_positive, 1, -1).astype(np.int8)
    costs = C * weights[:, None] * class_factors
    return classes, signs, costs


def dual_coefficients(X: Any, y: np.ndarray, n_labels: int, C: float) -> np.ndarray:
    """Fit an SVM with balanced classes, and return each sample's factor in each class's weights.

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
    shortfalls = np.maximum(1 - signs * scores, 0)
    by_problem = 2 * costs * signs * shortfalls
    # Two classes are one problem, whose score is for the second.
    factors[:, classes] = by_problem * [-1, 1] if len(classes) == 2 else by_problem
    return factors


def _check_sample_weight(sample_weight: Any, n_samples: int) -> np.ndarray:
    """Return one valid weight per sample, given an array, a single number or None."""
    if sample_weight is None:
        sample_weight = 1.0
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_samples, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected {(n_samples,)}.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all weights may be zero.")
    return weights


class _LockedLinearSVC(LinearSVC):
    """A `LinearSVC` whose fits take turns, since LIBLINEAR has one random generator per process."""

    _lock: ClassVar[threading.Lock] = threading.Lock()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._lock:
            return super().fit(X, y, sample_weight)


def make_svm(
    solver: str, *, C: float, class_weight: ClassWeight, seed: int, tol: float | None = None
) -> LinearSVM | LinearSVC:
    """Make an unfitted SVM, "native" or the reference "liblinear", that any thread may fit."""
    if solver not in SOLVERS:
        raise L1LensError(f"There is no solver {solver!r}. Choose {' or '.join(SOLVERS)}.")
    estimator_class = LinearSVM if solver == "native" else _LockedLinearSVC
    model = estimator_class(C=C, class_weight=class_weight, random_state=seed)
    return model if tol is None else model.set_params(tol=tol)
