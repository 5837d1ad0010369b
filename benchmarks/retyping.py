"""Change a text as word processors, PDF readers and mail programs do, with its words intact."""

import re
import textwrap
import unicodedata
from collections.abc import Callable


def _curl_quotes(text: str) -> str:
    """Curl each quote: it opens at the start, or after a space or a bracket, and else it closes."""
    text = re.sub(r'(?<![^\s(])"', "“", text)
    text = re.sub(r"(?<![^\s(])'", "‘", text)
    return text.replace('"', "”").replace("'", "’")


def _add_blank_lines(text: str) -> str:
    spaced = re.sub(r"(\r?\n){2,}", "\n\n\n\n", text)
    return f"\n{spaced}\n\n"


CHANGES: dict[str, Callable[[str], str]] = {
    "curly quotes": _curl_quotes,
    "dashes and dots": lambda text: text.replace(" - ", " – ").replace("...", "…"),
    "ligatures": lambda text: text.replace("fi", "ﬁ"),
    "no-break spaces": lambda text: re.sub(r"(?<=\b\w\w) ", "\xa0", text),
    "zero-width spaces": lambda text: text.replace(", ", ",\u200b "),
    "soft hyphens": lambda text: re.sub(r"(?<=\w{3})(?=tion|ing\b)", "\xad", text),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "indents": lambda text: re.sub(r"(?m)^(?=\S)", "\t  ", text),
    "line endings": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "blank lines": _add_blank_lines,
}


def wrapped(text: str, width: int) -> str:
    """Break the text's lines at `width` characters, as an e-mail or a PDF does."""
    lines = [textwrap.fill(line, width, break_long_words=False) for line in text.splitlines()]
    return "\n".join(lines)
