"""`FAMILIES`, the list of feature families: how each is found in a text, and how it is named.

A run stores only the names of its feature families, and scores new text with the functions here.
So what a family's stream means must never change. Add a new family instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nli_core.errors import L1LensError
from nli_core.features import edits, phrases, streams, style
from nli_core.features.streams import Stream
from nli_core.features.tokens import Tokens


@dataclass(frozen=True)
class Family:
    """A feature family: a kind of feature, such as word n-grams.

    Put one in `FAMILIES`, and a `View` of a recipe can name its key. Counting, pruning and
    explanations then follow. docs/architecture.md has an example.

    Parameters
    ----------
    title : str
        Its name in tables and charts, such as "Function words".
    group : str
        The group that it joins in charts and in the ablation study, such as "Syntactic". A new
        name makes a new group.
    phrase : str or callable
        How to put a feature into plain words. Either text with `{}` for the feature's name, such
        as "words of {} letters", or a function of the name and of whether to give examples of
        grammatical terms.
    stream : callable, optional
        A function from `Tokens` to the `Stream` of symbols whose n-grams are counted, usually
        written with `of_tokens`. A family of measured numbers has none.
    longest : int, default=0
        Its longest n-gram, for `Run.counts` where no recipe of the run uses the family.
    spell : callable, default=" ".join
        A function from the symbols of an n-gram to its name.
    """

    title: str
    group: str
    phrase: str | Callable[[str, bool], str]
    stream: Callable[[Tokens], Stream] | None = None
    longest: int = 0
    spell: Callable[[Sequence[str]], str] = " ".join


def _join_as_typed(symbols: Sequence[str]) -> str:
    """Name an n-gram whose symbols have their own white space."""
    return "".join(symbols)


def _join_from_head(symbols: Sequence[str]) -> str:
    """Name a path that runs up a parse tree from its top, as in "ROOT > prep > pobj"."""
    return " > ".join(reversed(symbols))


class _Families(dict[str, Family]):
    def __missing__(self, name: str) -> Family:
        """Stand in for a user's own feature family, so that a run that has it still opens."""
        return Family(name, OTHER, "{}")


# The groups of feature families.
RAW = "Raw text"
LEXICAL = "Lexical"
MORPHO = "Morpho-syntactic"
SYNTACTIC = "Syntactic"
CORRECTIONS = "Corrections"
OTHER = "Other"

FAMILIES = _Families(
    {
        # The paper's feature families.
        "char": Family(
            "Characters",
            RAW,
            phrase=phrases.characters,
            stream=streams.characters,
            longest=8,
            spell=_join_as_typed,
        ),
        "word": Family("Words", RAW, phrase=phrases.words, stream=streams.words, longest=4),
        "lemma": Family("Lemmas", RAW, phrase=phrases.lemmas, stream=streams.lemmas, longest=4),
        # Grouped as in the paper's Figure 3(c). Its Table 1 has function words under raw text.
        "function": Family(
            "Function words",
            MORPHO,
            phrase=phrases.function_words,
            stream=streams.function_words,
            longest=3,
        ),
        "etymology": Family(
            "Etymology", LEXICAL, phrase=phrases.origins, stream=streams.etymology, longest=4
        ),
        "pos": Family(
            "Parts of speech",
            MORPHO,
            phrase=phrases.word_classes,
            stream=streams.parts_of_speech,
            longest=4,
        ),
        "pos-lemma": Family(
            "POS + next lemma",
            MORPHO,
            phrase=phrases.classes_before_lemmas,
            stream=streams.pos_and_next_lemma,
            longest=4,
        ),
        "dep-linear": Family(
            "Dependencies, linear",
            SYNTACTIC,
            phrase=phrases.relations,
            stream=streams.relations_in_order,
            longest=4,
        ),
        "dep-path": Family(
            "Dependencies, hierarchical",
            SYNTACTIC,
            phrase=phrases.relation_path,
            stream=streams.relations_along_paths,
            longest=4,
            spell=_join_from_head,
        ),
        "dep-subtree": Family(
            "Dependency subtrees",
            SYNTACTIC,
            phrase=phrases.siblings,
            stream=streams.subtrees,
            longest=1,
        ),
        "measure": Family("Measures", OTHER, phrase="{}"),
        "prompt": Family("Prompt", OTHER, phrase="answering prompt {}"),
        # Those that the ensemble adds. `style` shows what each makes of a sentence.
        "skeleton": Family(
            "Rare words masked",
            MORPHO,
            phrase=phrases.masked,
            stream=style.rare_words_masked,
            longest=3,
        ),
        "frame": Family(
            "Content words masked",
            MORPHO,
            phrase=phrases.masked,
            stream=style.content_words_masked,
            longest=3,
        ),
        "spelling": Family(
            "Spelling", LEXICAL, phrase=phrases.spelling, stream=style.spelling, longest=1
        ),
        "habit": Family(
            "Punctuation and spacing",
            RAW,
            phrase=phrases.typing,
            stream=style.punctuation_in_essays,
            longest=4,
            spell=_join_as_typed,
        ),
        "sentence-habit": Family(
            "Punctuation within a sentence",
            RAW,
            phrase=phrases.typing,
            stream=style.punctuation_in_sentences,
            longest=4,
            spell=_join_as_typed,
        ),
        # Those that need corrected essays.
        "edit": Family(
            "Kinds of correction", CORRECTIONS, phrase=edits.phrase, stream=edits.kinds, longest=1
        ),
        "edit-words": Family(
            "Corrected words", CORRECTIONS, phrase=edits.phrase, stream=edits.wordings, longest=1
        ),
        # The stacks' sentence statistics.
        "sentence-scores": Family("Sentence scores", OTHER, phrase="{}"),
    }
)

SPACE_KEY = "␣ is a space, and ↵ a line break."
"""The caption for any table of names from `with_visible_spaces`."""

_SPACES = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥", "\xa0": "⍽"})


def stream_of(family: str, tokens: Tokens) -> Stream:
    """Turn some essays' tokens into the symbols of one feature family."""
    make_stream = FAMILIES[family].stream
    if make_stream is None:
        known = ", ".join(name for name in FAMILIES if FAMILIES[name].stream)
        raise L1LensError(
            f"There is no feature family of n-grams called “{family}”. Use one of: {known}. "
            "One of your own must be added to FAMILIES first."
        )
    return make_stream(tokens)


def with_visible_spaces(family: str, feature: str) -> str:
    """Return a feature's name, with ␣ or ↵ for any white space that is part of the feature."""
    has_own_spaces = FAMILIES[family].spell is _join_as_typed
    return feature.translate(_SPACES) if has_own_spaces else feature


def describe(family: str, feature: str, *, examples: bool = True) -> str:
    """Put a feature into plain words. Without `examples` of grammatical terms, it is shorter."""
    phrase = FAMILIES[family].phrase
    return phrase(feature, examples) if callable(phrase) else phrase.format(feature)
