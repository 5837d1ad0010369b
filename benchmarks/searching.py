"""Search and contrast at TOEFL11's size: `python -m benchmarks.searching`.

KUPA-KEYS's parses are repeated, as new writers, up to TOEFL11's number of tokens. So the token
table has the right size, but a smaller vocabulary than a real corpus of that size would have.
"""

import os
import sys
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks import kupa
from benchmarks.measuring import machine, print_table, timed, verdict
from nli_core import load_corpus
from nli_core.analysis.inference.frequency import (
    LEVEL,
    Cells,
    Surplus,
    difference,
    false_discovery,
    users,
)
from nli_core.annotate.parsed import Edit, Parsed
from nli_core.corpus import ReadOptions
from nli_core.patterns import library
from nli_core.runs.rows import essay_table
from nli_core.search.contrasting import Contrast
from nli_core.search.index import Index
from nli_core.search.inventory import inventory_of
from nli_core.search.searching import Search

_TOKENS, _L1S, _SHUFFLES = 4_400_000, 11, 1000
_CORPORA = os.environ.get("L1LENS_CORPORA", "")
_CONFOUNDINGS = 100
_PROMPTED = {
    "MERLIN": ("merlin-text-v1.2-german.zip", ReadOptions()),
    "ELI": ("eli-2017/answer.csv", ReadOptions(join=Path(_CORPORA, "eli-2017/students.csv"))),
}
_USUAL_SECONDS, _WORST_SECONDS = 0.5, 5
_USUAL = [
    "I think",
    "the",
    "don't",
    "inform*",
    "who|which",
    "[lemma=be] [pos=ADJ]",
    "[pos=NOUN & head.lemma=make]",
    "[pos!=DET]",
    "not only []{0,6} but",
    "[tag=NN & !child.dep=det]",
    "<s> however",
    "[pattern=missing-article]",
    "[error=M:DET]",
]
_COMMON = "the|to|and|of|a|i|in|it|is|that|,|.|don't|it's|i'm"
_WORST = {
    "The longest gap": "[]{1,30}",
    "Twenty wildcards, with gaps": "*e*{0,2} " * 10 + "* " * 10,
    "Conditions on far heads": "[head.head.head.word=*]{1,3} " * 10,
    "Twenty conditions on heads": "[head.word=*] " * 20,
    "Many wildcards in one word": "|".join(
        f"*{a}*{b}*" for a in "ea" for b in ascii_lowercase[:24]
    ),
    "Common words that split": f"{_COMMON}{{0,4}} " * 4 + "[]{1,12}",
    "Twenty common words": "the|to|,|.|a|i " * 20,
}


def tiled() -> Index:
    """The index, with eleven L1s and eight prompts dealt at random, and an edit in ten tokens."""
    parsed = [replace(one, edits=_edits(one)) for one in kupa.parse(kupa.largest(8))]
    parsed *= -(-_TOKENS // sum(len(one.starts) for one in parsed))
    rng, ids = np.random.default_rng(0), [str(number) for number in range(len(parsed))]
    columns = {"gold": _L1S, "prompt": 8, "level": 3}
    dealt = {name: rng.integers(n, size=len(ids)).astype(str) for name, n in columns.items()}
    essays = pd.DataFrame({"id": ids, "writer": ids, **dealt})
    index = Index(essays, parsed, sorted(set(essays["gold"])))
    return index.with_layer("pattern", library().layer(index))


def _edits(parsed: Parsed) -> tuple[Edit, ...]:
    places = parsed.as_given(np.column_stack([parsed.starts, parsed.starts + 1]))[::10, 0].tolist()
    types = cycle(["M:DET", "M:PREP", "M:PUNCT"])
    return tuple(Edit(at, at, "", "the", next(types), None) for at in places)


def false_alarms() -> list[list[str]]:
    """How often something is found in KUPA-KEYS once its writers' L1s are shuffled."""
    essays = kupa.largest(8)
    index = Index(essay_table(essays), kupa.parse(essays), [])
    rng, counts = np.random.default_rng(0), inventory_of(index).counts
    using, cells = (
        users(counts, index.writers),
        Cells.of(index.essays["words"].to_numpy(), index.writers),
    )
    rows = []
    for low, high in ((5, 19), (20, 199), (200, len(essays))):
        drawn = rng.choice(np.flatnonzero((using >= low) & (using <= high)), _SHUFFLES)
        hits = counts[:, drawn].toarray().T
        p = np.array([difference(own, rng.permutation(index.l1), cells).p for own in hits])
        rows.append([f"Searches for what {low} to {high} writers use", f"{(p < LEVEL).mean():.1%}"])
    found = 0
    for turn in range(100):
        index.essays["gold"] = rng.permutation(index.essays["gold"])
        found += not Contrast(index, index.labels[turn % len(index.labels)]).findings.empty
    return [*rows, ["Contrasts of one L1 with the rest", f"{found} of 100"]]


def confounded(index: Index) -> list[list[str]]:
    """Findings where two made-up L1s got different prompts, and differ in nothing else.

    Half of the prompts give a writer the first L1 with a chance of 0.8, and the others with 0.2.
    A writer with several prompts goes by the first. The planted habit has 6 hits in 1,000 words
    against 2, and is corrected together with the contrast's tests.
    """
    rng, counts = np.random.default_rng(0), inventory_of(index).counts.tocsc()
    first = index.essays.groupby(index.writers)["prompt"].transform("first")
    prompt, index.labels = pd.factorize(first, use_na_sentinel=False)[0], ["A", "B"]
    trials: dict[str, list[list[float]]] = {"none": [], "prompt": []}
    for _ in range(_CONFOUNDINGS):
        chance = rng.permutation(np.resize([0.8, 0.2], prompt.max() + 1))[prompt]
        is_a = rng.random(index.writers.max() + 1)[index.writers] < chance
        index.essays["gold"] = np.where(is_a, "A", "B")
        habit = rng.poisson(index.essays["words"] * np.where(is_a, 0.006, 0.002))
        drawn = counts[:, rng.choice(counts.shape[1], 20)].toarray().T
        for adjust, results in trials.items():
            found = Contrast(index, "A", adjust=adjust)
            cells = found.groups.cells
            planted = Surplus(sparse.csr_array(habit[:, None]), cells).test(is_a, cautious=True)[1]
            q = false_discovery(np.append(found.rows["p"], planted))[-1]
            false = np.mean([difference(own, is_a.astype(int), cells).p < LEVEL for own in drawn])
            results.append([float(false), not found.findings.empty, len(found.findings), q < LEVEL])
    forms = ("{:.1%}", "{:.0%}", "{:.1f}", "{:.0%}")
    return [
        [adjust, *map(str.format, forms, np.mean(results, axis=0))]
        for adjust, results in trials.items()
    ]


def statistics() -> None:
    """Print how often findings are false, and whether a true one is found."""
    print_table(["With shuffled L1s", "Finds something"], false_alarms())
    rows = []
    for name, (file, options) in _PROMPTED.items():
        corpus = load_corpus(Path(_CORPORA, file), read_options=options)
        rows += [[name, *row] for row in confounded(corpus.index())]
    headers = ["Searches with p < 0.05", "Contrasts with a finding", "Findings per contrast"]
    print_table(["Corpus", "`--adjust`", *headers, "Planted habit found"], rows)


def answer(index: Index, query: str) -> int:
    """All that the page asks for: the rates, the test, the forms and a sorted page of lines."""
    found = Search(index, query)
    _ = found.answer, found.warnings, found.forms(most=7), found.lines(None, "left", slice(15))
    return found.hits


def speed() -> bool:
    """Print the CPU time of each query, the median of three, and say if all targets are met."""
    seconds, index = timed(tiled)
    print(f"{machine()}\n{len(index.essays):,} essays, {len(index):,} tokens, in {seconds:.1f} s")
    cases = [(f"`{query}`".replace("|", "\\|"), query, _USUAL_SECONDS) for query in _USUAL]
    cases += [(name, query, _WORST_SECONDS) for name, query in _WORST.items()]
    rows, met = [], True
    for name, query, target in cases:
        times = [timed(partial(answer, index, query)) for _ in range(3)]
        (seconds, hits), first = sorted(times)[1], f"{times[0][0]:.2f}"
        met &= seconds < target
        rows.append(
            [name, f"{hits:,}", first, f"{seconds:.2f}", f"{target}: {verdict(seconds < target)}"]
        )
    for name, other in (("The first contrast", None), ("A later contrast", "1")):
        rows.append([name, "", "", f"{timed(partial(Contrast, index, '0', other))[0]:.2f}", ""])
    print_table(["Query", "Hits", "First time", "CPU seconds", "Target"], rows)
    return met


def main() -> None:
    """Fail if a query is too slow."""
    met = speed()
    statistics()
    sys.exit(not met)


if __name__ == "__main__":
    main()
