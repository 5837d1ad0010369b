"""Reading the word lists of a pattern file."""

import re

from nli_core.errors import L1LensError
from nli_core.search.terms import fold

_SEPARATORS = re.compile(r"(?<=\w)[,;|]+|\s\|\s")
_ARROW = re.compile(r"(?<=\w)\s*(?:[=-]?>|→)\s*(?=\w)")
_SEVERAL_TOKENS = re.compile(r"\S[\s_]\S|[^\W\d]-\w|\w(?:n't|'(?:s|m|re|ve|ll|d))$")
_OTHER_MARK = re.compile(r"[^\W\d]{2}[/:=][^\W\d]{2}")
_WILDCARD = re.compile(r"\w\*|\*\w")


def read_list(given: str | list[str]) -> dict[str, str]:
    """A list's words, each with its replacement or "".

    In one string, the entries are parted by spaces or else by commas.
    """
    entries = _split(given) if isinstance(given, str) else given
    words = {}
    for entry in entries:
        if not entry.isalpha():
            entry = _ARROW.sub(">", entry.strip())
        word, _, replacement = entry.partition(">")
        word = fold(word)
        if not word.isalpha():
            _check(word)
        words[word] = replacement.replace("_", " ")
    if not words:
        raise L1LensError('It is empty. Give its words, as in "nice good bad".')
    return words


def _split(text: str) -> list[str]:
    if re.search("[=-]>|→| >|> ", text):
        text = _ARROW.sub(">", text)
    if any(mark in text for mark in ",;|") and _SEPARATORS.search(text):
        entries = _SEPARATORS.sub("\n", text).splitlines()
        return [entry.strip() for entry in entries if entry.strip()]
    return text.split()


def _check(word: str) -> None:
    """Stop at an entry that no token could ever be."""
    if _SEPARATORS.search(word):
        raise L1LensError(f"“{word}” is several entries. Give each its own quotes.")
    if _SEVERAL_TOKENS.search(word):
        raise L1LensError(
            f"“{word}” is more than one token, and a list holds single tokens. Write it in the "
            f"query instead, as in ({word.replace('_', ' ')}|[word=@name])."
        )
    if _OTHER_MARK.search(word):
        raise L1LensError(
            f"“{word}” is not one word. Part entries with spaces, and write a replacement as in "
            "nice>pleasant."
        )
    if _WILDCARD.search(word):
        raise L1LensError(
            f"A list cannot hold a wildcard. Write it in the query, as in [word={word}|@name]."
        )
