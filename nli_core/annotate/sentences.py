"""Rules for where tokens and sentences begin, which the parser then has to follow."""

import re
from collections.abc import Sequence

from nli_core.annotate.lines import LIST_MARKER

MUST, MAY, CANNOT = 1, 0, -1

_CHUNK = re.compile(r"\S+")
_ADDRESS = re.compile(r"://|@|www\.|\.(?:com|org|net|edu|gov|co|eu|txt|pdf|docx?|html|js)\b")
# A stop with no space after it, as in "city.when", but not in "2.50", "e.g." or "Ph.D".
_MISSING_SPACE = re.compile(
    r"""(?:^|^I|[^\W\d_]{2}|[\d%)"'])(?:\.|(?<![.!?])[!?]+)(?=[^\W\d_]{2}|[IiAa]\b(?!\.))"""
)
_STOP = re.compile(r"[.!?]+")
_CLOSERS = frozenset("\"')]»")
_ABBREVIATIONS = frozenset({"etc", "approx", "cf", "eg", "ie", "ecc", "incl", "fig", "vol", "pp"})


def pieces(text: str) -> list[tuple[int, int]]:
    """The stretches of a text that no token may cross."""
    found = []
    for chunk in _CHUNK.finditer(text):
        start = chunk.start()
        if not chunk[0].isalpha() and not _ADDRESS.search(chunk[0]):
            for cut in _MISSING_SPACE.finditer(chunk[0]):
                end = chunk.start() + cut.end()
                found.append((start, end))
                start = end
        found.append((start, chunk.end()))
    return found


def sentence_starts(
    text: str, spans: Sequence[tuple[int, int]], blocks: Sequence[int]
) -> list[int]:
    """`MUST`, `MAY` or `CANNOT` for each token. The parser only settles the doubtful places.

    A full stop ends a sentence by rule, so it changes nothing whether a paragraph ended there too,
    which wrapped text does not always show.
    """
    firsts, verdicts = set(blocks), []
    after_stop, marker_end, last_end, before = CANNOT, 0, 0, ["", ""]
    for start, end in spans:
        word = text[start:end]
        closes = word in _CLOSERS and start == last_end
        if start in firsts:
            verdicts.append(MUST)
            marker = LIST_MARKER.match(text, start)
            marker_end = marker.end() if marker else start
        elif (
            last_end <= marker_end
            or closes
            or not (word[0].isalnum() or start > last_end)
            or (start == last_end and len(word) == 1 and word not in "IiAa")
        ):
            verdicts.append(CANNOT)
        elif not word[0].isalnum():
            opens = word[0] in "\"'(„«¿¡-" and not _STOP.fullmatch(word)
            verdicts.append(min(after_stop, MAY) if opens else CANNOT)
        else:
            unsure = before[1] in _CLOSERS or before[0].lower() in _ABBREVIATIONS
            verdicts.append(
                min(after_stop, MAY) if unsure and not word[0].isupper() else after_stop
            )

        if _STOP.fullmatch(word) and ".." not in word:
            after_stop = MAY if len(before[1]) == 1 and before[1].isalpha() else MUST
        elif word[-1] == "." or not (word[-1].isalnum() or word.isascii() or word in _CLOSERS):
            # An abbreviation, dots or an emoji.
            after_stop = (
                MAY if verdicts[-1] != CANNOT or word[0].isalnum() else max(after_stop, MAY)
            )
        elif not closes:
            after_stop = CANNOT
        last_end, before = end, [before[1], word]
    return verdicts
