"""Write counts, lists and p-values as they read inside a sentence."""

from collections.abc import Iterable

from nli_core.formatting.notation import p_value


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 essay" or "1,200 essays"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def listed(items: Iterable[str], most: int | None = 5, last: str = "and") -> str:
    """Write a list, such as "A, B and C" or "A, B and 4 more".

    Up to `most` items are named, or all of them if it is None. `last` is the word before the last.
    """
    names = list(items)
    if most is not None and len(names) > most:
        n_unnamed = len(names) - most
        names = [*names[:most], f"{n_unnamed:,} more"]
    if not names:
        return ""
    all_but_last = ", ".join(names[:-1])
    if all_but_last and names[-1]:
        return f"{all_but_last} {last} {names[-1]}"
    return all_but_last or names[-1]


def p_text(p: float, bound: bool = False) -> str:
    """Write "p = 0.031" or "p < 0.001". If `p` is only an upper `bound`, write "p ≤ 0.002"."""
    text = p_value(p, bound)
    if text.startswith(("<", "≤")):
        return f"p {text[0]} {text[1:]}"
    return f"p = {text}"
