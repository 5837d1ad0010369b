"""Reading a corpus of essays from tables, folders and archives. See `read_corpus`."""

from nli_core.corpus.named import fetch, find_named, store_named
from nli_core.corpus.reading import Source, read_corpus
from nli_core.corpus.types import Corpus, Essay, summarise
from nli_core.options import ReadOptions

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
