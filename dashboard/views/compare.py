"""Any two models, from one run or two: what was fixed, what was broken, and is it noise?"""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.difference import difference_matrix
from dashboard.components.item_list import item_list
from dashboard.shell import md
from dashboard.shell.display import About
from dashboard.shell.navigation import PAGES
from nli_core.analysis.mistakes import filters
from nli_core.analysis.scores import comparison
from nli_core.analysis.scores.pairing import Study, compare_runs, shared_labels
from nli_core.charts.confusion import Cell, changes_chart
from nli_core.formatting.notation import percent, points, score, signed
from nli_core.formatting.wording import counted, listed, p_text
from nli_core.models.recipes import DOCUMENT
from nli_core.run import Run
from nli_core.schema import OUTSIDE

OUTCOMES = {
    "Fixed": ["fixed"],
    "Broken": ["broken"],
    "Both wrong": ["both wrong"],
    "All": list(comparison.OUTCOMES),
}
MOST_SIDE_BY_SIDE = 12


def headline(found: Study, a: str, b: str, unit: str) -> str:
    """The change in macro-F1, and whether it is real. `a` and `b` are Markdown."""
    f1 = found.macro_f1
    change = f"macro-F1 by {signed(f1.difference)}"
    if found.rows.paired:
        counts = found.outcomes.value_counts()
        change = (
            f"Going from {a} to {b} fixes **{counts['fixed']:,}** of {len(found.outcomes):,} "
            f"{unit} and breaks **{counts['broken']:,}**. That changes {change}"
        )
    else:
        change = f"Going from {a} to {b} changes {change}"
    verdict = "**exceeds noise**" if f1.exceeds_noise else "is **within noise**"
    return f"{change}, which {verdict} ({p_text(f1.p, f1.bound)})."


def caveats(found: Study, run_a: Run, a: str, run_b: Run, b: str, restrict: bool) -> list[str]:
    """What had to be left out to compare the two."""
    notes = []
    for run, other in ((run_a, run_b), (run_b, run_a)):
        own = [label for label in run.labels if label not in other.labels]
        if own:
            notes.append(f"Only the run “{md(run.name)}” knows {md(listed(own))}.")
    if notes:
        shared = counted(len(found.rows.labels), "L1")
        notes.append(f"The comparison keeps to the {shared} in both.")
        if restrict:
            notes.append(
                "Where it has probabilities, each model chooses again among the L1s that both "
                "know, so its answers and confidence here can differ from those on other pages."
            )
        else:
            notes.append(f"Any other answer counts as wrong, in the column {OUTSIDE}.")
    sizes = len(run_a.predictions(a)), len(run_b.predictions(b))
    if not found.rows.paired:
        notes.append(
            f"The two did not predict the same texts: {len(found.rows.a):,} "
            f"{shell.unit(run_a, a)} stand against {len(found.rows.b):,} {shell.unit(run_b, b)}. "
            "So nothing counts as fixed or broken, and the scores are tested unpaired."
        )
    elif max(sizes) > len(found.rows.a):
        notes.append(
            f"Of their {sizes[0]:,} and {sizes[1]:,} {shell.unit(run_a, a)}, they share "
            f"{len(found.rows.a):,} with the same true L1 and text, or the same id where a run has "
            "no text to go by. Only those count."
        )
    return notes


def figures(found: Study) -> None:
    """Macro-F1 and accuracy before and after."""
    left, right = st.columns(2)
    for column, title, change, write, gap, scale in (
        (left, "Macro-F1", found.macro_f1, score, signed, ""),
        (right, "Accuracy", found.accuracy, percent, points, " points"),
    ):
        with column.container(border=True, gap="xxsmall", height="stretch"):
            st.metric(title, f"{write(change.a)} → {write(change.b)}")
            st.caption(
                f"{gap(change.difference)}{scale} (95% interval {gap(change.low)} to "
                f"{gap(change.high)})  \n{p_text(change.p, change.bound)}, {change.test}"
            )


def charts(found: Study, chosen: Cell, about: About) -> None:
    """What was fixed and broken for each L1, and the difference of the confusion matrices."""
    rows = found.counted
    if rows.paired and len(rows.labels) <= MOST_SIDE_BY_SIDE:
        left, right = st.columns([2, 3], gap="medium")
    else:
        left, right = st.container(), st.container()
    if rows.paired:
        with left:
            st.header("Fixed and broken", anchor=False)
            changes = comparison.changes_by_label(rows.a, rows.b)
            shell.show_clickable(
                changes_chart(changes),
                "fixed-and-broken",
                "Texts fixed and broken, by true L1",
                lambda bar: pick(bar["outcome"].capitalize(), bar),
                data=changes,
                about=about,
                legend="Teal: only the second model is right. Orange: only the first is.",
            )
    with right:
        st.header("Change in the confusion matrix", anchor=False)
        order = sorted(rows.labels)
        scale = "counts" if rows.paired else "row"
        difference_matrix(found.cells, order, scale, chosen, partial(pick, "All"), about)


def pick(outcome: str, mark: dict[str, Any]) -> None:
    """List the texts behind a bar, or those that entered or left a cell."""
    shell.update(outcome=outcome, row=mark["gold"], column=mark.get("predicted"))


def show_texts(found: Study, sides: dict[str, tuple[Run, str]], among: list[str] | None) -> None:
    """The charts, and the texts that are chosen in them. `sides` has the models by their titles."""
    paired = found.rows.paired
    titles = list(sides)
    above = st.container()
    st.header("The texts", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome = shell.switch("Outcome", list(OUTCOMES), "outcome") if paired else "All"
        gold = shell.choose_or_none("True L1", sorted(found.counted.labels), "row")
        label = "Moved to or from" if paired else "Predicted L1"
        predicted = shell.choose_or_none(label, sorted(set(found.cells["predicted"])), "column")
        seen_by = shell.choose("As seen by", titles[::-1], "seen_by")
    about = {"From": titles[0], "To": titles[1]}
    if among:
        about["Answers"] = "among the shared L1s"
    about |= shell.settings("grouped")
    with above:
        charts(found, (gold, predicted), about)
    shell.reveal()
    run, model = sides[seen_by]
    chosen = found.select(titles.index(seen_by), OUTCOMES[outcome], gold, predicted)
    chosen = chosen.rename(columns={"other": "Other model", "outcome": "Outcome"})
    st.markdown(f"**{len(chosen):,}** {shell.unit(run, model, len(chosen))}, the surest first")
    extra_columns = []
    if paired:
        extra_columns = ["Other model", "Outcome"] if outcome == "All" else ["Other model"]
    item_list(
        run,
        model,
        filters.ordered(chosen, "surest"),
        key="changes",
        extra=extra_columns,
        among=among if among and len(among) < len(run.labels) else None,
        about=about | {"Outcome": outcome} | shell.settings("row", "column", "seen_by"),
    )


def keep_second_model() -> None:
    """The second model's default depends on the first, so hold it before the first changes."""
    shell.update(b=shell.widget_value("b"))


def usual_rival(run: Run, model: str) -> str:
    """The model of the same run to set against `model`: `document`, or else the first other one."""
    others = [name for name in run.models if name != model]
    if DOCUMENT in others:
        return DOCUMENT
    return others[0] if others else model


shell.header(PAGES["compare"].question)
run_a = shell.current_run()
name_a = shell.value("run")
answer = st.container()
models = st.container(horizontal=True)
with models:
    a = shell.choose_model(run_a, "a", "First model", on_change=keep_second_model)
with st.container(horizontal=True, vertical_alignment="bottom"):
    other_runs = [name for name in shell.listed_runs() if name != name_a]
    name_b = None
    if other_runs:
        name_b = shell.choose_or_none(
            "Second model’s run", other_runs, "run_b", placeholder="The same run", width=220
        )
    run_b = shell.open_run(name_b) if name_b else run_a
    with models:
        b = shell.choose_model(run_b, "b", "Second model", a if name_b else usual_rival(run_a, a))
    by_family = shell.toggle("Language families", "grouped", help="Merge the L1s of each branch")
    restrict = False
    if set(run_a.labels) != set(run_b.labels):
        how = "Take each model’s likeliest L1 among those that both know"
        restrict = shell.toggle("Shared L1s only", "shared", True, help=how)

title_a = f"{a} ({name_a})" if name_b else a
title_b = f"{b} ({name_b})" if name_b else b
found = None
if title_a != title_b:
    found = shell.shared_per_run(compare_runs)(run_a, a, run_b, b, restrict, by_family)
with answer:
    if found:
        shell.answer(headline(found, md(title_a), md(title_b), shell.unit(run_a, a)))
    elif name_b:
        shell.answer("These runs were tested on **no L1 in common**, so they cannot be compared.")
    else:
        shell.answer(f"Both sides are the same model. Choose another. {shell.ADD_A_MODEL}")
if found:
    notes = caveats(found, run_a, a, run_b, b, restrict)
    if notes:
        shell.lacks(" ".join(notes))
    figures(found)
    sides = {title_a: (run_a, a), title_b: (run_b, b)}
    show_texts(found, sides, shared_labels(run_a, run_b) if restrict else None)
