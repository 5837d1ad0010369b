import pytest

from nli_core.formatting.notation import is_lowest_possible_p
from nli_core.formatting.wording import p_text


@pytest.mark.parametrize(
    ("reached", "permutations", "text"),
    [
        (0, 499, "p ≤ 0.002"),
        (0, 299, "p ≤ 0.004"),
        (1, 499, "p = 0.004"),
        (0, 2000, "p < 0.001"),
        (99, 199, "p = 0.50"),
    ],
)
def test_a_p_value_at_the_floor_is_a_bound(reached, permutations, text):
    p = (1 + reached) / (1 + permutations)
    assert p_text(p, is_lowest_possible_p(p, permutations)) == text
