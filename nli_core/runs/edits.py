"""Write and read `edits.parquet`: the edits that turn each essay into its corrected version.

An essay's edits are None if nobody corrected it, and empty if its corrector changed nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from nli_core.annotate.parsed import Edit, Parsed
from nli_core.runs.writing import Draft

_COLUMN_TYPES = dict.fromkeys(["id", *Edit._fields], "str") | {"start": "int64", "end": "int64"}


def edit_table(
    ids: Iterable[str], edits: Sequence[Sequence[Edit] | None], *, keep_text: bool = True
) -> pd.DataFrame:
    """Put the edits of the essays `ids` in one table, with a row for each edit.

    Without `keep_text`, the table says where each edit is and of what type, but not its words.
    """
    rows = []
    for essay_id, essay_edits in zip(ids, edits, strict=True):
        for edit in essay_edits or ():
            rows.append((essay_id, *edit))
    table = pd.DataFrame(rows, columns=list(_COLUMN_TYPES))
    if not keep_text:
        table = table.assign(original=None, correction=None)
    return table.astype(_COLUMN_TYPES)


def write_edits(
    draft: Draft, essays: pd.DataFrame, parsed: Sequence[Parsed], keep_text: bool
) -> None:
    """Store the edits of the parsed essays in a run, if any essay was corrected.

    This adds `corrected` and `n_words` to `essays`, because rates of learner errors need them.
    """
    edits = [essay.edits for essay in parsed]
    is_corrected = [essay_edits is not None for essay_edits in edits]
    if not any(is_corrected):
        return
    essays["corrected"] = is_corrected
    essays["n_words"] = [_count_words(essay) for essay in parsed]
    draft.table("edits", edit_table(essays["id"], edits, keep_text=keep_text))


def _count_words(essay: Parsed) -> int:
    """Count the tokens that have a letter or a digit."""
    return sum(any(map(str.isalnum, token)) for token in essay.words)


def edits_by_essay(table: pd.DataFrame, ids: Iterable[str]) -> dict[str, tuple[Edit, ...]]:
    """Turn a table made by `edit_table` back into the edits of each of the essays `ids`."""
    with_none_for_missing = table.astype(object).where(table.notna(), None)
    edits = defaultdict(list)
    for essay_id, *fields in with_none_for_missing.itertuples(index=False):
        edits[essay_id].append(Edit(*fields))
    return {essay_id: tuple(edits[essay_id]) for essay_id in ids}
