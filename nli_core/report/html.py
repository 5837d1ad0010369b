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
    """Make the report as one HTML page with its charts, as `l1lens report --html` writes it.

    The page runs no script and loads nothing. It is made to be sent round, so it holds no essay's
    or writer's id. The rest of `build_report`'s data is in its element `#report-data`, as JSON.

    Parameters
    ----------
    run : Run
        A run with at least one model.
    include_text : bool, default=False
        Also quote the 20 essays that the default model gets most confidently wrong.
    word : callable, default=str
        Writes the audit's remedies. By default they name options as Python does.

    Returns
    -------
    str
        The page. Save it as UTF-8.

    Raises
    ------
    L1LensError
        If the run has no model, or `include_text` is set and its essays are not at hand.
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
    for place, row in enumerate(report["doubtful_labels"]["writers"], 1):
        row["writer"] = f"No. {place}"
    report["doubtful_labels"]["method"] += " Their ids are on the Audit page, and not in this file."
    # A kept column may name each class's teacher.
    report["slices"] = _without_addresses(report["slices"])
    report["audit"] = [
        _without_addresses(check) if check["key"] == "slices" else check
        for check in report["audit"]
    ]
    corpus = report["corpus"]
    if corpus["small_labels"]:
        corpus["small_labels"] = hide_unknown_labels(corpus["small_labels"])
    return report


def _without_addresses(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_addresses(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_addresses(item) for item in value]
    return _ADDRESS.sub("(an address)", value) if isinstance(value, str) else value


def _examples(run: Run, model: str) -> list[dict[Any, Any]]:
    wrong = select(run.predictions(model), Filter(outcome="wrong"))
    wrong = wrong.assign(text=row_texts(wrong, run.texts()))
    surest = ordered(wrong[wrong["text"] != ""], "confidently-wrong").head(_EXAMPLES)
    return surest.fillna({"confidence": 0}).to_dict("records")
