"""Working out how the bytes of a text file encode its characters."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import IO

from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16's mark, with which it begins.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE = 2**20
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_STRAY_BYTES = "l1lens-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


@dataclass(frozen=True)
class Encoding:
    """A codec, and what to tell the user if it was a guess."""

    codec: str
    errors: str = "strict"
    note: str | None = None


def decode(name: str, data: bytes, chosen: str | None = None) -> str:
    """The text of a whole file, with its line endings unchanged."""
    encoding = detect(name, io.BytesIO(data), chosen)
    return data.decode(encoding.codec, encoding.errors).removeprefix("\ufeff")


def detect(name: str, stream: IO[bytes], chosen: str | None = None) -> Encoding:
    """An encoding in which all of `stream` decodes."""
    head = stream.read(_SAMPLE)
    if codec := _text_codec(chosen) if chosen else _wide_codec(head):
        if _first_error(stream, codec) is None:
            return Encoding(codec)
        raise L1LensError(
            f"{quoted(name)} is not valid {codec}, or it is cut short. "
            "Save it again as UTF-8, or name its encoding with --encoding."
        )
    if len(_CONTROLS.findall(head)) > max(2, len(head) // 100):
        raise L1LensError(f"{quoted(name)} is not a text file. Save it as UTF-8 text.")
    if (trouble := _first_error(stream, "utf-8")) is None:
        return Encoding("utf-8")
    return _legacy(head if trouble == head else head + trouble)


def _text_codec(chosen: str) -> str:
    try:
        "a".encode(chosen)  # Unlike `codecs.lookup`, this refuses codecs such as zip and hex.
    except (LookupError, ValueError) as error:
        raise L1LensError(
            f"{quoted(chosen)} is not a known encoding. "
            "Give --encoding a name such as utf-8, utf-16, windows-1252 or mac-roman."
        ) from error
    return chosen


def _wide_codec(head: bytes) -> str | None:
    for mark, codec in _MARKS.items():
        if head.startswith(mark):
            return codec
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 16 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _first_error(stream: IO[bytes], codec: str) -> bytes | None:
    """The first block of `stream` that does not decode, if any."""
    stream.seek(0)
    decoder = codecs.getincrementaldecoder(codec)()
    block = b""
    try:
        while block := stream.read(_SAMPLE):
            decoder.decode(block)
        decoder.decode(b"", final=True)
    except UnicodeError:
        return block
    return None


def _legacy(sample: bytes) -> Encoding:
    advice = "If accents look wrong, name the encoding with --encoding."
    lenient = sample.decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if len(re.findall(r"[^\x00-\x7f]", lenient)) >= 2 * broken:
        note = f"The file is UTF-8 with stray bytes, which were read as Windows-1252. {advice}"
        return Encoding("utf-8", _STRAY_BYTES, note)
    # A detector misjudges Latin text with a few accents, so it only decides on other scripts.
    if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample))) > len(sample) / 5:
        from charset_normalizer import from_bytes

        if match := from_bytes(sample).best():
            return Encoding(match.encoding, "replace", f"Read as {match.encoding}. {advice}")
    names = {"cp1252": "Windows-1252", "mac-roman": "Mac Roman", "cp1250": "Windows-1250"}
    oddities = {codec: _oddities(sample.decode(codec, "replace")) for codec in names}
    codec = min(names, key=oddities.__getitem__)
    if 2 * oddities[codec] >= oddities["cp1252"]:
        codec = "cp1252"
    return Encoding(codec, "replace", f"Read as {names[codec]}. {advice}")


def _oddities(text: str) -> int:
    """Count what a wrong code page leaves inside words: symbols, and capitals after lower case."""
    inside = re.findall(r"(?<=[a-z])[^\x00-\x7f](?=[a-z])", text)
    odd = sum(not (char.islower() or char in "’‘´–—…\xa0\xad·") for char in inside)
    return odd + text.count("\ufffd")
