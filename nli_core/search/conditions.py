"""Reading the conditions between square brackets, such as `[pos=NOUN & head.lemma=make]`.

These are the rules from `tests` onwards in the grammar at the top of `query.py`.
"""

import re

from nli_core.formatting.wording import listed
from nli_core.search.scanner import Scanner
from nli_core.search.terms import (
    ATTRIBUTES,
    RELATIVES,
    Condition,
    Joined,
    Not,
    Related,
    Test,
    Value,
)
from nli_core.search.values import read_quoted_values, read_value, regex_error

Names = dict[str, frozenset[str] | Test]
"""What `@name` stands for in a pattern file: a list of words, or conditions on a token.

The reader adds each test under its own text, so that patterns share it and it is matched once.
"""

AT_NAME = re.compile(r"@([\w-]+)")
START_OF_TEST = re.compile(r"\s*[!(\s]*[\w.]+\s*(?:!?=|\[|(?<=\.)@)")

_MOST_STEPS = 3
_NO_CONDITION = "A condition is missing here. Write one such as pos=NOUN."
_ATTRIBUTE = re.compile(r"\w+")
_OPERATOR = re.compile(r"!=|==?")
_SINGLY_QUOTED = re.compile(r"['‘]((?:\\.|\w\[\w+\]|[^\\\]])+?)['’](?=\s*(?:[\]&|)]|$))")
_VALUE = re.compile(r'(?:\\.|[^\s\[\]|"&=\\])+')
_VALUE_IN_ROUND_BRACKETS = re.compile(r'(?:\\.|[^\s\[\]|"&=\\)])+')
_UNQUOTED_REGEX = re.compile(r"\w\?$|^\(\w")


class ConditionReader:
    """Reads the conditions of one query, and lists them in `conditions`."""

    def __init__(self, scanner: Scanner, names: Names | None) -> None:
        self.scanner = scanner
        self.names = names
        self.conditions: list[Condition] = []
        self._steps_to_relative = 0
        self._open_round_brackets = 0

    def read_token(self) -> Test | None:
        """The test in the square brackets that open here. None stands for `[]`, any token."""
        opening = self.scanner.position
        self.scanner.position += 1
        if self.scanner.accept("]"):
            return None
        return self._tests(opening, "]")

    def shared(self, text: str, test: Test) -> Test:
        """`test`, or the equal one that an earlier pattern wrote with the same `text`."""
        if self.names is None:
            return test
        # The space keeps the text apart from the names that a file defines.
        known = self.names.setdefault(f" {text}", test)
        return test if isinstance(known, frozenset) else known

    def _tests(self, opening: int, closer: str) -> Test:
        """Tests joined by `&` and `|`, up to the bracket that closes the one at `opening`."""
        scanner = self.scanner
        alternatives: list[list[Test]] = [[]]
        with scanner.nested():
            while not scanner.at_end() and not scanner.next_is("["):
                alternatives[-1].append(self._test())
                if scanner.accept(closer):
                    each = [_join(tests, every=True) for tests in alternatives]
                    text = scanner.text[opening : scanner.position]
                    return self.shared(text, _join(each, every=False))
                if scanner.accept("|"):
                    alternatives.append([])
                elif scanner.text.find(closer, scanner.position) < 0:
                    break
                elif not scanner.accept("&") and not scanner.next_is("["):
                    raise scanner.error("Brackets describe one token. Join its conditions with &.")
        raise scanner.error(f"This bracket is never closed. Add {closer}.", opening)

    def _test(self) -> Test:
        scanner = self.scanner
        scanner.skip_space()
        start = scanner.position
        negated = scanner.accept("!")
        if scanner.accept("("):
            self._open_round_brackets += 1
            test = self._tests(scanner.position - 1, ")")
            self._open_round_brackets -= 1
        else:
            name = scanner.take(AT_NAME)
            test = self._named_test(name) if name else self._attribute_or_relative()
        text = scanner.text[start : scanner.position].strip()
        return self.shared(f"[{text}]", Not(test) if negated else test)

    def _attribute_or_relative(self) -> Test:
        scanner = self.scanner
        name = scanner.take(_ATTRIBUTE)
        if not name:
            raise scanner.error(_NO_CONDITION)
        attribute = name[0].lower()
        if attribute in RELATIVES and scanner.next_is(".", "["):
            return Related(attribute, self._test_of_relative(name))
        if attribute not in ATTRIBUTES:
            raise scanner.error(
                f"“{name[0]}” is not an attribute. Use {listed(ATTRIBUTES, None, 'or')}, as in "
                "[pos=NOUN], or those of the head or a dependent, as in [head.lemma=make] and "
                "[child.dep=det].",
                *name.span(),
            )
        scanner.skip_space()
        operator = scanner.take(_OPERATOR)
        if not operator:
            raise scanner.error(f"“{name[0]}” needs = or != and a value, as in [pos=NOUN].")
        condition = self._condition(attribute)
        self.conditions.append(condition)
        return Not(condition) if operator[0] == "!=" else condition

    def _test_of_relative(self, name: re.Match[str]) -> Test:
        """What follows `head` in `head.lemma=make` or in `head[lemma=make & tag=VB]`."""
        scanner = self.scanner
        self._steps_to_relative += 1
        if self._steps_to_relative > _MOST_STEPS and self.names is None:
            problem = f"A condition may go {_MOST_STEPS} steps from its token at most."
            raise scanner.error(problem, *name.span())
        with scanner.nested():
            test = self._test() if scanner.accept(".") else self.read_token()
        self._steps_to_relative -= 1
        if test is None:
            raise scanner.error(_NO_CONDITION)
        return test

    def _condition(self, attribute: str) -> Condition:
        """The values after an operator. A `|` continues them unless a new test follows it."""
        scanner = self.scanner
        values: list[Value] = []
        listed_words: frozenset[str] = frozenset()
        while True:
            scanner.skip_space()
            name = None if self.names is None else scanner.take(AT_NAME)
            if name:
                listed_words |= self._named_list(name)
            else:
                values += self._values(keep_case=attribute == "text")
            if not scanner.next_is("|") or self._test_starts_at(scanner.position + 1):
                return Condition(attribute, tuple(values), listed_words)
            scanner.position += 1

    def _test_starts_at(self, position: int) -> bool:
        rest = self.scanner.text[position:].lstrip()
        name = AT_NAME.match(rest.lstrip("!( "))
        if name and self.names is not None:
            return not isinstance(self.names.get(name[1]), frozenset)
        return bool(START_OF_TEST.match(rest))

    def _values(self, keep_case: bool) -> list[Value]:
        """One bare value, or all those between a pair of quotes."""
        scanner = self.scanner
        if scanner.next_is('"'):
            return read_quoted_values(scanner, *scanner.take_quoted(), keep_case=keep_case)
        quoted = scanner.take(_SINGLY_QUOTED)
        if quoted:
            return read_quoted_values(scanner, *quoted.span(1), keep_case=keep_case)
        bare = scanner.take(_VALUE_IN_ROUND_BRACKETS if self._open_round_brackets else _VALUE)
        if not bare:
            raise scanner.error("A value is missing here, as in [pos=NOUN].")
        if _UNQUOTED_REGEX.search(bare[0]):
            raise regex_error(scanner, *bare.span())
        return [read_value(scanner, *bare.span(), keep_case=keep_case)]

    def _named_test(self, name: re.Match[str]) -> Test:
        meaning = self._look_up(name)
        if isinstance(meaning, frozenset):
            raise self.scanner.error(f"This is a list: write lemma={name[0]}.", *name.span())
        return meaning

    def _named_list(self, name: re.Match[str]) -> frozenset[str]:
        meaning = self._look_up(name)
        if not isinstance(meaning, frozenset):
            raise self.scanner.error("This is no list of words.", *name.span())
        return meaning

    def _look_up(self, name: re.Match[str]) -> frozenset[str] | Test:
        if self.names is None or name[1] not in self.names:
            problem = f"“{name[0]}” names no list or token. A pattern file can define it."
            raise self.scanner.error(problem, *name.span())
        return self.names[name[1]]


def _join(tests: list[Test], every: bool) -> Test:
    return Joined(tuple(tests), every) if len(tests) > 1 else tests[0]
