"""The scores within each of a run's corpora and across them, in words."""

from dataclasses import dataclass

import pandas as pd

from nli_core.analysis.scores.corpora import has_several, within_and_across
from nli_core.analysis.source import RunTables
from nli_core.formatting.notation import score, with_interval
from nli_core.formatting.wording import counted, listed


@dataclass(frozen=True)
class CorpusComparison:
    """How each corpus's model does on every corpus. Without a table, `answer` says why."""

    answer: str
    method: str = ""
    table: pd.DataFrame | None = None
    printed: list[list[str]] | None = None
    """A header, and a row for each corpus that was trained on."""


def compare_corpora(run: RunTables) -> CorpusComparison | None:
    """How far a model of one corpus carries over to another; None in a run of one corpus."""
    if not has_several(run.essays) or run.info["evaluation"]["kind"] not in ("folds", "split"):
        return None
    table = within_and_across(run)
    answers = run.table("corpora")
    folds = run.info["settings"].get("folds")
    if table is None or answers is None:
        return CorpusComparison(
            f"The corpora cannot be compared. That needs two L1s with {folds} or more writers "
            "in each of them, and a model of whole essays that is no stack."
        )
    labels = sorted(set(answers["gold"]))
    f1 = table["macro_f1"]
    model = answers["model"].iloc[0]
    within = table["trained_on"] == table["tested_on"]
    answer = (
        f"On the {counted(len(labels), 'L1')} that they share, the {model} "
        f"model's macro-F1 averages {score(f1[within].mean())} within a corpus and "
        f"{score(f1[~within].mean())} across; chance is {score(1 / len(labels))}."
    )
    method = (
        f"Every corpus has {folds} or more writers of {listed(labels, 12)}. Each row is the "
        f"{model} model of that corpus alone, in {folds} folds by writer, and the same fits answer "
        "every column. In brackets are the number of essays, and 95% intervals from resampling "
        "writers."
    )
    return CorpusComparison(answer, method, table, _print_cells(table))


def _print_cells(table: pd.DataFrame) -> list[list[str]]:
    sizes = table.groupby("tested_on")["n"].first()
    titles = [f"Tested on {name} ({n:,})" for name, n in sizes.items()]
    printed = [["Trained on", *titles]]
    for name, rows in table.groupby("trained_on"):
        cells = [with_interval(row, "macro_f1", score) for row in rows.to_dict("records")]
        printed.append([str(name), *cells])
    return printed
