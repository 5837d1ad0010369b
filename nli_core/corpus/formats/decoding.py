"""Decoding bytes to text. Any encoding but Unicode is a guess, which a note reports."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import chardet

from nli_core.corpus.messages import listing, quoted
from nli_core.errors import L1LensError, Message, Option

_UNICODE: tuple[str, ...] = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_UNICODE += ("utf-32", "utf-32-le", "utf-32-be")
_ASIAN = ("gb18030", "big5hkscs", "cp932", "cp949", "cp874")
_WINDOWS = tuple(f"cp{page}" for page in range(1250, 1258))
# What Windows, Macs and older Unix systems save. Rarer encodings only attract wrong guesses.
_USUAL = (*_UNICODE, *_ASIAN, *_WINDOWS, "mac-roman", "iso8859-2", "koi8-r", "euc_jis_2004")
# Where Windows saves text in one of its code pages, it names a zip's entries in the one here.
_FOR_NAMES = ("cp852", "cp866", "cp850", "cp737", "cp857", "cp862", "cp720", "cp775")
_CLOSE_CALL = 0.003
"""A lead in chardet's confidence that one or two stray bytes can give."""
_MAC_LETTER = re.compile(rb"[a-z][\x8e\x91\x9f\xc0-\xde]")
"""What Windows-1252 would show as “cafŽ”, “Zo‘” or “isnÕt”."""


@dataclass(frozen=True)
class Decoded:
    """A file's text. `guess` names its encoding, if that is neither Unicode nor the user's word."""

    name: str
    text: str
    guess: str | None = None

    @property
    def notes(self) -> list[Message]:
        """What to tell the user, if anything."""
        return guess_notes({self.name: self.guess})


def read_text(
    name: str, data: bytes, chosen: str | None = None, among: Sequence[str] = _USUAL
) -> Decoded:
    """The text of a whole file, with its line endings unchanged."""
    codec = _checked_codec(chosen) if chosen else _detect(name, data, among)
    try:
        text = data.decode(codec).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].decode(codec, "ignore").count("\n") + 1
        raise L1LensError(
            f"{quoted(name)} is not valid {codec} on line {line}, or it is cut short. "
            "Save it again as UTF-8, or name its encoding with ",
            Option("encoding"),
            ".",
        ) from error
    is_sure = chosen or codec in _UNICODE or text.isascii()
    usual_name = codecs.lookup(codec).name.replace("cp125", "windows-125")
    return Decoded(name, text, None if is_sure else usual_name)


def read_names(archive: str, names: bytes, chosen: str | None = None) -> Decoded:
    """A zip's names, with NUL between them. `chosen` is the encoding of its texts."""
    codec = codecs.lookup(_checked_codec(chosen or "utf-8")).name
    paired = dict(zip(_WINDOWS, _FOR_NAMES, strict=True)).get(codec, codec)
    # Each folder counts once, and ASCII not at all: either would swamp what tells them apart.
    words = dict.fromkeys(word for word in re.split(rb"[\0/.]", names) if not word.isascii())
    guess = read_text(archive, b" ".join(words), among=("utf-8", *_ASIAN, *_FOR_NAMES)).guess
    if guess and not codec.startswith("utf"):
        return Decoded(archive, names.decode(paired, "replace"))
    return Decoded(f"the names in {archive}", names.decode(guess or "utf-8", "replace"), guess)


def guess_notes(guesses: Mapping[str, str | None]) -> list[Message]:
    """One note for each guessed encoding, given the `guess` of each file by its name."""
    return [
        Message(
            f"The encoding of {listing((n for n in guesses if guesses[n] == guess), 3)} is not "
            f"Unicode, and was guessed to be {guess}. If accents or quotation marks look wrong, "
            "name the right one with ",
            Option("encoding"),
            ", such as windows-1250, gbk or big5.",
        )
        for guess in dict.fromkeys(filter(None, guesses.values()))
    ]


def _detect(name: str, data: bytes, among: Sequence[str]) -> str:
    """chardet's best guess. A close call goes to Windows-1252, which is by far the commonest."""
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=among,
        compat_names=False,
    )
    best = guesses[0]
    if best["encoding"] is None and b"\0" in data:  # Other control characters occur in text too.
        raise L1LensError(f"{quoted(name)} is not a text file. Save it as UTF-8 text.")
    close = [g["encoding"] for g in guesses if best["confidence"] - g["confidence"] < _CLOSE_CALL]
    if "cp1252" in close and not _MAC_LETTER.search(data):
        return "cp1252"
    return best["encoding"] or "utf-8"


def _checked_codec(chosen: str) -> str:
    try:
        "a".encode(chosen)  # Unlike `codecs.lookup`, this refuses codecs such as zip and hex.
    except (LookupError, ValueError) as error:
        raise L1LensError(
            f"{quoted(chosen)} is not a known encoding. Give ",
            Option("encoding"),
            " a name such as utf-8, utf-16, windows-1252 or mac-roman.",
        ) from error
    return chosen
