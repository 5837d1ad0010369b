"""The paper's Table 2 as printed cells, and sentences on how a run compares with the paper.

`info` is always a run's `run.json`.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nli_core.analysis.scores import published
from nli_core.analysis.scores.leaderboard import BETTER, REFERENCE, WORSE
from nli_core.analysis.scores.published import MEAN_TOKENS, TRAINING_ESSAYS
from nli_core.formatting.notation import p_value, score, signed, with_interval

_TUNED_ON = ("kupa-keys", "merlin")


def tuning_caveat(info: Mapping[str, Any]) -> str:
    """Warn if the ensemble was developed on the run's corpus. Otherwise return ""."""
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


def for_paper(table: pd.DataFrame, info: Mapping[str, Any]) -> tuple[pd.DataFrame, str]:
    """Format a `leaderboard` narrowly enough for a paper's page, and write its caption."""
    cells = formatted(table)
    verdicts = cells.pop("Verdict")
    for column in ("Macro-F1 (95%)", "Difference (95%)"):
        with_commas = cells[column].str.replace(" to ", ", ")
        cells[column] = with_commas.str.replace(r"\b0\.", ".", regex=True)  # 0.87 becomes .87
    cells.loc[verdicts == REFERENCE, "Difference (95%)"] = REFERENCE
    cells.loc[verdicts.isin([BETTER, WORSE]), "p"] += "*"

    corpus = info["corpus"].get("name") or "This run"
    sentences = [f"{corpus}: {method(table)}"]
    if len(table) > 1:
        sentences.append("A star marks a difference that passes Holm’s correction.")
    sentences.append(published_note(info))
    return cells, " ".join(sentences)


def method(table: pd.DataFrame) -> str:
    """How the figures of a `leaderboard` were found."""
    fewest = table["n"].min()
    most = table["n"].max()
    sizes = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    text = f"Macro-F1 on {sizes} held-out essays, with 95% intervals from resampling writers."
    if len(table) == 1:
        return text
    return text + (
        " Differences are from the reference, on the essays that both predicted; p is from "
        "swapping the two models’ answers writer by writer."
    )


def published_note(info: Mapping[str, Any]) -> str:
    """Say what the published figures are, and whether the run can be compared with them."""
    source = (
        f"“Published” is the macro-F1 of {published.CITATION} on the TOEFL11 test set of the 2017 "
        "shared task."
    )
    if published.comparable(info):
        return f"{source} This run was tested on that set, so the figures are comparable."
    return f"{source} Only a run tested on that set is comparable with it, and this run is not."


def harder_than_paper(essays: pd.DataFrame) -> dict[str, str]:
    """The ways in which a run's essays make the task harder than the paper's, each with figures."""
    found = {}
    if len(essays) < TRAINING_ESSAYS / 2:
        found["Far fewer essays"] = f"{len(essays):,} against {TRAINING_ESSAYS:,}"
    tokens = essays["n_tokens"].astype(float).mean()
    if tokens < 0.95 * MEAN_TOKENS:
        found["Shorter essays"] = f"{tokens:.0f} tokens on average against {MEAN_TOKENS}"
    levels = essays["level"].dropna().astype(str)
    advanced = levels.str.match(r"B2|C[12]", case=False).sum() / max(len(essays), 1)
    if advanced > 0.5:
        found["Mostly advanced writers"] = (
            f"{advanced:.0%} are at CEFR B2 or above, where an L1 leaves fewer traces"
        )
    sizes = essays["gold"].value_counts()
    if sizes.max() > 2 * sizes.min():
        found["Uneven classes"] = (
            f"from {sizes.min():,} to {sizes.max():,} essays per L1, where TOEFL11's are all equal"
        )
    return found
