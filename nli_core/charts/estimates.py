"""Named estimates as dots on their 95% intervals, beside what they are to be judged by."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import marks, palette

_EVIDENCE = {
    "length": ("Sentence accuracy", "chance", ".1%"),
    "spread": ("Difference in effective wrong L1s", "no difference", "+.2f"),
    "families": ("Share of errors (tick: permuted)", None, ".1%"),
    "stacking": ("Stacked − document", "no difference", "+.3f"),
}


def finding_chart(key: str, table: pd.DataFrame) -> alt.LayerChart:
    """The evidence for one of the paper's findings."""
    title, rule, number = _EVIDENCE[key]
    rows = _with_n(dots(table, "name", "value", number))
    if rule is None:
        return dot_chart(rows.assign(reference=table["reference"]), title, number, {})
    return dot_chart(rows, title, number, {rule: table["reference"].iloc[0]})


def coverage_chart(by_label: pd.DataFrame, target: float, labels: Sequence[str]) -> alt.LayerChart:
    """How often the conformal set holds each L1."""
    rows = _with_n(dots(by_label, "label", "coverage", ".0%", labels))
    return dot_chart(rows, "Shortlists with the true L1", ".0%", {f"target {target:.0%}": target})


def slices_chart(table: pd.DataFrame, overall: float, chance: float) -> alt.LayerChart:
    """The table of `accuracy_by`, beside the overall accuracy and chance."""
    rows = _with_n(dots(table, "value", "accuracy", ".0%"))
    rules = {"chance": chance, "overall": overall}
    return dot_chart(rows, "Accuracy", ".0%", rules, clickable=True)


def usage_chart(usage: pd.DataFrame, labels: Sequence[str]) -> alt.LayerChart:
    """The share of each L1's writers who use a feature."""
    rows = dots(usage.assign(n=usage["writers"]), "label", "share", ".0%", labels)
    rows["text"] = usage["users"].map("{:,} of ".format) + usage["writers"].map("{:,}".format)
    return dot_chart(rows, "Writers who use it", ".0%", {})


def _with_n(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(text=rows["text"] + rows["n"].map(" (n = {:,})".format))


def dots(
    table: pd.DataFrame, key: str, metric: str, number: str, labels: Sequence[str] = ()
) -> pd.DataFrame:
    """One metric of a table as `key, name, n, value, low, high, text, hue`.

    `number` is the format of `text`. With a run's `labels`, the keys are L1s and take its colours.
    """
    prefix = f"{metric}_" if f"{metric}_low" in table else ""
    columns = {"key": key, "name": key, "n": "n", "value": metric}
    columns |= {end: prefix + end for end in ("low", "high")}
    rows = pd.DataFrame({new: table[old] for new, old in columns.items()})
    return rows.assign(
        text=[format(value, number).replace("-", "−") for value in rows["value"]],
        hue=rows["key"].map(palette.colours(labels)) if labels else palette.ACCENT,
    )


def dot_chart(
    rows: pd.DataFrame,
    title: str,
    number: str,
    rules: Mapping[str, float],
    *,
    reach: Sequence[float] = (),
    clickable: bool = False,
) -> alt.LayerChart:
    """The rows of `dots` in their order, and named rules across them. A click selects a `key`.

    A column `reference` draws a tick in each row. The axis takes in 0 and whatever is in `reach`.
    """
    judged_by = max([0, *rules.values(), *rows.get("reference", [])])
    shown = rows.dropna(subset="value").assign(clear=lambda own: own["high"].clip(lower=judged_by))
    ends = [0, judged_by, *reach, *shown["low"], *shown["high"]]
    start, end = min(ends), max(ends)
    scale = alt.Scale(domain=[start, end], nice=False, range=[0, _beside_texts(shown, start, end)])
    axis = alt.Axis(format="~%" if "%" in number else "~f", tickCount=4, grid=False)
    base = alt.Chart(shown).encode(
        y=marks.named_rows("name", rows["name"]),
        tooltip=[*marks.tips(key="Name"), *marks.estimate_tips(title, number)],
    )
    hue = alt.Color("hue:N", scale=None)
    cursor: Any = "pointer" if clickable else alt.Undefined
    points = base.mark_circle(size=90, opacity=1, cursor=cursor).encode(
        x=alt.X("value:Q", title=title, scale=scale, axis=axis), color=hue
    )
    layers = [
        *(layer for place, rule in enumerate(rules.items()) for layer in _rule(*rule, place)),
        base.mark_rule(**marks.INTERVAL, cursor=cursor).encode(x="low:Q", x2="high:Q", color=hue),
        points.add_params(marks.click("key")) if clickable else points,
        base.mark_text(align="left", dx=8, color=palette.INK, cursor=cursor, aria=False).encode(
            x="clear:Q", text="text:N"
        ),
    ]
    if "reference" in rows:
        tick = base.mark_tick(color=palette.MUTED, thickness=2, size=16, opacity=1)
        layers.append(tick.encode(x="reference:Q"))
    if not rules:  # The headroom of a baseline's name keeps charts that stand side by side level.
        layers.append(_rule("\xa0", start)[1])
    return alt.LayerChart(layer=layers, height=alt.Step(28 if len(rows) <= 14 else 22))


def _beside_texts(rows: pd.DataFrame, start: float, end: float) -> alt.ExprRef:
    """The widest scale, in pixels, that leaves each row room for its text on any screen."""
    reach = ((rows["clear"] - start) / ((end - start) or 1)).clip(lower=0.01)
    # Short texts get the same room in every row, so that charts side by side keep one scale.
    limits = ["width - 48"] + [
        f"(width - {10 + 5.6 * len(text):.0f}) / {share:.3f}"
        for text, share in zip(rows["text"], reach, strict=True)
    ]
    return alt.ExprRef(f"max(40, min({', '.join(limits)}))")


def _rule(name: str, value: float, place: int = 0) -> list[alt.Chart]:
    # Two baselines may coincide, so their names go on separate lines.
    line = alt.Chart(pd.DataFrame({"value": [value], "baseline": [name]})).encode(x="value:Q")
    lift = 13 * place
    return [
        line.mark_rule(color=palette.MUTED, strokeDash=[1, 3] if place else [5, 4]).encode(
            y=alt.YValue(-lift), y2=alt.Y2Value("height")
        ),
        line.mark_text(**marks.ASIDE, baseline="bottom", dy=-2 - lift).encode(
            y=alt.YValue(0), text="baseline:N"
        ),
    ]
