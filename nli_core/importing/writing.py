"""Putting imported predictions into a run folder."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nli_core.corpus.messages import listing
from nli_core.corpus.types import Corpus, Essay
from nli_core.errors import L1LensError, Option
from nli_core.importing.planning import ImportPlan, plan_import
from nli_core.importing.report import Report
from nli_core.importing.table import Source
from nli_core.options import ImportOptions
from nli_core.run import Run, load_run
from nli_core.runs.writing import Draft, amended_run, new_run


@dataclass(frozen=True)
class Imported:
    """The outcome of an import."""

    run: Run
    models: list[str]
    rows: int
    """How many of the table's rows are in the run."""
    problems: dict[str, list[str]]
    """The ids that each problem concerns, such as being unknown, repeated or missing."""
    notes: list[str]

    def messages(self) -> list[str]:
        """The problems and the notes, one line each."""
        return [*Report(self.problems).warnings(), *self.notes]


def import_predictions(
    source: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    into: str | os.PathLike[str] | Run | None = None,
    name: str | None = None,
    force: bool = False,
    options: ImportOptions | None = None,
) -> Imported:
    """Make the run `out` from a table of predictions, or add them by id to the run `into`.

    The table is a file or a DataFrame, such as `Run.evaluate` returns. `name` names the model; by
    default the file does. `force` replaces the run `out`, or an imported model of the same name
    in `into`. A `Run` passed as `into` has the new models afterwards.
    """
    options = options or ImportOptions()
    if into is not None and out is None:
        target = (into if isinstance(into, Run) else load_run(into)).path
        with amended_run(target) as draft:
            run = load_run(target)  # Again, now that no other process can change it.
            plan = plan_import(source, run, name, options)
            add_models(draft, plan, run, force)
        if isinstance(into, Run):
            into.__dict__ = vars(load_run(target))
    elif out is not None and into is None:
        with new_run(target := Path(out), force=force, inputs=[source]) as draft:
            plan = plan_import(source, None, name, options)
            _start(draft, plan)
            add_models(draft, plan, None, force)
    else:
        raise L1LensError(
            "Give either ",
            Option("out"),
            ", for a new run, or ",
            Option("into"),
            ", for an existing one.",
        )
    return outcome(target, plan)


def import_into_copy(
    source: Path, run: Run, out: Path, name: str | None, options: ImportOptions
) -> Imported:
    """Add predictions to a copy of `run`, which stays as it is."""
    with new_run(out) as draft:
        plan = plan_import(source, run, name, options)
        draft.copy(run.path)
        add_models(draft, plan, run, force=False)
    return outcome(out, plan)


def outcome(path: Path, plan: ImportPlan) -> Imported:
    """What has been imported into the run in `path`."""
    rows = sum(map(len, (plan.sentences or plan.documents).values()))
    models = [*plan.sentences, *plan.documents]
    return Imported(load_run(path), models, rows, plan.report.problems, plan.report.notes)


def _start(draft: Draft, plan: ImportPlan) -> None:
    essays = [
        Essay(essay_id, plan.texts.get(essay_id, ""), gold, writer)
        for essay_id, gold, writer in plan.essays[["id", "gold", "writer"]].to_numpy()
    ]
    corpus = Corpus(plan.name, essays)
    about: dict[str, Any] = dict.fromkeys(("licence", "credit", "description", "fetch_name"))
    about |= {"name": corpus.name, "checksum": corpus.checksum, "layout": "predictions"}
    draft.info = {
        "labels": plan.labels,
        "models": [],
        "sentence_models": [],
        "seed": None,
        "settings": {},
        "corpus": about | {"skipped": {}, "small_labels": {}, "options": {}},
        "evaluation": {"kind": "imported"},
    }
    draft.table("essays", _whole_lengths(plan.essays))
    if plan.texts:
        from nli_core.corpus.duplicates import near_duplicates

        draft.table("texts", pd.DataFrame(plan.texts.items(), columns=["id", "text"]))
        draft.table("duplicates", near_duplicates(plan.texts))


def add_models(
    draft: Draft,
    plan: ImportPlan,
    run: Run | None,
    force: bool,
    answers: pd.DataFrame | None = None,
) -> None:
    """Write the plan's models beside the run's. `answers` are a language model's own words."""
    documents, sentences = _kept_models(plan, run, force) if run else ({}, {})
    documents, sentences = documents | plan.documents, sentences | plan.sentences
    imported = draft.info.get("imported", {}) | {
        model: {"source": Path(plan.source).name, "description": description}
        for model, description in plan.descriptions.items()
    }
    draft.info |= {
        "models": list(documents),
        "sentence_models": list(sentences),
        "imported": {m: about for m, about in imported.items() if m in documents | sentences},
    }
    if run and (earlier := run.table("answers")) is not None:  # A replaced model's go with it.
        answers = pd.concat([earlier[~earlier["model"].isin(plan.descriptions)], answers])
        asked = run.info.get("asked", {})
        draft.info["asked"] = {m: one for m, one in asked.items() if m not in plan.descriptions}
    if answers is not None:
        draft.table("answers", answers.astype("str"))
    draft.table("documents", _whole_lengths(pd.concat(documents.values())))
    for table in ("sentences", "other_sentences"):
        (draft.path / f"{table}.parquet").unlink(missing_ok=True)
    if sentences:
        first, *others = sentences
        draft.table("sentences", _whole_lengths(sentences[first]))
        if others:
            named = [sentences[model].assign(model=model) for model in others]
            draft.table("other_sentences", _whole_lengths(pd.concat(named)))


def check_name(run: Run, names: Collection[str], force: bool) -> set[str]:
    """The run's models that new ones of these names would replace, if they may."""
    present = [*run.models, *run.sentence_models]
    imported = run.info.get("imported", {})
    replaced = {model for model in present if model in names}
    if trained := sorted(replaced - set(imported)):
        raise L1LensError(
            f"The run has a trained model called {listing(trained)}, which an import never "
            "replaces. Choose another ",
            Option("name"),
            ".",
        )
    if replaced and not force:
        raise L1LensError(
            f"The run already has a model called {listing(sorted(replaced))}. Choose another ",
            Option("name"),
            ", or replace it with ",
            Option("force", True),
            ".",
        )
    return replaced


def _kept_models(
    plan: ImportPlan, run: Run, force: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, pd.DataFrame]]:
    """The rows of the run's whole-essay and sentence models that the import leaves in place."""
    replaced, imported = check_name(run, plan.descriptions, force), run.info.get("imported", {})
    for model in replaced & set(run.sentence_models):  # What was derived from it goes with it.
        replaced = replaced | ({f"{model}-mean", f"{model}-vote"} & set(imported))

    documents = {model: run.documents[run.documents["model"] == model] for model in run.models}
    sentences = {}
    if run.sentences is not None:
        sentences[run.sentence_models[0]] = run.sentences
    if (others := run.table("other_sentences")) is not None:
        for model in run.sentence_models[1:]:
            sentences[model] = others[others["model"] == model].drop(columns="model")
    return (
        {m: rows for m, rows in documents.items() if m not in replaced or m in plan.documents},
        {m: rows for m, rows in sentences.items() if m not in replaced or m in plan.sentences},
    )


def _whole_lengths(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({"n_tokens": "Int64"})
