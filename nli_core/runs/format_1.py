"""The recipes of the models in a run of format 1, whose `run.json` did not record them.

Those runs were trained with exactly these values, and need them to score text. Never edit them.
"""

from typing import Any

# For each feature family, the length of its longest n-grams.
_PAPER = {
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
_GRAMMAR = {"function": 2, "pos": 3, "dep-linear": 3, "dep-path": 3, "dep-subtree": 1}
_STATISTICS = {
    "avg": "the mean sentence confidence",
    "stddev": "the spread of sentence confidences",
    "prod": "the product of sentence confidences",
    "top3": "the three highest and lowest sentence confidences",
}


def add_missing_keys(info: dict[str, Any]) -> dict[str, Any]:
    """Return a format-1 `run.json` with the keys that later formats added."""
    was_trained = "parser" in info  # An imported run has no parser, and no recipes.
    recipes = _recipes() if was_trained else {}
    return {"preparation": "none", "recipes": recipes} | info


def _view(families: dict[str, int], share: float = 1.0, idf_power: float = 0.5) -> dict[str, Any]:
    return {"families": dict(families), "share": share, "idf_power": idf_power}


def _recipe(description: str, views: list[dict[str, Any]], **overrides: Any) -> dict[str, Any]:
    defaults = {
        "measures": False,
        "statistics": [],
        "costs": [10.0],
        "min_count": 4,
        "sizes": {"measure": 0.01, "prompt": 0.02, "statistics": 0.1, "most_deviations": 4.0},
        "of_sentences": False,
        "scores_text": False,
    }
    return {"description": description, "views": views} | defaults | overrides


def _recipes() -> dict[str, dict[str, Any]]:
    paper = [_view(_PAPER)]
    ensemble = [
        _view({"char": 5}, share=2, idf_power=0.75),
        _view({"word": 2, "lemma": 1}, share=1, idf_power=0.75),
        _view({"skeleton": 3}, share=1, idf_power=0.75),
        _view(_GRAMMAR, share=0.7, idf_power=0.75),
        _view({"habit": 4}, share=0.7, idf_power=1),
        _view({"spelling": 1}, share=0.1),
    ]
    return {
        "sentence": _recipe(
            "The paper's sentence classifier: each sentence on its own",
            paper,
            measures=True,
            costs=[0.3],
            of_sentences=True,
            scores_text=True,
        ),
        "ensemble": _recipe(
            "Several views of the essay, added together; not in the paper",
            ensemble,
            costs=[1.0, 10.0],
            scores_text=True,
        ),
        "document": _recipe(
            "The paper's classifier of the whole essay",
            paper,
            measures=True,
            scores_text=True,
        ),
        "sentence-features": _recipe(
            "Only the statistics of the sentence model's confidences",
            [],
            statistics=list(_STATISTICS),
            costs=[0.1, 1.0],
        ),
        **{
            f"stacked-{name}": _recipe(
                f"Document features and {words}", paper, measures=True, statistics=[name]
            )
            for name, words in _STATISTICS.items()
        },
        "stacked": _recipe(
            "Document features and all the sentence statistics",
            paper,
            measures=True,
            statistics=list(_STATISTICS),
            scores_text=True,
        ),
        "baseline-words": _recipe("Single words only", [_view({"word": 1})]),
        "baseline-chars": _recipe("Characters 1-9 only", [_view({"char": 9})]),
    }
