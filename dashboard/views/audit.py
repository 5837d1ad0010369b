"""The leak audit, the changes that flip the model's answers, and the paper's findings."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.change_study import change_study
from dashboard.components.doubtful import doubtful_section
from dashboard.components.feature_words import excerpt
from dashboard.components.picker import printed_table
from dashboard.components.slices import prepare_traits, slice_links
from dashboard.shell.fields import in_page_terms
from dashboard.shell.navigation import PAGES
from nli_core.charts.estimates import finding_chart
from nli_core.formatting.notation import percent
from nli_core.run import Run
from nli_core.summaries.audit import Check, audit, audit_summary
from nli_core.summaries.findings import Finding, base_model, findings, findings_summary

BADGES = {
    "clear": ":green-badge[:material/check: Clear]",
    "warning": ":orange-badge[:material/warning: Warning]",
    "cannot be checked": ":gray-badge[:material/block: Cannot be checked]",
    "holds": ":green-badge[:material/check: Holds]",
    "does not hold": ":orange-badge[:material/close: Does not hold]",
    "unclear": ":gray-badge[:material/question_mark: Unclear]",
}
HEADERS = {
    "l1": "L1",
    "gold": "L1",
    "favoured_l1": "Most over-represented L1",
    "id": "Essay",
    "macro_f1": "Macro-F1",
    "shuffled": "With L1s shuffled",
    "p": "p",
    "held_out_writers": "Writers held out",
    "overall": "Share of all essays",
    "folds": "Folds or splits",
}


@shell.per_run
def checks_of(run: Run, has_text: bool) -> list[Check]:
    """`has_text` is only part of the cache's key: essays can arrive after the run was opened."""
    return audit(run)


def show_check(run: Run, check: Check) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"{BADGES[check.status]} &nbsp; **{check.title}**")
        st.markdown(shell.md(check.summary))
        if check.remedy:
            st.markdown(f":material/build: {shell.md(in_page_terms(check.remedy))}")
        if check.key == "slices" and check.status != "cannot be checked":
            slice_links(run)
        if check.table is not None:
            with st.expander("The figures", type="compact"):
                show_evidence(run, check, check.table)


def show_evidence(run: Run, check: Check, table: pd.DataFrame) -> None:
    shown = table.round(3).astype(object).fillna("–").map(str)
    for name in {"share", "overall", "similarity"} & set(table):
        shown[name] = table[name].map(percent)
    if "id" in shown and run.texts():
        shown["text"] = [excerpt(run.texts().get(key, "")) for key in table["id"]]
    shown = shown.rename(columns=lambda name: HEADERS.get(name, name[0].upper() + name[1:]))
    printed_table(shown, f"audit-{check.key}", check.title, data=table)


def show_finding(finding: Finding) -> None:
    with st.container(border=True):
        if finding.table is None:
            left, right = st.container(), None
        else:
            left, right = st.columns(2, gap="large")
        left.markdown(f"{BADGES[finding.status]} &nbsp; **{finding.claim}**")
        left.markdown(shell.md(finding.summary))
        if right is not None and finding.table is not None:
            with right:
                chart = finding_chart(finding.key, finding.table)
                shell.show_chart(
                    chart,
                    f"finding-{finding.key}",
                    finding.claim,
                    data=finding.table,
                    title=f"{finding.claim}: {finding.status}",
                    legend=finding.summary,
                )


run = shell.current_run()
shell.header(PAGES["audit"].question)
prepare_traits(run)
checks = checks_of(run, bool(run.texts()))
shell.answer(audit_summary(checks))
for check in sorted(checks, key=lambda check: check.status != "warning"):
    show_check(run, check)

change_study(run)
doubtful_section(run)

st.header("Do the paper's findings hold here?", anchor=False)
tested = shell.per_run(findings)(run)
st.markdown(findings_summary(tested))
for finding in tested:
    show_finding(finding)
st.caption(
    "The findings are those of Cimino, Dell'Orletta, Brunato and Venturi (2018) on TOEFL11; their "
    "two pairs are Japanese–Korean and Hindi–Telugu. “Unclear” means that this run cannot tell, "
    "and “does not hold” that it shows the opposite or rules out all but a negligible effect. "
    f"Model errors on essays are those of the {shell.md(base_model(run))} model."
)
