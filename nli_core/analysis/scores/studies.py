"""The tables of three studies: which features are needed, and whether more writers or text help.

A study scores the model under several settings. Its table has a row for each `setting`, with its
`name` and the columns of a `summary`. Each function returns None if the run lacks that study.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.inference.bootstrap import interval, resample
from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.scores.comparison import Difference, compare, swapped_sums
from nli_core.analysis.scores.leaderboard import compare_with_reference
from nli_core.analysis.scores.metrics import model_scores
from nli_core.analysis.source import RunTables

WHOLE = "all"
"""The setting for whole essays with every feature."""
POOLED = "writer"
"""The setting for all of a writer's essays together."""


def by_group(run: RunTables) -> pd.DataFrame | None:
    """Test the model without each group of feature families, and with it alone, against the whole.

    The table has the columns of `compare_with_reference`, the `group`, and the `kind` of setting.
    """
    rows = _predictions_by_setting(run, "ablation")
    if len(rows) < 2:
        return None
    parts = []
    for prefix in ("without:", "only:"):  # Each kind is corrected for its own number of tests.
        settings = {key: own for key, own in rows.items() if key.startswith((WHOLE, prefix))}
        parts.append(compare_with_reference(settings, WHOLE))
    table = pd.concat(parts).drop_duplicates("model", ignore_index=True)
    setting_parts = table["model"].str.partition(":")
    kind = setting_parts[0]
    group = setting_parts[2]
    names = kind.str.capitalize() + " " + group.str.lower()
    names = names.mask(kind == WHOLE, "All groups")
    return _add_names(table, names).assign(kind=kind, group=group)


def by_size(run: RunTables) -> pd.DataFrame | None:
    """Score each number of `training_writers`, with its `gain` in macro-F1 on the row before."""
    rows = _predictions_by_setting(run, "size")
    if len(rows) < 2:
        return None
    percentages = sorted(rows, key=float)
    table = _score_steps({percentage: rows[percentage] for percentage in percentages}, "macro_f1")
    table = _add_names(table, [f"{percentage}%" for percentage in percentages])
    table.insert(2, "training_writers", table["setting"].map(run.info["studies"]["writers"]))
    return table


def by_cut(run: RunTables) -> tuple[pd.DataFrame, Difference, Difference | None] | None:
    """Scores on the same essays' first sentences, whole, and pooled by writer.

    Each row has its `gain` in accuracy on the row before. With the table come the gain from the
    shortest cut to the whole essay, and that of pooling over the same writers' single essays.
    """
    rows = _predictions_by_setting(run, "length")
    whole = _predictions_by_setting(run, "ablation").get(WHOLE)
    pooled = rows.pop(POOLED, None)
    if not rows or whole is None:
        return None
    cuts = {int(key.removeprefix("first:")): key for key in rows}
    names = ["First sentence" if cut == 1 else f"First {cut} sentences" for cut in cuts]
    table = _score_steps(rows | {WHOLE: whole}, "accuracy")
    table = _add_names(table, [*names, "Whole essay"])
    shortest = rows[cuts[min(cuts)]]
    overall = _paired_test(shortest, whole, "accuracy")
    if pooled is None:
        return table, overall, None
    together = _test_pooling(whole, pooled)
    row = _add_names(model_scores({POOLED: pooled}), ["All by a writer"]).assign(**gain(together))
    return pd.concat([table, row], ignore_index=True), overall, together


def gain(found: Difference) -> dict[str, float]:
    """A difference under the names that it has in these tables."""
    return {"gain": found.difference, "gain_low": found.low, "gain_high": found.high, "p": found.p}


def _predictions_by_setting(run: RunTables, study: str) -> dict[str, pd.DataFrame]:
    """The rows `id, writer, gold, predicted` of each setting of a study."""
    table = run.table("studies")
    if table is None:
        return {}
    rows = table[table["study"] == study]
    writers = rows["id"].map(run.essays.set_index("id")["writer"])
    rows = rows.assign(writer=writers.mask(rows["setting"] == POOLED, rows["id"]))
    columns = ["id", "writer", "gold", "predicted"]
    return {str(key): own[columns] for key, own in rows.groupby("setting", sort=False)}


def _add_names(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    table.insert(1, "name", names)
    return table.rename(columns={"model": "setting"})


def _score_steps(rows: Mapping[str, pd.DataFrame], metric: str) -> pd.DataFrame:
    """Each setting's `summary`, and the paired test of its gain on the setting before."""
    gains = [gain(_paired_test(a, b, metric)) for a, b in pairwise(rows.values())]
    return model_scores(rows).join(pd.DataFrame(gains, range(1, len(rows))))


def _paired_test(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> Difference:
    return getattr(compare(a, b), metric)


def _test_pooling(single: pd.DataFrame, pooled: pd.DataFrame) -> Difference:
    """Test the accuracy on pooled essays against each writer's mean accuracy on one essay."""
    accuracy_by_writer = pd.Series(is_right(single), single["writer"]).groupby(level=0).mean()
    alone = accuracy_by_writer[pooled["writer"]].to_numpy()
    together = is_right(pooled)
    # A row for each writer, with their part of the change in accuracy.
    changes = sparse.csr_array((together - alone)[:, None] / len(together))
    low, high = interval(resample(changes)[:, 0])

    observed = changes.sum()
    by_chance = observed - 2 * swapped_sums(changes)[:, 0]
    n_as_large = int((np.abs(by_chance) >= abs(observed) - 1e-12).sum())
    return Difference(
        a=float(alone.mean()),
        b=float(together.mean()),
        low=float(low),
        high=float(high),
        p=(1 + n_as_large) / (1 + len(by_chance)),
        test="permutation by writer",
    )
