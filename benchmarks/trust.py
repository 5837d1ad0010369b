"""The model card's figures on retyped essays, on L1s that the run lacks, and on another corpus."""

import argparse
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.retyping import CHANGES, wrapped
from nli_core import Run, load_run
from nli_core.analysis.confidence.conformal import prediction_set, threshold
from nli_core.annotate.preparing import prepare
from nli_core.corpus import Essay, ReadOptions, read_corpus
from nli_core.results import Score


def stability(run: Run, texts: Sequence[str]) -> None:
    """How far the probabilities move. Texts that are prepared alike need no second scoring."""
    changes = CHANGES | {f"wrapped at {n}": partial(wrapped, width=n) for n in range(40, 121, 10)}
    scores: dict[tuple[str, tuple[int, ...]], Score] = {}

    def key(text: str) -> tuple[str, tuple[int, ...]]:
        prepared = prepare(text, run.info["preparation"], run.language)
        return prepared.text, tuple(prepared.blocks or ())

    def score(text: str) -> np.ndarray:
        own = key(text)
        if own not in scores:  # The stored weights, which are those that a new essay meets.
            scores[own] = run.score(text, as_essay=False)
        return np.array(list(scores[own].probabilities.values()))

    rows, keys = [], [key(text) for text in texts]
    for name, change in changes.items():
        pairs = [
            (score(t), score(change(t)))
            for t, k in zip(texts, keys, strict=True)
            if key(change(t)) != k
        ]
        moves = [np.abs(a - b).sum() / 2 for a, b in pairs]
        kept = 1 - sum(a.argmax() != b.argmax() for a, b in pairs) / len(texts)
        mean, most = sum(moves) / len(texts), max(moves, default=0)
        rows.append([name, len(pairs), f"{kept:.1%}", f"{mean:.4f}", f"{most:.3f}"])
    print_table(
        [f"{len(texts):,} essays", "Read otherwise", "Same answer", "Mean move", "Most"], rows
    )


def sureness(run: Run, groups: dict[str, list[Essay]]) -> None:
    """The top probability and, for L1s that the run knows, how often it is right."""
    held_out = run.predictions(run.scoring_models[0], prompt_withheld=True)
    bar, columns = threshold(held_out, run.labels), [f"p_{label}" for label in run.labels]
    tables = {"Held out": (held_out["gold"].to_numpy(), held_out[columns].to_numpy())}
    for name, essays in groups.items():
        scored = [list(run.score(essay.text).probabilities.values()) for essay in essays]
        tables[name] = np.array([essay.l1 for essay in essays]), np.array(scored)
    rows = []
    for name, (gold, table) in tables.items():
        row = [name, len(gold), f"{table.max(axis=1).mean():.3f}", "", ""]
        if set(gold) <= set(run.labels):
            right = np.array(run.labels)[table.argmax(axis=1)] == gold
            lists = [prediction_set(dict(zip(run.labels, p, strict=True)), bar) for p in table]
            inside = np.mean([l1 in own for l1, own in zip(gold, lists, strict=True)])
            row[3:] = f"{right.mean():.1%}", f"{inside:.1%}"
        rows.append(row)
    print_table(["Essays", "n", "Mean top probability", "Right", "In the shortlist"], rows)


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trust", description=__doc__)
    parser.add_argument("corpus", help="essays from elsewhere")
    parser.add_argument("--join", help="a table of their writers")
    parser.add_argument("--writer-column")
    parser.add_argument("--run")
    parser.add_argument("--retype", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    run, kupa = load_run(args.run), read_corpus("kupa-keys").essays
    options = ReadOptions(join=args.join, writer_column=args.writer_column)
    other = read_corpus(args.corpus, options).essays
    if args.retype:
        stability(run, [essay.text for essay in kupa])
        stability(run, [essay.text for essay in other if len(essay.text.split()) >= 100])
    known = [essay for essay in other if essay.l1 in run.labels]
    groups = {"KUPA-KEYS, small L1s": [essay for essay in kupa if essay.l1 not in run.labels]}
    groups["Elsewhere, known L1s"] = known
    for l1 in sorted({essay.l1 for essay in known}):
        own = [essay for essay in known if essay.l1 == l1]
        groups[f"Elsewhere, {l1} ({len({essay.writer for essay in own})} writers)"] = own
    sureness(run, groups)


if __name__ == "__main__":
    main()
