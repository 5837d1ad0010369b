"""Reading pattern files, and saying what is wrong with one."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from nli_core.errors import L1LensError
from nli_core.patterns.lists import read_list
from nli_core.patterns.rules import Rule, check_rule, check_values, read_rule
from nli_core.patterns.templates import WordLists
from nli_core.search.query import Names, parse_query
from nli_core.search.terms import Token

LANGUAGE = "en"
"""The language that patterns are for."""


class RuleRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[pattern.rule]]` of a file: a query with an example or an explanation of its own."""

    query: str
    example: str | None = None
    explanation: str | None = None
    only_with_suggestion: bool = False


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One `[[pattern]]` of a file."""

    id: str
    kind: Literal["error", "habit"]
    name: str
    explanation: str
    topic: str = "Other"
    query: str | tuple[str, ...] = ()
    """One query or several, each with its correction after `=>` if it has a safe one."""
    rule: tuple[RuleRecord, ...] = ()
    link: Literal["articles", "subjects", "tense"] | None = None
    """The fact about a writer's language that is background to it."""
    examples: tuple[str, ...] = ()
    """Sentences with each match in square brackets: `It [depends of => depends on] you.`"""
    near_misses: tuple[str, ...] = ()
    """Sentences with no match."""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    pattern: list[dict[str, Any]] = []
    lists: dict[str, str | list[str]] = {}
    tokens: dict[str, str] = {}


@dataclass
class Definitions:
    """What some files define. A file may use the lists and tokens of those read before it."""

    patterns: dict[str, Pattern] = field(default_factory=dict)
    rules: dict[str, list[Rule]] = field(default_factory=dict)
    """Each pattern's rules, by its id."""
    lists: WordLists = field(default_factory=dict)
    names: Names = field(default_factory=dict)

    def read(self, path: Path, *, check: bool = True) -> None:
        """Add a file's lists, tokens and patterns.

        Without `check`, slips that leave a rule readable are not looked for, which is quicker.
        """
        with _naming_the_place(f"The pattern file {path}"):
            file = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), _File)
            if not (file.pattern or file.lists or file.tokens):
                raise L1LensError("It is empty. Start each pattern with a line [[pattern]].")
        for name, words in file.lists.items():
            with _naming_the_place(f"In {path}, the list “{name}”{_users_of_list(name, file)}"):
                self.lists[name] = read_list(words)
                self.names[name] = frozenset(self.lists[name])
                if check:
                    _check_at_sign(name, file)
        for name, text in file.tokens.items():
            with _naming_the_place(f"In {path}, the token “{name}”"):
                self._add_token(name, text, check)
        for number, record in enumerate(file.pattern, 1):
            with _naming_the_place(f"In {path}, the pattern “{record.get('id', number)}”"):
                self._add_pattern(msgspec.convert(record, Pattern), check)

    def _add_token(self, name: str, text: str, check: bool) -> None:
        query = parse_query(text, self.names)
        if check:
            check_values(query, self.lists)
        match query.marked.terms:
            case [Token(test)] if test:
                self.names[name] = test
            case _:
                raise L1LensError("Write one token in square brackets, as in [pos=NOUN].")

    def _add_pattern(self, pattern: Pattern, check: bool) -> None:
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", pattern.id):
            raise L1LensError("An id is small letters, digits and hyphens, as in missing-article.")
        if pattern.id in self.patterns:
            raise L1LensError("Another pattern has this id. Choose a new one.")
        if not pattern.name.strip() or not pattern.explanation.strip():
            raise L1LensError("Its name and its explanation are shown with each mark. Give both.")
        queries = [pattern.query] if isinstance(pattern.query, str) else pattern.query
        records = [*map(RuleRecord, queries), *pattern.rule]
        if not records:
            raise L1LensError("It has no query. Add one, as in query = '[lemma=depend] of'.")

        rules = []
        for record in records:
            explanation = record.explanation or pattern.explanation
            rule = read_rule(
                record.query, self.names, self.lists, explanation, record.only_with_suggestion
            )
            if check:
                check_rule(rule, self.lists, is_error=pattern.kind == "error")
            rules.append(rule)
        self.patterns[pattern.id] = pattern
        self.rules[pattern.id] = rules


def _check_at_sign(name: str, file: _File) -> None:
    """Stop where a list is only ever named without its @, and so is read as a word."""
    queries = str([file.pattern, file.tokens])
    bare = re.search(rf"(word|lemma)={re.escape(name)}(?![\w*?-])", queries)
    if bare and f"@{name}" not in queries:
        raise L1LensError(f"{bare[0]} asks for that word. For the list, write {bare[1]}=@{name}.")


def _users_of_list(name: str, file: _File) -> str:
    """Words that name the first pattern whose queries use a list, if one does."""
    for record in file.pattern:
        if re.search(rf"[@=]{re.escape(name)}\b", str(record.get("query"))):
            return f" of the pattern “{record.get('id')}”"
    return ""


@contextmanager
def _naming_the_place(place: str) -> Iterator[None]:
    """Turn any fault in reading into a message that starts with where it lies."""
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
