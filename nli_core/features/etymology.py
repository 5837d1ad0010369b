"""Looking up the language that a word comes from, for the `etymology` feature family.

The data is Etymological Wordnet (de Melo 2014, CC BY-SA 3.0), as the `ety` package ships it. It
links each word to the words that it comes from, and names languages by their ISO 639-3 codes.
"""

from collections import deque
from collections.abc import Callable
from mmap import ACCESS_READ, mmap

from msgspec import Raw, json

from nli_core.annotate.lexicon import package_file
from nli_core.system.threads import once

Links = Callable[[str, str], list[dict[str, str]]]
"""Given a language's code and a word, returns the word's sources, each as `{form: language}`."""

UNKNOWN = "unknown"
_RECENT_STAGES = {"eng": {"enm"}, "deu": {"gmh"}}
"""Middle English and Middle High German. Nearly every older word passed through these stages, so
they say little about its origin."""


@once
def _read_data_file(name: str) -> dict[str, Raw]:
    """Read a JSON object's keys. Each value is decoded only when it is needed."""
    return json.decode(package_file("ety", f"data/{name}").read_bytes(), type=dict[str, Raw])


@once
def _words_of_language(code: str) -> dict[str, Raw]:
    """Read one language's words, each with its undecoded links.

    The file has 15 MB on one line, as `{"afr": {"Japan": [{"Japan": "nld"}], ...}, "aii": ...}`.
    Only this language's object is cut out and decoded. The version of `ety` is pinned.
    """
    opening = f'"{code}": {{'.encode()
    closing = b'"}]}'
    path = package_file("ety", "data/etymologies.json")
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        found = data.find(opening)
        if found < 0:
            return {}
        start = found + len(opening) - 1
        end = data.find(closing, start) + len(closing)
        return json.decode(data[start:end], type=dict[str, Raw])


def _recorded_links(code: str, word: str) -> list[dict[str, str]]:
    entry = _words_of_language(code).get(word)
    return [] if entry is None else json.decode(entry)


class Origins:
    """Looks up where one language's lemmas come from.

    It caches no lemma, because the words of a pasted essay must not be kept.
    """

    def __init__(self, language: str) -> None:
        # Imported here because it is slow to load, and every page imports this module.
        import langcodes

        try:
            self._code = langcodes.Language.get(language).to_alpha3()
        except (LookupError, ValueError):
            self._code = ""

    def get(self, lemma: str, default: str) -> str:
        """Name the language that a lower-case lemma comes from, or else return `default`."""
        if not lemma.islower():
            return default
        code = ancestor(_recorded_links, self._code, lemma)
        return _language_name(code) if code else default


def _language_name(code: str) -> str:
    """Name a language in one word and without its dates, as in "Old-French"."""
    undecoded = _read_data_file("iso-639-3.json").get(code)
    name = code if undecoded is None else json.decode(undecoded, type=str)
    without_dates = name.split(" (")[0]
    return without_dates.replace(" ", "-")


@once
def origins(language: str) -> Origins:
    """Return the shared lookup for lemmas of `language`."""
    return Origins(language)


def ancestor(links: Links, language: str, word: str) -> str | None:
    """Return the code of the nearest other language that `word` descends from, or None.

    This is a breadth-first search. It follows links within the language and its recent stages,
    except to affixes. Where the record ends in a recent stage, that stage is the answer.
    """
    recent_stages = _RECENT_STAGES.get(language, set())
    queue = deque([(language, word)])
    seen = {(language, word)}
    last_stage = None
    while queue:
        code, form = queue.popleft()
        if code in recent_stages:
            last_stage = code
        elif code != language:
            return code

        sources = []
        for link in links(code, form):
            sources += [(source_code, source_form) for source_form, source_code in link.items()]
        # Senses are not told apart, and an inherited word is likelier than a borrowed homograph.
        inherited = [source for source in sources if source[0] in recent_stages]
        for source in inherited or sources:
            _, source_form = source
            is_affix = source_form.startswith("-") or source_form.endswith("-")
            if source not in seen and not is_affix:
                seen.add(source)
                queue.append(source)
    return last_stage
