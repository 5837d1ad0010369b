"""Applying a pipeline's token rules by lookup. Its answers stay the same.

spaCy tries each of English's 179 rules on every token, which is a quarter of the time of a parse.
Nearly all of them only say what one token's tag or spelling must be.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.tokens import Doc

_COLUMNS = ("DEP", "LOWER", "TAG")


def look_rules_up(ruler: Any) -> None:
    """Have an `AttributeRuler` find its plain rules in dictionaries, and try only the rest."""
    from spacy.matcher import Matcher

    strings, rest = ruler.vocab.strings, Matcher(ruler.vocab, validate=False)
    tables: dict[tuple[str, ...], dict[tuple[int, ...], list[int]]] = defaultdict(dict)
    keys = [strings[str(number)] for number in range(len(ruler.attrs))]
    for number, rule in enumerate(ruler.patterns):
        for pattern in rule["patterns"]:
            allowed = [_allowed(*condition) for condition in pattern[0].items()]
            if len(pattern) == 1 and allowed and all(allowed):
                for values in product(*allowed):
                    row = tuple(strings[value] for value in values)
                    tables[tuple(pattern[0])].setdefault(row, []).append(number)
            else:
                rest.add(str(number), [pattern])

    def match(doc: Doc) -> list[tuple[int, int, int, int]]:
        tried = rest(doc, allow_missing=True) if len(rest) else []
        found = [(int(strings[key]), key, start, end) for key, start, end in tried]
        for columns, rules in tables.items():
            rows: Any = doc.to_array(list(columns)).reshape(len(doc), len(columns))
            for place, row in enumerate(map(tuple, rows.tolist())):
                if row in rules:
                    found += [(number, keys[number], place, place + 1) for number in rules[row]]
        return sorted(found)  # A later rule overrides an earlier one.

    ruler.match = match


def _allowed(column: str, value: Any) -> list[str]:
    """The values that meet a condition, if it is no more than a list of them."""
    listed = value["IN"] if isinstance(value, dict) and value.keys() == {"IN"} else [value]
    return listed if column in _COLUMNS and all(isinstance(one, str) for one in listed) else []
