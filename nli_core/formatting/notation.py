"""Write scores, differences and p-values in the same way on every page and in every report."""

import math
from collections.abc import Callable, Mapping
from typing import Any


def score(value: float) -> str:
    """Write an F1 or a similar score, such as 0.312."""
    return f"{value:.3f}"


def percent(value: float) -> str:
    """Write a share as a percentage, such as 31.2%."""
    return f"{value:.1%}"


def signed(value: float, digits: int = 3) -> str:
    """Write a difference with its sign, such as +0.012 or −0.030. Zero never gets a minus."""
    return f"{value:+z.{digits}f}".replace("-", "−")


def points(value: float) -> str:
    """Write a difference of two shares in percentage points, such as +1.2."""
    return signed(100 * value, digits=1)


def p_value(p: float, bound: bool = False) -> str:
    """Write a p-value, such as 0.031 or <0.001.

    If `p` is only an upper `bound`, it is rounded up and written as ≤0.002. See
    `is_lowest_possible_p`.
    """
    if p < 0.001:
        return "<0.001"
    digits = 3 if p < 0.1 else 2
    if not bound:
        return f"{p:.{digits}f}"
    scale = 10**digits
    scaled = round(p * scale, 9)  # Or a tiny error of floating point would be rounded up too.
    rounded_up = math.ceil(scaled) / scale
    return f"≤{rounded_up:.{digits}f}"


def is_lowest_possible_p(p: float, permutations: int) -> bool:
    """Say whether `p` is the lowest that a test with this many permutations can give.

    That is 1 / (permutations + 1), when no permutation reached the observed result. More
    permutations might give a lower value, so such a `p` is only an upper bound.
    """
    return p * (permutations + 1) < 1.5


def with_interval(row: Mapping[Any, Any], name: str, write: Callable[[float], str]) -> str:
    """Write an estimate with its interval, such as 0.312 (0.281 to 0.344).

    `row` holds them under `name`, `name_low` and `name_high`, and `write` formats each number.
    """
    estimate = write(row[name])
    low = write(row[f"{name}_low"])
    high = write(row[f"{name}_high"])
    return f"{estimate} ({low} to {high})"
