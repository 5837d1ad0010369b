"""The feature families, one record each. Stored runs rely on what a family's stream means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nli_core.errors import L1LensError
from nli_core.features import edits, habits, phrases, streams
from nli_core.features.streams import Stream
from nli_core.features.tokens import Tokens


@dataclass(frozen=True)
class Family:
    """A kind of feature: how it is found, and how it is named to users."""

    title: str
    group: str
    phrase: str | Callable[[str, bool], str]
    """A feature in plain words: text with `{}` for its name, or a function as in `phrases`."""
    stream: Callable[[Tokens], Stream] | None = None
    """The symbols whose n-grams are counted. A family of measured numbers has none."""
    longest: int = 0
    """Its longest n-gram, where no recipe says otherwise."""
    spell: Callable[[Sequence[str]], str] = " ".join
    """An n-gram's name, from its symbols."""


def _as_typed(symbols: Sequence[str]) -> str:
    return "".join(symbols)


def _from_the_top(symbols: Sequence[str]) -> str:
    return " > ".join(reversed(symbols))


class _Families(dict[str, Family]):
    def __missing__(self, name: str) -> Family:
        """A run that was trained with someone's own family still opens without it."""
        return Family(name, OTHER, "{}")


RAW, LEXICAL, MORPHO, SYNTACTIC = "Raw text", "Lexical", "Morpho-syntactic", "Syntactic"
CORRECTIONS, OTHER = "Corrections", "Other"

# Function words are grouped as in the paper's Figure 3(c); its Table 1 has them under raw text.
FAMILIES = _Families(
    {
        "char": Family("Characters", RAW, phrases.characters, streams.characters, 8, _as_typed),
        "word": Family("Words", RAW, phrases.words, streams.words, 4),
        "lemma": Family("Lemmas", RAW, phrases.lemmas, streams.lemmas, 4),
        "function": Family(
            "Function words", MORPHO, phrases.function_words, streams.function_words, 3
        ),
        "etymology": Family("Etymology", LEXICAL, phrases.origins, streams.etymology, 4),
        "pos": Family("Parts of speech", MORPHO, phrases.word_classes, streams.parts_of_speech, 4),
        "pos-lemma": Family(
            "POS + next lemma", MORPHO, phrases.classes_before_lemmas, streams.pos_and_next_lemma, 4
        ),
        "dep-linear": Family(
            "Dependencies, linear", SYNTACTIC, phrases.relations, streams.relations_in_order, 4
        ),
        "dep-path": Family(
            "Dependencies, hierarchical",
            SYNTACTIC,
            phrases.relation_path,
            streams.relations_along_paths,
            4,
            _from_the_top,
        ),
        "dep-subtree": Family(
            "Dependency subtrees", SYNTACTIC, phrases.siblings, streams.subtrees, 1
        ),
        "measure": Family("Measures", OTHER, "{}"),
        "prompt": Family("Prompt", OTHER, "answering prompt {}"),
        "skeleton": Family("Rare words masked", MORPHO, phrases.masked, habits.skeleton, 3),
        "frame": Family("Content words masked", MORPHO, phrases.masked, habits.frame, 3),
        "spelling": Family("Spelling", LEXICAL, phrases.spelling, habits.spelling, 1),
        "habit": Family(
            "Punctuation and spacing", RAW, phrases.typing, habits.typing_habits, 4, _as_typed
        ),
        "sentence-habit": Family(
            "Punctuation within a sentence",
            RAW,
            phrases.typing,
            habits.typing_within_sentences,
            4,
            _as_typed,
        ),
        "edit": Family("Kinds of correction", CORRECTIONS, edits.phrase, edits.kinds, 1),
        "edit-words": Family("Corrected words", CORRECTIONS, edits.phrase, edits.wordings, 1),
        "sentence-scores": Family("Sentence scores", OTHER, "{}"),
    }
)

SPACE_KEY = "␣ is a space, and ↵ a line break."
"""To show wherever names from `visible` are."""

_SPACES = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥", "\xa0": "⍽"})


def stream_of(family: str, tokens: Tokens) -> Stream:
    """The symbols of one family in some essays."""
    if (stream := FAMILIES[family].stream) is None:
        known = ", ".join(name for name, one in FAMILIES.items() if one.stream)
        raise L1LensError(
            f"There is no family of n-grams called “{family}”. Use one of: {known}. "
            "A family of your own must be added to FAMILIES first."
        )
    return stream(tokens)


def visible(family: str, feature: str) -> str:
    """A feature's name, with the white space made visible where it is a part of the feature."""
    return feature.translate(_SPACES) if FAMILIES[family].spell is _as_typed else feature


def describe(family: str, feature: str, *, examples: bool = True) -> str:
    """A feature in plain words. Without `examples` of grammatical terms, it is shorter."""
    phrase = FAMILIES[family].phrase
    return phrase(feature, examples) if callable(phrase) else phrase.format(feature)
