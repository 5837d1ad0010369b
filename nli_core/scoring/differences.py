"""How two versions of a text differ: which words changed, and which sentences belong together."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import Indel

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_TOKEN = re.compile(rf"{_WORD.pattern}|\S")
_SAME_TEXT_SIMILARITY = 0.6
"""Two texts with at least this share of their words in the same order are versions of one."""


class Piece(NamedTuple):
    """A stretch of text before and after an edit. Either may be empty, or both the same."""

    old: str
    new: str

    @property
    def is_changed(self) -> bool:
        """Whether the edit touched it."""
        return self.old != self.new

    @property
    def is_recased(self) -> bool:
        """Whether only the case of its letters changed."""
        return self.is_changed and self.old.casefold() == self.new.casefold()


@dataclass
class Link:
    """Sentences that became each other, by their indexes in the two versions.

    Usually there is one on each side. A split or a join has more, an added sentence has no `old`,
    and a removed one has no `new`. The indexes on a side are consecutive.
    """

    old: list[int] = field(default_factory=list)
    new: list[int] = field(default_factory=list)


def is_edited_version(old: str, new: str) -> bool:
    """Whether `new` is `old` with edits, rather than another text."""
    similarity = Indel.normalized_similarity(_folded_words(old), _folded_words(new))
    return similarity >= _SAME_TEXT_SIMILARITY


def changed_words(old: str, new: str) -> list[Piece]:
    """Cut two versions of a text into the stretches that changed and those that did not.

    Parameters
    ----------
    old, new : str
        The text before and after.

    Returns
    -------
    list of Piece
        Their `old` parts join up to exactly `old`, and their `new` parts to `new`. Changes of
        letter case and of white space count.

    Examples
    --------
    >>> [tuple(piece) for piece in changed_words("It depends of you.", "It depends on you.")]
    [('It depends ', 'It depends '), ('of', 'on'), (' you.', ' you.')]
    """
    if old == new:
        return [Piece(old, new)] if old else []
    old_tokens, new_tokens = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    shared = _shared_places(
        [token.group().casefold() for token in old_tokens],
        [token.group().casefold() for token in new_tokens],
    )
    pieces = []
    old_done = new_done = 0
    for old_place, new_place in shared:
        old_token, new_token = old_tokens[old_place], new_tokens[new_place]
        pieces += _between(old[old_done : old_token.start()], new[new_done : new_token.start()])
        pieces.append(Piece(old_token.group(), new_token.group()))
        old_done, new_done = old_token.end(), new_token.end()
    pieces += _between(old[old_done:], new[new_done:])
    return _join_neighbours(pieces)


def count_changed_words(pieces: Sequence[Piece]) -> int:
    """How many words were added, removed or rewritten. A word put in another's place is one."""
    total = 0
    for piece in pieces:
        if piece.is_changed:
            total += max(len(_WORD.findall(piece.old)), len(_WORD.findall(piece.new)))
    return total


def link_sentences(old: Sequence[str], new: Sequence[str]) -> list[Link]:
    """Find what each sentence of a text became.

    Sentences with the same words are linked first, wherever they stand. Then come those that share
    half of their words, and last a sentence that was written in another's place.

    Parameters
    ----------
    old, new : sequence of str
        The sentences before and after.

    Returns
    -------
    list of Link
        Every sentence is in exactly one. They are in the order of `new`, and a removed sentence
        follows the one that came before it.
    """
    old_words = [_folded_words(sentence) for sentence in old]
    new_words = [_folded_words(sentence) for sentence in new]
    links = _link_copies(old_words, new_words)
    links += _link_similar(old_words, new_words, links)

    link_of_old = {index: link for link in links for index in link.old}
    linked_new = {index for link in links for index in link.new}
    placed = [(link.new[0], link) for link in links]
    next_new = 0  # The place after whatever the last old sentence became.
    for index in range(len(old)):
        if index in link_of_old:
            next_new = link_of_old[index].new[-1] + 1
        elif next_new < len(new) and next_new not in linked_new:
            placed.append((next_new, Link([index], [next_new])))
            linked_new.add(next_new)
            next_new += 1
        else:
            placed.append((next_new, Link(old=[index])))
    placed += [(index, Link(new=[index])) for index in range(len(new)) if index not in linked_new]
    placed.sort(key=lambda entry: (entry[0], bool(entry[1].new)))
    return [link for _, link in placed]


def _folded_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _shared_places(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places, in each list, of a longest sequence of items that both have in order."""
    places = []
    for block in Indel.opcodes(old, new).as_matching_blocks():
        places += [(block.a + step, block.b + step) for step in range(block.size)]
    return places


def _between(old: str, new: str) -> list[Piece]:
    """What lies between two shared tokens, with the white space that stayed set apart."""
    opening = re.match(r"\s*", old)
    start = opening.group() if opening and new.startswith(opening.group()) else ""
    old, new = old[len(start) :], new[len(start) :]
    end = old[len(old.rstrip()) :]
    if not new.endswith(end):
        end = ""
    return [
        Piece(start, start),
        Piece(old.removesuffix(end), new.removesuffix(end)),
        Piece(end, end),
    ]


def _join_neighbours(pieces: list[Piece]) -> list[Piece]:
    """Make one piece of unchanged neighbours, and one of recased words with a space between."""
    runs: list[list[Piece]] = []
    for piece in pieces:
        if not piece.old and not piece.new:
            continue
        if runs and not piece.is_changed and not runs[-1][0].is_changed:
            runs[-1].append(piece)
        elif piece.is_recased and _ends_with_recased_word_and_space(runs):
            space = runs.pop()
            runs[-1] += [*space, piece]
        else:
            runs.append([piece])
    return [
        Piece("".join(piece.old for piece in run), "".join(piece.new for piece in run))
        for run in runs
    ]


def _ends_with_recased_word_and_space(runs: list[list[Piece]]) -> bool:
    return len(runs) > 1 and runs[-1] == [Piece(" ", " ")] and runs[-2][0].is_recased


def _link_copies(old: list[list[str]], new: list[list[str]]) -> list[Link]:
    """Link sentences with the same words: those that kept their order, then those that moved."""
    old_keys = [" ".join(words) for words in old]
    new_keys = [" ".join(words) for words in new]
    new_of_old = dict(_shared_places(old_keys, new_keys))
    linked_new = set(new_of_old.values())
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for index, key in enumerate(new_keys):
        if index not in linked_new:
            waiting[key].append(index)
    for index, key in enumerate(old_keys):
        if index not in new_of_old and waiting[key]:
            new_of_old[index] = waiting[key].popleft()
    return [Link([old_index], [new_index]) for old_index, new_index in new_of_old.items()]


def _link_similar(old: list[list[str]], new: list[list[str]], known: list[Link]) -> list[Link]:
    """Link the other sentences where the shorter has half of its words in the longer."""
    old_words, old_owners = _free_words(old, {link.old[0] for link in known})
    new_words, new_owners = _free_words(new, {link.new[0] for link in known})
    shared = Counter(
        (old_owners[old_place], new_owners[new_place])
        for old_place, new_place in _shared_places(old_words, new_words)
    )
    links: list[Link] = []
    for (old_index, new_index), count in shared.items():  # Both indexes only ever rise.
        if 2 * count < min(len(old[old_index]), len(new[new_index])):
            continue
        if not links or (old_index > links[-1].old[-1] and new_index > links[-1].new[-1]):
            links.append(Link([old_index], [new_index]))
            continue
        last = links[-1]
        if (old_index, new_index) == (last.old[-1], last.new[-1] + 1):
            last.new.append(new_index)  # A sentence was split.
        elif (old_index, new_index) == (last.old[-1] + 1, last.new[-1]):
            last.old.append(old_index)  # Two were joined.
    return links


def _free_words(sentences: list[list[str]], taken: set[int]) -> tuple[list[str], list[int]]:
    """The words of the sentences that are not `taken`, and the index of each word's sentence."""
    words, owners = [], []
    for index, sentence in enumerate(sentences):
        if index not in taken:
            words += sentence
            owners += [index] * len(sentence)
    return words, owners
