"""Finding a run's essays again in their corpus, by the checksums of their text."""

from pathlib import Path

import pandas as pd

from nli_core.corpus import ReadOptions, Source, read_corpus
from nli_core.corpus.collecting import clean_text
from nli_core.corpus.types import text_checksum
from nli_core.errors import L1LensError
from nli_core.schema import RunInfo

_ESSAY_COLUMN = {"kupa-keys": "answer", "pelic": "text"}
"""Where the CSV file that `fetch` downloads has its essays."""


def join_fetched(essays: pd.DataFrame, info: RunInfo, path: Path) -> dict[str, str]:
    """Like `join_corpus`, for this machine's copy of the named corpus that a run was made from.

    Every `score` needs these texts, and reading their column alone takes a tenth of the time of
    `read_corpus`. If that misses an essay, as in a copy that was saved again, all is read.
    """
    column = _ESSAY_COLUMN.get(info["corpus"].get("fetch_name") or "")
    try:
        cells = pd.read_csv(path, usecols=[column], dtype=object, na_filter=False)[column]
    except (OSError, ValueError):
        return join_corpus(essays, info, path)
    found = {text_checksum(text): text for text in map(clean_text, cells)}
    expected = dict(zip(essays["id"].tolist(), essays["checksum"].tolist(), strict=True))
    if not found.keys() >= set(expected.values()):
        return join_corpus(essays, info, path)
    return {essay: found[checksum] for essay, checksum in expected.items()}


def join_corpus(essays: pd.DataFrame, info: RunInfo, source: Source) -> dict[str, str]:
    """The texts in a corpus that have the checksums of a run's `essays`, by the essays' ids."""
    # It loads every reader, which a cold `score` can usually do without.
    from nli_core.corpus.recovery import possible_texts

    options = ReadOptions(**info["corpus"].get("options", {}))
    expected = dict(zip(essays["id"], essays["checksum"], strict=True))
    wanted = set(expected.values())
    found: dict[str, str] = {}
    failure = None
    if options.join is None:
        try:
            corpus = read_corpus(source, options)
            found = {text_checksum(essay.text): essay.text for essay in corpus.essays}
        except L1LensError as error:
            failure = error
    # A joined table may be gone, and an earlier version may have kept rows that are now skipped.
    if not wanted <= found.keys():
        for text in possible_texts(source, options, info["preparation"]):
            checksum = text_checksum(text)
            if checksum in wanted:
                found[checksum] = text
    if failure and not found:
        raise failure
    return {essay: found[checksum] for essay, checksum in expected.items() if checksum in found}
