import shutil
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_selection import RFE
from sklearn.svm import LinearSVC

from nli_core.selection import checkpoint, eliminate
from nli_core.selection.elimination import schedule
from tests.engine.problems import shuffled_within_rows, text_like

SETTINGS = {"C": 1, "class_weight": "balanced", "solver": "native", "seed": 0}
SMALL = SETTINGS | {"keep": 200, "bin_size": 20}


class Stop(Exception):
    pass


def stop_at(fits):
    def progress(done, total):
        if done >= fits:
            raise Stop

    return progress


def recorded(X, y, **settings):
    """A ranking, and the number of fits that were done already when it began."""
    calls = []
    ranking = eliminate(X, y, progress=lambda done, total: calls.append(done), **settings)
    return ranking, calls[0]


def assert_same(a, b):
    for name in ("columns", "bins", "classes"):
        assert_array_equal(getattr(a, name), getattr(b, name))


@pytest.fixture(scope="module")
def problem():
    return text_like(5, n_rows=150, n_columns=1000, dense=1)


@pytest.fixture(scope="module")
def uninterrupted(problem):
    return eliminate(*problem, **SMALL)


def test_the_papers_schedule_has_500_fits():
    sizes = schedule(4_000_000, 40_000, 100)
    assert sizes[:2] == [4_000_000, 3_960_000]
    assert sizes[98:101] == [80_000, 40_000, 39_900]
    assert (len(sizes), sizes[-1]) == (499, 100)


def test_schedules_worked_by_hand():
    assert schedule(250, 40_000, 100) == [250, 200, 100]
    assert schedule(305, 300, 100) == [305, 302, 300, 200, 100]
    assert schedule(7, 40_000, 100) == [7]
    assert schedule(0, 40_000, 100) == []


@cache
def by_scikit_learn(n_classes):
    X, y = text_like(n_classes, n_rows=150, n_columns=1000)
    svm = LinearSVC(tol=1e-6, class_weight="balanced", random_state=0)
    selected = RFE(svm, n_features_to_select=200, step=0.01).fit(X, y).get_support(indices=True)
    bins = RFE(svm, n_features_to_select=20, step=20).fit(X[:, selected], y).ranking_
    return X, y, dict(zip(selected, bins, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_classes", "solver", "tol"),
    [(2, "native", 1e-5), (5, "native", 1e-5), (5, "native", None), (3, "liblinear", 1e-6)],
)
def test_it_selects_and_bins_as_scikit_learn_does(n_classes, solver, tol):
    X, y, expected = by_scikit_learn(n_classes)
    ranking = eliminate(X, y, **SMALL | {"solver": solver, "tol": tol})
    found = dict(zip(ranking.columns, ranking.bins, strict=True))
    assert len(found.keys() & expected.keys()) >= 0.95 * 200
    if tol:
        assert len(found.items() & expected.items()) >= 0.95 * 200


@pytest.mark.parametrize("labels", [["b", "a"], ["c", "a", "b"]])
def test_planted_features_come_first_and_point_to_their_classes(labels):
    rng = np.random.default_rng(0)
    y, X = np.array(labels * 60), rng.random((60 * len(labels), 600)) * 0.05
    planted = [17, 333, 590][: len(labels)]
    for column, label in zip(planted, sorted(labels), strict=True):
        X[y == label, column] += 1
    ranking = eliminate(X, y, **SMALL)
    top = dict(zip(ranking.columns[: len(labels)], ranking.classes, strict=False))
    assert top == {column: index for index, column in enumerate(planted)}


def test_within_a_bin_features_go_by_importance():
    X, y = text_like(4, n_columns=50)
    weights = LinearSVC(tol=1e-8, class_weight="balanced").fit(X, y).coef_
    ranking = eliminate(X, y, **SETTINGS, tol=1e-5)
    assert_array_equal(ranking.columns, np.argsort(-(weights**2).sum(axis=0)))
    assert_array_equal(ranking.classes, weights.argmax(axis=0)[ranking.columns])


def test_few_features_give_few_bins_and_a_short_last_one():
    ranking = eliminate(*text_like(3, n_columns=250), **SETTINGS)
    assert sorted(ranking.columns) == list(range(250))
    assert ranking.bins.tolist() == [1] * 100 + [2] * 100 + [3] * 50


@pytest.mark.parametrize("n_columns", [0, 1, 250])
def test_features_that_never_occur_keep_their_order(n_columns):
    ranking = eliminate(sparse.csr_array((6, n_columns)), [0, 1, 2] * 2, **SETTINGS)
    assert ranking.columns.tolist() == list(range(n_columns))


def test_the_matrix_is_changed_only_when_that_is_allowed(problem):
    X, y = shuffled_within_rows(problem[0]), problem[1]
    before = X.toarray()
    ranking = eliminate(X, y, **SMALL)
    assert_array_equal(X.toarray(), before)
    assert_same(eliminate(X, y, **SMALL, overwrite=True), ranking)
    assert not np.array_equal(X.toarray(), before)


def steps_done(problem, **settings):
    calls = []
    eliminate(*problem, **SMALL | settings, progress=lambda *call: calls.append(call))
    # 1,001 features fall by 10 to 201 (81 steps), and then 200 fall by 20 (10 steps).
    assert {total for _, total in calls} == {91}
    return [done for done, _ in calls]


def test_with_a_tolerance_every_step_has_its_own_fit(problem):
    assert steps_done(problem, tol=0.01) == list(range(92))


def test_steps_that_drop_little_weight_share_a_fit(problem):
    X, y = problem
    weights = LinearSVC(tol=1e-8, class_weight="balanced").fit(X, y).coef_
    shares = np.cumsum(np.sort((weights**2).sum(axis=0))) / (weights**2).sum()
    done = steps_done(problem)
    assert done[1] == (shares < 0.02).sum() // 10 > 1
    assert done[-11:] == list(range(81, 92))


@pytest.mark.slow
@pytest.mark.parametrize("fits", [0, 1, 40, 81, 85, 91])
def test_an_aborted_elimination_resumes_to_the_same_ranking(problem, uninterrupted, tmp_path, fits):
    X, y = problem
    settings = SMALL | {"checkpoint": tmp_path / "new" / "state", "overwrite": True}
    with pytest.raises(Stop):
        eliminate(X.copy(), y, **settings, progress=stop_at(fits))
    ranking, skipped = recorded(X.copy(), y, **settings)
    assert skipped == min(done for done in steps_done(problem) if done >= fits)
    assert_same(ranking, uninterrupted)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["state"]


def test_a_killed_elimination_resumes_from_its_last_save(
    problem, uninterrupted, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    state, as_left = tmp_path / "state", tmp_path / "as-left"
    eliminate(
        *problem,
        **SMALL,
        checkpoint=state,
        progress=lambda done, total: done == 85 and shutil.copy(state, as_left),
    )
    ranking, skipped = recorded(*problem, **SMALL, checkpoint=as_left)
    assert skipped == 85
    assert_same(ranking, uninterrupted)


@pytest.fixture
def saved(problem, tmp_path):
    with pytest.raises(Stop):
        eliminate(*problem, **SMALL, checkpoint=tmp_path / "state", progress=stop_at(30))
    return tmp_path / "state"


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not an archive",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-3000] + bytes([data[-3000] ^ 1]) + data[-2999:],
    ],
)
def test_a_damaged_checkpoint_is_ignored(problem, uninterrupted, saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    ranking, skipped = recorded(*problem, **SMALL, checkpoint=saved)
    assert skipped == 0
    assert_same(ranking, uninterrupted)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [{"C": 2}, {"class_weight": None}, {"seed": 1}, {"keep": 100}, {"bin_size": 10}],
    ids=str,
)
def test_a_checkpoint_of_other_settings_is_ignored(problem, saved, change):
    assert recorded(*problem, **SMALL | change, checkpoint=saved)[1] == 0


def test_a_checkpoint_of_other_labels_is_ignored(problem, saved):
    assert recorded(problem[0], problem[1][::-1], **SMALL, checkpoint=saved)[1] == 0


def test_a_checkpoint_of_other_values_is_ignored(problem, saved):
    X = problem[0].copy()
    X.data[-1] += 0.001
    assert recorded(X, problem[1], **SMALL, checkpoint=saved)[1] == 0


def test_a_checkpoint_that_cannot_be_written_does_not_stop_the_work(
    problem, uninterrupted, tmp_path
):
    (tmp_path / "file").touch()
    ranking = eliminate(*problem, **SMALL, checkpoint=tmp_path / "file" / "state")
    assert_same(ranking, uninterrupted)
