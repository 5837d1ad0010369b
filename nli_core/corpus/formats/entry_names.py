"""The names in a zip archive, which Windows writes in its own code page without saying which."""

import codecs
import struct
import zipfile
import zlib
from contextlib import suppress

from nli_core.corpus.formats.decoding import EAST_ASIAN, read_text
from nli_core.corpus.messages import quoted
from nli_core.errors import Message, Option

_UTF_8_FLAG, _UNICODE_PATH = 0x800, 0x7075
# Where Windows saves text in the first of these, it names zip entries in the second.
_FOR_NAMES = {
    "cp1250": "cp852",
    "cp1251": "cp866",
    "cp1252": "cp850",
    "cp1253": "cp737",
    "cp1254": "cp857",
    "cp1255": "cp862",
    "cp1256": "cp720",
    "cp1257": "cp775",
}
_CANDIDATES = ("utf-8", *EAST_ASIAN, "cp874", *_FOR_NAMES.values())


def zip_names(
    archive: str, entries: list[zipfile.ZipInfo], encoding: str | None = None
) -> tuple[list[str], list[Message]]:
    """Each entry's name, and a note if their encoding was guessed. `encoding` is the texts'."""
    names = [_declared(entry) for entry in entries]
    raw = [e.filename.encode("cp437") for e, n in zip(entries, names, strict=True) if n is None]
    if not raw:
        return [name or "" for name in names], []
    # Together, and each folder once: a single name is too short to tell by.
    words = dict.fromkeys(part.rsplit(b".", 1)[0] for name in raw for part in name.split(b"/"))
    sample = b" ".join(word for word in words if not word.isascii())
    guess = read_text(archive, sample, among=_CANDIDATES).guess
    chosen = _for_names(encoding) if guess else None
    decoded = (name.decode(chosen or guess or "utf-8", "replace") for name in raw)
    found = [next(decoded) if name is None else name for name in names]
    if chosen or not guess:
        return found, []
    example = next(name for name in found if not name.isascii())
    note = Message(
        f"The names in {quoted(archive)} are not Unicode, and were guessed to be {guess}, as in "
        f"{quoted(example)}. If they look wrong, name the encoding with ",
        Option("encoding"),
        ", or unpack the archive where it was made.",
    )
    return found, [note]


def _for_names(encoding: str | None) -> str | None:
    with suppress(LookupError, ValueError):  # An unknown name is reported when a text is read.
        "a".encode(encoding or "utf-8")
        codec = codecs.lookup(encoding or "utf-8").name
        return None if codec.startswith("utf") else _FOR_NAMES.get(codec, codec)
    return None


def _declared(entry: zipfile.ZipInfo) -> str | None:
    """The name, if it is ASCII or the archive gives it in Unicode."""
    if entry.flag_bits & _UTF_8_FLAG:
        return entry.filename
    extra = entry.extra  # Before Python 3.12, zipfile does not read the Unicode path field.
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        stored = struct.pack("<BI", 1, zlib.crc32(entry.orig_filename.encode("cp437")))
        if kind == _UNICODE_PATH and field.startswith(stored):
            return field[len(stored) :].decode("utf-8", "replace")
    return entry.filename if entry.filename.isascii() else None
