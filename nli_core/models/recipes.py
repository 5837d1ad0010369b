"""The models that a run can train, each described by a `Recipe`. docs/method.md gives the reasons.

Every model is a linear SVM. They differ in the features that they see, and in whether they
classify essays or sentences. `RECIPES` holds the defaults of new runs. A run records its own
recipes, so a change here does not affect a run that exists.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from nli_core.errors import L1LensError, Option
from nli_core.models.stacking import STATISTICS

SENTENCE = "sentence"
DOCUMENT = "document"
ENSEMBLE = "ensemble"
CONTENT_FREE = "content-free"
WITH_EDITS = "ensemble-edits"


@dataclass(frozen=True)
class View:
    """A group of feature families whose n-grams are normalised together.

    Each view of a model is brought to a fixed length in every row, so a view with very many
    n-grams cannot drown the others.

    Parameters
    ----------
    families : dict of str to int
        Each feature family's name, a key of `nli_core.features.catalogue.FAMILIES`, with its
        longest n-gram. `{"word": 2}` means single words and pairs of words.
    share : float, default=1.0
        The view's part of a row's squared length, relative to the recipe's other views.
    idf_power : float, default=0.5
        An n-gram's value is `log(1 + count) * idf ** idf_power`, before it is normalised. Higher
        powers favour rare n-grams.
    """

    families: dict[str, int]
    share: float = 1.0
    idf_power: float = 0.5


@dataclass(frozen=True)
class DenseSizes:
    """How large the dense features are made, which are numbers rather than counts.

    For comparison, a row's n-grams together have length 1, and one n-gram is near 0.01.
    """

    measure: float = 0.01
    """The standard deviation of a measure, such as the mean word length."""
    prompt: float = 0.02
    """The difference between answering a prompt and not answering it."""
    statistics: float = 0.1
    """The typical length of all the sentence statistics together."""
    most_deviations: float = 4.0
    """Values are clipped at this many times their size, so that a text of unusual length cannot
    swamp its n-grams."""


@dataclass(frozen=True)
class Recipe:
    """The description of one model: the features that it sees, and how its SVM is fitted.

    Put one in `RECIPES`, and `nli_core.train` accepts its key among `models`.

    Parameters
    ----------
    description : str
        One line that tells users what the model is.
    views : tuple of View, default=()
        The n-grams that it sees. No feature family may be in two views, so that each feature has
        one weight per L1.
    measures : bool, default=False
        Whether it sees the measures, such as lengths and type/token ratios, and for essays the
        prompt.
    statistics : tuple of {"avg", "stddev", "prod", "top3"}, default=()
        The summaries of the sentence model's probabilities that it sees. With any of them, the
        model is a stack.
    costs : tuple of float, default=(10.0,)
        Values of the SVM's `C`, in rising order. With several, inner folds choose one.
    of_sentences : bool, default=False
        Whether it classifies single sentences rather than whole essays.
    scores_text : bool, default=False
        Whether the run keeps its weights, so that it can score and explain new text.
    min_count : int, default=4
        A feature must occur this often in the training essays. The default is the paper's.
    sizes : DenseSizes, optional
        How large the measures, the prompt and the statistics are beside the n-grams.
    shortcuts : bool, default=False
        Whether its fits take the quicker routes of `nli_core.fitting.solving`, which move scores
        within the solver's tolerance. `train` turns this on. It is recorded because fitting a
        fold again must take the same route to give the stored predictions.
    products_up_to : int, default=0
        With `shortcuts`, a fit of at most this many rows is solved from the rows' inner products.
        Their cost grows with the square of the rows, and is repaid only by several solutions on
        one matrix: for two costs, or for the stacks.
    """

    # Older runs lack any field that is added, so its default must be what they did without it.
    description: str
    views: tuple[View, ...] = ()
    measures: bool = False
    statistics: tuple[str, ...] = ()
    costs: tuple[float, ...] = (10.0,)
    of_sentences: bool = False
    scores_text: bool = False
    min_count: int = 4
    sizes: DenseSizes = DenseSizes()
    shortcuts: bool = False
    products_up_to: int = 0


PAPER = View(
    {
        "char": 8,
        "word": 4,
        "lemma": 4,
        "function": 3,
        "etymology": 4,
        "pos": 4,
        "pos-lemma": 4,
        "dep-linear": 4,
        "dep-path": 4,
        "dep-subtree": 1,
    }
)
"""The paper's n-grams, which it normalises all together."""

_DOCUMENT = Recipe("", (PAPER,), measures=True, products_up_to=1500)
"""What the paper's document model and its stacks have in common."""

_GRAMMAR = {"function": 2, "pos": 3, "dep-linear": 3, "dep-path": 3, "dep-subtree": 1}
_STATISTIC_WORDS = {
    "avg": "the mean sentence confidence",
    "stddev": "the spread of sentence confidences",
    "prod": "the product of sentence confidences",
    "top3": "the three highest and lowest sentence confidences",
}


def _ensemble_views(punctuation_family: str) -> tuple[View, ...]:
    """Return the ensemble's views. Essays and sentences need different punctuation families."""
    return (
        View({"char": 5}, share=2, idf_power=0.75),
        View({"word": 2, "lemma": 1}, share=1, idf_power=0.75),
        View({"skeleton": 3}, share=1, idf_power=0.75),
        View(_GRAMMAR, share=0.7, idf_power=0.75),
        View({punctuation_family: 4}, share=0.7, idf_power=1),
        View({"spelling": 1}, share=0.1),
    )


# The order matters in three ways:
# - Models are fitted in this order, so the stacks must follow `sentence`, whose answers they need.
# - The first essay model that scores text is a run's default model.
# - The last sentence model that scores text gives each sentence's probabilities.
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
        _ensemble_views("habit"),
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
        _ensemble_views("sentence-habit"),
        costs=(0.3,),
        of_sentences=True,
        scores_text=True,
    ),
    # Last, so that its features are numbered after all those that a pasted text can have.
    WITH_EDITS: Recipe(
        "The ensemble, and the essay's corrections",
        (
            *_ensemble_views("habit"),
            View({"edit": 1}, share=0.5, idf_power=0.75),
            View({"edit-words": 1}, share=1, idf_power=0.75),
        ),
        costs=(1.0, 10.0),
        products_up_to=1000,
    ),
}


def applicable_models(corrected: bool) -> list[str]:
    """Name the models that can be trained on a corpus with, or without, corrections."""
    return [name for name in RECIPES if corrected or name != WITH_EDITS]


def choose_recipes(
    names: str | Iterable[str] | None = None, *, corrected: bool = False
) -> dict[str, Recipe]:
    """Return the recipes for a new run: those that are named, and those that they need.

    `names` may be one string with commas. By default, it is every model that the corpus allows.
    `corrected` says whether the corpus has corrections.
    """
    if names is None:
        names = applicable_models(corrected)
    elif isinstance(names, str):
        names = names.split(",")
    wanted = {str(name).strip().lower() for name in names} - {""}
    _check_model_names(wanted, corrected)

    # Every run needs an essay model that works on text without corrections.
    if WITH_EDITS in wanted or all(RECIPES[name].of_sentences for name in wanted):
        wanted.add(ENSEMBLE)
    # The stacks, and the other sentence models, bring the paper's sentence model.
    if any(RECIPES[name].statistics or RECIPES[name].of_sentences for name in wanted):
        wanted.add(SENTENCE)
    chosen = {
        name: replace(recipe, shortcuts=True) for name, recipe in RECIPES.items() if name in wanted
    }

    # Every run must be able to score an essay, so at least one essay model keeps its weights.
    essay_models = [name for name, recipe in chosen.items() if not recipe.of_sentences]
    if not any(chosen[name].scores_text for name in essay_models):
        first = essay_models[0]
        chosen[first] = replace(chosen[first], scores_text=True)
    return chosen


def _check_model_names(names: set[str], corrected: bool) -> None:
    """Raise an error unless there are names, and each is a model that the corpus allows."""
    unknown = names - RECIPES.keys()
    if unknown or not names:
        cause = f"There is no model “{min(unknown)}”" if unknown else "No model is named"
        raise L1LensError(f"{cause}. Give ", Option("models"), f" some of: {', '.join(RECIPES)}.")
    if WITH_EDITS in names and not corrected:
        raise L1LensError(
            f"“{WITH_EDITS}” needs corrected essays, and there are none. Name their column with ",
            Option("corrected_column"),
            ", or take it out of ",
            Option("models"),
            ".",
        )


def longest_ngrams(recipes: Mapping[str, Recipe]) -> dict[str, int]:
    """Map each feature family that the recipes use to the longest n-gram that they need."""
    longest: dict[str, int] = {}
    for recipe in recipes.values():
        for view in recipe.views:
            for family, length in view.families.items():
                longest[family] = max(length, longest.get(family, 0))
    return longest
