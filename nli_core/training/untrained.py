"""A run with essays and no model, which is how the dashboard keeps a corpus to search."""

import os
from pathlib import Path

from nli_core.annotate.choosing import choose_parser
from nli_core.annotate.preparing import CURRENT
from nli_core.corpus import ReadOptions, Source
from nli_core.corpus.duplicates import with_copy_groups
from nli_core.progress import Progress, reporting
from nli_core.run import Run
from nli_core.runs.provenance import write_corpus
from nli_core.runs.writing import new_run
from nli_core.schema import TRAINING_ONLY, UNTRAINED
from nli_core.scoring.recording import record_essays
from nli_core.searchable import load_corpus
from nli_core.sharing import ALL_CORES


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
    """Parse a corpus, and write the run folder `out` for the Search and Languages pages."""
    read = load_corpus(
        corpus, read_options=read_options, language=language, spacy_model=spacy_model
    )
    with new_run(Path(out)) as draft, reporting(progress) as report:
        parser = choose_parser(read.corpus, read.options.language, spacy_model, report)
        draft.info = {
            "labels": read.labels,
            "models": [],
            "sentence_models": [],
            "recipes": {},
            "settings": {"language": parser.language},
            "preparation": CURRENT,
            "evaluation": {"kind": UNTRAINED},
        }
        write_corpus(draft, read.corpus, read.options, keep_text=True)
        essays = read.corpus.essays
        table = with_copy_groups(read.essays, (e.text for e in essays)).assign(fold=TRAINING_ONLY)
        record_essays(draft, essays, table, parser, keep_text=True, jobs=jobs, progress=report)
        draft.table("essays", table)
    return Run.open(out)
