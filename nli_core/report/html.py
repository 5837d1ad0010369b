"""The report as one HTML file, which runs no script and loads nothing."""

import json
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from nli_core.analysis.mistakes.filters import Filter, ordered, row_texts, select
from nli_core.errors import L1LensError
from nli_core.report.build import Report, build_report
from nli_core.report.outline import credit, outline
from nli_core.run import Run
from nli_core.runs.pseudonyms import hide_unknown_labels

_EXAMPLES = 20
_ADDRESS = re.compile(r"[^\s@]+@[^\s,]+")


def render_html(run: Run, *, include_text: bool = False, word: Callable[[str], str] = str) -> str:
    """The report with its charts, and `build_report`'s data, less all ids, in `#report-data`.

    `include_text` adds the essays behind the most confident errors. `word` is `build_report`'s.
    """
    # Altair takes a second to import, which the text report has no need to wait for.
    import jinja2

    from nli_core.report.figures import figures

    if include_text and not run.texts():
        raise L1LensError(
            "The run's essays are not on this machine, so the report cannot include them. "
            "Fetch the corpus, use a run that kept its text, or write the report without text."
        )
    report = _without_ids(build_report(run, word=word))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    return template.render(
        report=report,
        own=next(row for row in report["models"] if row["model"] == report["model"]),
        sections=outline(report),
        figures=figures(run, report),
        credit=credit(report),
        examples=_examples(run, report["model"]) if include_text else [],
        data=json.dumps(report, allow_nan=False).replace("<", "\\u003c"),
    )


def _without_ids(report: Report) -> Report:
    """The file is made to be sent round, and an id may be a name or an e-mail address."""
    for check in report["audit"]:
        for row in check["table"] or ():
            row.pop("id", None)
            row.pop("writer", None)
    for row in report["slices"]["worst"]:  # A kept column may name each class's teacher.
        row |= {k: _ADDRESS.sub("(an address)", v) for k, v in row.items() if isinstance(v, str)}
    if small := report["corpus"]["small_labels"]:
        report["corpus"]["small_labels"] = hide_unknown_labels(small)
    return report


def _examples(run: Run, model: str) -> list[dict[Any, Any]]:
    wrong = select(run.predictions(model), Filter(outcome="wrong"))
    rows = ordered(wrong.assign(text=row_texts(wrong, run.texts())), "confidently-wrong")
    return rows[rows["text"] != ""].head(_EXAMPLES).fillna({"confidence": 0}).to_dict("records")
