"""The two feature families that see an essay's corrections, for `ensemble-edits`.

One correction, or edit, gives several symbols. They start with its ERRANT type, such as `M:DET`
for a missing determiner, but for the corpus's own code.
"""

from collections.abc import Callable, Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

from nli_core.features.streams import Stream, left_to_right_stream
from nli_core.features.terms import FINE_TAGS, error_name
from nli_core.features.tokens import Coded, PlacedEdit, Tokens

_MOST_WORDS = 3
"""A change of more words never recurs."""

_TYPES_WITHIN_A_WORD = ("R:SPELL", "R:MORPH", "R:NOUN:INFL", "R:VERB:INFL")


def kinds(tokens: Tokens) -> Stream:
    """Give each edit's type, alone and with the tags around it, and the corpus's own code."""
    return _stream_of_edits(tokens, _kind_symbols)


def wordings(tokens: Tokens) -> Stream:
    """Give what each edit took out and put in: the words and, in a misspelling, the letters."""
    return _stream_of_edits(tokens, _wording_symbols)


def phrase(feature: str, examples: bool) -> str:
    """Put a feature of either feature family into plain words."""
    edit_type, _, rest = feature.partition(" ")
    side, _, tag = rest.partition(" ")
    if side in ("after", "before") and tag in FINE_TAGS:
        rest = f"{side} any {FINE_TAGS[tag].name}"
    return f"a correction: {error_name(edit_type)} {rest}".replace("“”", "nothing").strip()


def _kind_symbols(tokens: Tokens, placed: PlacedEdit) -> Iterator[str]:
    edit = placed.edit
    yield edit.type
    for side, tag in _neighbours(tokens, tokens.tags, placed):
        yield f"{edit.type} {side} {tag}"
    if edit.code:
        yield f"marked {edit.code}"


def _wording_symbols(tokens: Tokens, placed: PlacedEdit) -> Iterator[str]:
    first, stop, edit = placed
    old_words = [tokens.words.symbols[code] for code in tokens.words.codes[first:stop]]
    old = " ".join(old_words).lower()
    new = (edit.correction or "").lower()
    if max(len(old_words), len(new.split())) > _MOST_WORDS:
        return

    yield f"{edit.type} “{old}” → “{new}”"
    if old and new:
        yield f"{edit.type} “{old}” → …"
        yield f"{edit.type} … → “{new}”"
    for side, lemma in _neighbours(tokens, tokens.lemmas, placed):
        yield f"{edit.type} {side} “{lemma}”"
    if edit.type in _TYPES_WITHIN_A_WORD:
        for old_letters, new_letters in _changed_letters(old, new):
            yield f"{edit.type} letters “{old_letters}” → “{new_letters}”"


def _changed_letters(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each change in a word thrice: alone, with the letter before, and with the one after."""
    for operation, start, end, new_start, new_end in Levenshtein.opcodes(old, new).as_list():
        if operation == "equal":
            continue
        removed = old[start:end]
        added = new[new_start:new_end]
        before = old[max(start - 1, 0) : start]
        after = old[end : end + 1]
        yield removed, added
        yield before + removed, before + added
        yield removed + after, added + after


def _neighbours(tokens: Tokens, column: Coded, placed: PlacedEdit) -> Iterator[tuple[str, str]]:
    """Yield what an edit comes "after" and what it comes "before", within its sentence."""
    next_sentence = tokens.sentences.searchsorted(placed.first, "right")
    sentence_start = tokens.sentences[next_sentence - 1]
    sentence_stop = tokens.sentences[next_sentence]
    if placed.first > sentence_start:
        yield "after", column.symbols[column.codes[placed.first - 1]]
    if placed.stop < sentence_stop:
        yield "before", column.symbols[column.codes[placed.stop]]


def _stream_of_edits(
    tokens: Tokens, symbols_of: Callable[[Tokens, PlacedEdit], Iterator[str]]
) -> Stream:
    """Make a stream with a position for each distinct symbol of each edit."""
    symbols = []
    first_tokens = []
    last_tokens = []
    for placed in tokens.edits:
        for symbol in dict.fromkeys(symbols_of(tokens, placed)):
            symbols.append(symbol)
            first_tokens.append(placed.first)
            # An insertion covers no token, so it is shown on the one that follows.
            last_tokens.append(max(placed.first, placed.stop - 1))

    firsts = np.array(first_tokens, np.int64)
    lasts = np.array(last_tokens, np.int64)
    sentences = np.searchsorted(firsts, tokens.sentences)
    return left_to_right_stream(
        Coded.of(symbols), sentences, tokens.starts[firsts], tokens.ends[lasts]
    )


def without_words(feature: str) -> str:
    """Leave only the edit's type in the name of an `edit-words` feature, which quotes an essay."""
    edit_type = feature.split()[0]
    return f"{edit_type} (words not kept)"
