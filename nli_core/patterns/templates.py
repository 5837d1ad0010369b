"""Reading a correction such as `{1} {2.ing}`, and filling it in from a match's tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from nli_core.errors import L1LensError
from nli_core.formatting.wording import listed
from nli_core.patterns.forms import FORMS, Choices, Form, inflect_like
from nli_core.patterns.words import Word

WordLists = dict[str, dict[str, str]]
"""Each list's words, with what the list turns each into, or ""."""

_FIELD = re.compile(
    r"""\{
    (?: (?P<first>-?[1-9]) (?: (?P<colon>:) (?P<last>-?[1-9])? )? | (?P<verb>[a-z]+)(?=[ ]as[ ]) )
    (?P<forms> (?:\.[\w-]+)* )
    (?: [ ]as[ ] (?P<model>-?[1-9]) )?
    \}""",
    re.VERBOSE,
)
_OTHER_NOTATION = re.compile(r"(?<!\S)(?:[$\\][1-9]|@[a-z][\w-]*)(?!\S)")
"""As in `$1`, `\\1` or `@name`, which would be shown to the student as they are."""


@dataclass(frozen=True)
class Field:
    """What stands between braces. Tokens are numbered from 1, or backwards from -1."""

    first: int
    last: int
    forms: tuple[Form, ...]
    verb: str | None
    """A verb that is written out in place of a token, as in `{make as 1}`."""
    model: int | None
    """The token whose form the verb takes."""
    keeps_case: bool

    def fill(self, words: Sequence[Word], texts: Sequence[str]) -> Choices:
        """What it stands for in a match, whose `words` are to be written as `texts`."""
        model = words[_index(self.model, len(words))] if self.model else None
        if model and self.verb:
            return inflect_like(self.verb, None, model)

        first = max(_index(self.first, len(words)), 0)
        places = range(first, min(_index(self.last, len(words)) + 1, len(words)))
        if not places:  # Optional tokens that this match lacks.
            return Choices([""])
        rest = "".join(texts[n] if words[n].glued else f" {texts[n]}" for n in places[1:])
        if not self.forms and not model:
            return Choices([texts[first] + rest])

        changed = self._change(words[first], model)
        cased = [
            _in_case_of(texts[first], text) if self.keeps_case else text for text in changed.texts
        ]
        return Choices([text + rest for text in cased], changed.sure)

    def _change(self, word: Word, model: Word | None) -> Choices:
        choices = Choices([word.lower])
        for form in self.forms:
            if choices.texts:
                choices = form(choices.texts[0], word)
        if model and choices.texts:
            choices = inflect_like(choices.texts[0], word, model)
        return choices


@dataclass(frozen=True)
class Template:
    """A correction: text to write as it is, and fields to fill."""

    parts: tuple[str | Field, ...]

    @property
    def highest_number(self) -> int:
        """The most tokens that a match needs, for every field to name one."""
        fields = [part for part in self.parts if isinstance(part, Field)]
        numbers = [number for field in fields for number in (field.first, field.model or 0)]
        numbers += [field.last for field in fields if field.last > 0]
        return max(map(abs, numbers), default=0)

    def fill(self, words: Sequence[Word], texts: Sequence[str]) -> Choices:
        """The texts that it stands for in a match, whose `words` are to be written as `texts`."""
        parts = [
            Choices([part]) if isinstance(part, str) else part.fill(words, texts)
            for part in self.parts
        ]
        filled = ["".join(pieces) for pieces in product(*(part.texts for part in parts))]
        return Choices(filled, all(part.sure for part in parts))


def read_template(text: str, lists: WordLists) -> Template:
    """Read a correction, or raise an `L1LensError` that says what is wrong with it."""
    text = " ".join(text.split())
    if _OTHER_NOTATION.search(text):
        raise L1LensError(
            "A correction names a token by its number in braces, as in {1}, and takes its "
            "replacement from a list as in {1.name}."
        )
    if re.search("[{}]", _FIELD.sub("", text)):
        raise L1LensError("In a correction, braces hold a token's number: {1}, {-1} or {2:}.")
    parts: list[str | Field] = []
    done = 0
    for found in _FIELD.finditer(text):
        parts += [text[done : found.start()], _read_field(found, lists)]
        done = found.end()
    parts.append(text[done:])
    return Template(tuple(part for part in parts if part))


def _read_field(found: re.Match[str], lists: WordLists) -> Field:
    first = int(found["first"] or 0)
    last = int(found["last"] or -1) if found["colon"] else first
    if first * last > 0 and first > last:
        raise L1LensError(f"{found[0]} runs backwards. Write {{{last}:{first}}}.")
    names = found["forms"].split(".")[1:]
    forms = tuple(_named_form(name, lists) for name in names)
    model = int(found["model"]) if found["model"] else None
    keeps_case = {"lower", "capital"}.isdisjoint(names)
    return Field(first, last, forms, found["verb"], model, keeps_case)


def _named_form(name: str, lists: WordLists) -> Form:
    if any(lists.get(name, {}).values()):
        return partial(_replaced, lists[name])
    if name in FORMS:
        return FORMS[name]
    if name in lists:
        raise L1LensError(
            f"The list “{name}” gives no replacements. Write its entries as in nice>pleasant."
        )
    raise L1LensError(f"“{name}” is neither a list nor one of {listed(FORMS, None, 'or')}.")


def _replaced(replacements: dict[str, str], text: str, word: Word) -> Choices:
    new = replacements.get(text) or replacements.get(word.lemma)
    return Choices([new] if new else [])


def _index(number: int, length: int) -> int:
    """A token's number as an index into a match of some length."""
    return number - 1 if number > 0 else length + number


def _in_case_of(old: str, new: str) -> str:
    """`new` with the capitals of the word that it replaces."""
    if new.endswith(f" {old.lower()}"):  # Another word has been put before it.
        return new.removesuffix(old.lower()) + old
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if old[0].isupper() and old != "I" else new
