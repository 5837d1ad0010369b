"""The grammar of queries, and `parse_query`, which reads one. docs/search.md has examples.

The language is the common part of CQL and of AntConc's wildcards::

    query    = choice [ "<<" choice ">>" choice ]       the outer two may be empty
    choice   = phrase { "|" phrase }
    phrase   = item { item }
    item     = term [ "?" | "{n}" | "{n,m}" ]           "?" only after a bracket
    term     = WORD | '"' WORD { WORD } '"' | "<s>" | "</s>" | "(" choice ")" | "[" [ tests ] "]"

    tests    = all { "|" all }
    all      = test { "&" test }
    test     = [ "!" ] ( "(" tests ")" | "@" NAME | relative | ATTRIBUTE ( "=" | "!=" ) values )
    relative = RELATIVE ( "." test | "[" tests "]" )
    values   = VALUE { "|" VALUE }

So `|` always binds last, as in CQL: it parts everything up to the nearest brackets.

Two conveniences stand beside the grammar. A choice that is typed without spaces, outside round
brackets, is short for a bracketed one: `I think|believe that` is `I (think|believe) that` (but see
`_lists_whole_phrases`). And round brackets that group nothing are the essay's own (see
`_mark_groups`).
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from nli_core.errors import L1LensError
from nli_core.search.conditions import AT_NAME, START_OF_TEST, ConditionReader, Names
from nli_core.search.scanner import MOST_CHARACTERS, QueryError, Scanner
from nli_core.search.terms import (
    ATTRIBUTES,
    END,
    SPACE,
    START,
    Condition,
    Either,
    Query,
    Repeat,
    Row,
    Term,
    Token,
    Value,
    extent,
)
from nli_core.search.values import read_quoted_values, read_value

__all__ = ["MOST_CHARACTERS", "Names", "QueryError", "parse_query"]

# With no regular expressions, these bound the time that any query takes.
_MOST_TOKENS = 30
_MOST_CONDITIONS = 20

# Round brackets that group are replaced by these before the query is read.
_OPEN_GROUP = "\x01"
_CLOSE_GROUP = "\x02"
_PLAIN_MARKS = str.maketrans(f"“”‟{_OPEN_GROUP}{_CLOSE_GROUP}", '"""  ')

_WORD = re.compile(r'(?:\\.|(?!</?s>|<<|>>)[^\s\[\]{}|"\\\x01\x02])+', re.IGNORECASE)
_NON_SPACE = re.compile(r"\S+")
_SENTENCE_EDGE = re.compile(r"<(?P<closing>/?)s>", re.IGNORECASE)
_REPEATS = re.compile(r"\{\s*(?P<least>[0-9]*)\s*(?:(?P<comma>,)\s*(?P<most>[0-9]*)\s*)?\}")
_BAR = re.compile(r"(?<!\\)\|")
_BAR_WITHOUT_SPACES = re.compile(r"(?<=\S)\|(?=\S)")
_FINAL_PUNCTUATION = re.compile(r"(?<=[^\\])[,.;:!?]$")
_BRACKET_ESCAPE_OR_QUOTE = re.compile(r'\\.|"(?:\\.|[^"\\])*"|[\[\]()]')
_MORE_THAN_WORDS = re.compile(rf'[\[{{"\\<{_OPEN_GROUP}]')

_NO_UPPER_LIMIT = "A repeat needs an upper limit, as in []{0,6}."
_MISPLACED_BAR = "| stands between words or values, as in who|which or [pos=NOUN|PROPN]."
_MISPLACED = {
    "]": "This bracket closes nothing. Open it with [, or write \\] to find one.",
    "{": "A repeat follows a token, as in []{0,6}. For a lemma, write [lemma=be].",
    "}": "This brace closes nothing. A repeat is written as in []{0,6}.",
    "\\": "A backslash goes before the mark that you want to find, as in \\*.",
}
_SEARCH_ENGINE_OPERATORS = {
    "OR": "For either of two words or phrases, write | between them, as in “so | thus”.",
    "AND": "For two words in one sentence, leave a gap, as in “if []{0,9} then”.",
    "NOT": "To rule out a word in one place, use a condition, as in “depend [word!=on]”.",
}


def parse_query(query: str, names: Names | None = None) -> Query:
    """Read a query.

    Parameters
    ----------
    query : str
        The query, such as `[lemma=be] agree*`.
    names : dict, optional
        For a query of a pattern file, the file's named lists and tokens. Such a query has no limit
        on its characters or conditions.

    Returns
    -------
    Query
        Its terms, and in `reading` what they mean in words.

    Raises
    ------
    QueryError
        If it breaks the grammar or a limit. The error points at the place.
    """
    if not isinstance(query, str):
        raise L1LensError(f"A query is text, such as “I think”, not {type(query).__name__}.")
    if len(query) > MOST_CHARACTERS and names is None:
        problem = f"A query may have {MOST_CHARACTERS} characters at most. Shorten it."
        raise QueryError(problem, query, MOST_CHARACTERS, MOST_CHARACTERS + 1)
    text = query.translate(_PLAIN_MARKS)
    if not text.strip():
        problem = "The query is empty. Type a word or a pattern, such as: I think"
        raise QueryError(problem, query, 0, 1)
    return _QueryReader(Scanner(query, _mark_groups(text)), names).read()


class _QueryReader:
    """Reads the grammar's rules from `query` to `term`, each in the method of its name."""

    def __init__(self, scanner: Scanner, names: Names | None) -> None:
        self.scanner = scanner
        self.is_pattern = names is not None
        self.condition_reader = ConditionReader(scanner, names)
        self.conditions = self.condition_reader.conditions

    def read(self) -> Query:
        """The whole query."""
        scanner = self.scanner
        shorthand = not _lists_whole_phrases(scanner.text)
        before = after = Row(())
        marked = self._choice(shorthand)
        if scanner.accept("<<"):
            before = marked
            marked = self._choice(shorthand)
            if not scanner.accept(">>"):
                raise scanner.error("The marked part is never closed. Add >>.")
            after = self._choice(shorthand)
        if not scanner.at_end():
            raise scanner.error("One part of a query may be marked, as in: a << [pos=ADJ] >> idea")

        fewest_tokens, _ = extent(marked)
        if not fewest_tokens:
            problem = "Every part of this query is optional. Add one that must be there."
            raise scanner.error(problem, 0, len(scanner.text))
        _, most_tokens = extent(Row((before, marked, after)))
        self._check_limits(most_tokens, start=0)
        advice = _advice_on_phrases(scanner.text) if shorthand else ""
        return Query(scanner.query, before, marked, after, tuple(self.conditions), advice)

    def _choice(self, shorthand: bool = False) -> Row:
        """Phrases with `|` between them. With `shorthand`, `a|b` in a phrase is `(a|b)`."""
        phrases = [self._phrase(shorthand)]
        while self.scanner.accept("|"):
            bar = self.scanner.position - 1
            if phrases[-1].terms:
                phrases.append(self._phrase(shorthand))
            if not phrases[-1].terms:
                raise self.scanner.error(_MISPLACED_BAR, bar)
        if len(phrases) == 1:
            return phrases[0]
        return Row((self._either([_unwrapped(phrase) for phrase in phrases]),))

    def _phrase(self, shorthand: bool) -> Row:
        scanner = self.scanner
        items: list[Term] = []
        fewest_tokens = most_tokens = 0
        while not scanner.at_end() and not scanner.next_is("|", _CLOSE_GROUP, "<<", ">>"):
            start = scanner.position
            item = self._item(shorthand)
            if (item is START and fewest_tokens) or END in items:
                problem = "A match stays within one sentence: <s> comes first, and </s> last."
                raise scanner.error(problem, start, scanner.position)
            items.append(item)
            fewest, most = extent(item)
            fewest_tokens += fewest
            most_tokens += most
            self._check_limits(most_tokens, start)
        return _row_of(items)

    def _item(self, shorthand: bool) -> Term:
        terms = [self._term()]
        while shorthand and self.scanner.take(_BAR_WITHOUT_SPACES):
            terms.append(self._term())
        term = self._either(terms)
        least, most = self._repeats()
        if shorthand and _BAR_WITHOUT_SPACES.match(self.scanner.text, self.scanner.position):
            raise self.scanner.error("Put a repeat before | in round brackets, as in (so{2})|very.")
        return term if least == most == 1 else Repeat(term, least, most)

    def _repeats(self) -> tuple[int, int]:
        """The fewest and the most times that the term just read may stand."""
        scanner = self.scanner
        if scanner.text.endswith(("]", _CLOSE_GROUP), 0, scanner.position):
            if scanner.text.startswith("?", scanner.position):
                scanner.position += 1
                return 0, 1
            if scanner.text.startswith(("*", "+"), scanner.position):
                raise scanner.error(_NO_UPPER_LIMIT)
        if not scanner.next_is("{"):
            return 1, 1
        found = scanner.take(_REPEATS)
        if not found or not (found["least"] or found["most"]):
            raise scanner.error("Braces hold a number of repeats, as in []{2} or []{0,6}.")
        if found["comma"] and not found["most"]:
            raise scanner.error(_NO_UPPER_LIMIT, *found.span())
        least = int(found["least"] or 0)
        most = int(found["most"] or found["least"])
        if least > most or most == 0:
            problem = "Give the fewest repeats, then the most, which is 1 or more: {0,6}."
            raise scanner.error(problem, *found.span())
        return least, most

    def _term(self) -> Term:
        scanner = self.scanner
        if scanner.accept(_OPEN_GROUP):
            return self._group()
        if scanner.next_is("["):
            return Token(self.condition_reader.read_token())
        if scanner.next_is('"'):
            return self._quoted_words()
        edge = scanner.take(_SENTENCE_EDGE)
        if edge:
            return END if edge["closing"] else START
        return self._bare_word()

    def _group(self) -> Term:
        """The choice inside the round bracket that was just passed."""
        scanner = self.scanner
        opening = scanner.position - 1
        if scanner.text[:opening][-1:].isalnum():
            raise scanner.error("Round brackets hold whole words: color|colour.", opening)
        with scanner.nested():
            choice = self._choice()
        if not scanner.accept(_CLOSE_GROUP):
            raise scanner.error("A marked part cannot be inside round brackets.")
        if not choice.terms:
            raise scanner.error("These brackets hold nothing. To find one, write \\(.", opening)
        return _unwrapped(choice)

    def _quoted_words(self) -> Term:
        scanner = self.scanner
        start, end = scanner.take_quoted()
        spans = [found.span() for found in _NON_SPACE.finditer(scanner.text, start, end)]
        words = [self._word(read_quoted_values(scanner, *span)) for span in spans or [(start, end)]]
        return _unwrapped(_row_of(words))

    def _bare_word(self) -> Term:
        scanner = self.scanner
        found = scanner.take(_WORD)
        if not found:
            mark = scanner.text[scanner.position : scanner.position + 1]
            raise scanner.error(_MISPLACED.get(mark, _MISPLACED_BAR))
        self._refuse_if_meant_as_syntax(found)
        value = read_value(scanner, *found.span())
        punctuation = _FINAL_PUNCTUATION.search(scanner.text, *found.span())
        if not (value.wild and punctuation):
            return self._word([value])
        # In `inform*,` the comma is a token of its own, which the wildcard cannot reach.
        word = self._word([read_value(scanner, found.start(), punctuation.start())])
        return Row((word, self._word([read_value(scanner, *punctuation.span())])))

    def _refuse_if_meant_as_syntax(self, word: re.Match[str]) -> None:
        """Stop at `pos=NOUN`, `@name` and `a OR b`, which as plain words would find nothing."""
        scanner = self.scanner
        text = word[0]
        stands_between = bool(scanner.text[: word.start()].strip()) and not scanner.at_end()
        if _names_an_attribute(text) and START_OF_TEST.match(scanner.text, word.start()):
            problem = "A condition goes in square brackets, as in [pos=NOUN]."
        elif self.is_pattern and AT_NAME.match(text):
            problem = f"A name goes in square brackets, as in [lemma={text}]."
        elif text in _SEARCH_ENGINE_OPERATORS and stands_between and not self.is_pattern:
            problem = (
                f"“{text}” is not an operator here. {_SEARCH_ENGINE_OPERATORS[text]} "
                "To find the word itself, write it in small letters."
            )
        else:
            return
        raise scanner.error(problem, *word.span())

    def _word(self, values: Sequence[Value]) -> Token:
        """A typed word, or a choice of such words."""
        condition = Condition("word", tuple(values))
        self.conditions.append(condition)
        text = " ".join(self.scanner.text[value.start : value.end] for value in values)
        return Token(self.condition_reader.shared(text, condition), typed=True)

    def _either(self, terms: list[Term]) -> Term:
        """A choice of terms. Single words become one condition, and count as one to the limit."""
        if len(terms) == 1:
            return terms[0]
        if not all(isinstance(term, Token) and term.typed for term in terms):
            return Either(tuple(terms))
        words = self.conditions[-len(terms) :]
        del self.conditions[-len(terms) :]
        return self._word([value for word in words for value in word.values])

    def _check_limits(self, most_tokens: int, start: int) -> None:
        if most_tokens > _MOST_TOKENS:
            problem = f"A match may have {_MOST_TOKENS} tokens at most. Shorten it or its gaps."
            raise self.scanner.error(problem, start, self.scanner.position)
        if len(self.conditions) > _MOST_CONDITIONS and not self.is_pattern:
            problem = f"A query may have {_MOST_CONDITIONS} words and conditions at most."
            raise self.scanner.error(problem, start, self.scanner.position)


def _mark_groups(text: str) -> str:
    """Replace the round brackets that group: those that hold or touch a `|`, or have a repeat.

    Any others are searched for, so that `( [] )` finds a word in brackets.
    """
    if "(" not in text:
        return text
    characters = list(text)
    openings = []
    open_square_brackets = 0
    for found in _BRACKET_ESCAPE_OR_QUOTE.finditer(text):
        mark = found[0]
        if mark in ("[", "]"):
            open_square_brackets += 1 if mark == "[" else -1
        elif open_square_brackets:
            continue
        elif mark == "(":
            openings.append(found.start())
        elif mark == ")" and openings:
            start = openings.pop()
            before, inside, after = text[:start], text[start : found.end()], text[found.end() :]
            with_neighbours = before.rstrip()[-1:] + inside + after.lstrip()[:1]
            if _BAR.search(with_neighbours) or after.startswith(("{", "?", "*", "+")):
                characters[start] = _OPEN_GROUP
                characters[found.start()] = _CLOSE_GROUP
    return "".join(characters)


def _plain_phrases(text: str) -> list[list[str]]:
    """The words between the `|`s, if the query is just that: phrases of several plain words."""
    if "|" not in text or _MORE_THAN_WORDS.search(text):
        return []
    phrases = [phrase.split() for phrase in text.split("|")]
    return phrases if all(len(words) > 1 for words in phrases) else []


def _lists_whole_phrases(text: str) -> bool:
    """Whether a query is like `for example|for instance`, whose phrases share a first or last word.

    Read as shorthand it would be `for (example|for) instance`, which nobody means.
    """
    pairs = pairwise(_plain_phrases(text.lower()))
    return any(first[0] == second[0] or first[-1] == second[-1] for first, second in pairs)


def _advice_on_phrases(text: str) -> str:
    """For a query like `in fact|of course`, which may not have been meant as shorthand."""
    phrases = _plain_phrases(text)
    if not phrases or not _BAR_WITHOUT_SPACES.search(text):
        return ""
    bracketed = "|".join(f"({' '.join(words)})" for words in phrases)
    return f" For whole phrases, write {bracketed}."


def _unwrapped(row: Row) -> Term:
    return row.terms[0] if len(row.terms) == 1 else row


def _row_of(terms: Sequence[Term]) -> Row:
    """Terms in a row. Words that are typed apart must stand apart: `can not` is not `cannot`."""
    row = list(terms[:1])
    for previous, term in pairwise(terms):
        if _has_typed_word_at(previous, -1) and _has_typed_word_at(term, 0):
            row.append(SPACE)
        row.append(term)
    return Row(tuple(row))


def _has_typed_word_at(term: Term, place: int) -> bool:
    """Whether a term's first token (`place` 0) or its last (-1) is a typed word."""
    if isinstance(term, Row):
        return _has_typed_word_at(term.terms[place], place)
    if isinstance(term, Either):
        return all(_has_typed_word_at(one, place) for one in term.terms)
    return isinstance(term, Token) and term.typed


def _names_an_attribute(word: str) -> bool:
    """Whether a word is like `pos=NOUN` or `head.pos!=NOUN`."""
    if "=" not in word:
        return False
    path = re.split("!?=", word.lower())[0]
    return path.rpartition(".")[2] in ATTRIBUTES
