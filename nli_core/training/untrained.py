"""A run with essays and no model, which is how the dashboard keeps a corpus to search."""

import os
from pathlib import Path

from nli_core.annotate.choosing import choose_parser
from nli_core.annotate.preparing import CURRENT
from nli_core.corpus import ReadOptions, Source
from nli_core.corpus.duplicates import with_copy_groups
from nli_core.run import Run
from nli_core.runs.provenance import write_corpus
from nli_core.runs.writing import new_run
from nli_core.schema import TRAINING_ONLY, UNTRAINED
from nli_core.scoring.recording import record_essays
from nli_core.searchable import load_corpus
from nli_core.system.progress import Progress, reporting
from nli_core.system.threads import ALL_CORES


def add_corpus(
    corpus: Source | list[Source],
    out: str | os.PathLike[str],
    *,
    read_options: ReadOptions | None = None,
    language: str | None = None,
    spacy_model: str | None = None,
    jobs: int = ALL_CORES,
    progress: Progress | bool = True,
) -> Run:
    """Parse a corpus without training on it, and write a run for the Search and Languages pages.

    Parameters
    ----------
    corpus : path, DataFrame, str or list
        The essays, as for `nli_core.load_corpus`.
    out : str or path
        The run folder to write. It keeps the essays' text.
    read_options, language, spacy_model, jobs, progress
        As for `nli_core.train`.

    Returns
    -------
    Run
        The new run, which has no model.

    Raises
    ------
    L1LensError
        If the corpus cannot be read, or `out` is taken or cannot be written.
    """
    loaded = load_corpus(
        corpus, read_options=read_options, language=language, spacy_model=spacy_model
    )
    with new_run(Path(out)) as draft, reporting(progress) as report:
        parser = choose_parser(loaded.corpus, loaded.options.language, spacy_model, report)
        draft.info = {
            "labels": loaded.labels,
            "models": [],
            "sentence_models": [],
            "recipes": {},
            "settings": {"language": parser.language},
            "preparation": CURRENT,
            "evaluation": {"kind": UNTRAINED},
        }
        write_corpus(draft, loaded.corpus, loaded.options, keep_text=True)
        essays = loaded.corpus.essays
        table = with_copy_groups(loaded.essays, (essay.text for essay in essays))
        table = table.assign(fold=TRAINING_ONLY)
        record_essays(draft, essays, table, parser, keep_text=True, jobs=jobs, progress=report)
        draft.table("essays", table)
    return Run.open(out)
