"""The Confidence page: whether a model's probabilities can be believed, and what they are good for.

It shows calibration, accuracy with several guesses, accuracy when the model may abstain, and
shortlists of likely L1s.
"""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.shell.navigation import PAGES
from nli_core.analysis.about import chance
from nli_core.analysis.confidence import calibration, conformal
from nli_core.analysis.confidence.probabilities import Scored, has_probabilities
from nli_core.charts import confidence, estimates, palette
from nli_core.run import Run
from nli_core.summaries.shortlists import shortlist_answer, shortlist_method

RELIABILITY = (
    "On the diagonal, confidence equals accuracy; below it the model is too sure. The numbers "
    "along the top count each bin's predictions, and the bars are 95% intervals."
)
BAND = "The band is the 95% interval, and the dashed line is chance."


@shell.shared_per_run
def scored_rows(run: Run, model: str) -> Scored:
    return Scored.of(run.predictions(model), run.labels)


@shell.per_run
def measure_calibration(run: Run, model: str) -> tuple[calibration.Calibration, pd.DataFrame]:
    rows = scored_rows(run, model)
    return calibration.calibration(rows, run.labels), calibration.reliability(rows, run.labels)


@shell.per_run
def accuracy_curves(run: Run, model: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the accuracy by the number of guesses, and by the share that is answered."""
    rows = scored_rows(run, model)
    top_k = calibration.top_k_accuracy(rows, run.labels)
    by_coverage = calibration.accuracy_by_coverage(rows, run.labels)
    return top_k, by_coverage


@shell.per_run
def models_with_probabilities(run: Run) -> list[str]:
    models = [*run.models, *run.sentence_models]
    return [model for model in models if has_probabilities(run.predictions(model), run.labels)]


def show_reliability(run: Run, model: str, chart_name: str, colour: str) -> None:
    """Chart one model's accuracy against its confidence, under a verdict on its calibration."""
    result, bins = measure_calibration(run, model)
    figures = f"Calibration error {result.error:.3f}, noise {result.noise:.3f}"
    st.markdown(f"**{shell.md(model)}**: {result.verdict}  \n:gray[{figures}]")
    shell.show_chart(
        confidence.reliability_chart(bins, chance(run), colour),
        chart_name,
        "Accuracy against confidence, in ten bins",
        data=bins,
        about={"Model": model},
        legend=RELIABILITY,
    )


def show_curves(run: Run, model: str) -> None:
    """Show, side by side, what the model gains from more guesses and from abstaining."""
    top_k, by_coverage = accuracy_curves(run, model)
    few, surest = calibration.rows_to_quote(top_k, by_coverage)
    unit = shell.unit(run, model)
    show_chart = partial(shell.show_chart, about={"Model": model}, legend=BAND)
    left, right = st.columns(2, gap="large")
    with left:
        st.header("With more than one guess", anchor=False)
        guesses = "its first guess" if few["k"] == 1 else f"among its first {few['k']:.0f} guesses"
        st.markdown(
            f"The true L1 is {guesses} for **{few['accuracy']:.0%}** of {few['n']:,.0f} {unit} "
            f"({few['low']:.0%} to {few['high']:.0%}). Chance is {few['chance']:.0%}."
        )
        show_chart(confidence.top_k_chart(top_k), "top-k", "Top-k accuracy", data=top_k)
    with right:
        st.header("When it may abstain", anchor=False)
        overall_accuracy = by_coverage["accuracy"].iloc[-1]
        st.markdown(
            f"On its most confident {surest['coverage']:.0%} of {unit} it is right "
            f"**{surest['accuracy']:.0%}** of the time "
            f"({surest['low']:.0%} to {surest['high']:.0%}), "
            f"against {overall_accuracy:.0%} on all (L1s not weighted)."
        )
        chart = confidence.abstention_chart(by_coverage, chance(run), unit)
        show_chart(chart, "abstention", "Accuracy when the model may abstain", data=by_coverage)


def show_shortlists(run: Run, model: str) -> None:
    """Show how often the shortlists hold the true L1, and how long they are."""
    st.header("Shortlists of likely L1s", anchor=False)
    quality = shell.per_run(conformal.quality_of)(run, model)
    if quality is None:
        shell.lacks("Shortlists need predictions for two or more writers.")
        return
    unit = shell.unit(run, model)
    st.markdown(shortlist_answer(vars(quality), len(run.labels), unit))
    left, right = st.columns(2, gap="large")
    with left:
        shell.show_chart(
            estimates.coverage_chart(quality.by_label, quality.target, run.labels),
            "set-coverage",
            "How often the shortlist holds the true one",
            data=quality.by_label,
            about={"Model": model},
            legend="Bars are 95% intervals.",
        )
    with right:
        shell.show_chart(
            confidence.set_sizes_chart(quality.sizes, unit),
            "set-sizes",
            "The sizes of the shortlists",
            data=quality.sizes,
            about={"Model": model},
        )
    st.caption(shortlist_method(vars(quality)))


def choose_models(run: Run, usable: list[str]) -> tuple[str, str | None]:
    """Ask for the model to examine and, if there is another with probabilities, one beside it."""
    with st.container(horizontal=True):
        model = shell.choose_model(run, default=usable[0])
        others = [name for name in usable if name != model]
        if not others or model not in usable:
            return model, None
        beside = shell.choose_model(run, "beside", "Beside it", run.sentence_model, among=others)
        return model, beside


def show_page(run: Run) -> None:
    usable = models_with_probabilities(run)
    if not usable:
        shell.lacks(
            "This run's predictions came without probabilities. Import them with a `p_<L1>` "
            "column for each L1 to see how far their confidence can be believed."
        )
        return
    answer_slot = st.container()
    model, beside = choose_models(run, usable)
    if model not in usable:
        shell.lacks(f"{shell.md(model)} came without probabilities. Choose another model.")
        return

    result, _ = measure_calibration(run, model)
    with answer_slot:
        shell.answer(
            f"The **{shell.md(model)}** model is **{result.verdict}**: with the L1s weighted "
            f"equally, it is {result.confidence:.0%} sure on average and right "
            f"{result.accuracy:.0%} of the time ({result.low:.0%} to {result.high:.0%})."
        )
    left, right = st.columns(2, gap="large")
    with left:
        show_reliability(run, model, "reliability", palette.ACCENT)
    if beside:
        with right:
            show_reliability(run, beside, "reliability-beside", palette.SECOND)
    st.caption(
        f"{RELIABILITY} The calibration error is the mean distance from the diagonal, and the "
        "noise is what a perfectly calibrated model could show on as many predictions."
    )
    shell.link("errors", "See where it is sure and wrong", {"model": model})
    show_curves(run, model)
    show_shortlists(run, model)


shell.header(PAGES["confidence"].question)
show_page(shell.current_run())
