"""A run's corrections: `edits.parquet`, and which essays were corrected at all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from nli_core.annotate.parsed import Edit, Parsed
from nli_core.runs.writing import Draft

_TYPES = dict.fromkeys(["id", *Edit._fields], "str") | {"start": "int64", "end": "int64"}


def edit_table(
    ids: Iterable[str], edits: Sequence[Sequence[Edit] | None], *, keep_text: bool = True
) -> pd.DataFrame:
    """The essays' edits as one table. Without `keep_text` it has their types and places alone."""
    rows = [(essay, *edit) for essay, own in zip(ids, edits, strict=True) for edit in own or ()]
    table = pd.DataFrame(rows, columns=list(_TYPES))
    return (table if keep_text else table.assign(original=None, correction=None)).astype(_TYPES)


def write_edits(
    draft: Draft, essays: pd.DataFrame, parsed: Sequence[Parsed], keep_text: bool
) -> None:
    """Store the edits that `parsed` carry, if any. `essays` gains what their rates need."""
    edits = [one.edits for one in parsed]
    if edits.count(None) < len(edits):
        essays["corrected"] = [own is not None for own in edits]
        essays["n_words"] = [sum(any(map(str.isalnum, w)) for w in one.words) for one in parsed]
        draft.table("edits", edit_table(essays["id"], edits, keep_text=keep_text))


def by_essay(table: pd.DataFrame, ids: Iterable[str]) -> dict[str, tuple[Edit, ...]]:
    """The rows of `edit_table` for some essays, as records."""
    found = defaultdict(list)
    for essay, *edit in table.astype(object).where(table.notna(), None).itertuples(index=False):
        found[essay].append(Edit(*edit))
    return {essay: tuple(found[essay]) for essay in ids}
