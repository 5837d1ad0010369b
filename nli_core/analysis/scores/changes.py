"""What each change to the essays does to a model's answers, with intervals over writers."""

from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis.inference.bootstrap import interval, resample, tally
from nli_core.analysis.inference.rates import overall_rate
from nli_core.analysis.scores.comparison import ALPHA, compare, swapped_sums
from nli_core.analysis.scores.metrics import positions
from nli_core.analysis.source import RunTables

STUDY = "change"
"""The value of `study` in `studies.parquet`."""

NAMED_L1 = "the named L1"
"""What gains from a change that names a different L1's country in each essay."""

_NO_GAINER = {
    "gainer": None,
    "gain": np.nan,
    "gain_low": np.nan,
    "gain_high": np.nan,
    "to_gainer": np.nan,
}


def tried_essays(run: RunTables) -> dict[str, pd.DataFrame]:
    """For each change in the run's study, the sampled essays. It is empty without that study.

    The rows are those of `run.predictions`, with the answers `before` and `after`, and with
    `changed`, `moved` and `target` as in `Run.try_change`.
    """
    table = run.table("studies")
    if table is None or not (table["study"] == STUDY).any():
        return {}
    held_out = run.predictions(run.info["studies"]["model"])
    held_out = held_out.assign(before=held_out["predicted"])
    rows = table[table["study"] == STUDY].rename(columns={"predicted": "after"})
    columns = ["id", "after", "changed", "moved", "target"]
    by_change = rows.groupby("setting", sort=False)
    return {str(name): held_out.merge(own[columns], on="id") for name, own in by_change}


def flipped(rows: pd.DataFrame) -> pd.DataFrame:
    """The essays whose answer flips, with those that moved most first."""
    flips = rows[rows["before"] != rows["after"]]
    return flips.sort_values("moved", ascending=False, kind="stable", ignore_index=True)


def change_effects(rows: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """The figures for one change.

    Parameters
    ----------
    rows : DataFrame
        As `Run.try_change` returns them.
    labels : list of str
        The run's L1s.

    Returns
    -------
    dict
        `flips`, `difference` and `gain` each have a 95% interval, as `_low` and `_high`.

        - `n`, `writers`, `changed`: the essays, their writers, and the essays that were altered.
        - `flips`: the share of all the essays whose answer flips.
        - `difference`, `p`: the change in macro-F1, and its paired test.
        - `gainer`: the L1 that gains most answers, or None if none gains beyond noise.
        - `gain`: by how much its share of the answers grows.
        - `to_gainer`: the share of the flips that go to it.
    """
    # Numbered in order, the writers are resampled alike under their pseudonyms.
    rows = rows.assign(writer=pd.factorize(rows["writer"])[0])
    flips = _rate(rows, rows["before"] != rows["after"])
    essays = rows[["id", "writer", "gold"]]
    tested = compare(
        essays.assign(predicted=rows["before"]), essays.assign(predicted=rows["after"])
    )
    assert tested is not None, "Both sides have the same essays."
    macro_f1 = tested.macro_f1
    names_l1s = rows["target"].notna().any()
    return {
        "n": len(rows),
        "writers": rows["writer"].nunique(),
        "changed": int(rows["changed"].sum()),
        "flips": flips["rate"],
        "flips_low": flips["low"],
        "flips_high": flips["high"],
        "difference": macro_f1.difference,
        "difference_low": macro_f1.low,
        "difference_high": macro_f1.high,
        "p": macro_f1.p,
        **(_moves_to_target(rows) if names_l1s else _largest_gain(rows, labels)),
    }


def _rate(rows: pd.DataFrame, hits: pd.Series) -> dict[str, float]:
    return overall_rate(hits.to_numpy(bool), rows["writer"].to_numpy())


def _largest_gain(rows: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """Find the L1 that gains most answers, if it gains more than chance would give.

    Some L1 gains by chance alone, so the largest gain is tested against the largest that comes of
    swapping before and after for a random half of the writers.
    """
    before = tally(rows["writer"], positions(rows["before"], labels), len(labels))
    after = tally(rows["writer"], positions(rows["after"], labels), len(labels))
    moves = after - before
    gains = moves.sum(axis=0)
    best = int(gains.argmax())
    if gains[best] <= 0:
        return _NO_GAINER
    by_chance = (gains - 2 * swapped_sums(moves)).max(axis=1)
    p = (1 + np.count_nonzero(by_chance >= gains[best])) / (1 + len(by_chance))
    if p >= ALPHA:
        return _NO_GAINER

    answered_after = rows["after"] == labels[best]
    answered_before = rows["before"] == labels[best]
    gain_by_essay = answered_after.astype(int) - answered_before.astype(int)
    # Column 0 has each writer's gain, and column 1 their number of essays.
    per_writer = tally(rows["writer"], 0, 2, gain_by_essay) + tally(rows["writer"], 1, 2)
    drawn_gains, drawn_essays = resample(per_writer).T
    low, high = interval(drawn_gains / drawn_essays)
    return {
        "gainer": labels[best],
        "gain": gains[best] / len(rows),
        "gain_low": float(low),
        "gain_high": float(high),
        "to_gainer": answered_after[rows["before"] != rows["after"]].mean(),
    }


def _moves_to_target(rows: pd.DataFrame) -> dict[str, Any]:
    """How often the answer moves to the L1 that was named, among the answers that could."""
    could_move = rows[rows["target"].notna() & (rows["before"] != rows["target"])]
    moved = could_move["after"] == could_move["target"]
    if not moved.any():
        return _NO_GAINER
    rate = _rate(could_move, moved)
    return {
        "gainer": NAMED_L1,
        "gain": rate["rate"],
        "gain_low": rate["low"],
        "gain_high": rate["high"],
        "to_gainer": moved.sum() / (rows["before"] != rows["after"]).sum(),
    }
