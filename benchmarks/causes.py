"""Whether a cell's causes and an essay's influences hold when we intervene, and how long they take.

Causes: the leading words of the largest cells are deleted from the cells' essays. Influences: a
fold is trained again without the five essays that pushed most towards a wrong answer.
"""

import argparse
import sys
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table, timed, verdict
from nli_core import Run, load_run
from nli_core.fitting.fits import fit_folds
from nli_core.fitting.folds import restrict_training
from nli_core.scoring.causes import leading_words
from nli_core.scoring.deleting import delete_and_rescore
from nli_core.scoring.tallying import causes_by_refitting
from nli_core.summaries.causes import closed_margins
from nli_core.system.progress import silent

LEAST_FOR_CAUSES = 3
LEAST_FOR_INFLUENCES = 5
FIRST_SECONDS = 15
LATER_SECONDS = 2


def wrong_answers(run: Run) -> pd.DataFrame:
    """The default model's errors."""
    rows = run.predictions(run.default_model)
    return rows[rows["gold"] != rows["predicted"]]


def delete_causes(run: Run, n_cells: int) -> pd.DataFrame:
    """`delete_and_rescore` for the largest cells, in one table."""
    tables = []
    sizes = wrong_answers(run).value_counts(["gold", "predicted"]).head(n_cells)
    for gold, predicted, size in sizes.reset_index().to_numpy():
        words = leading_words(run.causes(gold, predicted), size)["cause"].tolist()
        cell = (gold, predicted)
        tables.append(delete_and_rescore(run, run.fold_models, run.default_model, cell, words))
    return pd.concat(tables)


def margin_without(run: Run, essay: dict, left_out: list[str]) -> float:
    """An error's log-odds when its fold is trained and calibrated again without some essays."""
    folds, ids = run.fold_models, run.essays["id"]
    remaining = ~ids.isin(left_out).to_numpy()
    (fold,) = restrict_training([folds.plan.held_out[essay["fold"]]], remaining)
    recipe = run.recipes[run.default_model]
    fitted = fit_folds(folds.data, recipe, [fold], {}, partial(silent, ""))[fold]
    logits = fitted.logits[ids.tolist().index(essay["id"])]
    return logits[run.labels.index(essay["predicted"])] - logits[run.labels.index(essay["gold"])]


def leave_out_influences(run: Run, n_essays: int) -> pd.DataFrame:
    """Random errors' margins: as they are, without their influences, and without random essays."""
    wrong = wrong_answers(run)
    generator = np.random.default_rng(0)
    records = []
    for essay in wrong.sample(min(n_essays, len(wrong)), random_state=0).to_dict("records"):
        training = run.essays[run.fold_models.plan.held_out[essay["fold"]].split.train]
        of_that_l1 = training["id"][training["gold"] == essay["predicted"]]
        influential = run.influences(essay["id"])["id"].tolist()
        random_five = generator.permutation(of_that_l1.to_numpy())[:5].tolist()
        records.append(
            {
                "before": np.log(essay[f"p_{essay['predicted']}"] / essay[f"p_{essay['gold']}"]),
                "without_causes": margin_without(run, essay, influential),
                "without_others": margin_without(run, essay, random_five),
            }
        )
    return pd.DataFrame(records)


def proof_row(name: str, margins: pd.DataFrame, least: int) -> list[str]:
    """A row of the table. A control that moves the margin the other way counts by its size."""
    closed, control = closed_margins(margins)
    times = closed / max(abs(control), 1e-9)
    measured = f"{closed:.0%} against {control:.1%} of {len(margins)} margins: {times:.1f}x"
    return [name, measured, f"≥ {least}x", verdict(times >= least)]


def wait_row(name: str, seconds: float, most: int) -> list[str]:
    """A row of the table for a time."""
    return [name, f"{seconds:.2f} s of CPU", f"≤ {most} s", verdict(seconds <= most)]


def waits(path: str | None) -> list[list[str]]:
    """The first question to a newly opened run, and the next. The parses are cached."""
    run = load_run(path)
    wrong = wrong_answers(run)
    first, second = wrong[wrong["fold"] == wrong["fold"].iloc[0]].head(2).to_dict("records")
    other_fold = wrong[wrong["fold"] != first["fold"]]["id"]
    rows = [
        wait_row("First influences", timed(lambda: run.influences(first["id"]))[0], FIRST_SECONDS),
        wait_row("The next", timed(lambda: run.influences(second["id"]))[0], LATER_SECONDS),
    ]
    if len(other_fold):
        seconds = timed(lambda: run.influences(other_fold.iloc[0]))[0]
        rows.append(wait_row("The next, in another fold", seconds, LATER_SECONDS))

    fresh = load_run(path)
    seconds = timed(lambda: fresh.causes(first["gold"], first["predicted"]))[0]
    rows.append(wait_row("First causes", seconds, FIRST_SECONDS))
    seconds = timed(lambda: fresh.causes(second["gold"], second["predicted"]))[0]
    rows.append(wait_row("The next", seconds, LATER_SECONDS))

    folds = load_run(path).fold_models
    seconds = timed(lambda: causes_by_refitting(folds, run.default_model, silent))[0]
    return [*rows, wait_row("First causes, were they not stored", seconds, FIRST_SECONDS)]


def main() -> int:
    """Print each figure beside its target. The exit status is 1 if one is missed."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("run", nargs="?", help="A run whose essays are at hand.")
    options.add_argument("--cells", type=int, default=10)
    options.add_argument("--essays", type=int, default=30)
    given = options.parse_args()
    with threadpool_limits(1, "blas"):
        rows = waits(given.run)
        run = load_run(given.run)
        deleted = delete_causes(run, given.cells)
        rows.append(proof_row("Closed by deleting five causes", deleted, LEAST_FOR_CAUSES))
        left_out = leave_out_influences(run, given.essays)
        rows.append(proof_row("Closed by leaving out five essays", left_out, LEAST_FOR_INFLUENCES))
    print_table(["Figure", "Measured", "Target", ""], rows)
    return 0 if all(row[-1] == verdict(True) for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
