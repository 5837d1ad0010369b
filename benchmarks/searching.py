"""Search and contrast at TOEFL11's size: `python -m benchmarks.searching`.

KUPA-KEYS's parses are repeated, as new writers, up to TOEFL11's number of tokens. So the token
table has the right size, but a smaller vocabulary than a real corpus of that size would have.
"""

import sys
from functools import partial
from string import ascii_lowercase

import numpy as np
import pandas as pd

from benchmarks import kupa
from benchmarks.measuring import machine, print_table, timed, verdict
from nli_core.analysis.inference.frequency import LEVEL, Cells, difference, users
from nli_core.runs.rows import essay_table
from nli_core.search.contrasting import contrast
from nli_core.search.index import Index
from nli_core.search.inventory import inventory_of
from nli_core.search.searching import Search

_TOKENS, _L1S, _SHUFFLES = 4_400_000, 11, 1000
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
    """The index, with eleven L1s and eight prompts dealt at random."""
    parsed = kupa.parse(kupa.largest(8))
    parsed *= -(-_TOKENS // sum(len(one.starts) for one in parsed))
    rng, ids = np.random.default_rng(0), [str(number) for number in range(len(parsed))]
    columns = {"gold": _L1S, "prompt": 8, "level": 3}
    dealt = {name: rng.integers(n, size=len(ids)).astype(str) for name, n in columns.items()}
    essays = pd.DataFrame({"id": ids, "writer": ids, **dealt})
    return Index(essays, parsed, sorted(set(essays["gold"])))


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
        found += not contrast(index, index.labels[turn % len(index.labels)]).findings.empty
    return [*rows, ["Contrasts of one L1 with the rest", f"{found} of 100"]]


def answer(index: Index, query: str) -> int:
    """All that the page asks for: the rates, the test, the forms and a sorted page of lines."""
    found = Search(index, query)
    _ = found.answer, found.warnings, found.forms(most=7), found.lines(None, "left", slice(15))
    return found.hits


def main() -> None:
    """Print the CPU time of each query, the median of three, and fail if a target is missed."""
    seconds, index = timed(tiled)
    print(f"{machine()}\n{len(index.essays):,} essays, {len(index):,} tokens, in {seconds:.1f} s")
    cases = [(f"`{query}`".replace("|", "\\|"), query, _USUAL_SECONDS) for query in _USUAL]
    cases += [(name, query, _WORST_SECONDS) for name, query in _WORST.items()]
    rows, met = [], True
    for name, query, target in cases:
        seconds, hits = sorted(timed(partial(answer, index, query)) for _ in range(3))[1]
        met &= seconds < target
        rows.append([name, f"{hits:,}", f"{seconds:.2f}", f"{target}: {verdict(seconds < target)}"])
    for name, other in (("The first contrast", None), ("A later contrast", "1")):
        rows.append([name, "", f"{timed(partial(contrast, index, '0', other))[0]:.2f}", ""])
    print_table(["Query", "Hits", "CPU seconds", "Target"], rows)
    print_table(["With shuffled L1s", "Finds something"], false_alarms())
    sys.exit(not met)


if __name__ == "__main__":
    main()
