"""Reading one rule: `query => correction ~> suggestion | suggestion`."""

import re
from dataclasses import dataclass

from nli_core.annotate.lexicon import is_misspelt
from nli_core.errors import L1LensError
from nli_core.patterns.dictionaries import inflect, lemmas
from nli_core.patterns.templates import Template, WordLists, read_template
from nli_core.search.query import Names, QueryError, parse_query
from nli_core.search.terms import CHOICES, LAYERS, Query, Row, Value, extent, needs

MOST_WORDS = 5
"""The most words that an error covers."""

_ARROW = re.compile(r"(?<!\\)([=~]>)(?![^\[]*\])")
_OTHER_ARROW = re.compile(r"(?<!\\)(?:-+>|[→⇒]|=\s+>|\s[>=]\s)(?![^\[]*\])")
_LONG_ARROW = re.compile(r"(?<=[=~])[=~](?=>)")


@dataclass(frozen=True, eq=False)
class Rule:
    """One way in which a pattern shows, and what to write instead."""

    query: Query
    correction: Template | None
    suggestions: tuple[Template, ...]
    explanation: str
    only_with_suggestion: bool
    """Whether a place for which nothing else can be offered is taken to be right."""
    needed_words: list[frozenset[str]]
    """A text that has no word from one of these sets cannot match."""


def read_rule(
    text: str, names: Names, lists: WordLists, explanation: str, only_with_suggestion: bool
) -> Rule:
    """Read a rule, or raise an `L1LensError` that says what is wrong with it."""
    text = _LONG_ARROW.sub("", text)
    query_text, *pieces = _ARROW.split(text) if "=>" in text or "~>" in text else [text]
    arrows = pieces[::2]
    other_arrow = None if arrows else _OTHER_ARROW.search(text)
    if other_arrow:
        raise QueryError("Write => before a correction.", text, *other_arrow.span())
    if arrows not in ([], ["=>"], ["~>"], ["=>", "~>"]):
        raise L1LensError(
            "A query has one => for its correction, and then one ~> for any suggestions, "
            "as in: very nice => lovely ~> pleasant | kind"
        )
    after = dict(zip(arrows, pieces[1::2], strict=True))
    if "|" in after.get("=>", ""):
        raise L1LensError("After => comes one correction. For a choice, write ~> lovely | fine.")
    correction = read_template(after["=>"], lists) if "=>" in after else None
    choices = after["~>"].split("|") if "~>" in after else []
    if not all(offer.strip() for offer in (*after.values(), *choices)):
        raise L1LensError(
            "Nothing follows an arrow or a |. To delete a word, mark the next one too and keep "
            "that, as in: very nice => {2}"
        )
    suggestions = tuple(read_template(choice, lists) for choice in choices)
    query = parse_query(query_text.strip(), names)
    needed_words = needs(Row((query.before, query.marked, query.after)))
    return Rule(query, correction, suggestions, explanation, only_with_suggestion, needed_words)


def check_rule(rule: Rule, lists: WordLists, *, is_error: bool) -> None:
    """Stop at a slip that would otherwise make a rule match nothing, or offer nothing."""
    check_values(rule.query, lists)

    values = [value for condition in rule.query.conditions for value in condition.values]
    fewest, most = extent(rule.query.marked)
    marks = sum(not value.wild and not value.text[:1].isalnum() for value in values)
    short_forms = sum(value.text == "n't" for value in values)
    if is_error and fewest - marks - short_forms > MOST_WORDS:
        raise L1LensError(
            f"An error covers {MOST_WORDS} words at most, and this one is longer. Mark the "
            'faulty part, as in: it << depends of >> the weather. Or make its kind "habit".'
        )

    most += sum(map(_further_tokens, values))
    for template in filter(None, (rule.correction, *rule.suggestions)):
        if template.highest_number > most:
            raise L1LensError(
                f"The correction names token {template.highest_number}, but a match has only "
                f"{most}. Count from 1, within << >> if the query has them."
            )


def check_values(query: Query, lists: WordLists) -> None:
    """Stop at a tag or a lemma that does not exist, and at a phrase in the place of a word."""
    for condition in query.conditions:
        name = condition.attribute
        if name in LAYERS:
            raise L1LensError(f"A pattern cannot ask for {name}=.")
        known = CHOICES.get(name) or lists.get(f"all-{name}s") or []
        symbols = dict.fromkeys(map(str.lower, known), 0)
        for value in condition.values:
            if known and not value.is_among(symbols):
                problem = f"“{value.typed}” is none of the values of {name}: {' '.join(known)}"
                raise QueryError(problem, query.text, value.start, value.end)
            lemma = _lemma_of_verb_form(value.text) if name == "lemma" else None
            if lemma:
                problem = f"“{value.typed}” is no lemma. Write lemma={lemma}, or word={value.text}."
                raise QueryError(problem, query.text, value.start, value.end)
            if " " in value.text:
                problem = f"Square brackets hold one token. Write {value.typed} without them."
                raise QueryError(problem, query.text, value.start, value.end)


def _lemma_of_verb_form(word: str) -> str | None:
    """The lemma of a word such as `went` or `depends`, which can only be a verb with a tense."""
    verbs = lemmas(word, "verb")
    if not verbs or word in verbs or word in lemmas(word, "noun"):
        return None
    is_past = word == inflect(verbs[0], "VBD") != inflect(verbs[0], "VBN")
    is_present = word == inflect(verbs[0], "VBZ") and not lemmas(word, "noun")
    return verbs[0] if is_past or is_present else None


def _further_tokens(value: Value) -> int:
    """How many more tokens than one the parser may make of a word, such as `don't`."""
    if value.marked:
        return len(re.findall(r"\w+|\W", value.text)) - 1
    return int(value.text in ("cannot", "gonna", "gotta") or is_misspelt(value.text))
