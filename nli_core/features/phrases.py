"""One small function per family that says a feature in plain words.

Each takes the feature's name, and whether to follow a grammatical term with an example.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise

from nli_core.features.etymology import UNKNOWN
from nli_core.features.names import MASK, PLACEHOLDER
from nli_core.features.terms import FINE_TAGS, MARKS, RELATIONS, WORD_CLASSES, Term

_GAPS = {" ": "a space", "  ": "two spaces", "\t": "a tab", "\xa0": "a no-break space"}
_NUMBERS = {2: "two", 3: "three", 4: "four"}
# In a name of the typing families, "a" is a word in lower case, "A" any other word, "0" a number.
_SHAPE_AND_GAP = re.compile(r"(^'a|[aA0](?:[aA0]|['’´`](?=a))*|\.{3}|\S)(\s*)")
_NO_SPACE_BEFORE = {*",.;:!?)/-", "..."}
_NO_SPACE_AFTER = {*"(/-"}
_HABITS = {
    r"\S ([,.;:!?)])(?!\.)": "a space before {}",
    r"([,.;:!?])[aA]": "no space after {}",
    r"([.!?]) a": "a small letter after {}",
    r"[.!?] A(,)": "{} after a sentence’s first word",
}
_CLITIC = re.compile(r" (?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b|[,.;:!?)](?: |$))")


def is_tag(symbol: str) -> bool:
    """Whether a symbol of a masked family stands for a word class. Its words are in lower case."""
    return symbol.isupper()


def _quoted(text: str) -> str:
    return f"“{PLACEHOLDER.sub('[name]', text)}”"


def _mark(text: str) -> str:
    if text in MARKS:
        return MARKS[text]
    return f"the {_plural('mark', len(text))} {_quoted(text)}"


def _plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def _without_article(phrase: str) -> str:
    return re.sub(r"^(an?|the mark) ", "", phrase)


def _has_word(text: str) -> bool:
    return any(character.isalnum() or character == MASK for character in text)


def _gap(space: str) -> str:
    return "a line break" if "\n" in space or "\r" in space else _GAPS.get(space, "several spaces")


def _spaced(text: str) -> str:
    """White space other than one plain space cannot be seen, so it is named."""
    return re.sub(r"\s+", lambda gap: " " if gap[0] == " " else f" [{_gap(gap[0])}] ", text)


def _edges(text: str) -> tuple[str, str, str]:
    core = text.strip()
    before, _, after = text.partition(core) if core else (text, "", "")
    return before, core, after


def _uncased(feature: str) -> list[str]:
    """The words of a family that ignores capitals, where “i” would look like the writer's slip."""
    return ["I" if word == "i" else word for word in feature.split()]


def _term(tag: str, terms: Mapping[str, Term], examples: bool) -> str:
    name, example = terms.get(tag, Term(tag))
    return f"{name} ({example})" if examples and example else name


def _sequence(parts: Iterable[str]) -> str:
    listed = list(parts)
    if len(listed) > 1:
        return f"the sequence {' + '.join(listed)}"
    return listed[0] if listed[0].startswith("“") else f"any {listed[0]}"


def characters(feature: str, examples: bool) -> str:
    """A space beside a letter is the edge of a word. Dots show where a word may go on."""
    before, core, after = _edges(feature)
    if not core:
        return _gap(before)
    if not _has_word(core):
        if before and after:
            return f"{_mark(core)} between {_gap(before)} and {_gap(after)}".replace(
                "a space and a space", "spaces"
            )
        if before or after:
            return f"{_gap(before or after)} {'before' if before else 'after'} {_mark(core)}"
        return _mark(core)
    if core.isalpha() and {before, after} <= {"", " "}:
        if before and after:
            return f"the word {_quoted(core)} between spaces"
        if before or after:
            return f"a word that {'starts' if before else 'ends'} with {_quoted(core)}"
        return f"the {_plural('letter', len(core))} {_quoted(core)}"
    opening = "…" if not before and core[0].isalpha() else ""
    closing = "…" if not after and core[-1].isalpha() else ""
    phrase = f"the characters {_quoted(opening + _spaced(core) + closing)}"
    if before and (before != " " or not core[0].isalpha()):
        phrase += f" after {_gap(before)}"
    if after and (after != " " or not core[-1].isalpha()):
        phrase += f", then {_gap(after)}"
    return phrase


def words(feature: str, examples: bool) -> str:
    """Tokens, joined as they would be written."""
    if feature == "i":
        return "a small “i” for “I”"
    first, _, rest = feature.partition(" ")
    if not rest:
        return f"the word {_quoted(feature)}" if _has_word(feature) else _mark(feature)
    if first in MARKS and _has_word(rest):
        return f"{MARKS[first]} before {_quoted(_CLITIC.sub('', rest))}"
    start, _, last = feature.rpartition(" ")
    if last in MARKS and _has_word(start):
        return f"{MARKS[last]} after {_quoted(_CLITIC.sub('', start))}"
    return f"the {'phrase' if _has_word(feature) else 'marks'} {_quoted(_CLITIC.sub('', feature))}"


def lemmas(feature: str, examples: bool) -> str:
    """As `words`, whatever their endings and capitals."""
    if not _has_word(feature):
        return words(feature, examples)
    return f"{words(' '.join(_uncased(feature)), examples)} in any form"


def function_words(feature: str, examples: bool) -> str:
    """Content words may stand between them."""
    found = _uncased(feature)
    return f"the function {_plural('word', len(found))} {_quoted(' … '.join(found))}"


def origins(feature: str, examples: bool) -> str:
    """Where words in a row come from."""
    names = [
        "an unknown source" if name == UNKNOWN else name.replace("-", " ")
        for name in feature.split()
    ]
    if len(names) == 1:
        return f"a word that comes from {names[0]}"
    return f"words in a row that come from {' + '.join(names)}"


def word_classes(feature: str, examples: bool) -> str:
    """Universal parts of speech in a row."""
    return _sequence(_term(tag, WORD_CLASSES, examples) for tag in feature.split())


def classes_before_lemmas(feature: str, examples: bool) -> str:
    """Overlapping pairs of a word class and the next word."""
    pairs = (pair.partition("+") for pair in feature.split())
    return ", then ".join(
        f"{_term(tag, WORD_CLASSES, examples)} before {MARKS.get(lemma) or _quoted(lemma)}"
        for tag, _, lemma in pairs
    )


def relations(feature: str, examples: bool) -> str:
    """The roles of words in a row."""
    return _sequence(_term(tag, RELATIONS, examples) for tag in feature.split())


def relation_path(feature: str, examples: bool) -> str:
    """Each role hangs on the one above it."""
    lowest, *above = (_term(tag, RELATIONS, examples) for tag in feature.split(" > ")[::-1])
    return " under ".join([f"any {lowest}", *above])


def siblings(feature: str, examples: bool) -> str:
    """One role, which the name has in brackets, among all that hang on the same word."""
    tags = feature.split()
    own = next((tag for tag in tags if tag.startswith("[")), tags[0]).strip("[]")
    role = _term(own, RELATIONS, examples)
    if len(tags) == 1:
        return f"any {role} with no other word on the same head"
    names = (_term(tag.strip("[]"), RELATIONS, False) for tag in tags)
    return f"the {role} in the group {' + '.join(names)}"


def masked(feature: str, examples: bool) -> str:
    """Some words as they are, in either case, and the others by their class."""
    symbols = _uncased(feature)
    tagged = [is_tag(symbol) for symbol in feature.split()]
    if not any(tagged):
        return words(" ".join(symbols), examples)
    parts = []
    for symbol, is_class in zip(symbols, tagged, strict=True):
        if is_class:
            parts.append(_term(symbol, FINE_TAGS, examples))
        else:
            parts.append(_without_article(MARKS.get(symbol, _quoted(symbol))))
    return _sequence(parts)


def spelling(feature: str, examples: bool) -> str:
    """An edit, by its kind or by its letters. The word may be right elsewhere, as “colour” is."""
    letters = re.sub(r"\b\w\w?\b", lambda found: _quoted(found[0]), feature)
    edit = re.sub(r"\b(?=vowel|consonant|double letter|single letter)", "a ", letters)
    return f"a spelling unlike the word list’s, with {edit}"


def typing(feature: str, examples: bool) -> str:
    """The shapes of words with the marks and gaps between them, and any habit that they show."""
    _, core, after = _edges(feature)
    if not _has_word(core):
        return f"{_mark(_spaced(core))} followed by {_gap_or_none(after)}"
    pieces = _SHAPE_AND_GAP.findall(core)
    names = []
    for (shape, gap), (following, _) in pairwise(pieces):
        names.append(_shape_name(shape))
        if gap != _usual_gap(shape, following):
            names.append(_without_article(_gap_or_none(gap)))
    names.append(_shape_name(pieces[-1][0]))
    groups = [(name, len(list(repeats))) for name, repeats in groupby(names)]
    phrase = " + ".join(_repeated(name, times) for name, times in groups)
    if len(groups) == 1:
        phrase = f"any {phrase}" if len(names) == 1 else f"{phrase} in a row"
    if after != " ":
        phrase += f", then {_gap_or_none(after)}"
    for pattern, habit in _HABITS.items():
        found = re.search(pattern, core)
        if found:
            return f"{habit.format(MARKS[found[1]])}, in {phrase}"
    return phrase


def _gap_or_none(space: str) -> str:
    return _gap(space) if space else "no space"


def _usual_gap(before: str, after: str) -> str:
    """The spacing that goes without saying between two shapes."""
    return "" if after in _NO_SPACE_BEFORE or before in _NO_SPACE_AFTER else " "


def _shape_name(shape: str) -> str:
    """Name a word's shape. “Word”, “WORD” and “I” all have the shape of a word with capitals."""
    if not _has_word(shape):
        return _without_article(_mark(shape))
    if shape == "'a":
        return "apostrophe with letters, as in “'s”"
    if shape == "0":
        return "number"
    if "0" in shape:
        return "word with digits"
    name = "word with capitals" if shape[0] == "A" else "lower-case word"
    if shape[1:] == "a'a":
        return f"{name} ending in “n't”"
    if not shape.isalpha():
        apostrophe = shape.strip("aA")[0]
        joint = "and" if shape[0] == "A" else "with"
        kind = "an apostrophe" if apostrophe == "'" else f"{_quoted(apostrophe)} for an apostrophe"
        return f"{name} {joint} {kind}"
    # The parser cuts such a word in two.
    return name if len(shape) == 1 else f"{name} like “cannot” or “dont”"


def _repeated(name: str, times: int) -> str:
    if times == 1:
        return name
    plural, changes = re.subn(r"\b(word|number)\b", r"\1s", name, count=1)
    return f"{_NUMBERS.get(times, times)} {plural}" if changes else " + ".join([name] * times)
