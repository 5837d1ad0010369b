"""Scoring an essay, against parsing it with spaCy and doing nothing more."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import Result, fastest
from nli_core.annotate.parser import load
from nli_core.corpus import read_corpus
from nli_core.run import load_run
from nli_core.runs.parses import parser_of

_TARGET = 2
_WORDS, _ESSAYS = 400, 20


def measure(run_folder: Path) -> Iterator[Result]:
    """Mean over texts of 400 words, cut from essays that the run lacks, with models loaded."""
    run = load_run(run_folder)
    unseen = [essay for essay in read_corpus("kupa-keys").essays if essay.l1 not in run.labels]
    words = [word for essay in unseen for word in essay.text.split()]
    texts = [" ".join(words[at : at + _WORDS]) for at in range(0, _ESSAYS * _WORDS, _WORDS)]
    run.score(texts[0])
    nlp = load(parser_of(run).folder)
    times = [fastest(partial(run.score, text), partial(nlp, text), rounds=5) for text in texts]
    ours, reference = np.mean(times, axis=0).tolist()
    yield Result(
        "Scoring an essay",
        ours,
        reference,
        f"{ours / reference:.2f}x spaCy's time",
        f"at most {_TARGET}x",
        ours <= _TARGET * reference,
        [f"{len(texts)} texts of {_WORDS} words; spaCy runs {', '.join(nlp.pipe_names)}"],
    )
