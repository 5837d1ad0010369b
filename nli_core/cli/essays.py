"""Scoring essay files for `l1lens score`, and printing the results as text, JSON or CSV."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from textwrap import fill

from typer import Exit

from nli_core.cli.output import in_flags, print_json, print_table, say, without_controls
from nli_core.corpus.formats.documents import FORMATS, SUFFIXES
from nli_core.formatting.export import to_csv
from nli_core.formatting.wording import listed
from nli_core.options import ReadOptions
from nli_core.patterns import library
from nli_core.results import TWO_READINGS, Score
from nli_core.run import Run, load_run
from nli_core.scoring.batch import FileResult, results_table, score_file, score_record
from nli_core.scoring.caveats import caveats, doubts
from nli_core.scoring.classroom import (
    by_explanation,
    by_pattern,
    commonest,
    identical,
    marks_summary,
)
from nli_core.scoring.marking import has_patterns, named_l1
from nli_core.scoring.phrases import phrase_of
from nli_core.scoring.reasons import no_reasons
from nli_core.system.progress import Progress

_WIDTH = 100
_REASONS_AMONG_MANY = 2


def score_essays(
    run_path: Path | None,
    files: list[str],
    *,
    model: str | None,
    options: ReadOptions,
    l1: str | None,
    patterns: list[Path],
    as_essay: str | None,
    json: bool,
    csv: bool,
) -> None:
    """Score the files and print the results. The parameters are the flags of `l1lens score`."""
    run = load_run(run_path)
    score_one = partial(
        score_file,
        run.scorer,
        model=run.scorer.scoring_model(model),  # Named, it is the only one that a fold must fit.
        options=options,
        l1=named_l1(run, l1),
        library=library(*patterns),
        as_essay=as_essay,
        progress=_first_stage_notice(),
        every_model=json,  # Only JSON shows the other models' answers.
    )
    _report(run, _results(files, score_one), json, csv)


def _first_stage_notice() -> Progress:
    """Only an edited corpus essay takes long. Bars would cut into the results, so say it once."""
    said = False

    def notice(stage: str, done: int, total: int) -> None:
        nonlocal said
        if not said:
            say("Fitting the model that held this essay out, which takes a while.")
            said = True

    return notice


def _report(run: Run, found: Iterator[FileResult], json: bool, csv: bool) -> None:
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
    for name in names:
        inside = sorted(Path(name).glob("[!.~]*"))
        essays = [file for file in inside if file.suffix.lower() in SUFFIXES]
        others = [file.name for file in inside if file not in essays]
        if essays and others:
            say(f"Warning: not read in {name}, for their type: {listed(others, 20)}.")
        yield from [str(file) for file in essays] or [name]


def _print_results(run: Run, results: list[FileResult], csv: bool) -> None:
    scored = {result.name: result.score for result in results if result.score}
    if csv:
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
    label, reasons = score.l1 or score.predicted, run.reasons(score)[:most]
    print(
        without_controls(
            f"What goes with {label}:" if reasons else in_flags(no_reasons(run, label))
        )
    )
    for reason in reasons:
        _print_item("- ", reason)


def _print_patterns(run: Run, score: Score) -> None:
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
