"""Counts, lists and p-values as they read in a sentence."""

from collections.abc import Iterable

from nli_core.notation import p_value


def counted(number: int, noun: str) -> str:
    """For example "1 essay" or "1,200 essays"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], most: int | None = 5, last: str = "and") -> str:
    """For example "A, B and C", or "A, B and 4 more". With `most=None`, every item is named."""
    shown = list(items)
    if most is not None and len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def p_text(p: float, bound: bool = False) -> str:
    """For example "p = 0.031", "p < 0.001" or, for a `bound`, "p ≤ 0.002"."""
    text = p_value(p, bound)
    return f"p {text[0]} {text[1:]}" if text[0] in "<≤" else f"p = {text}"
