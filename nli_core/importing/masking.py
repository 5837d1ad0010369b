"""A run's essays without their names, for a model that would lean on them."""

import re
from collections.abc import Mapping

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.features.names import find_names
from nli_core.progress import Progress
from nli_core.runs.parses import parse_essays
from nli_core.runs.stored import StoredRun

MASK = "[NAME]"
_IN_A_ROW = re.compile(rf"{re.escape(MASK)}(?:[ -]?{re.escape(MASK)})+")


def without_names(run: StoredRun, texts: Mapping[str, str], progress: Progress) -> dict[str, str]:
    """`texts` as they were given, but for names of people, places and languages, and addresses."""
    ids = run.essays["id"]
    parses = parse_essays(run, dict.fromkeys(ids, "") | dict(texts), progress=progress)
    by_id = dict(zip(ids, parses, strict=True))
    return {one: _masked(by_id[one], run.language) for one in texts}


def _masked(parsed: Parsed, language: str) -> str:
    proper = np.array([pos == "PROPN" for pos in parsed.pos], dtype=bool)
    named = find_names(parsed.words, np.arange(len(proper)), proper, language)
    named |= np.array(["@" in word[1:] or "://" in word for word in parsed.words], dtype=bool)
    text = parsed.given
    for start, end in parsed.as_given(np.column_stack([parsed.starts, parsed.ends])[named])[::-1]:
        text = text[:start] + MASK + text[end:]
    return _IN_A_ROW.sub(MASK, text)
