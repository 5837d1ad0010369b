import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from nli_core import L1LensError, LinearSVM
from nli_core.models.svm import make_svm
from nli_core.system.compiling import kernel
from tests.engine.problems import objective, shuffled_within_rows, text_like

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def converged(X, y, sample_weight=None, **settings):
    reference = LinearSVC(tol=1e-8, max_iter=100_000, random_state=0, **settings)
    return reference.fit(X, y, sample_weight)


def assert_same_scores(model, reference, X, atol):
    assert_allclose(model.decision_function(X), reference.decision_function(X), rtol=0, atol=atol)


@pytest.mark.slow
@parametrize_with_checks([LinearSVM()])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one of the checks skips itself.
    check(estimator)


def test_a_case_worked_by_hand():
    # By symmetry the intercept is 0, and w²/2 + 2(1 - w)² is least at w = 4/5.
    for columns in (1, 500):
        X = np.zeros((2, columns))
        X[:, 0] = -1, 1
        model = LinearSVM(tol=1e-5).fit(X, ["no", "yes"])
        assert_allclose(model.decision_function(X), [-0.8, 0.8], atol=1e-4)
        assert model.predict(X).tolist() == ["no", "yes"]


@pytest.mark.slow
@pytest.mark.parametrize("n_classes", [2, 3, 4, 5, 8, 11, 16, 17, 33, 100])
def test_objective_and_scores_match_liblinear(n_classes):
    X, y = text_like(n_classes)
    model, reference = LinearSVM(tol=1e-4).fit(X, y), converged(X, y)
    assert model.coef_.shape == reference.coef_.shape
    assert_allclose(objective(model, X, y), objective(reference, X, y), rtol=1e-5)
    assert_same_scores(model, reference, X, 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("C", [0.1, 1, 10])
@pytest.mark.parametrize("dense", [0, 6])
@pytest.mark.parametrize("n_classes", [2, 8])
def test_default_tolerance_keeps_its_promise_on_new_rows_too(n_classes, dense, C):
    X, y = text_like(n_classes, n_rows=300, dense=dense)
    settings = {"C": C, "class_weight": "balanced"}
    model = LinearSVM(**settings).fit(X[:200], y[:200])
    assert_same_scores(model, converged(X[:200], y[:200], **settings), X, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("n_columns", [60, 1500])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 0.2, 1: 5}])
def test_class_and_sample_weights_mean_what_they_do_in_liblinear(
    class_weight, n_classes, n_columns
):
    X, y = text_like(n_classes, n_columns=n_columns)
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], len(y))
    model = LinearSVM(tol=1e-4, class_weight=class_weight).fit(X, y, weights)
    assert_same_scores(model, converged(X, y, weights, class_weight=class_weight), X, 1e-3)


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_unscaled_dense_data(load):
    X, y = load(return_X_y=True)
    assert_same_scores(LinearSVM().fit(X, y), converged(X, y), X, 0.01)


@pytest.mark.slow
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_many_dense_columns_of_unequal_scale(convert):
    X, y = make_classification(400, 150, n_informative=20, flip_y=0.3, scale=None, random_state=0)
    assert_same_scores(LinearSVM().fit(convert(X), y), converged(X, y), X, 0.05)


def test_dense_columns_do_not_slow_the_descent():
    X, y = text_like(5, dense=8)
    plain = LinearSVC(tol=0.1, random_state=0).fit(X, y)
    assert LinearSVM().fit(X, y).n_iter_ < plain.n_iter_ / 3


def test_empty_rows_and_copies_with_different_labels():
    X, y = text_like(3)
    X = sparse.vstack([X, X[:20], sparse.csr_array((5, X.shape[1]), dtype=X.dtype)]).tocsr()
    y = np.concatenate([y, (y[:20] + 1) % 3, [0, 1, 2, 0, 1]])
    assert_same_scores(LinearSVM(C=10).fit(X, y), converged(X, y, C=10), X, 0.05)


def with_wide_indices(X):
    X = X.copy()
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_repeated_entries(X):
    arrays = np.repeat(X.data / 4, 4), np.repeat(X.indices, 4), X.indptr * 4
    return sparse.csr_array(arrays, X.shape)


@pytest.mark.slow
@pytest.mark.parametrize(
    "convert",
    [
        sparse.csr_array.toarray,
        sparse.csc_matrix,
        sparse.coo_array,
        lambda X: X.astype(np.float64),
        shuffled_within_rows,
        with_wide_indices,
        with_repeated_entries,
    ],
)
def test_every_form_of_a_matrix_gives_the_same_model(convert):
    X, y = text_like(3, dense=2)
    model = LinearSVM(tol=1e-4).fit(convert(X), y)
    assert_allclose(
        model.decision_function(convert(X)), converged(X, y).decision_function(X), atol=1e-3
    )


def peak_bytes(work):
    work()  # Compiling allocates too.
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_unsorted_matrix_is_neither_copied_nor_changed():
    X = sparse.random_array((200, 5000), density=0.5, format="csr", dtype=np.float32, rng=0)
    X.data /= 30
    X, y = shuffled_within_rows(X), np.arange(200) % 3
    indices, data = X.indices.copy(), X.data.copy()
    assert peak_bytes(lambda: LinearSVM().fit(X, y).decision_function(X)) < data.nbytes / 4
    assert_array_equal(X.indices, indices)
    assert_array_equal(X.data, data)


def test_the_weights_exist_once():
    X = sparse.random_array((64, 200_000), density=1e-4, format="csr", dtype=np.float32, rng=0)
    one_copy = 200_000 * 16 * 4
    assert peak_bytes(lambda: LinearSVM().fit(X, np.arange(64) % 16).predict(X)) < 1.3 * one_copy


@pytest.mark.slow
def test_a_warm_start_is_quicker_and_ends_in_the_same_place():
    X, y = text_like(6)
    model = LinearSVM(tol=1e-3, warm_start=True).fit(X, y)
    first, cold_sweeps = model.coef_, model.n_iter_
    before = first.copy()
    assert model.fit(X, y).n_iter_ <= cold_sweeps / 2
    assert_same_scores(model.fit(X[:, :-30], y), converged(X[:, :-30], y), X[:, :-30], 0.01)
    assert_same_scores(model.set_params(C=5).fit(X, y), converged(X, y, C=5), X, 0.01)
    assert_same_scores(model.fit(X[:150], y[:150]), converged(X[:150], y[:150], C=5), X, 0.01)
    assert_array_equal(first, before)


def test_a_warm_start_forgets_samples_that_lose_their_weight():
    X, y = text_like(3)
    model = LinearSVM(tol=1e-3, warm_start=True).fit(X, y)
    model.fit(X, y, sample_weight=np.arange(len(y)) < 100)
    assert_same_scores(model, converged(X[:100], y[:100]), X, 0.01)


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["native", "liblinear"])
def test_threads_give_identical_weights(solver):
    X, y = text_like(11, dense=2)

    def fit(seed):
        return make_svm(solver, C=0.3, class_weight="balanced", seed=seed).fit(X, y).coef_

    alone = fit(0)
    with ThreadPoolExecutor(4) as pool:
        for weights in pool.map(fit, [0] * 4):
            assert_array_equal(weights, alone)
    assert not np.array_equal(fit(1), alone)


@pytest.mark.slow
def test_a_pickled_model_scores_the_same():
    X, y = text_like(5)
    model = LinearSVM().fit(X, y)
    assert_same_scores(pickle.loads(pickle.dumps(model)), model, X, 0)


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        LinearSVM(max_iter=1).fit(*text_like(3))


@pytest.mark.parametrize(
    "settings",
    [{"C": 0}, {"C": "1"}, {"tol": -1}, {"max_iter": 1.5}, {"class_weight": {0: -1}}],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        LinearSVM(**settings).fit(*text_like(3))


def test_an_unknown_solver_lists_the_known_ones():
    with pytest.raises(L1LensError, match="native or liblinear"):
        make_svm("sgd", C=1, class_weight=None, seed=0)


def test_a_kernel_runs_where_numba_has_no_folder_for_its_cache():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # No source file, so no place for a cache.
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(namespace["double"])
    assert kernel(namespace["double"])(21) == 42
