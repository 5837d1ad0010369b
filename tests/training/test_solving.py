"""Every way of solving a split gives LIBLINEAR's answer, whatever else is fitted beside it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from nli_core.fitting.settings import Settings
from nli_core.fitting.solving import SplitSolver, Statistics
from nli_core.models.recipes import Recipe

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["plain", "products", "base"])
@pytest.mark.parametrize("present", [[0, 2], [0, 1, 3], [0, 1, 2, 3]], ids=len)
def test_a_stack_is_solved_as_liblinear_solves_it(way, present):
    rng = np.random.default_rng(0)
    y = rng.choice(present, 150)
    ngrams = normalize(rng.random((150, 400)) < np.geomspace(0.6, 0.01, 400))
    ngrams[1] = ngrams[0]
    statistics = (0.05 * (rng.normal(size=(150, 4)) + np.eye(4)[y])).astype(np.float32)
    whole = np.hstack([ngrams, statistics])

    def solve(*blocks):
        parts = (sparse.csr_array(own, dtype=np.float32) for own in (whole[:100], whole[100:]))
        recipe = Recipe("", shortcuts=way != "plain", products_up_to=1000 * (way != "base"))
        solver = SplitSolver(Settings(), 4, recipe, *parts, y[:100], is_inner=False)
        return [
            solver.solve(Statistics(one[:100], one[100:]), keep_weights=True)[0] for one in blocks
        ]

    *_, found = solve(-statistics, 0 * statistics, statistics)
    reference = LinearSVC(C=10, class_weight="balanced", tol=1e-6).fit(whole[:100], y[:100])
    scores, expected = reference.decision_function(whole[100:]), np.full((50, 4), -1.0)
    expected[:, present] = np.column_stack([-scores, scores]) if len(present) == 2 else scores
    np.testing.assert_allclose(found.scores, expected, atol=0.03)
    np.testing.assert_allclose(whole[100:] @ found.weights + found.bias, found.scores, atol=1e-4)
    assert np.array_equal(solve(statistics)[0].scores, found.scores)
