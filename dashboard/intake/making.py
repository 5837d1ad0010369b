"""The second step of the corpus form: choosing what run to make, and starting its job."""

from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.intake import file_fields, progress, reach
from dashboard.intake.form import FIELD_WIDTH, Form
from dashboard.intake.notices import show_error, show_notes
from dashboard.shell import md
from dashboard.shell.fields import FIELDS, field_name
from nli_core.annotate.download import DEFAULT_PIPELINES
from nli_core.corpus import Corpus
from nli_core.corpus.layouts.known import TOEFL_LAYOUTS
from nli_core.errors import L1LensError, Option
from nli_core.fitting.settings import Settings
from nli_core.formatting.wording import counted, listed
from nli_core.jobs import Task, new_run_path, start_job
from nli_core.models.recipes import (
    DOCUMENT,
    ENSEMBLE,
    RECIPES,
    SENTENCE,
    applicable_models,
    choose_recipes,
)
from nli_core.run import Run
from nli_core.system import paths

_ACTIONS = {
    "train": "Train new models",
    "score": "Score it with the chosen run",
    "search": "Only search it",
}
_BUTTONS = {"train": "Train", "score": "Score", "search": "Prepare it"}

Forecast = tuple[str, list[str]]
"""What a run would be made of, in Markdown, and notes on what would be left out."""


def pipelines() -> dict[str, str]:
    """A spaCy pipeline for each language. Only the server's own names are ever passed on."""
    installed = sorted(point.name for point in entry_points(group="spacy_models"))
    others = {name.partition("_")[0]: name for name in installed}
    return DEFAULT_PIPELINES | {k: name for k, name in others.items() if k not in DEFAULT_PIPELINES}


def make_run(form: Form, corpus: Corpus, busy: bool) -> None:
    """The options of the new run, what it would hold, and the button that starts it."""
    from nli_core.training import train  # Here, so that the page opens without the solver.

    defaults = train.__kwdefaults__ or {}
    task: Task = form.settings.ask(
        st.radio,
        "task",
        "train",
        label="Action",
        options=list(_ACTIONS),
        format_func=_ACTIONS.get,
        horizontal=True,
        label_visibility="collapsed",
    )
    suggested_name = f"{shell.value('run')} on {corpus.name}" if task == "score" else corpus.name
    settings: dict[str, Any] = {}
    with st.container(horizontal=True):
        name = form.run_name(suggested_name)
        if task == "train":
            for option in ("min_essays", "folds"):
                settings[option] = form.settings.ask(
                    st.number_input, option, defaults[option], step=1, width=FIELD_WIDTH
                )
    with st.container(horizontal=True, gap="medium"):
        if task != "search":
            settings["keep_text"] = form.settings.ask(
                st.checkbox,
                "keep_text",
                defaults["keep_text"],
                help="Stores their text in the run, so that pages can show and search it.",
            )
        if task == "train":
            settings |= _ask_switches(form, corpus, defaults)
    if task == "train":
        settings["models"] = _ask_models(form, applicable_models(_is_corrected(corpus)))
    try:
        _forecast_and_button(form, corpus, name, task, settings, busy)
    except L1LensError as error:
        show_error(error)
    if busy:
        progress.waiting()


def _forecast_and_button(
    form: Form, corpus: Corpus, name: str, task: Task, settings: dict[str, Any], busy: bool
) -> None:
    """Say what the run would hold, and offer to start. Raises whatever would stop the job."""
    scorer = _scorer() if task == "score" else None
    forecast: Forecast | L1LensError = ("No model is trained: the essays are only parsed.", [])
    if scorer is not None:
        forecast = form.kept(
            "forecast", lambda: _forecast_scoring(form, corpus, scorer), scorer.stamp
        )
    elif task == "train":
        forecast = form.kept("forecast", lambda: _forecast_training(corpus, settings), settings)
    new_run_path(paths.runs_dir(), name, shell.listed_runs())
    if isinstance(forecast, L1LensError):
        show_error(forecast)
        return
    sentence, notes = forecast
    stored = "is stored" if settings.get("keep_text", True) else "is not stored"
    st.markdown(f"{sentence} Their text {stored} in the run.")
    show_notes(notes)
    if st.button(_BUTTONS[task], type="primary", icon=":material/play_arrow:", disabled=busy):
        _start(form, corpus, name, task, settings, scorer)


def _ask_switches(form: Form, corpus: Corpus, defaults: dict[str, Any]) -> dict[str, Any]:
    ask = form.settings.ask
    settings = {
        "mask_names": ask(
            st.checkbox,
            "mask_names",
            defaults["mask_names"],
            help="Hides names of people, places and languages from the models. Kept essays "
            "still show them.",
        ),
        "rfe": ask(
            st.checkbox, "rfe", defaults["rfe"], help="For the Features page. It can be done later."
        ),
    }

    prompts = len({essay.prompt for essay in corpus.essays}) > 1
    # A box for an option's other value. While it is ticked it stays, applicable or not.
    for option, value, applies, hint in (
        ("group_by", "prompt", prompts, "Shows how much of the score is topic."),
        ("group_by", "corpus", corpus.parts, "Tests on each corpus what the others taught."),
        ("preset", "paper", corpus.layout in TOEFL_LAYOUTS, "For comparison with its figures."),
    ):
        if applies or form.settings.get(option) == value:
            label = field_name(Option(option, value))
            form.settings.tick(option, value, defaults[option], label=label, key=value, help=hint)
        settings[option] = form.settings.get(option, defaults[option])
    return settings


def _is_corrected(corpus: Corpus) -> bool:
    return any(essay.correction for essay in corpus.essays)


def _ask_models(form: Form, offered: list[str]) -> list[str]:
    models = [name for name in form.settings.get("models", offered) if name in offered]
    which = f"all {len(models)}" if len(models) == len(offered) else listed(models, 3) or "none"
    with file_fields.fold(form, "models", f"{FIELDS['models']} · {which}", "settings"):
        with st.container(horizontal=True):
            choose = form.settings.update
            st.button("All models", on_click=lambda: choose(models=offered))
            st.button(f"Only {ENSEMBLE} (quicker)", on_click=lambda: choose(models=[ENSEMBLE]))
        with st.container(gap="xxsmall"):
            for name in offered:
                form.settings.member(
                    "models", name, models, f"**{name}** · :gray[{md(RECIPES[name].description)}]"
                )
    return models


def _forecast_training(corpus: Corpus, options: dict[str, Any]) -> Forecast:
    """Follow training's own rules as far as the folds, and raise what it would."""
    from nli_core.training.essays import select_essays  # Its package loads the solver.

    settings = Settings.recorded(options)
    recipes = choose_recipes(options["models"], corrected=_is_corrected(corpus))
    # Finding the copies among the essays is too slow for a form, so it is left to the job.
    essays = [replace(essay, text="") for essay in corpus.essays]
    chosen = select_essays(replace(corpus, essays=essays), settings)
    notes = list(chosen.notes)
    needed = [name for name in recipes if name not in options["models"]]
    if needed:
        notes.append(f"The chosen models need {listed(needed)}, so the run gets that too.")
    if options["rfe"] and recipes.keys().isdisjoint((DOCUMENT, SENTENCE)):
        notes.append(f"No features will be ranked: that needs the model {DOCUMENT} or {SENTENCE}.")
    size, labels = counted(len(chosen.essays), "essay"), counted(len(chosen.labels), "L1")
    return f"The run will have **{size}** in **{labels}**.", notes


def _scorer() -> Run:
    run = shell.current_run()
    if not run.scoring_models or run.info["evaluation"]["kind"] == "transfer":
        raise L1LensError(
            f"{run.name} was not trained here, so it cannot score a corpus. Choose another run "
            "in the sidebar, or train new models."
        )
    # Scoring tells which of the upload's essays and writers the run has.
    if reach.owns_run(run.path) or reach.is_shipped(run.path) or shell.may_read_essays():
        return reach.with_real_ids(run)
    raise L1LensError(
        f"You did not make {run.name}, so you cannot score a corpus with it. Choose a run of your "
        "own or the shipped one in the sidebar."
    )


def _forecast_scoring(form: Form, whole: Corpus, run: Run) -> Forecast:
    """Follow scoring's own rules."""
    from nli_core.scoring.transfer import keep_scorable_essays  # It loads the parser.

    kept = keep_scorable_essays(run, whole, form.reading.get("language"))
    notes = kept.notes[len(whole.notes) :]
    notes += [
        f"Left out: {n:,} ({why})." for why, n in kept.skipped.items() if why not in whole.skipped
    ]
    absent = sorted(set(run.labels) - {essay.l1 for essay in kept.essays})
    if absent:
        notes.append(f"No essay has the L1 {listed(absent, 8)}, but the models may answer so.")
    if not run.info["settings"].get("mask_names") and form.settings.get("mask_names"):
        notes.append(f"Names are not masked, since {run.name} was trained with them.")
    essays = counted(len(whole.essays), "essay")
    return f"{md(run.name)} will score **{len(kept.essays):,}** of the {essays}.", notes


def _start(
    form: Form, corpus: Corpus, name: str, task: Task, settings: dict[str, Any], scorer: Run | None
) -> None:
    language = form.reading.get("language") or corpus.language or Settings.language
    if scorer is None and language not in DEFAULT_PIPELINES:
        settings = settings | {"spacy_model": pipelines().get(language)}
    job = start_job(
        paths.runs_dir(),
        name,
        list(form.files.items()),
        read_options=form.options(),
        settings=settings,
        task=task,
        scored_by=None if scorer is None else scorer.path,
        join=form.join,
        several=form.several,
        visitor=reach.visitor(),
    )
    form.clear()
    form.started = job.folder
    st.rerun()
