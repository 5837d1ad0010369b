"""One of a run's studies on a page: its answer, charts, and table."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import printed_table
from dashboard.shell import md
from nli_core.charts.scores import INTERVALS, TITLES, VERDICTS
from nli_core.charts.studies import charts
from nli_core.summaries import studies
from nli_core.summaries.studies import Study, printed


def study_answer(study: Study) -> str:
    """The study's answer in Markdown, with its point in bold."""
    return md(study.answer).replace(md(study.point), f"**{md(study.point)}**", 1)


def study_charts(study: Study, metric: str = "") -> None:
    """The charts, one under another."""
    legend = VERDICTS if study.key == "ablation" else INTERVALS
    for name, (title, chart) in charts(study, metric or "accuracy").items():
        shell.show_chart(
            chart, name, title, data=study.table, about=_about(study, metric), legend=legend
        )


def study_details(study: Study) -> None:
    """The figures, tests and method, folded away."""
    header, *rows = printed(study.key, study.table.to_dict("records"))
    cells, name = pd.DataFrame(rows, columns=header), f"study-{study.key}"
    with st.expander(f"{studies.TITLES[study.key]}: figures, tests and method", type="compact"):
        latex = cells, f"{study.question} {study.method}"
        printed_table(
            cells, name, study.question, data=study.table, latex=latex, about=_about(study)
        )
        st.caption(md(study.method))


def _about(study: Study, metric: str = "") -> dict[str, object]:
    """No other control of its page bears on a study."""
    return {"Model": study.model, "Score": TITLES.get(metric)}
