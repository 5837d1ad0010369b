"""Reading MERLIN, which has one file for each text, with a header of metadata."""

import re
from typing import Any

from nli_core.corpus.collecting import Collector, clean_text
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.types import Corpus, Correction, Essay, Place
from nli_core.errors import L1LensError, Message, Option
from nli_core.languages import normalise_label
from nli_core.options import ReadOptions

_CODES = {"German": "de", "Italian": "it", "Czech": "cs"}
_START = re.compile(r"^Learner text ?:", re.MULTILINE | re.IGNORECASE)
_CORRECTIONS = re.compile(r"^(-{5,}\s*)?^(No )?target hypothes[ie]s", re.MULTILINE | re.IGNORECASE)
_HYPOTHESIS_1 = re.compile(r"(?im)^Target hypothesis 1 ?:\s*(?!-{5})(\S.*)")


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read one copy of one language, if these are MERLIN's files."""
    names = _one_copy(files)
    if not names:
        return None
    language, names = _one_language(names, options.language)
    collector = Collector(options)
    texts = read_texts(files, names, options, collector)
    for name in sorted(texts):
        header, *rest = _START.split(texts[name], maxsplit=1)
        body = "".join(rest)
        pairs = (line.partition(":") for line in header.splitlines())
        fields = {" ".join(field.lower().split()): value.strip() for field, _, value in pairs}
        task, *task_id = re.split(r"[-–]\sID:", fields.get("task", ""))
        language = language or normalise_label(fields.get("test language", ""))
        writer = fields.get("author id", "")
        if language == "Czech":  # A final A or B tells one candidate's two tasks apart.
            writer = re.sub(r"(?<=.)[AB]$", "", writer)
        l1, level = fields.get("mother tongue", ""), fields.get("overall cefr rating")
        text, prompt = _CORRECTIONS.split(body)[0], task.strip() or "".join(task_id)
        hypothesis = _HYPOTHESIS_1.search(body)
        correction = Correction(clean_text(hypothesis[1])) if hypothesis else None
        essay = Essay(stem(name), text, l1, writer, prompt, level, correction=correction)
        collector.add(Place(name), essay)
    about: dict[str, Any] = KNOWN["merlin"] | {"name": f"MERLIN {language or ''}".strip()}
    return collector.corpus(**about, layout="merlin", language=_CODES.get(language or ""))


def _one_copy(files: Files) -> list[str]:
    """One file for each text, of which MERLIN has several copies. Empty if this is not MERLIN."""
    names = files.with_suffix(".txt")
    # Where a text comes both without and with its corrections, the second copy takes its place.
    proper = {
        name.lower().replace("meta_ltext_ths", "meta_ltext"): name
        for folder in ("meta_ltext", "meta_ltext_ths")
        for name in names
        if folder in name.lower().split("/")
    }
    if proper:
        return list(proper.values())
    # Someone may name a folder further down, which only its files' headers give away.
    head = files.read(names[len(names) // 2], 4096) if names else b""
    if b"Author ID" in head and b"Mother tongue" in head:
        return list({stem(name): name for name in reversed(names)}.values())
    return []


def _one_language(names: list[str], wanted: str | None) -> tuple[str | None, list[str]]:
    """The language to read and its files, where they lie in a folder for each language."""
    folders = {name: name.rpartition("/")[0].rpartition("/")[2].title() for name in names}
    groups = [language for language in _CODES if language in folders.values()]
    if not groups:
        return None, names
    language = normalise_label(wanted or "")
    if language not in _CODES and len(groups) == 1:
        language = groups[0]
    if language not in groups:
        choices = Message(" or ").join(Option("language", _CODES[each]) for each in groups)
        raise L1LensError(
            f"This copy of MERLIN has texts in {' and '.join(groups)}, and a run is for one "
            "language. Choose it with ",
            choices,
            ".",
        )
    return language, [name for name in names if folders[name] == language]
