"""What every run that is made from a corpus holds of it, whatever its models."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import Pipeline
from nli_core.annotate.edits import with_edits
from nli_core.annotate.parsed import Parsed
from nli_core.corpus import Essay
from nli_core.corpus.duplicates import near_duplicates
from nli_core.runs.edits import write_edits
from nli_core.runs.writing import Draft
from nli_core.scoring.reason_tests import build_reason_table
from nli_core.scoring.traits import trait_table


def record_essays(
    draft: Draft,
    essays: Sequence[Essay],
    table: pd.DataFrame,
    parser: Pipeline,
    keep_text: bool,
    **parsing: Any,
) -> list[Parsed]:
    """Parse the essays, and write their text, corrections, copies, reasons and traits.

    `draft` already has its `preparation` and `evaluation`. `table` has the essays' rows of
    `essays.parquet` with `copy_group`, and gains what the parse gives.
    """
    texts = {essay.id: essay.text for essay in essays}
    parsing["keep"], split = keep_text, draft.info["evaluation"]["kind"] == "split"
    parsed = parse_corpus([*texts.values()], parser, draft.info["preparation"], **parsing)
    parsed = with_edits(parsed, [essay.correction for essay in essays], parser, **parsing)
    draft.info["parser"] = {"name": parser.name, "version": parser.version, "source": parser.source}
    table["n_tokens"] = [len(one.starts) for one in parsed]
    write_edits(draft, table, parsed, keep_text)
    has_copies = table["copy_group"].notna().any()
    draft.table("duplicates", near_duplicates(texts if has_copies else {}))
    draft.table("reasons", build_reason_table(table, parsed, parser.language, split=split))
    draft.table("traits", trait_table(table, texts, parsed, parser.language, parsing["progress"]))
    if keep_text:
        draft.table("texts", pd.DataFrame(texts.items(), columns=["id", "text"]))
    return parsed
