"""A model's feature, written as the query that finds it."""

import re
from collections.abc import Callable

from nli_core.features.names import MASK
from nli_core.features.streams import CLOSED_CLASSES

_SPECIAL = re.compile(r"""[\\\[\]{}|*"“”‟&=]|\?(?=.)""")
_FUSED = re.compile(r"\b(can not|\w+ (nt|na|ta|m|s|ve|re|ll|d))\b", re.IGNORECASE)
"""Tokens that the parser cuts one word into, which a query with a space does not find."""
_CLOSED = "|".join(sorted(CLOSED_CLASSES))
_FUNCTION_GAP = f" [pos!={_CLOSED}]{{0,10}} "


def query_for(family: str, feature: str) -> str | None:
    """The query for a feature, or None where the query language cannot say it.

    Search ignores letter case, so it may find more than the feature counts.
    """
    write = _WRITERS.get(family)
    return write(feature) if write and feature.strip() and MASK not in feature else None


def _literal(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _value(text: str) -> str:
    return text if re.fullmatch(r"[\w$:-]+", text) else f'"{_literal(text)}"'


def _words(feature: str) -> str:
    if _FUSED.search(feature):
        return _each("word")(feature)
    return " ".join(map(_literal, feature.split()))


def _each(attribute: str) -> Callable[[str], str]:
    return lambda feature: " ".join(f"[{attribute}={_value(one)}]" for one in feature.split())


def _characters(feature: str) -> str | None:
    """Only small letters and single spaces: the others are about case or spacing."""
    letters = feature.replace(" ", "")
    if not letters.isalpha() or not letters.islower() or "  " in feature:
        return None
    return f"*{feature}*".removeprefix("* ").removesuffix(" *")


def _function_words(feature: str) -> str:
    return _FUNCTION_GAP.join(map(_literal, feature.split()))


def _tags_and_next_lemmas(feature: str) -> str:
    tags, _, lemmas = zip(*(one.partition("+") for one in feature.split()), strict=True)
    own = [f"pos={tag}" for tag in tags]
    following = [f"lemma={_value(lemma)}" for lemma in lemmas]
    pairs = zip([*own, ""], ["", *following], strict=True)
    return " ".join(f"[{' & '.join(filter(None, pair))}]" for pair in pairs)


def _path(feature: str) -> str:
    upwards = enumerate(reversed(feature.split(" > ")))
    return f"[{' & '.join(f'{steps * _HEAD}dep={_value(name)}' for steps, name in upwards)}]"


def _frame(feature: str) -> str:
    return " ".join(
        f"[tag={_value(one)}]" if one.isupper() else _literal(one) for one in feature.split()
    )


_HEAD = "head."
_WRITERS: dict[str, Callable[[str], str | None]] = {
    "char": _characters,
    "word": _words,
    "lemma": _each("lemma"),
    "function": _function_words,
    "pos": _each("pos"),
    "tag": _each("tag"),
    "pos-lemma": _tags_and_next_lemmas,
    "dep-linear": _each("dep"),
    "dep-path": _path,
    "pattern": _each("pattern"),
    "error": _each("error"),
    "frame": _frame,
    "skeleton": _frame,
}
