"""The charts of a run's studies."""

import altair as alt
import pandas as pd

from nli_core.analysis.scores.studies import POOLED, WHOLE
from nli_core.charts import palette
from nli_core.charts.curves import curve, curve_base, slanting_axis
from nli_core.charts.estimates import dot_chart, dots
from nli_core.charts.scores import TITLES, dots_with_verdicts, gap_chart, number_of
from nli_core.summaries.studies import Study


def charts(study: Study, metric: str = "accuracy") -> dict[str, tuple[str, alt.LayerChart]]:
    """A study's charts by name, each with its title. `metric` applies to the study of length."""
    if study.key == "ablation":
        return _ablation_charts(study)
    if study.key == "size":
        return {"learning-curve": ("Macro-F1 by training writers", _size_chart(study))}
    if study.key == "change":
        flips = "Answers that flip"
        chart = dot_chart(dots(study.table, "name", "flips", ".0%"), flips, ".0%", {})
        return {"changes": (f"{flips} when the essays are changed", chart)}
    title = f"{TITLES[metric]} on the same essays, cut short"
    return {"controlled-length": (title, _length_chart(study, metric))}


def _ablation_charts(study: Study) -> dict[str, tuple[str, alt.LayerChart]]:
    table = study.table.rename(columns={"group": "model"})

    without_title = "Change in macro-F1 without the group"
    without = table[table["kind"] == "without"]
    without_chart = gap_chart(without, "all groups", without_title, clickable=False)

    alone_title = "Macro-F1 with the group alone"
    alone = dots_with_verdicts(table[table["kind"] == "only"], "macro_f1", ".3f")
    whole_f1 = table.loc[table["kind"] == WHOLE, "macro_f1"].iloc[0]
    rules = {"chance": study.chance, "all groups": whole_f1}
    return {
        "ablation-without": (without_title, without_chart),
        "ablation-alone": (alone_title, dot_chart(alone, alone_title, ".3f", rules)),
    }


def _size_chart(study: Study) -> alt.LayerChart:
    """Macro-F1 against the training writers, on which each doubling is as wide as the next."""
    writers = study.table["training_writers"].round()
    x = alt.X(
        "step:Q",
        title="Training writers (log scale)",
        scale=alt.Scale(
            type="log", domain=[writers.min() / 1.25, writers.max() * 1.25], nice=False
        ),
        axis=alt.Axis(values=sorted(set(writers)), format=",.0f", grid=False, labelOverlap=False),
    )
    return _curve_over_steps(study, writers, x, "macro_f1")


def _length_chart(study: Study, metric: str) -> alt.LayerChart:
    """A score on the first sentences, the whole essays, and a writer's essays together."""
    n_sentences = study.table["setting"].str.extract(r"first:(\d+)", expand=False)
    steps = n_sentences.fillna(study.table["name"])
    x = alt.X(
        "step:N", sort=list(steps), title="Sentences read from the start", axis=slanting_axis(steps)
    )
    return _curve_over_steps(study, steps, x, metric)


def _curve_over_steps(study: Study, steps: pd.Series, x: alt.X, metric: str) -> alt.LayerChart:
    number = ".0%" if metric == "accuracy" else number_of(metric)
    rows = dots(study.table, "name", metric, number)
    rows = rows.assign(step=steps, apart=study.table["setting"] == POOLED)
    base = curve_base(rows, x, metric)
    texts = base.mark_text(dy=-12, color=palette.INK, aria=False).encode(y="high:Q", text="text:N")
    return alt.LayerChart(layer=[*curve(base, metric, study.chance), texts], height=290)
