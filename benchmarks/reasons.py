"""Check that reasons hold on unseen essays, and vanish when the labels are shuffled.

The essays of each fold get their reasons from the writers of the other folds alone.
"""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table, verdict
from nli_core import Run, load_run
from nli_core.analysis.features.reason_table import select_reasons
from nli_core.annotate.parsed import Parsed
from nli_core.patterns import library
from nli_core.runs.parses import parse_essays
from nli_core.schema import TRAINING_ONLY
from nli_core.scoring.marking import find_patterns
from nli_core.scoring.reason_tests import build_reason_table
from nli_core.scoring.reasons import reasons_in

_LEAST_PER_ESSAY = 0.12
_LEAST_RATIO = 1.5
_MOST_SHUFFLED_SHARE = 0.1


def _count_reasons(table: pd.DataFrame, parsed: Sequence[Parsed], labels: list[str]) -> np.ndarray:
    """Count the reasons of a table that each essay has: a row per essay, and a column per L1."""
    reasons_by_l1 = [select_reasons(table, l1).to_dict("records") for l1 in labels]
    counts = []
    for essay in parsed:
        patterns = find_patterns(essay, library())
        counts.append([len(reasons_in(essay, patterns, reasons)) for reasons in reasons_by_l1])
    return np.array(counts)


def _reasons_per_unseen_essay(run: Run, parsed: Sequence[Parsed]) -> tuple[float, float]:
    """Return the mean number of reasons that an essay gets for its true L1, and for a wrong one."""
    essays = run.essays
    counts = np.zeros((len(essays), len(run.labels)))
    for fold in sorted(set(essays["fold"]) - {TRAINING_ONLY}):
        is_unseen = (essays["fold"] == fold).to_numpy()
        as_split = essays.assign(fold=np.where(is_unseen, 0, TRAINING_ONLY))
        table = build_reason_table(as_split, parsed, run.language, split=True)
        unseen = [parsed[position] for position in np.flatnonzero(is_unseen).tolist()]
        counts[is_unseen] = _count_reasons(table, unseen, run.labels)

    is_tested = (essays["fold"] != TRAINING_ONLY).to_numpy()
    is_true_l1 = essays["gold"].to_numpy()[:, None] == np.array(run.labels)
    tested_counts = counts[is_tested]
    is_true_l1 = is_true_l1[is_tested]
    return tested_counts[is_true_l1].mean(), tested_counts[~is_true_l1].mean()


def _share_with_reasons_when_shuffled(run: Run, parsed: Sequence[Parsed], seed: int) -> float:
    """Shuffle the L1s among the writers, and return the share of essays with a reason for any L1.

    No question about one L1, by a model's answer or by a teacher, could find reasons in more.
    """
    essays = run.essays
    writer_of_essay, _ = pd.factorize(essays["writer"])
    _, first_essays = np.unique(writer_of_essay, return_index=True)
    l1_of_writer = essays["gold"].to_numpy()[first_essays]
    shuffled_l1s = np.random.default_rng(seed).permutation(l1_of_writer)
    shuffled = essays.assign(gold=shuffled_l1s[writer_of_essay])
    table = build_reason_table(shuffled, parsed, run.language)
    essays_with_reasons = set().union(*table["essays"])
    return len(essays_with_reasons) / len(essays)


def main() -> int:
    """Print each figure beside its target. The exit status is 1 if one is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reasons", description=__doc__)
    parser.add_argument("run", nargs="?", help="a run with its essays (default: the shipped run)")
    parser.add_argument("--shuffles", type=int, default=20, help="how often to shuffle the labels")
    args = parser.parse_args()
    run = load_run(args.run)
    parsed = parse_essays(run, jobs=1)

    for_true_l1, for_wrong_l1 = _reasons_per_unseen_essay(run, parsed)
    ratio = for_true_l1 / max(for_wrong_l1, 1e-9)
    shares = [_share_with_reasons_when_shuffled(run, parsed, seed) for seed in range(args.shuffles)]
    mean_share = float(np.mean(shares))

    are_common = for_true_l1 >= _LEAST_PER_ESSAY
    favour_true_l1 = ratio >= _LEAST_RATIO
    vanish = mean_share <= _MOST_SHUFFLED_SHARE
    rows = [
        [
            "Reasons per unseen essay, for its true L1",
            f"{for_true_l1:.2f}",
            f"≥ {_LEAST_PER_ESSAY}",
            verdict(are_common),
        ],
        [
            f"Times those for a wrong L1 ({for_wrong_l1:.2f})",
            f"{ratio:.2f}",
            f"≥ {_LEAST_RATIO}",
            verdict(favour_true_l1),
        ],
        [
            f"Essays with a reason for any L1, over {len(shares)} shuffles",
            f"{mean_share:.1%} ({np.count_nonzero(shares)} had any, at most {max(shares):.1%})",
            f"≤ {_MOST_SHUFFLED_SHARE:.0%}",
            verdict(vanish),
        ],
    ]
    print_table(["Figure", "Measured", "Target", ""], rows)
    return 0 if are_common and favour_true_l1 and vanish else 1


if __name__ == "__main__":
    sys.exit(main())
