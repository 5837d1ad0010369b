"""The paper's Table 2 for a run: every model against a reference, beside the published figures."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from nli_core.analysis.scores import published
from nli_core.analysis.scores.comparison import ALPHA, compare, holm
from nli_core.analysis.scores.metrics import model_scores
from nli_core.analysis.source import RunTables

# The verdicts on a model.
BETTER = "better"
WORSE = "worse"
BORDERLINE = "borderline"
NOISE = "within noise"
REFERENCE = "reference"
VARIANTS = ("stacked-avg", "stacked-stddev", "stacked-prod", "stacked-top3")
"""The variants of the model `stacked`, which only Table 2 lists."""
_TEST_COLUMNS = ["difference", "difference_low", "difference_high", "p", "p_accuracy"]


def main_models(models: Sequence[str], *asked: str | None) -> list[str]:
    """Leave the `VARIANTS` out of a list of models, except those that are `asked` for.

    A run that has only some of them was trained with those by name, and keeps them.
    """
    has_all_variants = all(name in models for name in ("stacked", *VARIANTS))
    if not has_all_variants:
        return list(models)
    return [name for name in models if name not in VARIANTS or name in asked]


def overview(run: RunTables) -> pd.DataFrame:
    """Score a run's `main_models` and its sentence models, in that order and the best first.

    The columns are those of `model_scores`, and the `unit`: "essays" or "sentences".
    """
    names = [*main_models(run.models), *run.sentence_models]
    scores = model_scores({name: run.predictions(name) for name in names})
    scores["unit"] = ["essays" if name in run.models else "sentences" for name in names]
    return scores.sort_values(["unit", "macro_f1"], ascending=[True, False], ignore_index=True)


def compare_with_reference(predictions: Mapping[str, pd.DataFrame], reference: str) -> pd.DataFrame:
    """Score each model, and test its macro-F1 against that of the model `reference`.

    Returns
    -------
    DataFrame
        The columns of `model_scores`; the `difference` in macro-F1, with `difference_low`,
        `difference_high` and `p`; `p_accuracy`; `p_adjusted`, which is `p` after Holm's correction
        for the number of models; and a `verdict`. That is borderline where only `p` passes.
    """
    table = model_scores(predictions).set_index("model")
    table[[*_TEST_COLUMNS, "p_adjusted"]] = float("nan")
    for name in table.index.drop(reference):
        result = compare(predictions[reference], predictions[name])
        if result is not None:
            f1 = result.macro_f1
            table.loc[name, _TEST_COLUMNS] = f1.difference, f1.low, f1.high, f1.p, result.accuracy.p
    tested = table["p"].notna()
    table.loc[tested, "p_adjusted"] = holm(table.loc[tested, "p"].to_numpy())
    table["verdict"] = [
        REFERENCE if name == reference else _verdict(row) for name, row in table.iterrows()
    ]
    return table.reset_index()


def _verdict(row: pd.Series) -> str:
    if pd.isna(row["p"]):
        return "no shared essays"
    if row["p_adjusted"] < ALPHA:
        return BETTER if row["difference"] > 0 else WORSE
    return BORDERLINE if row["p"] < ALPHA else NOISE


def leaderboard(
    predictions: Mapping[str, pd.DataFrame], reference: str, imported: Collection[str] = ()
) -> pd.DataFrame:
    """Add the paper's figures to the table of `compare_with_reference`.

    `paper_row` is the paper's name for a model, and `published` its macro-F1 there. The paper's
    models come first, in its order. An `imported` model is none of them, whatever it is called.
    """
    in_paper: dict[str, published.Row] = {}
    for row in published.TABLE_2:
        if row.model is not None and row.model in predictions and row.model not in imported:
            in_paper[row.model] = row
    names = [*in_paper, *(name for name in predictions if name not in in_paper)]
    table = compare_with_reference({name: predictions[name] for name in names}, reference)

    paper_rows = [in_paper.get(name) for name in names]
    table["paper_row"] = [row.title if row else None for row in paper_rows]
    table["published"] = [row.macro_f1 if row else float("nan") for row in paper_rows]
    return table
