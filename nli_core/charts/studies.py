"""The charts of the three studies."""

import altair as alt
import pandas as pd

from nli_core.analysis.scores.leaderboard import REFERENCE
from nli_core.analysis.scores.studies import POOLED
from nli_core.charts import palette
from nli_core.charts.length import level, score_axis, slanted
from nli_core.charts.scores import TITLES, dot_chart, dots, gap_chart, verdict_hues
from nli_core.notation import percent, score, with_interval
from nli_core.summaries.studies import Study

_ALL_GROUPS = "all groups"


def charts(study: Study, metric: str = "accuracy") -> dict[str, tuple[str, alt.LayerChart]]:
    """A study's charts by name, each with its title. `metric` applies to the study of length."""
    if study.key == "ablation":
        return {
            "ablation-without": ("Change in macro-F1 without each group", _without_chart(study)),
            "ablation-alone": ("Macro-F1 with each group alone", _alone_chart(study)),
        }
    if study.key == "size":
        return {"learning-curve": ("Macro-F1 by training writers", _size_chart(study))}
    title = f"{TITLES[metric]} on the same essays, cut short"
    return {"controlled-length": (title, _length_chart(study, metric))}


def _without_chart(study: Study) -> alt.LayerChart:
    """What the ablation loses without each group."""
    table = _kind(study, "without")
    return gap_chart(table, _ALL_GROUPS, "Change in macro-F1 without the group", clickable=False)


def _alone_chart(study: Study) -> alt.LayerChart:
    """What the ablation reaches with each group alone, between chance and all groups."""
    own = _kind(study, "only")
    table = dots(own, "model", "macro_f1").assign(hue=verdict_hues(own))
    table["text"] = table["value"].map(score) + ", " + own["verdict"]
    whole = study.table.loc[study.table["verdict"] == REFERENCE, "macro_f1"].iloc[0]
    rules = {"chance": study.chance, _ALL_GROUPS: whole}
    ends = 0, max(table["high"].max(), *rules.values())
    return dot_chart(table, "Macro-F1 with the group alone", ends, ".1~f", rules, clickable=False)


def _kind(study: Study, kind: str) -> pd.DataFrame:
    return study.table[study.table["kind"] == kind].rename(columns={"group": "model"})


def _size_chart(study: Study) -> alt.LayerChart:
    """Macro-F1 against the training writers, on which each doubling is as wide as the next."""
    table = _points(study.table, "macro_f1").assign(writers=study.table["training_writers"].round())
    sizes = sorted(set(table["writers"]))
    x = alt.X(
        "writers:Q",
        title="Training writers (log scale)",
        scale=alt.Scale(type="log", domain=[sizes[0] / 1.25, sizes[-1] * 1.25], nice=False),
        axis=alt.Axis(values=sizes, format=",.0f", grid=False, labelOverlap=False),
    )
    return _curve(table.assign(joined=True), x, "macro_f1", study.chance)


def _length_chart(study: Study, metric: str) -> alt.LayerChart:
    """A score on the first sentences, the whole essays, and a writer's essays together."""
    table = _points(study.table, metric).assign(joined=study.table["setting"] != POOLED)
    table["step"] = table["name"].str.extract(r"^First (\d+)?", expand=False).fillna("1")
    table["step"] = table["step"].where(table["name"].str.startswith("First"), table["name"])
    x = alt.X(
        "step:N",
        sort=list(table["step"]),
        title="Sentences read from the start",
        axis=slanted(table["step"]),
    )
    return _curve(table, x, metric, study.chance)


def _points(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    write = percent if metric == "accuracy" else score
    return dots(table, "name", metric).assign(
        text=table[metric].map(("{:.0%}" if metric == "accuracy" else "{:.3f}").format),
        interval=[with_interval(row, metric, write) for row in table.to_dict("records")],
    )


def _curve(table: pd.DataFrame, x: alt.X, metric: str, chance: float) -> alt.LayerChart:
    hue = palette.ACCENT
    base = alt.Chart(table).encode(
        x=x,
        tooltip=[
            alt.Tooltip("name", title="Setting"),
            alt.Tooltip("interval", title=TITLES[metric]),
            alt.Tooltip("n", format=","),
        ],
    )
    y = score_axis(metric, 1.08 * max(table["high"].max(), chance))
    layers = [
        *level("chance", chance, metric, palette.MUTED),
        base.mark_rule(color=hue, opacity=0.35, strokeWidth=6, strokeCap="round").encode(
            y="low:Q", y2="high:Q"
        ),
        base.transform_filter("datum.joined").mark_line(color=hue).encode(y="value:Q"),
        base.mark_circle(color=hue, size=80, opacity=1).encode(y=y),
        base.mark_text(dy=-12, color=palette.INK, aria=False).encode(y="high:Q", text="text:N"),
    ]
    return alt.LayerChart(layer=layers, height=290)
