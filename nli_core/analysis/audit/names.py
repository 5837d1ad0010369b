"""Finding the names that a model leans on, as whole words: "Portuguese" for the feature "ortug"."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from nli_core.analysis.source import RunTables

_WORD = re.compile(r"[^\W\d_]{2,}")
_FAMILIES_OF_WORDS = ["word", "lemma"]


def name_examples(run: RunTables, features: pd.DataFrame, most: int = 3) -> dict[str, list[str]]:
    """List, for each L1, the names that contribute most to it. `features` is `markers.parquet`.

    A piece of a name is completed from the essays that use it, if the run holds them, and otherwise
    from the run's labels and the words among its features. One that fits nothing is left out.
    """
    name_features = features[features["is_name"].astype(bool)].sort_values("rank")
    stored = run.table("texts")
    texts = {} if stored is None else dict(zip(stored["id"], stored["text"], strict=True))
    known_words = _known_words(run, name_features)

    names_by_l1: dict[str, list[str]] = {}
    for row in name_features.to_dict("records"):
        names = names_by_l1.setdefault(row["l1"], [])
        if len(names) >= most:
            continue
        examples = [texts.get(essay_id, "") for essay_id in row.get("examples", ())]
        candidates = [*_commonest_first(examples), *known_words]
        name = _complete_name(row["family"], row["feature"], candidates)
        if name and name.casefold() not in map(str.casefold, names):
            names.append(name)
    return names_by_l1


def _commonest_first(texts: Iterable[str]) -> list[str]:
    counts = Counter(word for text in texts for word in _WORD.findall(text))
    return [word for word, _ in counts.most_common()]


def _known_words(run: RunTables, name_features: pd.DataFrame) -> list[str]:
    """List the words that a piece may be from: names first, then capitalised words by length."""
    words: set[str] = set()
    for table_name in ("markers", "feature_names", "rankings"):
        table = run.table(table_name)
        if table is not None:
            words.update(_words_in(table))
    capitalised = sorted(filter(str.istitle, words), key=lambda word: (len(word), word))
    return [*_words_in(name_features), *run.labels, *capitalised]


def _words_in(features: pd.DataFrame) -> list[str]:
    of_words = features.loc[features["family"].isin(_FAMILIES_OF_WORDS), "feature"]
    return _WORD.findall(" ".join(of_words))


def _complete_name(family: str, feature: str, candidates: Iterable[str]) -> str | None:
    """Pick the name out of a feature. A run of characters becomes the first candidate to fit."""
    if family == "pos-lemma":
        feature = re.sub(r"[A-Z]+\+", "", feature)  # Drop the tag before each lemma.
    pieces = _WORD.findall(feature)
    if not pieces:
        return None
    name = max(pieces, key=lambda piece: (piece[0].isupper(), len(piece)))
    if family == "char":
        before, _, after = feature.partition(name)
        start = "^" if before or name[0].isupper() else ""
        end = "$" if after else ""
        pattern = re.compile(start + re.escape(name) + end, re.IGNORECASE)
        name = next((word for word in candidates if pattern.search(word)), "")
    return name[:1].upper() + name[1:]
