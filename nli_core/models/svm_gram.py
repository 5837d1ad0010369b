"""Solving an SVM from the inner products of its rows, which are known as the Gram matrix.

This is the descent of `svm_dual`, but it keeps each row's score up to date instead of the weights.
A step then costs one operation per row rather than one per feature of a row. With few rows that is
far quicker, once the products are known, so it pays when several fits share them.
"""

import numpy as np

from nli_core.models.svm_kernels import CsrArrays, count_rows, row
from nli_core.system.compiling import kernel

_COMMON_ONE_IN = 10
"""A column is common if it is in more than one training row in so many."""


def inner_products(
    train: CsrArrays, test: CsrArrays, n_columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Compute `train @ train.T` and `test @ train.T`.

    The common columns are multiplied as a dense matrix, by BLAS. Each rare column adds only to
    the products of the few rows that have it.
    """
    n_train = count_rows(train)
    common, rare = _separate_common_columns(train, test, n_columns)
    common_train = common[:n_train]
    common_test = common[n_train:]

    rare_products = _lower_products(rare, len(common), n_train)
    lower_triangle = rare_products[:n_train]
    rare_train_products = lower_triangle + np.tril(lower_triangle, -1).T
    return (
        rare_train_products + common_train @ common_train.T,
        rare_products[n_train:] + common_test @ common_train.T,
    )


def _separate_common_columns(
    train: CsrArrays, test: CsrArrays, n_columns: int
) -> tuple[np.ndarray, CsrArrays]:
    """Put `test` below `train`. Return the common columns as dense, and the others transposed."""
    _, train_columns, _ = train
    _, test_columns, _ = test
    n_train = count_rows(train)
    column_sizes = np.bincount(train_columns, minlength=n_columns)
    is_common = column_sizes * _COMMON_ONE_IN > n_train
    column_sizes += np.bincount(test_columns, minlength=n_columns)

    common = np.zeros((n_train + count_rows(test), is_common.sum()), np.float32)
    common_position = np.where(is_common, np.cumsum(is_common) - 1, -1).astype(np.int32)
    indptr = np.append(0, np.cumsum(np.where(is_common, 0, column_sizes)))
    rare = (np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32), indptr)

    cursors = indptr[:-1].copy()
    _copy_rows(train, 0, common_position, common, rare, cursors)
    _copy_rows(test, n_train, common_position, common, rare, cursors)
    return common, rare


@kernel
def _copy_rows(
    matrix: CsrArrays,
    first_row: int,
    common_position: np.ndarray,
    common: np.ndarray,
    rare: CsrArrays,
    cursors: np.ndarray,
) -> None:
    """Copy each value into `common` or `rare`, with the rows numbered from `first_row`.

    `common_position` is a column's place in `common`, or -1 for a rare column. `cursors` is the
    next free entry of each rare column.
    """
    rare_values, rare_rows, _ = rare
    for i in range(count_rows(matrix)):
        values, columns = row(matrix, i)
        for p in range(len(values)):
            column = np.uintp(columns[p])
            if common_position[column] >= 0:
                common[first_row + i, np.uintp(common_position[column])] += values[p]
            else:
                rare_values[cursors[column]] = values[p]
                rare_rows[cursors[column]] = first_row + i
                cursors[column] += 1


@kernel
def _lower_products(transposed: CsrArrays, n_rows: int, n_train: int) -> np.ndarray:
    """Compute each row's products with the training rows up to and including itself.

    Each column must list its rows once each and in rising order, so the training rows come first.
    """
    products = np.zeros((n_rows, n_train))
    for column in range(count_rows(transposed)):
        values, rows = row(transposed, column)
        n_train_so_far = 0
        for p in range(len(rows)):
            n_train_so_far += rows[p] < n_train
            sums = products[np.uintp(rows[p])]
            value = values[p]
            for q in range(n_train_so_far):
                sums[np.uintp(rows[q])] += value * values[q]
    return products


def solve_from_products(
    products: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    seed: int,
) -> np.ndarray | None:
    """Return each row's factor in each problem's solution, or None if that does not converge.

    The weights are `X.T @ factors`, and the bias is `factors.sum(axis=0)`.
    """
    # The intercept is the weight of a constant feature, which adds 1 to every product.
    products = (products + 1).astype(np.float32)
    # These have a row for each problem, so that the innermost loop runs along memory.
    signs = np.ascontiguousarray(signs.T)
    ridge = np.ascontiguousarray(0.5 / costs.T)
    alpha = np.zeros(signs.shape)
    scores = np.zeros(signs.shape, np.float32)

    rng = np.random.default_rng(seed)
    for _ in range(max_iter):
        order = rng.permutation(len(products))
        worst_violation = _sweep(order, products, signs, ridge, alpha, scores)
        if worst_violation <= tol:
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
    """Take the steps of `svm_kernels.sweep` on `alpha` and `scores`. Return the worst violation."""
    worst = 0.0
    for i in order:
        row_products = products[i]
        for k in range(len(alpha)):
            old = alpha[k, i]
            problem_scores = scores[k]
            gradient = signs[k, i] * problem_scores[i] - 1 + ridge[k, i] * old
            worst = max(worst, abs(gradient) if old > 0 else -gradient)
            change = max(-gradient / (row_products[i] + ridge[k, i]), -old)
            if change != 0:
                alpha[k, i] += change
                step = np.float32(change * signs[k, i])
                for j in range(len(problem_scores)):
                    problem_scores[j] += step * row_products[j]
    return worst
