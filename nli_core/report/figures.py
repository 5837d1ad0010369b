"""The charts of the HTML report, drawn by the dashboard's own builders."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from nli_core.analysis import about
from nli_core.analysis.confidence.calibration import accuracy_by_coverage
from nli_core.analysis.mistakes import slices
from nli_core.analysis.mistakes.confusion import cells, order_by_language_family
from nli_core.analysis.scores.leaderboard import main_models
from nli_core.charts import confidence, estimates, scores, studies
from nli_core.charts.confusion import matrix_chart
from nli_core.charts.images import Chart, to_svg
from nli_core.report.build import Report
from nli_core.run import Run
from nli_core.summaries.studies import Study

# The widths of charts, in pixels.
_HALF, _WHOLE = 340, 800
_ANNOTATED = 270  # Leaves room for names on the left and figures on the right.
_MOST_SLICES_DRAWN = 25
_LARGEST_MATRIX = 50  # Beyond this no cell can be read on a page, and the table has to do.

_Chart = tuple[str, str, Chart]


@dataclass(frozen=True)
class Figure:
    """A chart as SVG. A `wide` one has a row to itself."""

    caption: str
    svg: str
    wide: bool


def figures(run: Run, report: Report) -> dict[str, list[Figure]]:
    """The figures of each section and finding, by its key."""
    drawn: dict[str, list[Figure]] = {}
    for part in (_scores, _errors, _confidence, _studies, _findings):
        for key, caption, chart in part(run, report):
            wide = key in ("size", "length") or (key == "confusions" and len(run.labels) > 12)
            if wide:
                width = _WHOLE
            elif key.startswith(("slices", "sets", "findings")):
                width = _ANNOTATED
            else:
                width = _HALF
            figure = Figure(caption, to_svg(chart, width), wide)
            drawn.setdefault(key, []).append(figure)
    return drawn


def _scores(run: Run, report: Report) -> Iterator[_Chart]:
    models = pd.DataFrame([*report["models"], *report["sentence_models"]])
    models = models[models["model"].isin(main_models(list(models["model"])))].reset_index(drop=True)
    baselines = pd.DataFrame.from_dict(report["baselines"], orient="index")
    for metric in ("macro_f1", "accuracy"):
        chart = scores.model_chart(models, baselines, metric, run.sentence_models)
        yield "models", f"{scores.TITLES[metric]}, with 95% intervals", chart
    classes = pd.DataFrame(report["per_l1"]).set_index("label").astype(float).reset_index()
    classes = classes.astype({"n": int, "n_predicted": int}).query("n > 0")
    for metric in ("precision", "recall"):
        chart = scores.class_chart(classes, metric, run.labels)
        yield "classes", f"{scores.TITLES[metric]}, with the number of essays behind it", chart


def _errors(run: Run, report: Report) -> Iterator[_Chart]:
    models = [report["model"], *run.sentence_models[:1]]
    for model in models if len(run.labels) <= _LARGEST_MATRIX else []:
        chart = matrix_chart(
            cells(run.predictions(model), run.labels), order_by_language_family(run.labels)
        )
        yield "confusions", f"{model}: percent of each true L1", chart
    overall = next(row for row in report["models"] if row["model"] == report["model"])["accuracy"]
    for column in ("corpus", "prompt", "level"):
        table = pd.DataFrame(report["slices"][column])
        if len(table) > 1:
            largest = slices.largest(table, _MOST_SLICES_DRAWN)
            caption = f"Accuracy by {column}"
            if len(table) > len(largest):
                caption += f", the {len(largest)} largest of {len(table):,}"
            chart = estimates.slices_chart(largest, overall, about.chance(run))
            yield "slices", caption, chart


def _confidence(run: Run, report: Report) -> Iterator[_Chart]:
    chance = about.chance(run)
    chart: Chart
    for found in report["calibration"][:1]:
        model = found["model"]
        chart = confidence.reliability_chart(pd.DataFrame(found["reliability"]), chance)
        yield "calibration", f"{model}: accuracy against confidence, with bin sizes", chart
        table = accuracy_by_coverage(run.predictions(model), run.labels)
        unit = "sentences" if model in run.sentence_models else "essays"
        chart = confidence.abstention_chart(table, chance, unit)
        yield "calibration", f"{model}: accuracy when it may abstain", chart
    sets = report["conformal"]
    if sets:
        chart = estimates.coverage_chart(pd.DataFrame(sets["by_label"]), sets["target"], run.labels)
        yield "sets", "Coverage by L1", chart
        yield "sets", "Set sizes", confidence.set_sizes_chart(pd.DataFrame(sets["sizes"]), "essays")


def _studies(run: Run, report: Report) -> Iterator[_Chart]:
    for key, found in report["studies"].items():
        study = Study(**found | {"table": pd.DataFrame(found["table"])})
        for caption, chart in studies.charts(study).values():
            yield key, caption, chart


def _findings(run: Run, report: Report) -> Iterator[_Chart]:
    for finding in report["findings"]:
        if finding["table"]:
            chart = estimates.finding_chart(finding["key"], pd.DataFrame(finding["table"]))
            yield f"findings-{finding['key']}", finding["claim"], chart
