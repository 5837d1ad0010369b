"""The paper's Table 2 for a run: every model against a reference, beside the published figures."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from nli_core.analysis.scores import published
from nli_core.analysis.scores.comparison import ALPHA, compare, holm
from nli_core.analysis.scores.metrics import model_scores
from nli_core.analysis.source import RunTables

BETTER, WORSE, BORDERLINE, NOISE = "better", "worse", "borderline", "within noise"
REFERENCE = "reference"
VARIANTS = ("stacked-avg", "stacked-stddev", "stacked-prod", "stacked-top3")
_TESTED = ["difference", "difference_low", "difference_high", "p", "p_accuracy", "p_adjusted"]


def main_models(models: Sequence[str], *asked: str | None) -> list[str]:
    """The models less the variants of `stacked`, which only Table 2 lists, but for those `asked`.

    A run that lacks part of the set was trained with these by name, and keeps them.
    """
    hidden = set(VARIANTS) - set(asked) if {"stacked", *VARIANTS} <= set(models) else set()
    return [name for name in models if name not in hidden]


def overview(run: RunTables) -> pd.DataFrame:
    """The `summary` and `unit` of a run's `main_models`: those of essays first, and best first."""
    names = [*main_models(run.models), *run.sentence_models]
    scores = model_scores({name: run.predictions(name) for name in names})
    scores["unit"] = ["essays" if name in run.models else "sentences" for name in names]
    return scores.sort_values(["unit", "macro_f1"], ascending=[True, False], ignore_index=True)


def compare_with_reference(predictions: Mapping[str, pd.DataFrame], reference: str) -> pd.DataFrame:
    """Each `model`'s `summary`, and the paired test of its macro-F1 against `reference`.

    A `verdict` is borderline where the difference passes its own test but not Holm's adjustment
    for the number of tests.
    """
    table = model_scores(predictions).set_index("model")
    table[_TESTED] = float("nan")
    for name in table.index.drop(reference):
        if found := compare(predictions[reference], predictions[name]):
            f1 = found.macro_f1
            table.loc[name, _TESTED[:-1]] = f1.difference, f1.low, f1.high, f1.p, found.accuracy.p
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
    """The table of `against`, with each model's `paper_row` and `published` macro-F1.

    The paper's rows come first, in its order. An `imported` model is none of them, whatever it is
    called.
    """
    in_paper = {
        row.model: row
        for row in published.TABLE_2
        if row.model in predictions and row.model not in imported
    }
    names = [name for name in dict.fromkeys([*in_paper, *predictions]) if name]
    rows = [in_paper.get(name) for name in names]
    return compare_with_reference({name: predictions[name] for name in names}, reference).assign(
        paper_row=[row.title if row else None for row in rows],
        published=[row.macro_f1 if row else float("nan") for row in rows],
    )
