"""`l1lens score`. Its functions import what they use, so that `--help` starts at once."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nli_core.cli.options import Force, Json, NoText, Out, with_options
from nli_core.cli.output import in_flags, print_json, print_table, say, without_controls
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions
from nli_core.progress import Progress
from nli_core.wording import listed

if TYPE_CHECKING:
    from nli_core.results import Score
    from nli_core.run import Run
    from nli_core.scoring.batch import FileResult

_WIDTH = 100
_REASONS_AMONG_MANY = 2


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
    from nli_core.run import load_run

    opened = load_run(run)
    if out is not None:
        from nli_core.cli.reporting import print_outcome
        from nli_core.scoring.transfer import score_corpus

        if len(files) > 1:
            raise L1LensError("--out takes one labelled corpus. Name one, or leave --out off.")
        if as_essay is not None:
            raise L1LensError("--as-essay is for single essays. Leave it off, or leave --out off.")
        keep = not no_text
        print_outcome(
            score_corpus(opened, files[0], out, keep_text=keep, force=force, read_options=options)
        )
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

    from nli_core.patterns import library
    from nli_core.scoring.batch import score_file
    from nli_core.scoring.marking import named_l1

    score_one = partial(
        score_file,
        opened.scorer,
        model=opened.scorer.scoring_model(model),  # Named, it is the only one that a fold must fit.
        options=options,
        l1=named_l1(opened, l1),
        library=library(*patterns or []),
        as_essay=as_essay,
        progress=_first_stage_notice(),
    )
    _score_essays(opened, _results(files, score_one), json, csv)


def _first_stage_notice() -> Progress:
    """Only an edited corpus essay takes long. Bars would cut into the results, so say it once."""
    said = False

    def notice(stage: str, done: int, total: int) -> None:
        nonlocal said
        if not said:
            say("Fitting the model that held this essay out, which takes a while.")
            said = True

    return notice


def _score_essays(run: Run, found: Iterator[FileResult], json: bool, csv: bool) -> None:
    from nli_core.scoring.batch import score_record
    from nli_core.scoring.caveats import caveats, doubts
    from nli_core.scoring.classroom import identical

    results = []
    trust: dict[bool, list[str]] = {}  # For essays that the model was trained on, and for others.
    for result in found:
        results.append(result)
        score = result.score
        if score is None:
            _remark("Error", result.name, str(result.error))
            continue
        if score.seen_in_training not in trust:
            trust[score.seen_in_training] = caveats(run, score.model, score)
        if json:
            record = score_record(run, score)
            print_json({"file": result.name, **record, "caveats": trust[score.seen_in_training]})
        else:
            for doubt in doubts(score):
                _remark("Warning", result.name, doubt)
    for name, *others in identical({r.name: r.score for r in results if r.score}):
        say(f"Warning: {name} has the same text as {listed(others)}.")
    if not json:
        _print_results(run, results, csv)
        if trust:
            say("\n", "\n".join(trust.get(False) or trust[True]))
    if any(result.score is None for result in results):
        raise Exit(2)


def _remark(kind: str, name: str, message: str) -> None:
    named = f"“{name}”" in message or message.startswith(f"{name} ")
    say(f"{kind}: {message}" if named else f"{kind}: {name}: {message}")


def _results(
    names: list[str], score_one: Callable[[str, bytes], FileResult]
) -> Iterator[FileResult]:
    from nli_core.corpus.formats.documents import FORMATS
    from nli_core.scoring.batch import FileResult

    for name in _expanded(names):
        try:
            content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        except OSError as error:
            empty = f"It holds no {FORMATS} file"
            cause = empty if Path(name).is_dir() else error.strerror
            yield FileResult(name, error=f"{name} cannot be read. {cause}. Check the path.")
        else:
            yield score_one(name, content).worded(in_flags)


def _expanded(names: list[str]) -> Iterator[str]:
    from nli_core.corpus.formats.documents import SUFFIXES

    for name in names:
        inside = sorted(Path(name).glob("[!.~]*"))
        essays = [file for file in inside if file.suffix.lower() in SUFFIXES]
        others = [file.name for file in inside if file not in essays]
        if essays and others:
            say(f"Warning: not read in {name}, for their type: {listed(others, 20)}.")
        yield from [str(file) for file in essays] or [name]


def _print_results(run: Run, results: list[FileResult], csv: bool) -> None:
    from nli_core.scoring.classroom import commonest

    scored = {result.name: result.score for result in results if result.score}
    if csv:
        from nli_core.export import to_csv
        from nli_core.scoring.batch import results_table

        sys.stdout.buffer.write(to_csv(results_table(run, results)))
    elif len(results) == 1 and scored:
        _print_essay(run, *scored.popitem())
    elif scored:
        rows = [[name, _answer(own), ", ".join(own.candidates)] for name, own in scored.items()]
        print_table(["File", "Likeliest L1", "Shortlist"], rows)
        shared = commonest(scored)
        if shared:
            print()
            rows = [
                [one.pattern.name, str(len(one.matches)), listed(one.matches)] for one in shared
            ]
            print_table(["Pattern", "Essays", "Which"], rows)
        for name, score in scored.items():
            print(without_controls(f"\n{name}"))
            _print_reasons(run, score, _REASONS_AMONG_MANY)


def _answer(score: Score) -> str:
    best = f"{score.predicted} {score.probabilities[score.predicted]:.0%}"
    if not score.is_clear:
        best += " (no clear answer)"
    if score.corpus_essay is None:
        return best
    status = "not held out" if score.seen_in_training else "held out"
    return f"{best}, as corpus essay {score.corpus_essay} ({status})"


def _print_essay(run: Run, name: str, score: Score) -> None:
    from nli_core.results import TWO_READINGS

    print(without_controls(f"{name}: {_answer(score)}\nShortlist: {', '.join(score.candidates)}\n"))
    print_table(
        ["L1", "Probability"], [[l1, f"{score.probabilities[l1]:.1%}"] for l1 in score.ranked]
    )
    _print_patterns(run, score)
    print()
    _print_reasons(run, score)
    label = score.l1 if score.l1 and score.l1 in run.labels else score.predicted
    rows = [[*sentence.figures(label), sentence.text] for sentence in score.sentences]
    print()
    print_table(["On its own", f"Gives to {label}", "Sentence"], rows)
    print(f"\n{fill(TWO_READINGS, _WIDTH)}")


def _print_reasons(run: Run, score: Score, most: int | None = None) -> None:
    from nli_core.scoring.reasons import no_reasons

    label, reasons = score.l1 or score.predicted, run.reasons(score)[:most]
    print(
        without_controls(
            f"What goes with {label}:" if reasons else in_flags(no_reasons(run, label))
        )
    )
    for reason in reasons:
        _print_item("- ", reason)


def _print_patterns(run: Run, score: Score) -> None:
    from nli_core.scoring.classroom import by_explanation, by_pattern, marks_summary
    from nli_core.scoring.marking import has_patterns
    from nli_core.scoring.phrases import phrase_of

    if has_patterns(run):
        print(f"\nIn the text: {marks_summary(score)}.")
    for matches in by_pattern(score.patterns):
        first = matches[0]
        _print_item("- ", f"{first.name} (a habit)" if first.kind == "habit" else first.name)
        for explanation, explained in by_explanation(matches).items():
            _print_item("  ", explanation)
            for match in explained:
                _print_item("    ", phrase_of(score, match))
        if first.background:
            _print_item("  ", first.background)


def _print_item(bullet: str, text: object) -> None:
    print(
        fill(
            without_controls(text),
            _WIDTH,
            initial_indent=bullet,
            subsequent_indent=" " * len(bullet),
        )
    )
