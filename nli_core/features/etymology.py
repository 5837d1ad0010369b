"""Where words come from, by Etymological Wordnet (de Melo 2014, CC BY-SA 3.0)."""

import json
from collections import deque
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import langcodes

Links = dict[str, dict[str, list[dict[str, str]]]]

UNKNOWN = "unknown"
_RECENT_STAGES = {"eng": {"enm"}, "deu": {"gmh"}}
"""Nearly every older word passed through these stages, so they say little about its origin."""


def _read(name: str) -> str:
    # Found without importing `ety`, which needs the retired pkg_resources.
    folder = Path(str(distribution("ety").locate_file("ety/data")))
    return (folder / name).read_text(encoding="utf-8")


@cache
def origins(language: str) -> dict[str, str]:
    """The ancestor language of each lower-case lemma of `language` that has one on record."""
    links: Links = json.loads(_read("etymologies.json"))
    names = json.loads(_read("iso-639-3.json"))
    try:
        own = langcodes.Language.get(language).to_alpha3()
    except (LookupError, ValueError):
        return {}
    found = {}
    for word in filter(str.islower, links.get(own, {})):  # Or "job" would come from "Job".
        if code := ancestor(links, own, word):
            name = names.get(code, code).split(" (")[0]
            found[word] = name.replace(" ", "-")
    return found


def ancestor(links: Links, language: str, word: str) -> str | None:
    """The code of the nearest other language that `word` descends from.

    Links within the language and its recent stages are followed, except to affixes. Where the
    record ends in a recent stage, that stage is the answer.
    """
    recent = _RECENT_STAGES.get(language, set())
    queue, seen, last_stage = deque([(language, word)]), {(language, word)}, None
    while queue:
        code, form = queue.popleft()
        if code in recent:
            last_stage = code
        elif code != language:
            return code
        listed = links.get(code, {}).get(form, [])
        sources = [(own, source) for link in listed for source, own in link.items()]
        # Senses are not told apart, and an inherited word is likelier than a borrowed homograph.
        for source in [one for one in sources if one[0] in recent] or sources:
            if source not in seen and source[1] == source[1].strip("-"):
                seen.add(source)
                queue.append(source)
    return last_stage
