"""What each model is made of. docs/method.md gives the reasons.

These are the defaults of new runs. A run records its recipes, and only those apply to it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from nli_core.errors import L1LensError, Option
from nli_core.models.stacking import STATISTICS

SENTENCE, DOCUMENT, ENSEMBLE, CONTENT_FREE = "sentence", "document", "ensemble", "content-free"
WITH_EDITS = "ensemble-edits"


@dataclass(frozen=True)
class View:
    """Some families, each up to an n-gram length, scaled together to one squared norm."""

    families: dict[str, int]
    share: float = 1.0
    idf_power: float = 0.5


@dataclass(frozen=True)
class DenseSizes:
    """How large the dense features are beside n-grams of norm 1, each of which is near 0.01."""

    measure: float = 0.01
    """The standard deviation of a measure."""
    prompt: float = 0.02
    statistics: float = 0.1
    """The norm of all the sentence statistics together."""
    most_deviations: float = 4.0
    """They are clipped here, so that a text of unusual length cannot swamp its n-grams."""


@dataclass(frozen=True)
class Recipe:
    """A linear model. No family is in two of its views, so each feature has one weight per L1.

    A new field's default must be what runs did without it.
    """

    description: str
    views: tuple[View, ...] = ()
    measures: bool = False
    """Whether it sees the measures, and for essays the prompt."""
    statistics: tuple[str, ...] = ()
    """The statistics of the sentence model's confidences that it sees."""
    costs: tuple[float, ...] = (10.0,)
    """Values of the SVM's C, rising. With several, inner folds choose."""
    of_sentences: bool = False
    scores_text: bool = False
    """Whether a run keeps its weights."""
    min_count: int = 4
    """As in the paper, a feature must occur this often in the training essays."""
    sizes: DenseSizes = DenseSizes()
    shortcuts: bool = False
    """Whether its fits take the shortcuts of `fitting.solving`, which move scores within the
    solver's tolerance. A refit must go the same way to give the stored predictions."""
    products_up_to: int = 0
    """The most rows for the shortcut of inner products. Their cost grows with the square of the
    rows, and is repaid only by several solutions of one matrix: for two costs, or for stacks."""


PAPER = View(
    {"char": 8, "word": 4, "lemma": 4, "function": 3, "etymology": 4, "pos": 4}
    | {"pos-lemma": 4, "dep-linear": 4, "dep-path": 4, "dep-subtree": 1}
)

_DOCUMENT = Recipe("", (PAPER,), measures=True, products_up_to=1500)

_GRAMMAR = {"function": 2, "pos": 3, "dep-linear": 3, "dep-path": 3, "dep-subtree": 1}
_STATISTIC_WORDS = {
    "avg": "the mean sentence confidence",
    "stddev": "the spread of sentence confidences",
    "prod": "the product of sentence confidences",
    "top3": "the three highest and lowest sentence confidences",
}


def _ensemble(typing: str) -> tuple[View, ...]:
    return (
        View({"char": 5}, share=2, idf_power=0.75),
        View({"word": 2, "lemma": 1}, share=1, idf_power=0.75),
        View({"skeleton": 3}, share=1, idf_power=0.75),
        View(_GRAMMAR, share=0.7, idf_power=0.75),
        View({typing: 4}, share=0.7, idf_power=1),
        View({"spelling": 1}, share=0.1),
    )


# In the order of fitting, so the stacks follow `sentence`. The first essay model that scores text
# is the default, and the last sentence model that does gives each sentence's probabilities.
RECIPES = {
    SENTENCE: Recipe(
        "The paper's sentence classifier: each sentence on its own",
        (PAPER,),
        measures=True,
        costs=(0.3,),
        of_sentences=True,
        scores_text=True,
    ),
    ENSEMBLE: Recipe(
        "Several views of the essay, added together; not in the paper",
        _ensemble("habit"),
        costs=(1.0, 10.0),
        scores_text=True,
        products_up_to=1000,
    ),
    DOCUMENT: replace(
        _DOCUMENT, description="The paper's classifier of the whole essay", scores_text=True
    ),
    "sentence-features": Recipe(
        "Only the statistics of the sentence model's confidences",
        statistics=STATISTICS,
        costs=(0.1, 1.0),
    ),
    **{
        f"stacked-{name}": replace(
            _DOCUMENT, description=f"Document features and {words}", statistics=(name,)
        )
        for name, words in _STATISTIC_WORDS.items()
    },
    "stacked": replace(
        _DOCUMENT,
        description="Document features and all the sentence statistics",
        statistics=STATISTICS,
        scores_text=True,
    ),
    "baseline-words": Recipe("Single words only", (View({"word": 1}),)),
    "baseline-chars": Recipe("Characters 1-9 only", (View({"char": 9}),)),
    CONTENT_FREE: Recipe(
        "Grammar and punctuation only: it sees no content word",
        (
            View({"frame": 3}, share=1, idf_power=0.75),
            View(_GRAMMAR, share=0.7, idf_power=0.75),
            View({"habit": 4}, share=0.7, idf_power=1),
        ),
        costs=(1.0, 10.0),
        scores_text=True,
        products_up_to=1000,
    ),
    "sentence-ensemble": Recipe(
        "The ensemble, on single sentences",
        _ensemble("sentence-habit"),
        costs=(0.3,),
        of_sentences=True,
        scores_text=True,
    ),
    # Last, so that its features are numbered after all those that a pasted text can have.
    WITH_EDITS: Recipe(
        "The ensemble, and the essay's corrections",
        (
            *_ensemble("habit"),
            View({"edit": 1}, share=0.5, idf_power=0.75),
            View({"edit-words": 1}, share=1, idf_power=0.75),
        ),
        costs=(1.0, 10.0),
        products_up_to=1000,
    ),
}


def applicable(corrected: bool) -> list[str]:
    """The models that can be trained on a corpus with, or without, corrections."""
    return [name for name in RECIPES if corrected or name != WITH_EDITS]


def choose_recipes(
    names: str | Iterable[str] | None = None, *, corrected: bool = False
) -> dict[str, Recipe]:
    """The named models and whatever they need; by default, all that are `applicable`.

    Stacks and other sentence models bring `sentence`. Every run gets a whole-essay model that
    scores text.
    """
    listed = (
        names.split(",")
        if isinstance(names, str)
        else map(str, applicable(corrected) if names is None else names)
    )
    wanted = {name.strip().lower() for name in listed} - {""}
    if not wanted or wanted - RECIPES.keys():
        cause = (
            f"There is no model “{min(wanted - RECIPES.keys())}”" if wanted else "No model is named"
        )
        raise L1LensError(f"{cause}. Give ", Option("models"), f" some of: {', '.join(RECIPES)}.")
    if WITH_EDITS in wanted and not corrected:
        raise L1LensError(
            f"“{WITH_EDITS}” needs corrected essays, and there are none. Name their column with ",
            Option("corrected_column"),
            ", or take it out of ",
            Option("models"),
            ".",
        )
    if WITH_EDITS in wanted or all(RECIPES[name].of_sentences for name in wanted):
        wanted.add(ENSEMBLE)
    if any(RECIPES[name].statistics or RECIPES[name].of_sentences for name in wanted):
        wanted.add(SENTENCE)
    chosen = {
        name: replace(recipe, shortcuts=True) for name, recipe in RECIPES.items() if name in wanted
    }
    whole = [name for name, recipe in chosen.items() if not recipe.of_sentences]
    if not any(chosen[name].scores_text for name in whole):
        chosen[whole[0]] = replace(chosen[whole[0]], scores_text=True)
    return chosen


def longest_ngrams(recipes: Mapping[str, Recipe]) -> dict[str, int]:
    """Every family that the recipes use, with the longest n-gram that any of them needs."""
    longest: dict[str, int] = {}
    for recipe in recipes.values():
        for view in recipe.views:
            for family, length in view.families.items():
                longest[family] = max(length, longest.get(family, 0))
    return longest
