"""`l1lens report`, and the summary that follows a command which wrote a run.

Each function imports what it needs, so that `l1lens --help` does not wait for pandas.
"""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nli_core.cli.options import Json
from nli_core.cli.output import in_flags, print_json, print_table, say, without_controls
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted

if TYPE_CHECKING:
    from nli_core.run import Run


def report(
    run: Annotated[
        Path | None, Argument(metavar="[RUN]", help="A run folder; by default the shipped run.")
    ] = None,
    json: Json = False,
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the report as one HTML file that opens offline."),
    ] = None,
    with_text: Annotated[
        bool, Option("--with-text", help="Let the HTML file quote essays.")
    ] = False,
) -> None:
    """Report a run's scores, where and why it goes wrong, and audit it for leaks."""
    from nli_core.report import build_report, render_html, render_text
    from nli_core.run import load_run

    opened = load_run(run)
    if html:
        if (html.is_file() or html.is_dir()) and html.suffix.lower() not in (".html", ".htm"):
            raise L1LensError(f"--html would replace {html}. Give a name that ends in .html.")
        page = render_html(opened, include_text=with_text, word=in_flags)
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(page, encoding="utf-8")
        say(f"Wrote {html}")
    if json:
        print_json(build_report(opened, word=in_flags))
    elif not html:
        print(without_controls(render_text(build_report(opened, word=in_flags))), end="")


def print_outcome(run: Run) -> None:
    """Print each model's held-out scores, and where to go next."""
    from nli_core.analysis import about
    from nli_core.analysis.scores import published
    from nli_core.analysis.scores.leaderboard import main_models
    from nli_core.analysis.scores.metrics import summary
    from nli_core.summaries.about import coverage
    from nli_core.summaries.audit import check_corpora
    from nli_core.summaries.corpora import compare_corpora

    comparable = published.comparable(run.info)
    rows = []
    essay_models = run.models if comparable else main_models(run.models)
    for model in [*essay_models, *run.sentence_models]:
        found = summary(run.predictions(model))
        row = [
            model,
            f"{int(found['n']):,}",
            f"{found['accuracy']:.3f}",
            f"{found['macro_f1']:.3f}",
            f"{found['macro_f1_low']:.3f} to {found['macro_f1_high']:.3f}",
        ]
        if comparable:
            row.append(str(published.MACRO_F1.get(model, "")))
        rows.append(row)
    headers = ["Model", "n", "Accuracy", "Macro-F1", "95% interval"]
    if comparable:
        headers.append("Published macro-F1")
    print_table(headers, rows)
    print(
        f"\nChance is {about.chance(run):.3f}, with {counted(len(about.tested_labels(run)), 'L1')}."
    )
    covered = coverage(run)
    if covered:
        print(without_controls(covered))
    check = check_corpora(run)
    if check and check.status == "warning":
        print(without_controls(check.summary))
    crossed = compare_corpora(run)
    if crossed:
        print(without_controls(crossed.answer))
    say(f'Wrote {run.path}. Browse it with: l1lens dashboard --runs "{run.path.parent}"')


def print_studies(run: Run) -> None:
    """Print each study's question and answer, and where the rest is."""
    from nli_core.summaries.studies import studies

    for study in studies(run):
        print(
            study.question, textwrap.fill(without_controls(study.answer), 88), sep="\n", end="\n\n"
        )
    say(f'Added the studies to {run.path}. For their tables: l1lens report "{run.path}"')
