"""Testing the essays of a stored run, so that it can give reasons."""

import os

from nli_core.corpus import Source
from nli_core.progress import Progress, reporting
from nli_core.run import Run, load_run
from nli_core.runs.parses import parse_essays
from nli_core.runs.texts import join_corpus
from nli_core.runs.writing import amended_run
from nli_core.scoring.establishing import find_signs
from nli_core.sharing import ALL_CORES


def add_reasons(
    run: str | os.PathLike[str] | Run,
    corpus: Source | None = None,
    *,
    jobs: int = ALL_CORES,
    progress: Progress | bool = True,
) -> Run:
    """Find what goes with each L1, as training does. A run without its text needs `corpus`."""
    path = (run if isinstance(run, Run) else load_run(run)).path
    with amended_run(path) as draft, reporting(progress) as report:
        old = load_run(path)
        texts = None if corpus is None else join_corpus(old.essays, old.info, corpus)
        parsed = parse_essays(old, texts, jobs=jobs, progress=report)
        split = old.info["evaluation"]["kind"] == "split"
        draft.table("reasons", find_signs(old.essays, parsed, old.language, split=split))
    return load_run(path)
