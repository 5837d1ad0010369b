"""The paper's Table 2 for a run: every model against a reference, beside the published figures."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from nli_core.analysis.scores import published
from nli_core.analysis.scores.comparison import ALPHA, compare, holm
from nli_core.analysis.scores.metrics import model_scores
from nli_core.analysis.source import RunTables
from nli_core.export import to_latex
from nli_core.notation import p_value, score, signed, with_interval

BETTER, WORSE, BORDERLINE, NOISE = "better", "worse", "borderline", "within noise"
REFERENCE = "reference"
VARIANTS = ("stacked-avg", "stacked-stddev", "stacked-prod", "stacked-top3")
_TUNED_ON = ("kupa-keys", "merlin")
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


def against(predictions: Mapping[str, pd.DataFrame], reference: str) -> pd.DataFrame:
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
    return against({name: predictions[name] for name in names}, reference).assign(
        paper_row=[row.title if row else None for row in rows],
        published=[row.macro_f1 if row else float("nan") for row in rows],
    )


def optimism(info: Mapping[str, Any]) -> str:
    """A caveat for a run, given its `run.json`, on a corpus that shaped the ensemble; or ""."""
    if "ensemble" in info.get("scoring_models", []) and info["corpus"].get("layout") in _TUNED_ON:
        return "The ensemble was developed on this corpus, so its figures are somewhat optimistic."
    return ""


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """A `leaderboard` as printed cells, after the paper's published-only row.

    A model that is in the paper has the paper's name for it.
    """
    first = published.TABLE_2[0]
    lines = [(first.title, "", "", "", "published only", f"{first.macro_f1:.4f}")]
    for row in table.to_dict("records"):
        tested = pd.notna(row["p"])
        lines.append(
            (
                row["paper_row"] if pd.notna(row["paper_row"]) else row["model"],
                with_interval(row, "macro_f1", score),
                with_interval(row, "difference", signed) if tested else "",
                p_value(row["p"]) if tested else "",
                row["verdict"],
                f"{row['published']:.4f}" if pd.notna(row["published"]) else "",
            )
        )
    columns = ["Model", "Macro-F1 (95%)", "Difference (95%)", "p", "Verdict", "Published"]
    return pd.DataFrame(lines, columns=columns)


def latex(table: pd.DataFrame, info: Mapping[str, Any]) -> str:
    """A `leaderboard` as a table that fits a paper's page, given the run's `run.json`."""
    cells = formatted(table)
    verdicts = cells.pop("Verdict")
    for name in cells.columns[1:3]:
        cells[name] = cells[name].str.replace(" to ", ", ").str.replace(r"\b0\.", ".", regex=True)
    cells.iloc[(verdicts == REFERENCE).to_numpy(), 2] = REFERENCE
    cells["p"] += verdicts.isin([BETTER, WORSE]).map({True: "*", False: ""})
    star = " A star marks a difference that passes Holm’s correction." * (len(table) > 1)
    corpus = info["corpus"].get("name") or "This run"
    return to_latex(cells, f"{corpus}: {method(table)}{star} {published_note(info)}")


def method(table: pd.DataFrame) -> str:
    """How the figures of a `leaderboard` were found."""
    sizes = " to ".join(f"{n:,}" for n in dict.fromkeys([table["n"].min(), table["n"].max()]))
    text = f"Macro-F1 on {sizes} held-out essays, with 95% intervals from resampling writers."
    if len(table) == 1:
        return text
    return text + (
        " Differences are from the reference, on the essays that both predicted; p is from "
        "swapping the two models’ answers writer by writer."
    )


def published_note(info: Mapping[str, Any]) -> str:
    """What the published figures are, and whether a run, given its `run.json`, compares."""
    return (
        f"“Published” is the macro-F1 of {published.CITATION} on the TOEFL11 test set of the 2017 "
        "shared task. "
    ) + (
        "This run was tested on that set, so the figures are comparable."
        if published.comparable(info)
        else "Only a run tested on that set is comparable with it, and this run is not."
    )
