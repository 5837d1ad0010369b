"""What each model is made of. docs/method.md gives the reasons."""

from collections.abc import Mapping
from dataclasses import dataclass

from nli_core.features.catalogue import FAMILIES
from nli_core.models.catalogue import SENTENCE
from nli_core.models.stacking import STATISTICS


@dataclass(frozen=True)
class View:
    """Some families, each up to an n-gram length, scaled together to one squared norm."""

    families: Mapping[str, int]
    share: float = 1.0
    idf_power: float = 0.5


@dataclass(frozen=True)
class Recipe:
    """A linear model. No family is in two of its views, so each feature has one weight per L1."""

    views: tuple[View, ...] = ()
    measures: bool = False
    """Whether it sees the measures, and for essays the prompt."""
    statistics: tuple[str, ...] = ()
    """The statistics of the sentence model's confidences that it sees."""
    costs: tuple[float, ...] = (10.0,)
    """Values of the SVM's C, rising. With several, inner folds choose."""
    of_sentences: bool = False


PAPER = View(
    {name: kind.longest for name, kind in FAMILIES.items() if kind.in_paper and kind.longest}
)

_GRAMMAR = {"function": 2, "pos": 3, "dep-linear": 3, "dep-path": 3, "dep-subtree": 1}
_ENSEMBLE = (
    View({"char": 5}, share=2, idf_power=0.75),
    View({"word": 2, "lemma": 1}, share=1, idf_power=0.75),
    View({"skeleton": 3}, share=1, idf_power=0.75),
    View(_GRAMMAR, share=0.7, idf_power=0.75),
    View({"habit": 4}, share=0.7, idf_power=1),
    View({"spelling": 1}, share=0.1),
)

# The sentence model comes first, because the stacks are fitted on its confidences.
RECIPES = {
    SENTENCE: Recipe((PAPER,), measures=True, costs=(0.3,), of_sentences=True),
    "ensemble": Recipe(_ENSEMBLE, costs=(1.0, 10.0)),
    "document": Recipe((PAPER,), measures=True),
    "sentence-features": Recipe(statistics=STATISTICS, costs=(0.1, 1.0)),
    **{f"stacked-{name}": Recipe((PAPER,), True, (name,)) for name in STATISTICS},
    "stacked": Recipe((PAPER,), True, STATISTICS),
    "baseline-words": Recipe((View({"word": 1}),)),
    "baseline-chars": Recipe((View({"char": 9}),)),
}


def longest_ngrams() -> dict[str, int]:
    """Every family that some model uses, with the longest n-gram that any of them needs."""
    longest: dict[str, int] = {}
    for recipe in RECIPES.values():
        for view in recipe.views:
            for family, length in view.families.items():
                longest[family] = max(length, longest.get(family, 0))
    return longest
