"""The same SVM from the rows' inner products, which is far quicker for few rows and many fits."""

import numpy as np

from nli_core.compiling import kernel
from nli_core.models.svm_kernels import Rows, row

_COMMON = 10
"""A column in more than one training row in so many is multiplied as dense, by BLAS."""


def inner_products(train: Rows, test: Rows, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """`train @ train.T` and `test @ train.T`, in double precision."""
    n_train, n_test = len(train[2]) - 1, len(test[2]) - 1
    counts = np.bincount(train[1], minlength=n_columns)
    common = counts * _COMMON > n_train
    places = np.where(common, np.cumsum(common) - 1, -1).astype(np.int32)
    counts += np.bincount(test[1], minlength=n_columns)
    indptr = np.append(0, np.cumsum(np.where(common, 0, counts)))
    rare = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32), indptr
    dense, cursors = np.zeros((n_train + n_test, common.sum()), np.float32), indptr[:-1].copy()
    _deal(train, 0, places, dense, rare, cursors)
    _deal(test, n_train, places, dense, rare, cursors)
    products, own = _lower_products(rare, len(dense), n_train), dense[:n_train]
    lower = products[:n_train]
    return lower + np.tril(lower, -1).T + own @ own.T, products[n_train:] + dense[n_train:] @ own.T


@kernel
def _deal(
    rows: Rows, first: int, places: np.ndarray, dense: np.ndarray, rare: Rows, cursors: np.ndarray
) -> None:
    """Put rows, numbered from `first`, into the common columns and the transposed rare ones."""
    data, indices, _ = rare
    for i in range(len(rows[2]) - 1):
        values, columns = row(rows, i)
        for p in range(len(values)):
            column = np.uintp(columns[p])
            if places[column] >= 0:
                dense[first + i, np.uintp(places[column])] += values[p]
            else:
                data[cursors[column]], indices[cursors[column]] = values[p], first + i
                cursors[column] += 1


@kernel
def _lower_products(rare: Rows, n_rows: int, n_train: int) -> np.ndarray:
    """Each row's products with the training rows up to itself. No row lists a column twice."""
    products = np.zeros((n_rows, n_train))
    for column in range(len(rare[2]) - 1):
        values, users = row(rare, column)
        partners = 0
        for p in range(len(users)):
            partners += users[p] < n_train
            sums, value = products[np.uintp(users[p])], values[p]
            for q in range(partners):
                sums[np.uintp(users[q])] += value * values[q]
    return products


def solve_dual(
    products: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    seed: int,
) -> np.ndarray | None:
    """Each row's factor in each class's weights and bias, or None if that does not converge."""
    with_bias, rng = (products + 1).astype(np.float32), np.random.default_rng(seed)
    signs, ridge = np.ascontiguousarray(signs.T), np.ascontiguousarray(0.5 / costs.T)
    alpha, scores = np.zeros(signs.shape), np.zeros(signs.shape, np.float32)
    for _ in range(max_iter):
        if _sweep(rng.permutation(len(products)), with_bias, signs, ridge, alpha, scores) <= tol:
            return (alpha * signs).T
    return None


@kernel
def _sweep(
    order: np.ndarray,
    products: np.ndarray,
    signs: np.ndarray,
    ridge: np.ndarray,
    alpha: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Minimise over each dual variable in turn. Return the largest projected gradient."""
    worst = 0.0
    for i in order:
        own = products[i]
        for k in range(len(alpha)):
            old, totals = alpha[k, i], scores[k]
            gradient = signs[k, i] * totals[i] - 1 + ridge[k, i] * old
            worst = max(worst, abs(gradient) if old > 0 else -gradient)
            change = max(-gradient / (own[i] + ridge[k, i]), -old)
            if change != 0:
                alpha[k, i] += change
                step = np.float32(change * signs[k, i])
                for j in range(len(totals)):
                    totals[j] += step * own[j]
    return worst
