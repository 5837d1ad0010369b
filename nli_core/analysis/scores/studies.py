"""The tables of a run's studies: which features, more writers, and more text.

Each has a row for every `setting`, with its `name` and its `summary`, or is None if the run lacks
that study.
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

WHOLE, POOLED = "all", "writer"
"""The settings for whole essays with every feature, and for all of a writer's essays together."""


def by_group(run: RunTables) -> pd.DataFrame | None:
    """The model without each group of families and with that group alone, against the whole.

    The table has the columns of `compare_with_reference`, the `group`, and the `kind` of setting.
    """
    rows = _settings(run, "ablation")
    if len(rows) < 2:
        return None
    parts = []
    for prefix in ("without:", "only:"):  # Each kind is corrected for its own number of tests.
        settings = {key: own for key, own in rows.items() if key.startswith((WHOLE, prefix))}
        parts.append(compare_with_reference(settings, WHOLE))
    table = pd.concat(parts).drop_duplicates("model", ignore_index=True)
    setting_parts = table["model"].str.partition(":")
    kind, group = setting_parts[0], setting_parts[2]
    names = (kind.str.capitalize() + " " + group.str.lower()).mask(kind == WHOLE, "All groups")
    return _named(table, names).assign(kind=kind, group=group)


def by_size(run: RunTables) -> pd.DataFrame | None:
    """Scores by the number of `training_writers`, each with its `gain` in macro-F1 on the last."""
    rows = dict(sorted(_settings(run, "size").items(), key=lambda item: float(item[0])))
    if len(rows) < 2:
        return None
    table = _named(_steps(rows, "macro_f1"), [f"{share}%" for share in rows])
    table.insert(2, "training_writers", table["setting"].map(run.info["studies"]["writers"]))
    return table


def by_cut(run: RunTables) -> tuple[pd.DataFrame, Difference, Difference | None] | None:
    """Scores on the same essays' first sentences, whole, and pooled by writer.

    Each row has its `gain` in accuracy on the row before. With the table come the gain from the
    shortest cut to the whole essay, and that of pooling over the same writers' single essays.
    """
    rows, whole = _settings(run, "length"), _settings(run, "ablation").get(WHOLE)
    pooled = rows.pop(POOLED, None)
    if not rows or whole is None:
        return None
    cuts = {int(key.removeprefix("first:")): key for key in rows}
    names = ["First sentence" if cut == 1 else f"First {cut} sentences" for cut in cuts]
    table = _named(_steps(rows | {WHOLE: whole}, "accuracy"), [*names, "Whole essay"])
    overall = _paired(rows[cuts[min(cuts)]], whole, "accuracy")
    if pooled is None:
        return table, overall, None
    together = _pooling(whole, pooled)
    row = _named(model_scores({POOLED: pooled}), ["All by a writer"]).assign(**gain(together))
    return pd.concat([table, row], ignore_index=True), overall, together


def gain(found: Difference) -> dict[str, float]:
    """A difference under the names that it has in these tables."""
    return {"gain": found.difference, "gain_low": found.low, "gain_high": found.high, "p": found.p}


def _settings(run: RunTables, study: str) -> dict[str, pd.DataFrame]:
    """The rows `id, writer, gold, predicted` of each setting of a study."""
    table = run.table("studies")
    if table is None:
        return {}
    rows = table[table["study"] == study]
    writers = rows["id"].map(run.essays.set_index("id")["writer"])
    rows = rows.assign(writer=writers.mask(rows["setting"] == POOLED, rows["id"]))
    columns = ["id", "writer", "gold", "predicted"]
    return {str(key): own[columns] for key, own in rows.groupby("setting", sort=False)}


def _named(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    table.insert(1, "name", names)
    return table.rename(columns={"model": "setting"})


def _steps(rows: Mapping[str, pd.DataFrame], metric: str) -> pd.DataFrame:
    """Each setting's `summary`, and the paired test of its gain on the setting before."""
    gains = [gain(_paired(a, b, metric)) for a, b in pairwise(rows.values())]
    return model_scores(rows).join(pd.DataFrame(gains, range(1, len(rows))))


def _paired(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> Difference:
    return getattr(compare(a, b), metric)


def _pooling(single: pd.DataFrame, pooled: pd.DataFrame) -> Difference:
    """Accuracy on pooled essays, against each writer's mean accuracy on one essay."""
    before = pd.Series(is_right(single), single["writer"]).groupby(level=0).mean()
    before, after = before[pooled["writer"]].to_numpy(), is_right(pooled)
    changes = sparse.csr_array((after - before)[:, None] / len(after))
    low, high = interval(resample(changes)[:, 0])
    null = np.abs(changes.sum() - 2 * swapped_sums(changes)[:, 0])
    p = (1 + int((null >= abs(changes.sum()) - 1e-12).sum())) / (1 + len(null))
    alone, together = float(before.mean()), float(after.mean())
    return Difference(alone, together, float(low), float(high), p, "permutation by writer")
