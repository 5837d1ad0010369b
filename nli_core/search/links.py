"""`query_for`: the query that finds a model's feature, so that a page can link to its search."""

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
    if family not in _QUERY_BY_FAMILY or not feature.strip() or MASK in feature:
        return None
    return _QUERY_BY_FAMILY[family](feature)


def _literal(text: str) -> str:
    """A word as a query, with a backslash before each mark that would have a meaning there."""
    if text in ("OR", "AND", "NOT"):  # In capitals they are refused as operators.
        return text.lower()
    return _SPECIAL.sub(r"\\\g<0>", text)


def _value(text: str) -> str:
    return text if re.fullmatch(r"[\w$:-]+", text) else f'"{_literal(text)}"'


def _words(feature: str) -> str:
    if _FUSED.search(feature):
        return _tokens_by("word")(feature)
    return " ".join(map(_literal, feature.split()))


def _tokens_by(attribute: str) -> Callable[[str], str]:
    """The function that writes `a b` as `[attribute=a] [attribute=b]`."""

    def write(feature: str) -> str:
        return " ".join(f"[{attribute}={_value(part)}]" for part in feature.split())

    return write


def _characters(feature: str) -> str | None:
    """Only small letters and single spaces: the others are about case or spacing."""
    letters = feature.replace(" ", "")
    if not letters.isalpha() or not letters.islower() or "  " in feature:
        return None
    return f"*{feature}*".removeprefix("* ").removesuffix(" *")


def _function_words(feature: str) -> str:
    return _FUNCTION_GAP.join(map(_literal, feature.split()))


def _tags_and_next_lemmas(feature: str) -> str:
    """`DET+big ADJ+dog` is `[pos=DET] [pos=ADJ & lemma=big] [lemma=dog]`."""
    tokens = []
    from_previous: list[str] = []
    for pair in feature.split():
        tag, _, next_lemma = pair.partition("+")
        tokens.append([f"pos={tag}", *from_previous])
        from_previous = [f"lemma={_value(next_lemma)}"]
    tokens.append(from_previous)
    return " ".join(f"[{' & '.join(conditions)}]" for conditions in tokens)


def _dependency_path(feature: str) -> str:
    """`prep > pobj` is `[dep=pobj & head.dep=prep]`."""
    conditions = []
    for steps_up, relation in enumerate(reversed(feature.split(" > "))):
        conditions.append("head." * steps_up + f"dep={_value(relation)}")
    return f"[{' & '.join(conditions)}]"


def _words_and_tags(feature: str) -> str:
    """`of the NN` is `of the [tag=NN]`."""
    parts = feature.split()
    return " ".join(f"[tag={_value(part)}]" if part.isupper() else _literal(part) for part in parts)


_QUERY_BY_FAMILY: dict[str, Callable[[str], str | None]] = {
    "char": _characters,
    "word": _words,
    "lemma": _tokens_by("lemma"),
    "function": _function_words,
    "pos": _tokens_by("pos"),
    "tag": _tokens_by("tag"),
    "pos-lemma": _tags_and_next_lemmas,
    "dep-linear": _tokens_by("dep"),
    "dep-path": _dependency_path,
    "pattern": _tokens_by("pattern"),
    "error": _tokens_by("error"),
    "frame": _words_and_tags,
    "skeleton": _words_and_tags,
}
