"""One of a run's studies on a page: its answer, charts, and table."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.printed_table import printed_table
from dashboard.shell import md
from dashboard.shell.display import download_button, download_row
from nli_core.analysis.scores import studies
from nli_core.analysis.scores.studies import Study, printed
from nli_core.charts.scores import INTERVALS, TITLES, VERDICTS
from nli_core.charts.studies import charts
from nli_core.export import to_latex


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
        printed_table(cells, name, study.question)
        with download_row():
            latex = to_latex(cells, study.method)
            download_button(
                "LaTeX", lambda: latex, f"{name}.tex", "application/x-tex", _about(study)
            )
            shell.csv_button(study.table, name, about=_about(study))
        st.caption(md(study.method))


def _about(study: Study, metric: str = "") -> dict[str, object]:
    """No other control of its page bears on a study."""
    return {"Model": study.model, "Score": TITLES.get(metric)}
