"""Generated problems for the solver, and its objective worked out directly."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize


def text_like(n_classes, n_rows=240, n_columns=1500, dense=0, seed=0):
    """Normalised log counts of Zipfian words, uneven classes, and `dense` standardised columns."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(2, n_classes + 2)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    y[:n_classes] = np.arange(n_classes)
    rates = 30 / np.arange(5, n_columns + 5) * rng.lognormal(0, 0.5, (n_classes, n_columns))
    X = normalize(np.log1p(rng.poisson(rates[y])))
    extra = rng.normal(size=(n_rows, 1)) + 0.3 * rng.normal(size=(n_rows, dense))
    return sparse.csr_array(np.hstack([X, extra]).astype(np.float32)), y


def shuffled_within_rows(X, seed=0):
    """The same matrix with its indices out of order."""
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    order = np.lexsort((np.random.default_rng(seed).random(X.nnz), rows))
    return sparse.csr_array((X.data[order], X.indices[order], X.indptr.copy()), X.shape)


def objective(model, X, y, C=1.0):
    """Each binary problem's primal objective, without class weights."""
    positives = model.classes_[1:] if len(model.classes_) == 2 else model.classes_
    signs = np.where(y[:, None] == positives, 1, -1)
    weights = model.coef_.astype(np.float64)
    loss = np.maximum(1 - signs * (X @ weights.T + model.intercept_), 0) ** 2
    return ((weights**2).sum(axis=1) + model.intercept_**2) / 2 + C * loss.sum(axis=0)
