"""The feature families: their names, their groups, and their features in plain words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    """A kind of feature. `longest` is its longest n-gram, and 0 where it has none."""

    title: str
    group: str
    longest: int
    phrase: str
    in_paper: bool = True


RAW, LEXICAL, MORPHO, SYNTACTIC = "Raw text", "Lexical", "Morpho-syntactic", "Syntactic"
OTHER = "Other"

# Function words are grouped as in the paper's Figure 3(c); its Table 1 has them under raw text.
FAMILIES = {
    "char": Family("Characters", RAW, 8, "the characters “{}”"),
    "word": Family("Words", RAW, 4, "the wording “{}”"),
    "lemma": Family("Lemmas", RAW, 4, "any form of “{}”"),
    "function": Family("Function words", MORPHO, 3, "the function words “{}”, others aside"),
    "etymology": Family("Etymology", LEXICAL, 4, "words that come from {}"),
    "pos": Family("Parts of speech", MORPHO, 4, "the parts of speech {}"),
    "pos-lemma": Family("POS + next lemma", MORPHO, 4, "part of speech and next word: {}"),
    "dep-linear": Family("Dependencies, linear", SYNTACTIC, 4, "the relations {} in a row"),
    "dep-path": Family("Dependencies, hierarchical", SYNTACTIC, 4, "the chain of relations {}"),
    "dep-subtree": Family("Dependency subtrees", SYNTACTIC, 1, "the sibling relations {}"),
    "measure": Family("Measures", OTHER, 0, "{}"),
    "prompt": Family("Prompt", OTHER, 0, "answering prompt {}"),
    "skeleton": Family("Rare words masked", MORPHO, 3, "the pattern “{}”", in_paper=False),
    "spelling": Family(
        "Spelling", LEXICAL, 1, "a spelling outside the word list: {}", in_paper=False
    ),
    "habit": Family("Punctuation and spacing", RAW, 4, "the typing pattern “{}”", in_paper=False),
    "sentence-scores": Family("Sentence scores", OTHER, 0, "{}", in_paper=False),
}

_SPACES = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥", "\xa0": "⍽"})


def visible(family: str, feature: str) -> str:
    """A feature's name, with the white space inside character n-grams made visible."""
    return feature.translate(_SPACES) if family in ("char", "habit") else feature


def describe(family: str, feature: str) -> str:
    """A feature in plain words."""
    return FAMILIES[family].phrase.format(visible(family, feature))
