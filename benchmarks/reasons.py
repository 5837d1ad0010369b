"""Whether reasons hold on unseen essays, and vanish when the labels are shuffled.

The essays of each fold get their reasons from the writers of the other folds alone.
"""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table, verdict
from nli_core import load_run
from nli_core.analysis.features.reason_table import select_reasons
from nli_core.annotate.parsed import Parsed
from nli_core.patterns import library
from nli_core.runs.parses import parse_essays
from nli_core.scoring.marking import find_patterns
from nli_core.scoring.reason_tests import build_reason_table
from nli_core.scoring.reasons import reasons_in

LEAST_RATIO, LEAST_PER_ESSAY, MOST_SHUFFLED = 1.5, 0.12, 0.1


def counts(table: pd.DataFrame, parsed: Sequence[Parsed], labels: list[str]) -> np.ndarray:
    """How many reasons each essay gets for each L1."""
    by_l1 = [select_reasons(table, l1).to_dict("records") for l1 in labels]
    texts = [(one, find_patterns(one, library())) for one in parsed]
    return np.array([[len(reasons_in(*text, own)) for own in by_l1] for text in texts])


def main() -> int:
    """Print each figure beside its target. The exit status is 1 if one is missed."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("run", nargs="?", help="A run whose essays are at hand.")
    options.add_argument("--shuffles", type=int, default=20)
    given = options.parse_args()
    run = load_run(given.run)
    essays, parsed, labels = run.essays, parse_essays(run, jobs=1), run.labels
    gold = pd.Index(labels).get_indexer(pd.Index(essays["gold"]))

    found = np.zeros((len(essays), len(labels)))
    for fold in sorted(set(essays["fold"]) - {-1}):
        unseen = (essays["fold"] == fold).to_numpy()
        table = build_reason_table(essays.assign(fold=unseen - 1), parsed, run.language, split=True)
        found[unseen] = counts(table, [parsed[n] for n in np.flatnonzero(unseen)], labels)
    tested = (essays["fold"] >= 0).to_numpy()
    own = found[np.arange(len(essays)), gold][tested].mean()
    wrong = (found[tested].sum(axis=1).mean() - own) / (len(labels) - 1)

    writer, shares = pd.factorize(essays["writer"])[0], []
    for seed in range(given.shuffles):
        first = np.unique(writer, return_index=True)[1]
        stated = np.random.default_rng(seed).permutation(gold[first])[writer]
        table = build_reason_table(
            essays.assign(gold=np.array(labels)[stated]), parsed, run.language
        )
        # Whichever L1 is asked for, by a model's answer or by a teacher, this is the most.
        shares.append(len(set().union(*table["essays"])) / len(essays))

    ratio, shuffled = own / max(wrong, 1e-9), float(np.mean(shares))
    met = [own >= LEAST_PER_ESSAY, ratio >= LEAST_RATIO, shuffled <= MOST_SHUFFLED]
    rows = [
        ["Reasons per unseen essay, for its true L1", f"{own:.2f}", f"≥ {LEAST_PER_ESSAY}"],
        [f"Times those for a wrong L1 ({wrong:.2f})", f"{ratio:.2f}", f"≥ {LEAST_RATIO}"],
        [
            f"Essays with a reason for any L1, over {len(shares)} shuffles",
            f"{shuffled:.1%} ({np.count_nonzero(shares)} had any, at most {max(shares):.1%})",
            f"≤ {MOST_SHUFFLED:.0%}",
        ],
    ]
    print_table(
        ["Figure", "Measured", "Target", ""],
        [[*row, verdict(ok)] for row, ok in zip(rows, met, strict=True)],
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
