"""Reading one word or value of a query, with its wildcards and backslashes.

Other corpus tools read regular expressions here. L1 Lens does not, so whatever looks like one is
refused with the form that works, instead of silently finding nothing.
"""

import glob
import re

from nli_core.search.scanner import QueryError, Scanner
from nli_core.search.terms import Value, fold, without_typography

_ALTERNATIVE = re.compile(r"(?:\\.|[^|\\])+")
# A ? is a wildcard only before a letter, so that `why?` finds a question mark.
_WILDCARD_OR_ESCAPE = re.compile(r"(\\.|\*|\?(?=\?*[\w*]))")
_STAR_BESIDE_HYPHEN = re.compile(r"(?<=-)\*|\*(?=-)")
_REGEX = re.compile(r"(?<!\\)(?:\.\*|\.\+|\\[a-zA-Z]|^\^(?=\w))")
_REGEX_IN_QUOTES = re.compile(r"(?<!\\)(?:\?|(?<=[\w.])\+|\(.*\)|\[.+\]|\{[\d,]+\})")
_MORE_THAN_PUNCTUATION = re.compile(r"\w|\.[?+{]")
_REGEX_WITH_ONE_CHOICE = re.compile(
    r"""(?P<start>\w*)
        (?: (?P<letter>\w)\?                                           # colou?r
          | (?: \((?P<words>[\w|]+)\) | \[(?P<letters>\w+)\] )         # (in|on)to, reali[sz]e
            (?P<optional>\?)? )
        (?P<end>\w*)""",
    re.VERBOSE,
)


def read_value(
    scanner: Scanner, start: int, end: int, *, keep_case: bool = False, quoted: bool = False
) -> Value:
    """The value that the characters `start:end` of a query stand for."""
    text = scanner.text[start:end].strip()
    if text.isascii() and text.isalnum():  # Most values are, and the patterns have thousands.
        return Value(text if keep_case else text.lower(), False, text, start, end, quoted)
    regex = _REGEX.search(text)
    if regex:
        problem = "Regular expressions are not read. Use * for any letters, as in inform*."
        raise scanner.error(problem, start + regex.start(), start + regex.end())

    normalise = without_typography if keep_case else fold
    typed = literal = pattern = ""
    has_wildcard = False
    # Splitting at a group puts the wildcards and the escapes at the odd places.
    for place, piece in enumerate(_WILDCARD_OR_ESCAPE.split(text)):
        if place % 2 == 1 and piece in ("*", "?"):
            has_wildcard = True
            typed += piece
            pattern += piece
        else:
            unescaped = piece.removeprefix("\\")
            normalised = normalise(unescaped)
            typed += unescaped
            literal += normalised
            pattern += glob.escape(normalised)
    if has_wildcard:
        return Value(_STAR_BESIDE_HYPHEN.sub("?*", pattern), True, typed, start, end, quoted)
    return Value(literal, False, typed, start, end, quoted)


def read_quoted_values(
    scanner: Scanner, start: int, end: int, *, keep_case: bool = False
) -> list[Value]:
    """The values that `|` parts between two quotes, as in `"a|an"`."""
    text = scanner.text[start:end]
    if _MORE_THAN_PUNCTUATION.search(text) and _REGEX_IN_QUOTES.search(text):
        raise regex_error(scanner, start, end)
    values = [
        read_value(scanner, *found.span(), keep_case=keep_case, quoted=True)
        for found in _ALTERNATIVE.finditer(scanner.text, start, end)
    ]
    if not values:
        problem = 'These quotes hold nothing. To find a quotation mark, write \\".'
        raise scanner.error(problem, start)
    return values


def regex_error(scanner: Scanner, start: int, end: int) -> QueryError:
    """The error for a regular expression. It spells out the words of a simple one."""
    words = _words_of_regex(scanner.text[start:end])
    if words:
        remedy = f"Write {'|'.join(words)}."
    else:
        remedy = "Write out the choices, as in a|an, or use * for any letters, as in inform*."
    problem = f"Regular expressions are not read. {remedy} To find a mark itself, put \\ first."
    return scanner.error(problem, start, end)


def _words_of_regex(text: str) -> list[str]:
    """`color` and `colour` for `colou?r`. Nothing for an expression with several choices."""
    found = _REGEX_WITH_ONE_CHOICE.fullmatch(text)
    if not found:
        return []
    if found["words"]:
        choices = found["words"].split("|")
    else:
        choices = list(found["letter"] or found["letters"])
    if found["letter"] or found["optional"]:
        choices.insert(0, "")
    words = [found["start"] + choice + found["end"] for choice in choices]
    return [word for word in words if word]
