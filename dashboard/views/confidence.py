"""Reliability, top-k accuracy, abstention and conformal sets."""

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
def scored(run: Run, model: str) -> Scored:
    return Scored.of(run.predictions(model), run.labels)


@shell.per_run
def reliability(run: Run, model: str) -> tuple[calibration.Calibration, pd.DataFrame]:
    rows = scored(run, model)
    return calibration.calibration(rows, run.labels), calibration.reliability(rows, run.labels)


@shell.per_run
def curves(run: Run, model: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = scored(run, model)
    return (
        calibration.top_k_accuracy(rows, run.labels),
        calibration.accuracy_by_coverage(rows, run.labels),
    )


@shell.per_run
def models_with_probabilities(run: Run) -> list[str]:
    models = [*run.models, *run.sentence_models]
    return [model for model in models if has_probabilities(run.predictions(model), run.labels)]


def show_reliability(run: Run, model: str, name: str, colour: str) -> None:
    found, table = reliability(run, model)
    error = f"error {found.error:.3f}, noise {found.noise:.3f}"
    st.markdown(f"**{shell.md(model)}**: {found.verdict} :gray[· {error}]")
    chart = confidence.reliability_chart(table, chance(run), colour)
    title = "Accuracy against confidence, in ten bins"
    shell.show_chart(chart, name, title, data=table, about={"Model": model}, legend=RELIABILITY)


def show_curves(run: Run, model: str) -> None:
    top_k, abstention = curves(run, model)
    few, surest = calibration.rows_to_quote(top_k, abstention)
    unit = shell.unit(run, model)
    show = partial(shell.show_chart, about={"Model": model}, legend=BAND)
    left, right = st.columns(2, gap="large")
    with left:
        st.header("With more than one guess", anchor=False)
        guesses = "its first guess" if few["k"] == 1 else f"among its first {few['k']:.0f} guesses"
        st.markdown(
            f"The true L1 is {guesses} for **{few['accuracy']:.0%}** of {few['n']:,.0f} {unit} "
            f"({few['low']:.0%} to {few['high']:.0%}). Chance is {few['chance']:.0%}."
        )
        show(confidence.top_k_chart(top_k), "top-k", "Top-k accuracy", data=top_k)
    with right:
        st.header("When it may abstain", anchor=False)
        st.markdown(
            f"On its most confident {surest['coverage']:.0%} of {unit} it is right "
            f"**{surest['accuracy']:.0%}** of the time "
            f"({surest['low']:.0%} to {surest['high']:.0%}), "
            f"against {abstention['accuracy'].iloc[-1]:.0%} on all (L1s not weighted)."
        )
        chart = confidence.abstention_chart(abstention, chance(run), unit)
        show(chart, "abstention", "Accuracy when the model may abstain", data=abstention)


def show_sets(run: Run, model: str) -> None:
    st.header("Shortlists of likely L1s", anchor=False)
    quality, unit = shell.per_run(conformal.quality_of)(run, model), shell.unit(run, model)
    if quality is None:
        shell.lacks("Shortlists need predictions for two or more writers.")
        return
    st.markdown(shortlist_answer(vars(quality), len(run.labels), unit))
    show = partial(shell.show_chart, about={"Model": model})
    left, right = st.columns(2, gap="large")
    with left:
        chart = estimates.coverage_chart(quality.by_label, quality.target, run.labels)
        title = "How often the shortlist holds the true one"
        legend = "Bars are 95% intervals."
        show(chart, "set-coverage", title, data=quality.by_label, legend=legend)
    with right:
        sizes = confidence.set_sizes_chart(quality.sizes, unit)
        show(sizes, "set-sizes", "The sizes of the shortlists", data=quality.sizes)
    st.caption(shortlist_method(vars(quality)))


def show_page(run: Run) -> None:
    usable = models_with_probabilities(run)
    if not usable:
        shell.lacks(
            "This run's predictions came without probabilities. Import them with a `p_<L1>` "
            "column for each L1 to see how far their confidence can be believed."
        )
        return
    slot = st.container()
    with st.container(horizontal=True):
        model = shell.choose_model(run, default=usable[0])
        others = [name for name in usable if name != model]
        beside = None
        if others and model in usable:
            default = run.sentence_model
            beside = shell.choose_model(run, "beside", "Beside it", default, among=others)
    if model not in usable:
        shell.lacks(f"{shell.md(model)} came without probabilities. Choose another model.")
        return

    found, _ = reliability(run, model)
    with slot:
        shell.answer(
            f"The **{shell.md(model)}** model is **{found.verdict}**: with the L1s weighted "
            f"equally, it is {found.confidence:.0%} sure on average and right "
            f"{found.accuracy:.0%} of the time ({found.low:.0%} to {found.high:.0%})."
        )
    left, right = st.columns(2, gap="large")
    with left:
        show_reliability(run, model, "reliability", palette.ACCENT)
    if beside:
        with right:
            show_reliability(run, beside, "reliability-beside", palette.SECOND)
    st.caption(
        f"{RELIABILITY} The error is the mean distance from the diagonal, and the noise is what a "
        "perfectly calibrated model could show on as many predictions."
    )
    shell.link("errors", "See where it is sure and wrong", {"model": model})
    show_curves(run, model)
    show_sets(run, model)


shell.header(PAGES["confidence"].question)
show_page(shell.current_run())
