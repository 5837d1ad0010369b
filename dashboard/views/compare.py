"""Any two models, from one run or two: what was fixed, what was broken, and is it noise?"""

from typing import Any, NamedTuple

import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.shell import md
from dashboard.shell.display import About
from dashboard.shell.navigation import PAGES
from nli_core.analysis.mistakes import filters
from nli_core.analysis.scores import comparison
from nli_core.analysis.scores.pairing import Study, compare_runs, shared_labels
from nli_core.charts.confusion import STAR, changes_chart, difference_chart
from nli_core.notation import percent, points, score, signed
from nli_core.run import Run
from nli_core.schema import OUTSIDE
from nli_core.wording import counted, listed, p_text

OUTCOMES = {
    "Fixed": ["fixed"],
    "Broken": ["broken"],
    "Both wrong": ["both wrong"],
    "All": list(comparison.OUTCOMES),
}


class Side(NamedTuple):
    """One of the two models, and what the page calls it."""

    run: Run
    model: str
    title: str


compared = shell.shared_per_run(compare_runs)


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
        if own := [label for label in run.labels if label not in other.labels]:
            notes.append(f"Only the run “{md(run.name)}” knows {md(listed(own))}.")
    if notes:
        notes.append(
            f"The comparison keeps to the {counted(len(found.rows.labels), 'L1')} in both. "
            + (
                "Where it has probabilities, each model chooses again among the L1s that both "
                "know, so its answers and confidence here can differ from those on other pages."
                if restrict
                else f"Any other answer is an error, in the column {OUTSIDE}."
            )
        )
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
            f"{len(found.rows.a):,} with the same id, text and true L1. Only those count."
        )
    return notes


def figures(found: Study) -> None:
    """Macro-F1 and accuracy before and after."""
    for column, (title, change, write, gap, scale) in zip(
        st.columns(2),
        (
            ("Macro-F1", found.macro_f1, score, signed, ""),
            ("Accuracy", found.accuracy, percent, points, " points"),
        ),
        strict=True,
    ):
        with column.container(border=True, gap="xxsmall", height="stretch"):
            st.metric(title, f"{write(change.a)} → {write(change.b)}")
            st.caption(
                f"{gap(change.difference)}{scale} (95% interval {gap(change.low)} to "
                f"{gap(change.high)})  \n{p_text(change.p, change.bound)}, {change.test}"
            )


def pick_bar(mark: dict[str, Any]) -> None:
    """List the texts behind a bar."""
    shell.update(outcome=mark["outcome"].capitalize(), row=mark["gold"], column=None)


def pick_cell(mark: dict[str, Any]) -> None:
    """List the texts that entered or left a cell."""
    shell.update(outcome="All", row=mark["gold"], column=mark["predicted"])


def charts(found: Study, chosen: tuple[str | None, str | None], about: About) -> None:
    """What was fixed and broken for each L1, and the difference of the confusion matrices."""
    rows = found.counted
    scale = "counts" if rows.paired else "points of each row"
    legend = f"The second model less the first, in {scale}: teal is better and orange worse."
    beside = len(rows.labels) <= 12
    places = st.columns([2, 3], gap="medium") if beside else [st.container(), st.container()]
    if rows.paired:
        with places[0]:
            st.subheader("Fixed and broken", anchor=False)
            changes = comparison.changes_by_label(rows.a, rows.b)
            shell.show_clickable(
                changes_chart(changes),
                "fixed-and-broken",
                "For each true L1, how many texts the second model fixed and broke",
                pick_bar,
                data=changes,
                title="Texts fixed and broken, by true L1",
                about=about,
                legend="Teal: only the second model is right. Orange: only the first is.",
            )
    with places[1] if rows.paired else st.container(width=max(520, 120 + 64 * len(rows.labels))):
        st.subheader("Change in the confusion matrix", anchor=False)
        shell.show_clickable(
            difference_chart(
                found.cells,
                sorted(rows.labels),
                "n_change" if rows.paired else "share_change",
                chosen=chosen,
            ),
            "difference",
            "The second model's confusion matrix less the first's",
            pick_cell,
            data=found.cells,
            title="Change in the confusion matrix",
            about=about,
            legend=f"{legend} {STAR}",
        )
    starred = counted(int(found.cells["exceeds_noise"].sum()), "cell")
    st.caption(f"{legend} {STAR[:-1]}: {starred} here. Click to read the texts.")


def show_texts(found: Study, sides: list[Side], among: list[str] | None, about: About) -> None:
    """The charts, and the texts that are chosen in them."""
    above, paired, titles = st.container(), found.rows.paired, [side.title for side in sides]
    st.subheader("The texts", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome = shell.switch("Outcome", list(OUTCOMES), "outcome") if paired else "All"
        gold = shell.choose_or_none("True L1", sorted(found.counted.labels), "row")
        predicted = shell.choose_or_none(
            "Moved to or from" if paired else "Predicted L1",
            sorted(found.cells["predicted"].unique()),
            "column",
        )
        place = titles.index(shell.choose("As seen by", titles[::-1], "seen_by"))
    with above:
        charts(found, (gold, predicted), about)
    shell.reveal()
    run, model, _ = sides[place]
    chosen = filters.ordered(found.select(place, OUTCOMES[outcome], gold, predicted), "surest")
    chosen = chosen.rename(columns={"other": "Other model", "outcome": "Outcome"})
    size = f"**{len(chosen):,}** {shell.unit(run, model, len(chosen))}"
    st.markdown(f"{size}, the most confident first")
    extra = ["Other model", *["Outcome"] * (outcome == "All")] if paired else []
    narrowed = among if among and len(among) < len(run.labels) else None
    about = {**(about or {}), "Outcome": outcome, **shell.settings("row", "column", "seen_by")}
    item_list(run, model, chosen, key="changes", extra=extra, among=narrowed, about=about)


def show_page(run_a: Run) -> None:
    answer = st.container()
    names, here = list(shell.listed_runs()), shell.value("run") or ""
    models = st.container(horizontal=True)
    with models:
        a = shell.choose_model(run_a, "a", "First model")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name_b = here
        if others := [name for name in names if name != here]:
            label, same = "Second model’s run", "The same run"
            name_b = (
                shell.choose_or_none(label, others, "run_b", placeholder=same, width=220) or here
            )
        run_b = run_a if name_b == here else shell.open_run(name_b).with_models()
        rivals = [
            name for name in ("document", *run_b.models) if name in run_b.models and name != a
        ]
        with models:
            default = next(iter(rivals), a) if name_b == here else a
            b = shell.choose_model(run_b, "b", "Second model", default)
        by_family = shell.toggle("Families", "grouped", help="Merge the L1s of each branch")
        restrict = set(run_a.labels) != set(run_b.labels) and shell.toggle(
            "Shared L1s only",
            "shared",
            True,
            help="Take each model’s likeliest L1 among those that both know",
        )

    titles = [a, b] if name_b == here else [f"{a} ({here})", f"{b} ({name_b})"]
    found = None if (name_b, b) == (here, a) else compared(run_a, a, run_b, b, restrict, by_family)
    with answer:
        if found:
            shell.answer(headline(found, md(titles[0]), md(titles[1]), shell.unit(run_a, a)))
        elif name_b == here:
            shell.answer(
                f"Both sides are the same model. Choose another model or run. {shell.ADD_A_MODEL}"
            )
        else:
            shell.answer(
                "These runs were tested on **no L1 in common**, so there is nothing to compare."
            )
    if found is None:
        return
    if notes := caveats(found, run_a, a, run_b, b, restrict):
        shell.lacks(" ".join(notes))
    figures(found)
    about = {
        "From": titles[0],
        "To": titles[1],
        "Merged": "by family" if by_family else None,
        "Answers": "among the shared L1s" if restrict else None,
    }
    sides = [Side(run_a, a, titles[0]), Side(run_b, b, titles[1])]
    show_texts(found, sides, shared_labels(run_a, run_b) if restrict else None, about)


shell.header(PAGES["compare"].question)
show_page(shell.current_run())
