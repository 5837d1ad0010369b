"""`l1lens score`. It imports the library only when it runs, so that `--help` starts at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nli_core.cli.options import Force, Json, NoText, Out, with_options
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
"""More than loading the libraries, the parser and a run makes."""


@with_options(ReadOptions)
def score(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Text, Word, ODT, RTF, PDF or HTML files, folders of them, "
            "or - for standard input.",
        ),
    ],
    run: Annotated[
        Path | None,
        Option(metavar="RUN", help="The run whose models score; by default the shipped run."),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            help="The model that answers: ensemble (the default), document, stacked, or "
            "content-free, which reads only grammar and punctuation."
        ),
    ] = None,
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print a CSV table, one row per file.")] = False,
    out: Out = None,
    no_text: NoText = False,
    force: Force = False,
    l1: Annotated[
        str | None,
        Option(
            "--l1",
            help="The writer's L1, if you know it, such as German or Deutsch. Shows which of "
            "the essay's patterns go with that L1.",
        ),
    ] = None,
    patterns: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also mark the patterns in this file of your own. Repeatable."),
    ] = None,
    as_essay: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="Treat the text as a version of this essay of the run, and score it with a model "
            "that was not trained on that essay.",
        ),
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Name the likeliest L1 of each essay, and mark its learner errors.

    With --out, score a whole corpus whose L1s are known, and write the result as a new run.
    """
    if out is not None:
        if len(files) > 1:
            raise L1LensError("--out takes one labelled corpus. Name one, or leave --out off.")
        if as_essay is not None:
            raise L1LensError("--as-essay is for single essays. Leave it off, or leave --out off.")
        _score_corpus(run, files[0], out, keep_text=not no_text, force=force, options=options)
        return
    if options != ReadOptions(
        encoding=options.encoding, tracked=options.tracked, keep_all=options.keep_all
    ):
        raise L1LensError(
            "Of the options for reading, only --encoding, --tracked and --keep-all apply to single "
            "essays. Leave the others off, or add --out to score a labelled corpus."
        )
    if json and csv:
        raise L1LensError("--json and --csv cannot be combined. Choose one.")

    with _collecting_garbage_rarely():
        from nli_core.cli.essays import score_essays

        score_essays(
            run,
            files,
            model=model,
            options=options,
            l1=l1,
            patterns=patterns or [],
            as_essay=as_essay,
            json=json,
            csv=csv,
        )


def _score_corpus(
    run: Path | None, corpus: str, out: Path, *, keep_text: bool, force: bool, options: ReadOptions
) -> None:
    """Score a labelled corpus, write the result as the run `out`, and print its outcome."""
    from nli_core.cli.reporting import print_outcome
    from nli_core.run import load_run
    from nli_core.scoring.transfer import score_corpus

    scored = score_corpus(
        load_run(run), corpus, out, keep_text=keep_text, force=force, read_options=options
    )
    print_outcome(scored)


@contextmanager
def _collecting_garbage_rarely() -> Iterator[None]:
    """Put off Python's search for garbage, which would take a seventh of a cold `score`.

    By default it runs after every 700 new objects, and nearly all that start-up makes stay in use.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.freeze()  # Or else all those objects would be searched now.
        gc.set_threshold(*usual)
