"""Files in, essays out. docs/data.md lists the layouts and the limits."""

from typing import TYPE_CHECKING

from nli_core.lazy import lazily

if TYPE_CHECKING:
    from nli_core.corpus.named import fetch, find_named, store_named
    from nli_core.corpus.options import ReadOptions
    from nli_core.corpus.reading import Source, read_corpus, summarise
    from nli_core.corpus.types import Corpus, Essay

__all__ = [
    "Corpus",
    "Essay",
    "ReadOptions",
    "Source",
    "fetch",
    "find_named",
    "read_corpus",
    "store_named",
    "summarise",
]

# Imported on first use, so that the command can list its options without loading the readers.
_HOMES = {
    "Corpus": ".types",
    "Essay": ".types",
    "ReadOptions": ".options",
    "Source": ".reading",
    "fetch": ".named",
    "find_named": ".named",
    "read_corpus": ".reading",
    "store_named": ".named",
    "summarise": ".reading",
}
__getattr__ = lazily(__name__, _HOMES)
