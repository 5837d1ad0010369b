"""A match's correction, from a template such as `{1} {2.ing}`. Where in doubt, there is none."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nli_core.annotate.lexicon import is_misspelt, lexicon
from nli_core.errors import L1LensError
from nli_core.wording import listed

Words = dict[str, dict[str, str]]
"""Each list's words, with what the list turns each into."""

_FIELD = re.compile(r"\{(-?[1-9])(?:(:)(-?[1-9])?)?(?:\.([\w-]+))?\}")
_RARE = 100
"""The word list's count for a word that is hardly ever met."""
_CLEAR_LEAD = 20
"""How many times commoner than any other a word must be, to be taken for the one meant."""


class Word(NamedTuple):
    """A token of a match."""

    text: str
    lemma: str
    glued: bool


def check_template(template: str, words: Words) -> None:
    """Stop at a template that could not be filled."""
    if re.search("[{}]", _FIELD.sub("", template)):
        raise L1LensError("In a correction, braces hold a token's number: {1}, {-1} or {2:}.")
    for *_, form in _FIELD.findall(template):
        if form and form not in _FORMS and form not in words:
            raise L1LensError(
                f"“{form}” is neither a list nor one of {listed(_FORMS, None, 'or')}."
            )


def correct(template: str, tokens: Sequence[Word], words: Words, opens: bool) -> str | None:
    """The template filled from a match. If it `opens` a sentence, a capital stays first."""
    first = tokens[0].text
    capital = opens and first[0].isupper()
    if capital and first != "I" and tokens[0].lemma.islower() and first[1:] == first[1:].lower():
        tokens = [tokens[0]._replace(text=first.lower()), *tokens[1:]]
    parts, done = [], 0
    for found in _FIELD.finditer(template):
        start = int(found[1])
        last = int(found[3] or -1) if found[2] else start
        start, last = (n - 1 if n > 0 else len(tokens) + n for n in (start, last))
        chosen = tokens[max(start, 0) : last + 1]
        text: str | None = "".join(" " * (not one.glued) + one.text for one in chosen).strip()
        if found[4] and chosen:
            text = _changed(chosen[0], found[4], words)
        if text is None:
            return None
        parts += [template[done : found.start()], text]
        done = found.end()
    text = " ".join("".join([*parts, template[done:]]).split())
    text = re.sub(r" (?=(n['’]t|['’](s|m|re|ve|ll|d))\b)", "", text)
    return text[:1].upper() + text[1:] if capital else text


def _changed(word: Word, form: str, words: Words) -> str | None:
    """A list of the form's name holds its irregular cases."""
    listed = words.get(form, {})
    new = listed.get(word.text.lower()) or listed.get(word.lemma.lower())
    if not new and form in _FORMS:
        new = _FORMS[form](word)
    return new if new and not is_misspelt(new) else None


def _suffixed(base: str, ending: str) -> str:
    base = base.lower()
    if re.search("[^aeiou]y$", base) and ending != "ing":
        return base[:-1] + ("ies" if ending == "s" else f"i{ending}")
    if ending == "s":
        return base + ("es" if re.search("(s|x|z|ch|sh)$", base) else "s")
    if base.endswith("e"):
        return base + ending if ending == "ing" and base.endswith("ee") else base[:-1] + ending
    doubled = base + base[-1] + ending
    return doubled if doubled in lexicon("en").frequencies else base + ending


def _meant(word: Word) -> str | None:
    known = lexicon("en")
    near = sorted(known.near(word.text.lower()), key=known.frequencies.__getitem__, reverse=True)
    counts = [known.frequencies[one] for one in near[:2]]
    if not near or len(word.text) < 5 or counts[0] < _CLEAR_LEAD * max(sum(counts[1:]), _RARE):
        return None
    undoubled = [re.sub(r"(.)\1", r"\1", one) for one in (word.text.lower(), *near)]
    if undoubled[0] in undoubled[2:]:  # "unoticed" is "unnoticed", although "noticed" is commoner.
        return None
    return near[0].capitalize() if word.text[0].isupper() else near[0]


_FORMS: dict[str, Callable[[Word], str | None]] = {
    "base": lambda word: word.lemma.lower(),
    "s": lambda word: _suffixed(word.lemma, "s"),
    "plural": lambda word: _suffixed(word.lemma, "s"),
    "ing": lambda word: _suffixed(word.lemma, "ing"),
    "past": lambda word: _suffixed(word.lemma, "ed"),
    "participle": lambda word: _suffixed(word.lemma, "ed"),
    "er": lambda word: _suffixed(word.lemma, "er"),
    "est": lambda word: _suffixed(word.lemma, "est"),
    "lower": lambda word: word.text.lower(),
    "capital": lambda word: word.text.capitalize(),
    "a": lambda word: f"{'an' if word.text[0].lower() in 'aeio' else 'a'} {word.text}",
    "spelt": _meant,
}
