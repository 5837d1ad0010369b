"""Reading a query: the common part of CQL and of AntConc's wildcards. See docs/search.md."""

import glob
import re
from collections.abc import Sequence
from itertools import pairwise

from nli_core.errors import L1LensError
from nli_core.search.terms import (
    ATTRIBUTES,
    END,
    RELATIVES,
    SPACE,
    START,
    Condition,
    Either,
    Joined,
    Not,
    Query,
    Related,
    Repeat,
    Row,
    Term,
    Test,
    Token,
    Value,
    extent,
    fold,
    plain,
)
from nli_core.wording import listed

# With no regular expressions, these bound the time that any query takes.
MOST_CHARACTERS, MOST_TOKENS, MOST_CONDITIONS, MOST_HEADS = 300, 30, 20, 3
_DEEPEST = 12

Names = dict[str, frozenset[str] | Test]
"""What `@name` stands for in a pattern file: a list of words, or conditions on a token.

The reader adds each test under its own text, so that patterns share it and it is matched once.
"""

_QUOTES = str.maketrans("“”‟", '"""')
_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')
_SINGLY_QUOTED = re.compile(r"['‘]((?:\\.|\w\[\w+\]|[^\\\]])+?)['’](?=\s*(?:[\]&|)]|$))")
_BARE = re.compile(r'(?:\\.|(?!</?s>|<<|>>)[^\s\[\]{}|"\\\x01\x02])+', re.IGNORECASE)
_BARE_VALUE = re.compile(r'(?:\\.|[^\s\[\]|"&=\\])+')
_BRACKETED_VALUE = re.compile(r'(?:\\.|[^\s\[\]|"&=\\)])+')
_ALTERNATIVE = re.compile(r"(?:\\.|[^|\\])+")
_EDGE = re.compile(r"<(/?)s>", re.IGNORECASE)
_NAME = re.compile(r"\w+")
_NAMED = re.compile(r"@([\w-]+)")
_OPERATOR = re.compile(r"!=|==?")
_CONDITION = re.compile(r"\s*[!(\s]*[\w.]+\s*(?:!?=|\[|(?<=\.)@)")
_COUNT = re.compile(r"\{\s*([0-9]*)\s*(?:(,)\s*([0-9]*)\s*)?\}")
_WILDCARD = re.compile(r"(\\.|\*|\?(?=\?*[\w*]))")
_BESIDE_HYPHEN = re.compile(r"(?<=-)\*|\*(?=-)")
_REGEX = re.compile(r"(?<!\\)(?:\.\*|\.\+|\\[a-zA-Z]|^\^(?=\w))")
_REGEX_IN_QUOTES = re.compile(r"(?<!\\)(?:\?|(?<=[\w.])\+|\(.*\)|\[.+\]|\{[\d,]+\})")
_CLOSING_MARK = re.compile(r"(?<=[^\\])[,.;:!?]$")
_SYNTAX = re.compile(r'\\.|"(?:\\.|[^"\\])*"|[\[\]()|]')
_OPEN, _CLOSE = "\x01", "\x02"
"""Round brackets that group, where others are the essay's own."""


class QueryError(L1LensError):
    """A query that cannot be run. The characters `start:end` are the place."""

    def __init__(self, problem: str, query: str, start: int, end: int) -> None:
        self.problem, self.query, self.start, self.end = problem, query, start, end
        shown = re.sub(r"\s", " ", query[:MOST_CHARACTERS])
        self.pointer = f"{shown}\n{' ' * start}{'^' * max(end - start, 1)}" if shown.strip() else ""
        """The query, and under it a line that marks the place."""
        super().__init__(problem, f"\n{self.pointer}".rstrip())


def parse_query(query: str, names: Names | None = None) -> Query:
    """A query's terms, or a `QueryError`. A pattern's query has `names`, and may be longer."""
    if not isinstance(query, str):
        raise L1LensError(f"A query is text, such as “I think”, not {type(query).__name__}.")
    return _Reader(query, names).whole()


def _with_groups(text: str) -> str:
    """Round brackets group where they hold or touch a `|`, or have a repeat."""
    marks, opened, depth = list(text), [], 0
    for found in _SYNTAX.finditer(text):
        depth += (found[0] == "[") - (found[0] == "]")
        if depth == 0 and found[0] == "(":
            opened.append(found.start())
        elif depth == 0 and found[0] == ")" and opened:
            start, after = opened.pop(), text[found.end() :]
            near = text[:start].rstrip()[-1:] + text[start : found.end()] + after.lstrip()[:1]
            if re.search(r"(?<!\\)\|", near) or after.startswith(("{", "?", "*", "+")):
                marks[start], marks[found.start()] = _OPEN, _CLOSE
    return "".join(marks)


class _Reader:
    def __init__(self, query: str, names: Names | None) -> None:
        self.query, self.names = query, names
        self.text = re.sub(f"[{_OPEN}{_CLOSE}]", " ", query.translate(_QUOTES))
        self.at = self.depth = self.steps = self.brackets = 0
        self.conditions: list[Condition] = []

    def error(self, problem: str, start: int | None = None, end: int | None = None) -> QueryError:
        start = self.at if start is None else start
        return QueryError(problem, self.query, start, end or start + 1)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def sees(self, marks: Sequence[str]) -> bool:
        """Move past white space, and say whether one of `marks` is next."""
        self.take(_SPACE)
        return self.text.startswith(tuple(marks), self.at)

    def skips(self, mark: str) -> bool:
        found = self.sees(mark)
        self.at += found
        return found

    def whole(self) -> Query:
        if len(self.text) > MOST_CHARACTERS and self.names is None:
            problem = f"A query may have {MOST_CHARACTERS} characters at most. Shorten it."
            raise self.error(problem, MOST_CHARACTERS)
        if not self.text.strip():
            raise self.error("The query is empty. Type a word or a pattern, such as: I think", 0)
        self.text = _with_groups(self.text)
        phrases = [phrase.lower().split() for phrase in self.text.split("|")]
        several = len(phrases) > 1 and min(map(len, phrases)) > 1
        several = several and not re.search(rf'[\[{{"\\<{_OPEN}]', self.text)
        # `for example|for instance`, unlike `I think|believe that`, repeats a first or last word.
        alike = several and any(a[0] == b[0] or a[-1] == b[-1] for a, b in pairwise(phrases))
        before, marked, after = Row(()), Row((self.phrases(),)) if alike else self.row(), Row(())
        if self.take(re.compile("<<")):
            before, marked = marked, self.row()
            if not self.take(re.compile(">>")):
                raise self.error("The marked part is never closed. Add >>.")
            after = self.row()
        if self.text[self.at :].strip():
            raise self.error("One part of a query may be marked, as in: a << [pos=ADJ] >> idea")
        if not extent(marked)[0]:
            problem = "Every part of this query is optional. Add one that must be there."
            raise self.error(problem, 0, len(self.text))
        self.check(Row((before, marked, after)), 0)
        bracketed = "|".join(f"({phrase.strip()})" for phrase in self.text.split("|"))
        advice = f" For whole phrases, write {bracketed}." if several and not alike else ""
        return Query(self.query, before, marked, after, tuple(self.conditions), advice)

    def check(self, row: Row, start: int) -> None:
        if extent(row)[1] > MOST_TOKENS:
            problem = f"A match may have {MOST_TOKENS} tokens at most. Shorten it or its gaps."
            raise self.error(problem, start, self.at)
        if len(self.conditions) > MOST_CONDITIONS and self.names is None:
            problem = f"A query may have {MOST_CONDITIONS} words and conditions at most."
            raise self.error(problem, start, self.at)

    def deeper(self, change: int) -> None:
        self.depth += change
        if self.depth > _DEEPEST:
            raise self.error(f"Brackets may go {_DEEPEST} deep at most.")

    def phrases(self) -> Term:
        """Rows that `|` parts, as it does in round brackets."""
        rows = [self.row(phrases=True)]
        while self.skips("|"):
            rows.append(self.row(phrases=True))
        if not all(row.terms for row in rows):
            raise self.error(_STRAY["|"], self.at - 1)
        return self.either([row.terms[0] if len(row.terms) == 1 else row for row in rows])

    def row(self, phrases: bool = False) -> Row:
        """Terms in a row. `|` joins the two beside it, unless it parts `phrases`."""
        terms: list[Term] = []
        stops = (_CLOSE, "<<", ">>", *("|" if phrases else ""))
        while self.text[self.at :].strip() and not self.sees(stops):
            start, choices = self.at, [self.term()]
            while not phrases and self.skips("|"):
                if self.sees("|") or self.at == len(self.text):
                    raise self.error(_STRAY["|"], self.text.rindex("|", 0, self.at))
                choices.append(self.term())
            term, count = self.either(choices), self.count()
            if (term is START and extent(Row(tuple(terms)))[0]) or END in terms:
                problem = "A match stays within one sentence: <s> comes first, and </s> last."
                raise self.error(problem, start, self.at)
            terms.append(term if count == (1, 1) else Repeat(term, *count))
            self.check(Row(tuple(terms)), start)
        return _spaced(terms)

    def either(self, terms: list[Term]) -> Term:
        """Single words to choose from are one condition."""
        tests = [term.test for term in terms if isinstance(term, Token) and term.typed]
        words = [test for test in tests if isinstance(test, Condition)]
        if len(terms) == 1 or len(words) < len(terms):
            return Either(tuple(terms)) if len(terms) > 1 else terms[0]
        del self.conditions[-len(words) :]
        return self.word(*(value for word in words for value in word.values))

    def count(self) -> tuple[int, int]:
        if self.text.endswith(("]", _CLOSE), 0, self.at):
            if self.take(re.compile(r"\?")):
                return 0, 1
            if self.text.startswith(("*", "+"), self.at):
                raise self.error("A repeat needs an upper limit, as in []{0,6}.")
        if not self.sees("{"):
            return 1, 1
        found = self.take(_COUNT)
        if not found or not (found[1] or found[3]):
            raise self.error("Braces hold a number of repeats, as in []{2} or []{0,6}.")
        if found[2] and not found[3]:
            raise self.error("A repeat needs an upper limit, as in []{0,6}.", *found.span())
        least, most = int(found[1] or 0), int(found[3] or found[1])
        if least > most or not most:
            problem = "Give the fewest repeats, then the most, which is 1 or more: {0,6}."
            raise self.error(problem, *found.span())
        return least, most

    def term(self) -> Term:
        if self.skips(_OPEN):
            if self.text[self.at - 2 : self.at - 1].isalnum():
                raise self.error("Round brackets hold whole words: color|colour.", self.at - 1)
            self.deeper(1)
            term = self.phrases()
            if not self.skips(_CLOSE):
                raise self.error("A marked part cannot be inside round brackets.")
            self.deeper(-1)
            return term
        if self.sees("["):
            return Token(self.bracketed())
        if edge := self.take(_EDGE):
            return END if edge[1] else START
        if self.sees('"'):
            start, end = self.quoted().span(1)
            chunks = [one.span() for one in re.compile(r"\S+").finditer(self.text, start, end)]
            words = [self.word(*self.alternatives(*chunk)) for chunk in chunks or [(start, end)]]
            return _spaced(words) if len(words) > 1 else words[0]
        if not (found := self.take(_BARE)):
            raise self.error(_STRAY.get(self.text[self.at : self.at + 1], _STRAY["|"]))
        if _CONDITION.match(self.text, found.start()) and _attribute(found[0]):
            problem = "A condition goes in square brackets, as in [pos=NOUN]."
            raise self.error(problem, *found.span())
        if self.names is not None and _NAMED.match(found[0]):
            problem = f"A name goes in square brackets, as in [lemma={found[0]}]."
            raise self.error(problem, *found.span())
        value = self.value(*found.span())
        if value.wild and (mark := _CLOSING_MARK.search(self.text, *found.span())):
            parts = [(found.start(), mark.start()), mark.span()]
            return Row(tuple(self.word(self.value(*part)) for part in parts))
        return self.word(value)

    def word(self, *values: Value) -> Token:
        self.conditions.append(Condition("word", values))
        text = " ".join(self.text[value.start : value.end] for value in values)
        return Token(self.shared(text, self.conditions[-1]), typed=True)

    def shared(self, text: str, test: Test) -> Test:
        known = test if self.names is None else self.names.setdefault(f" {text}", test)
        return test if isinstance(known, frozenset) else known

    def quoted(self) -> re.Match[str]:
        found = self.take(_QUOTED)
        if not found:
            raise self.error('This quote is never closed. To find a quotation mark, write \\".')
        return found

    def bracketed(self, closer: str = "]") -> Test | None:
        """The conditions from an opening bracket to `closer`."""
        opening = self.at
        self.at += 1
        if closer == "]" and self.skips("]"):
            return None
        self.deeper(1)
        self.brackets += closer == ")"
        clauses: list[list[Test]] = [[]]
        while self.text[self.at :].strip() and not self.sees("["):
            clauses[-1].append(self.test())
            if self.skips(closer):
                self.deeper(-1)
                self.brackets -= closer == ")"
                test = _joined([_joined(clause, every=True) for clause in clauses], every=False)
                return self.shared(self.text[opening : self.at], test)
            if self.skips("|"):
                clauses.append([])
            elif closer not in self.text[self.at :]:
                break
            elif not self.skips("&") and not self.sees("["):
                raise self.error("Brackets describe one token. Join its conditions with &.")
        raise self.error(f"This bracket is never closed. Add {closer}.", opening)

    def test(self) -> Test:
        self.take(_SPACE)
        start, negated = self.at, self.skips("!")
        if self.sees("("):
            test = self.bracketed(")")
        elif found := self.take(_NAMED):
            if isinstance(named := self.named(found), frozenset):
                raise self.error(f"This is a list: write lemma={found[0]}.", *found.span())
            test = named
        else:
            test = self.condition()
        if test is None:
            raise self.error("A condition is missing here. Write one such as pos=NOUN.")
        text = self.text[start : self.at].strip()
        return self.shared(f"[{text}]", Not(test) if negated else test)

    def named(self, found: re.Match[str]) -> frozenset[str] | Test:
        if self.names is None or found[1] not in self.names:
            problem = f"“{found[0]}” names no list or token. A pattern file can define it."
            raise self.error(problem, *found.span())
        return self.names[found[1]]

    def condition(self) -> Test | None:
        if not (name := self.take(_NAME)):
            return None
        attribute = name[0].lower()
        if attribute in RELATIVES and self.sees(".["):
            self.steps += 1
            if self.steps > MOST_HEADS and self.names is None:
                problem = f"A condition may go {MOST_HEADS} steps from its token at most."
                raise self.error(problem, *name.span())
            self.deeper(1)
            test = self.test() if self.skips(".") else self.bracketed()
            self.deeper(-1)
            self.steps -= 1
            return test and Related(attribute, test)
        if attribute not in ATTRIBUTES:
            raise self.error(
                f"“{name[0]}” is not an attribute. Use {listed(ATTRIBUTES, None, 'or')}, as in "
                "[pos=NOUN], or those of the head or a dependent, as in [head.lemma=make] and "
                "[child.dep=det].",
                *name.span(),
            )
        self.take(_SPACE)
        if not (operator := self.take(_OPERATOR)):
            raise self.error(f"“{name[0]}” needs = or != and a value, as in [pos=NOUN].")
        self.conditions.append(condition := self.choices(attribute))
        return Not(condition) if operator[0] == "!=" else condition

    def choices(self, attribute: str) -> Condition:
        values: list[Value] = []
        lists: list[frozenset[str]] = []
        while True:
            if self.names is not None and self.sees("@") and (found := self.take(_NAMED)):
                if not isinstance(listed := self.named(found), frozenset):
                    raise self.error("This is no list of words.", *found.span())
                lists.append(listed)
            else:
                values += self.values(attribute == "text")
            if not self.sees("|") or self.starts_test(self.at + 1):
                return Condition(attribute, tuple(values), frozenset().union(*lists))
            self.at += 1

    def starts_test(self, place: int) -> bool:
        rest = self.text[place:].lstrip()
        if self.names is not None and (found := _NAMED.match(rest.lstrip("!( "))):
            return not isinstance(self.names.get(found[1]), frozenset)
        return bool(_CONDITION.match(rest))

    def values(self, cased: bool) -> list[Value]:
        if found := (self.quoted() if self.sees('"') else self.take(_SINGLY_QUOTED)):
            return self.alternatives(*found.span(1), cased)
        if not (found := self.take(_BRACKETED_VALUE if self.brackets else _BARE_VALUE)):
            raise self.error("A value is missing here, as in [pos=NOUN].")
        if re.search(r"\w\?$|^\(\w", found[0]):
            raise self.regular(*found.span())
        return [self.value(*found.span(), cased)]

    def alternatives(self, start: int, end: int, cased: bool = False) -> list[Value]:
        """The values between quotes, where CQL would read a regular expression."""
        text = self.text[start:end]
        if re.search(r"\w|\.[?+{]", text) and _REGEX_IN_QUOTES.search(text):
            raise self.regular(start, end)
        found = _ALTERNATIVE.finditer(self.text, start, end)
        if values := [self.value(*one.span(), cased, quoted=True) for one in found]:
            return values
        raise self.error('These quotes hold nothing. To find a quotation mark, write \\".', start)

    def regular(self, start: int, end: int) -> QueryError:
        text = self.text[start:end]
        remedy = "Write out the choices, as in a|an, or use * for any letters, as in inform*."
        if found := re.fullmatch(r"(\w*)(?:(\w)\?|\(([\w|]+)\)(\??)|\[(\w+)\](\??))(\w*)", text):
            choices = found[3].split("|") if found[3] else list(found[2] or found[5])
            choices = [""] * bool(found[2] or found[4] or found[6]) + choices
            remedy = f"Write {'|'.join(filter(None, (found[1] + c + found[7] for c in choices)))}."
        problem = f"Regular expressions are not read. {remedy} To find a mark itself, put \\ first."
        return self.error(problem, start, end)

    def value(self, start: int, end: int, cased: bool = False, quoted: bool = False) -> Value:
        text = self.text[start:end].strip()
        if found := _REGEX.search(text):
            problem = "Regular expressions are not read. Use * for any letters, as in inform*."
            raise self.error(problem, start + found.start(), start + found.end())
        pieces = _WILDCARD.split(text)
        wild = [place % 2 == 1 and len(piece) == 1 for place, piece in enumerate(pieces)]
        bare = [piece.removeprefix("\\") for piece in pieces]
        folded = list(map(plain if cased else fold, bare))
        if any(wild):
            folded = [p if free else glob.escape(p) for p, free in zip(folded, wild, strict=True)]
        read = _BESIDE_HYPHEN.sub("?*", "".join(folded)) if any(wild) else "".join(folded)
        return Value(read, any(wild), "".join(bare), start, end, quoted)


def _joined(tests: list[Test], every: bool) -> Test:
    return Joined(tuple(tests), every) if len(tests) > 1 else tests[0]


def _spaced(terms: Sequence[Term]) -> Row:
    """Words that are typed apart must stand apart: `can not` is not `cannot`."""
    row = list(terms[:1])
    for before, term in pairwise(terms):
        row += [SPACE, term] if _typed(before, -1) and _typed(term, 0) else [term]
    return Row(tuple(row))


def _typed(term: Term, side: int) -> bool:
    """Whether a term's first or last token is a typed word."""
    if isinstance(term, Row):
        return _typed(term.terms[side], side)
    if isinstance(term, Either):
        return all(_typed(one, side) for one in term.terms)
    return isinstance(term, Token) and term.typed


def _attribute(text: str) -> bool:
    return "=" in text and re.split("!?=", text.lower())[0].rpartition(".")[2] in ATTRIBUTES


_STRAY = {
    "]": "This bracket closes nothing. Open it with [, or write \\] to find one.",
    "{": "A repeat follows a token, as in []{0,6}. For a lemma, write [lemma=be].",
    "}": "This brace closes nothing. A repeat is written as in []{0,6}.",
    "|": "| stands between words or values, as in who|which or [pos=NOUN|PROPN].",
    "\\": "A backslash goes before the mark that you want to find, as in \\*.",
}
