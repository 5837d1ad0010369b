"""Time search and contrast at TOEFL11's size, and count how often their findings are false.

Run `python -m benchmarks.searching`. For the times, KUPA-KEYS's parses are repeated, as new
writers, up to TOEFL11's number of tokens. So the token table has the right size, but a smaller
vocabulary than a real corpus of that size would have.
"""

import math
import os
import sys
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from typing import NamedTuple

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

_TOEFL_TOKENS = 4_400_000
_SHUFFLED_SEARCHES = 1000
_SHUFFLED_CONTRASTS = 100
_CORPORA = os.environ.get("L1LENS_CORPORA", "")
_CONFOUNDED_TRIALS = 100
_CORPORA_WITH_PROMPTS = {
    "MERLIN": ("merlin-text-v1.2-german.zip", ReadOptions()),
    "ELI": ("eli-2017/answer.csv", ReadOptions(join=Path(_CORPORA, "eli-2017/students.csv"))),
}
_USUAL_SECONDS = 0.5
_WORST_SECONDS = 5
_USUAL_QUERIES = [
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
_COMMON_WORDS = "the|to|and|of|a|i|in|it|is|that|,|.|don't|it's|i'm"
_WORST_QUERIES = {
    "The longest gap": "[]{1,30}",
    "Twenty wildcards, with gaps": "*e*{0,2} " * 10 + "* " * 10,
    "Conditions on far heads": "[head.head.head.word=*]{1,3} " * 10,
    "Twenty conditions on heads": "[head.word=*] " * 20,
    "Many wildcards in one word": "|".join(
        f"*{a}*{b}*" for a in "ea" for b in ascii_lowercase[:24]
    ),
    "Common words that split": f"{_COMMON_WORDS}{{0,4}} " * 4 + "[]{1,12}",
    "Twenty common words": "the|to|,|.|a|i " * 20,
}


def build_large_index() -> Index:
    """Index repeated essays, with eleven L1s, eight prompts and three levels dealt at random."""
    originals = kupa.parse(kupa.largest(8))
    with_edits = [replace(essay, edits=_invent_edits(essay)) for essay in originals]
    n_tokens = sum(len(essay.starts) for essay in originals)
    parsed = with_edits * math.ceil(_TOEFL_TOKENS / n_tokens)

    rng = np.random.default_rng(0)
    ids = [str(number) for number in range(len(parsed))]
    essays = pd.DataFrame({"id": ids, "writer": ids})
    for column, n_values in {"gold": 11, "prompt": 8, "level": 3}.items():
        essays[column] = rng.integers(n_values, size=len(ids)).astype(str)
    index = Index(essays, parsed, sorted(set(essays["gold"])))
    return index.with_layer("pattern", library().layer(index))


def _invent_edits(essay: Parsed) -> tuple[Edit, ...]:
    """Make up an insertion before every tenth token."""
    first_letters = np.column_stack([essay.starts, essay.starts + 1])
    token_starts = essay.as_given(first_letters)[:, 0].tolist()
    types = cycle(["M:DET", "M:PREP", "M:PUNCT"])
    return tuple(Edit(start, start, "", "the", next(types), None) for start in token_starts[::10])


def search_as_the_page_does(index: Index, query: str) -> int:
    """Work out the rates, the test, the forms and a sorted page of lines. Return the hits."""
    search = Search(index, query)
    _ = search.answer
    _ = search.warnings
    search.forms(most=7)
    search.lines(None, "left", slice(15))
    return search.hits


def print_times() -> bool:
    """Print the CPU time of each query, the median of three. Return whether all meet the target."""
    seconds, index = timed(build_large_index)
    print(f"{machine()}\n{len(index.essays):,} essays, {len(index):,} tokens, in {seconds:.1f} s")
    cases = []
    for query in _USUAL_QUERIES:
        as_markdown = "`" + query.replace("|", "\\|") + "`"
        cases.append((as_markdown, query, _USUAL_SECONDS))
    for name, query in _WORST_QUERIES.items():
        cases.append((name, query, _WORST_SECONDS))

    rows = []
    all_met = True
    for name, query, target in cases:
        times = []
        for _ in range(3):
            seconds, hits = timed(partial(search_as_the_page_does, index, query))
            times.append(seconds)
        usual_time = median(times)
        met = usual_time < target
        all_met = all_met and met
        outcome = f"{target}: {verdict(met)}"
        rows.append([name, f"{hits:,}", f"{times[0]:.2f}", f"{usual_time:.2f}", outcome])
    for name, other_l1 in (("The first contrast", None), ("A later contrast", "1")):
        seconds, _ = timed(partial(Contrast, index, "0", other_l1))
        rows.append([name, "", "", f"{seconds:.2f}", ""])
    print_table(["Query", "Hits", "First time", "CPU seconds", "Target"], rows)
    return all_met


def print_false_alarms() -> None:
    """Print how often something is found in KUPA-KEYS once its writers' L1s are shuffled."""
    essays = kupa.largest(8)
    index = Index(essay_table(essays), kupa.parse(essays), [])
    rng = np.random.default_rng(0)
    counts = inventory_of(index).counts
    n_writers = users(counts, index.writers)
    cells = Cells.of(index.essays["words"].to_numpy(), index.writers)

    rows = []
    for fewest, most in ((5, 19), (20, 199), (200, len(essays))):
        in_range = np.flatnonzero((n_writers >= fewest) & (n_writers <= most))
        drawn = rng.choice(in_range, _SHUFFLED_SEARCHES)
        n_alarms = 0
        for hits in counts[:, drawn].toarray().T:
            shuffled_l1s = rng.permutation(index.l1)
            if difference(hits, shuffled_l1s, cells).p < LEVEL:
                n_alarms += 1
        share = n_alarms / _SHUFFLED_SEARCHES
        rows.append([f"Searches for what {fewest} to {most} writers use", f"{share:.1%}"])

    n_alarms = 0
    for trial in range(_SHUFFLED_CONTRASTS):
        index.essays["gold"] = rng.permutation(index.essays["gold"])
        l1 = index.labels[trial % len(index.labels)]
        if not Contrast(index, l1).findings.empty:
            n_alarms += 1
    rows.append(["Contrasts of one L1 with the rest", f"{n_alarms} of {_SHUFFLED_CONTRASTS}"])
    print_table(["With shuffled L1s", "Finds something"], rows)


class _Trial(NamedTuple):
    """What one search and contrast of two made-up L1s found."""

    share_of_false_searches: float
    n_false_findings: int
    found_planted_habit: bool


def _run_confounded_trials(index: Index) -> dict[str, list[_Trial]]:
    """Compare two made-up L1s that got different prompts, and differ in nothing else.

    Half of the prompts give a writer the L1 "A" with a chance of 0.8, and the others with 0.2.
    A writer with several prompts goes by the first. One true difference is planted: a habit with
    6 hits in 1,000 words against 2. The trials are returned by the value of `--adjust`.
    """
    rng = np.random.default_rng(0)
    counts = inventory_of(index).counts.tocsc()
    first_prompts = index.essays.groupby(index.writers)["prompt"].transform("first")
    prompt_of_essay, prompts = pd.factorize(first_prompts, use_na_sentinel=False)
    index.labels = ["A", "B"]
    trials: dict[str, list[_Trial]] = {"none": [], "prompt": []}
    for _ in range(_CONFOUNDED_TRIALS):
        chance_by_prompt = rng.permutation(np.resize([0.8, 0.2], len(prompts)))
        draw_by_writer = rng.random(index.writers.max() + 1)
        is_a = draw_by_writer[index.writers] < chance_by_prompt[prompt_of_essay]
        index.essays["gold"] = np.where(is_a, "A", "B")
        habit_hits = rng.poisson(index.essays["words"] * np.where(is_a, 0.006, 0.002))
        drawn = rng.choice(counts.shape[1], 20)
        hits_by_search = counts[:, drawn].toarray().T
        for adjust, results in trials.items():
            contrast = Contrast(index, "A", adjust=adjust)
            results.append(_judge_trial(contrast, is_a, hits_by_search, habit_hits))
    return trials


def _judge_trial(
    contrast: Contrast, is_a: np.ndarray, hits_by_search: np.ndarray, habit_hits: np.ndarray
) -> _Trial:
    cells = contrast.groups.cells
    p_values = np.array([difference(hits, is_a.astype(int), cells).p for hits in hits_by_search])
    # The planted habit is corrected for multiple testing together with the contrast's own tests.
    habit = Surplus(sparse.csr_array(habit_hits[:, None]), cells)
    habit_p = habit.test(is_a, cautious=True)[1]
    habit_q = false_discovery(np.append(contrast.rows["p"], habit_p))[-1]
    return _Trial(float(np.mean(p_values < LEVEL)), len(contrast.findings), habit_q < LEVEL)


def print_confounded_findings() -> None:
    """Print how often prompts are taken for a difference of L1s, and a true difference is found."""
    rows = []
    for name, (file, options) in _CORPORA_WITH_PROMPTS.items():
        corpus = load_corpus(Path(_CORPORA, file), read_options=options)
        for adjust, trials in _run_confounded_trials(corpus.index()).items():
            table = pd.DataFrame(trials)
            figures = [
                f"{table['share_of_false_searches'].mean():.1%}",
                f"{(table['n_false_findings'] > 0).mean():.0%}",
                f"{table['n_false_findings'].mean():.1f}",
                f"{table['found_planted_habit'].mean():.0%}",
            ]
            rows.append([name, adjust, *figures])
    headers = ["Searches with p < 0.05", "Contrasts with a finding", "Findings per contrast"]
    print_table(["Corpus", "`--adjust`", *headers, "Planted habit found"], rows)


def main() -> int:
    """Print the three tables. The exit status is 1 if a query is too slow."""
    all_met = print_times()
    print_false_alarms()
    print_confounded_findings()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
