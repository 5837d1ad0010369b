"""Finding a run's essays again in their corpus, by the checksums of their text."""

import pandas as pd

from nli_core.corpus import ReadOptions, Source, read_corpus
from nli_core.corpus.recovery import possible_texts
from nli_core.corpus.types import text_checksum
from nli_core.errors import L1LensError
from nli_core.schema import RunInfo


def join_corpus(essays: pd.DataFrame, info: RunInfo, source: Source) -> dict[str, str]:
    """The texts in a corpus that have the checksums of a run's `essays`, by the essays' ids."""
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
