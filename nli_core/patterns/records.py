"""Reading a pattern file, and saying what is wrong with one."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from nli_core.errors import L1LensError
from nli_core.patterns.correcting import Words, check_template
from nli_core.search.query import Names, QueryError, parse_query
from nli_core.search.terms import CHOICES, LAYERS, Query, Row, Token, fold, needs

LANGUAGE = "en"
"""The language that patterns are for."""


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One `[[pattern]]` of a file."""

    id: str
    kind: Literal["error", "habit"]
    name: str
    explanation: str
    topic: str = "Other"
    query: str | tuple[str, ...]
    """One query or several, each with its correction after ` => ` if it has a safe one."""
    link: Literal["articles", "subjects", "tense"] | None = None
    """The fact about a writer's language that is background to it."""
    examples: tuple[str, ...] = ()
    """Sentences with each match in square brackets: `It [depends of => depends on] you.`"""
    near_misses: tuple[str, ...] = ()


class _File(msgspec.Struct, forbid_unknown_fields=True):
    pattern: list[dict[str, Any]] = []
    lists: dict[str, str | list[str]] = {}
    tokens: dict[str, str] = {}


@dataclass(frozen=True)
class Rule:
    """One way in which a pattern shows."""

    query: Query
    correction: str | None
    needs: list[frozenset[str]]


@dataclass
class Records:
    """What some files define. A file may use the lists and tokens of those read before it."""

    patterns: dict[str, Pattern] = field(default_factory=dict)
    rules: dict[str, list[Rule]] = field(default_factory=dict)
    words: Words = field(default_factory=dict)
    names: Names = field(default_factory=dict)

    def read(self, path: Path) -> None:
        """Add a file's lists, tokens and patterns."""
        with _blaming(f"The pattern file {path}"):
            file = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), _File)
            if not (file.pattern or file.lists or file.tokens):
                raise L1LensError("It is empty. Start each pattern with a line [[pattern]].")
        for name, words in file.lists.items():
            listed = words.split() if isinstance(words, str) else words
            entries = [entry.partition(">") for entry in listed]
            self.words[name] = {fold(word): new.replace("_", " ") for word, _, new in entries}
            self.names[name] = frozenset(self.words[name])
        for name, text in file.tokens.items():
            with _blaming(f"In {path}, the token “{name}”"):
                match self._query(text).marked.terms:
                    case [Token(test)] if test:
                        self.names[name] = test
                    case _:
                        raise L1LensError("Write one token in square brackets, as in [pos=NOUN].")
        for number, record in enumerate(file.pattern, 1):
            with _blaming(f"In {path}, the pattern “{record.get('id', number)}”"):
                self._add(msgspec.convert(record, Pattern))

    def _add(self, pattern: Pattern) -> None:
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", pattern.id):
            raise L1LensError("An id is small letters, digits and hyphens, as in missing-article.")
        if pattern.id in self.patterns:
            raise L1LensError("Another pattern has this id. Choose a new one.")
        rules = []
        for text in [pattern.query] if isinstance(pattern.query, str) else pattern.query or [""]:
            query, arrow, correction = text.partition(" => ")
            check_template(correction, self.words)
            read = self._query(query)
            needed = needs(Row((read.before, read.marked, read.after)))
            rules.append(Rule(read, correction.strip() if arrow else None, needed))
        self.patterns[pattern.id], self.rules[pattern.id] = pattern, rules

    def _query(self, text: str) -> Query:
        """A slip in a tag would match nothing, in silence, so tags are checked here."""
        query = parse_query(text, self.names)
        for condition in query.conditions:
            name = condition.attribute
            if name in LAYERS:
                raise L1LensError(f"A pattern cannot ask for {name}=.")
            if known := CHOICES.get(name) or self.words.get(f"all-{name}s"):
                symbols = dict.fromkeys(map(str.lower, known), 0)
                for value in (one for one in condition.values if not one.is_among(symbols)):
                    problem = f"“{value.typed}” is none of the values of {name}: {' '.join(known)}"
                    raise QueryError(problem, text, value.start, value.end)
        return query


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise L1LensError(f"{place} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise L1LensError(f"{place} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        remedy = "Put each query between single quotes, as in query = '[lemma=depend] of'."
        raise L1LensError(f"{place} is not valid TOML: {error}. {remedy}") from error
    except msgspec.ValidationError as error:
        fields = "A [[pattern]] needs id, kind (error or habit), name, explanation and query."
        raise L1LensError(f"{place} cannot be used: {error}. {fields}") from error
    except L1LensError as error:
        raise L1LensError(f"{place} cannot be used. {error}") from error
