"""The Data page's form for a table of predictions: what was understood, and importing it."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import Column, picker
from dashboard.intake import file_fields, reach
from dashboard.intake.form import WIDE_FIELD, Form
from dashboard.intake.notices import show_error, show_notes
from dashboard.shell import md
from dashboard.shell.fields import in_page_terms
from nli_core.analysis.scores import metrics
from nli_core.errors import L1LensError
from nli_core.formatting.notation import percent, with_interval
from nli_core.formatting.wording import counted, listed
from nli_core.importing import ImportOptions, import_predictions
from nli_core.importing.planning import ImportPlan, plan_import
from nli_core.importing.table import IMPORT_ROLES
from nli_core.importing.writing import import_into_copy
from nli_core.jobs import new_run_path
from nli_core.jobs.visitors import record_visitor
from nli_core.run import Run
from nli_core.system import paths

NEW = "A new run"
_MAIN_ROLES = ("id", "gold", "predicted")


def predictions_intake() -> str | None:
    """Draw the predictions part of the page. Returns the page's answer, once there is an upload."""
    form = Form.of("predictions")
    if not form.files:
        form.uploader("A table of predictions", form.add)
        _guide()
        return None
    file_fields.files_row(form)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        runs = {NEW: None} | {f"The run {name}": name for name in _possible_targets()}
        target = form.settings.pick("into", runs, width=WIDE_FIELD)
        model = form.settings.ask(
            st.text_input, "name", "", placeholder="From the file", max_chars=60, width=WIDE_FIELD
        )
    run = None if target is None else _open_target(target)
    name = model.strip() or None

    def plan(path: str, choices: dict[str, Any]) -> ImportPlan:
        return plan_import(path, run, name, ImportOptions(**choices))

    result = form.kept("plan", lambda: form.on_disk(plan), run and run.stamp, name)
    st.header("1. Check what was understood", anchor=False)
    with st.container(horizontal=True):
        file_fields.column_fields(form, result, _MAIN_ROLES)
    with st.container():
        if isinstance(result, L1LensError):
            show_error(result)
        else:
            _understood(result)
    with st.container(gap="xsmall"):
        file_fields.spellings(form, result)
        lesser = [role.name for role in IMPORT_ROLES if role.name not in _MAIN_ROLES]
        file_fields.more_fields(form, result, lesser, [])
    if isinstance(result, L1LensError):
        return file_fields.UNUSABLE
    st.header("2. Import it", anchor=False)
    with shell.messages():
        _import(form, result, run, name)
    return _answer(result)


def _possible_targets() -> list[str]:
    """The runs that this session may add a model to. The shipped run gets it in a copy."""
    runs = shell.listed_runs()
    return [name for name, path in runs.items() if reach.owns_run(path) or reach.is_shipped(path)]


def _open_target(name: str) -> Run:
    run = shell.open_run(name).with_models()
    if name not in _possible_targets():
        raise L1LensError(f"You did not make the run “{name}”, so you cannot add to it.")
    return reach.with_real_ids(run)


def _answer(plan: ImportPlan) -> str:
    models = listed([md(each) for each in plan.sentences | plan.documents], 3)
    sentence = f"The table has the answers of **{models}**, on {counted(len(plan.labels), 'L1')}"
    if plan.report.problems:
        sentence += f", with {counted(len(plan.report.problems), 'thing')} to check below"
    return f"{sentence}."


def _guide() -> None:
    st.markdown(
        "- **One row for each essay**, with `id`, `gold` and `predicted`. Add `text` to read the "
        "misclassified essays, `writer` for honest intervals, and a `p_<L1>` column for each L1, "
        "such as `p_German`, to study confidence.\n"
        "- **Or one row for each sentence**, numbered within its essay in an `index` column.\n"
        "- The table becomes a new run, or joins a run's own models by id."
    )
    st.caption(
        "Use predictions for essays that the model was not trained on. An answer that is none of "
        "the L1s counts as a model error, in a column of its own."
    )


def _models(plan: ImportPlan) -> pd.DataFrame:
    writers = plan.essays.set_index("id")["writer"]
    table = []
    for model, rows in (plan.sentences | plan.documents).items():
        scores = metrics.summary(rows.assign(writer=rows["id"].map(writers)))
        has_probabilities = rows[f"p_{plan.labels[0]}"].notna().any()
        table.append(
            {
                "Model": model,
                "Predicts": counted(len(rows), "sentence" if model in plan.sentences else "essay"),
                "Accuracy (95% interval)": with_interval(scores, "accuracy", percent),
                "Probabilities": "Yes" if has_probabilities else "No",
            }
        )
    return pd.DataFrame(table)


def _understood(plan: ImportPlan) -> None:
    models = shell.private("imported-models", lambda: _models(plan), plan)
    columns = [Column(title, kind="wrap") for title in models]
    picker("The models in the table", columns, models.to_numpy().tolist(), key="models")
    warnings = plan.report.warnings()
    if warnings:
        with st.container(gap=None):
            st.warning(
                "\n\n".join(md(in_page_terms(line)) for line in warnings), icon=":material/warning:"
            )
            pairs = [(what, i) for what, ids in plan.report.problems.items() for i in ids]
            with shell.display.download_row():
                shell.csv_button(
                    pd.DataFrame(pairs, columns=["problem", "id"]), "problems", "All ids"
                )
    show_notes([f"The L1s are {listed(plan.labels, 25)}.", *plan.report.notes])


def _import(form: Form, plan: ImportPlan, run: Run | None, name: str | None) -> None:
    out, replace = None, False
    if run is None or reach.is_shipped(run.path):
        wish = plan.name if run is None else f"{run.name} and {plan.name}"
        chosen = form.run_name(wish)
        out = new_run_path(paths.runs_dir(), chosen, shell.listed_runs())
        if run is not None:
            st.caption("The shipped run stays as it is; the model is added to a copy of it.")
    elif plan.descriptions.keys() & set(run.info.get("imported", {})):
        replace = form.settings.ask(
            st.checkbox, "force", False, help="The run has an imported model of this name."
        )
    if not st.button("Import", type="primary", icon=":material/input:"):
        return

    def write(path: str, choices: dict[str, Any]) -> Run:
        options = ImportOptions(**choices)
        if run is not None and out is not None:
            return import_into_copy(Path(path), run, out, name, options).run
        into = None if run is None else run.path
        return import_predictions(
            path, out=out, into=into, name=name, force=replace, options=options
        ).run

    with st.spinner("Importing"):
        written = form.on_disk(write)
    if out is not None:
        record_visitor(out, reach.visitor())
    form.clear()
    shell.go("overview", {"run": written.name})
