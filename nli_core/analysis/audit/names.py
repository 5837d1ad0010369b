"""The names behind features, as whole words: "Portuguese" for the characters "ortug"."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from nli_core.analysis.source import RunTables

_WORD = re.compile(r"[^\W\d_]{2,}")
_WORDED = ["word", "lemma"]


def name_examples(run: RunTables, markers: pd.DataFrame, most: int = 3) -> dict[str, list[str]]:
    """For each L1, the strongest names among its markers.

    A piece of a name is completed from the essays that use it, if the run holds them, and otherwise
    from the run's labels and the words among its features. One that fits nothing is left out.
    """
    names = markers[markers["is_name"].astype(bool)].sort_values("rank")
    stored = run.table("texts")
    texts = {} if stored is None else dict(zip(stored["id"], stored["text"], strict=True))
    known = _known_words(run, names)
    found: dict[str, list[str]] = {}
    for row in names.to_dict("records"):
        shown = found.setdefault(row["l1"], [])
        if len(shown) < most:
            essays = (texts.get(key, "") for key in row.get("examples", ()))
            used = Counter(word for text in essays for word in _WORD.findall(text))
            name = _whole(row["family"], row["feature"], [*dict(used.most_common()), *known])
            if name and name.casefold() not in map(str.casefold, shown):
                shown.append(name)
    return found


def _known_words(run: RunTables, names: pd.DataFrame) -> list[str]:
    """Words that a piece may be of: known names first, then capitalised words, shortest first."""
    tables = (run.table(name) for name in ("markers", "feature_names", "rankings"))
    others = {word for table in tables if table is not None for word in _words(table)}
    capitalised = sorted(filter(str.istitle, others), key=lambda word: (len(word), word))
    return [*_words(names), *run.labels, *capitalised]


def _words(features: pd.DataFrame) -> list[str]:
    return _WORD.findall(" ".join(features.loc[features["family"].isin(_WORDED), "feature"]))


def _whole(family: str, feature: str, words: Iterable[str]) -> str | None:
    if family == "pos-lemma":
        feature = re.sub(r"[A-Z]+\+", "", feature)
    pieces = _WORD.findall(feature)
    if not pieces:
        return None
    piece = max(pieces, key=lambda piece: (piece[0].isupper(), len(piece)))
    if family == "char":
        before, _, after = feature.partition(piece)
        starts = before or piece[0].isupper()
        pattern = re.compile(
            ("^" if starts else "") + re.escape(piece) + ("$" if after else ""), re.IGNORECASE
        )
        piece = next(filter(pattern.search, words), "")
    return piece[:1].upper() + piece[1:]
