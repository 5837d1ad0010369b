"""`import_predictions`: writing another model's predictions into a new or an existing run."""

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
    """What `import_predictions` or `ask` has done.

    Attributes
    ----------
    run : Run
        The run, with its new models.
    models : list of str
        The names of the new models.
    rows : int
        How many of the table's rows are in the run.
    problems : dict of str to list of str
        The ids that each problem concerns, such as being unknown, repeated or missing.
    notes : list of str
        What was assumed while reading.
    """

    run: Run
    models: list[str]
    rows: int
    problems: dict[str, list[str]]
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
    """Make a run from another model's predictions, or add them to an existing run.

    An imported model is shown and compared like a trained one. It has no explanations, and cannot
    score new text. Use predictions for essays that the model was not trained on.

    Parameters
    ----------
    source : path or DataFrame
        A table with a row for each essay, such as `Run.evaluate` returns. It needs the column
        ``predicted``, and ``gold`` for a new run or ``id`` for an existing one. It may have
        ``p_<L1>`` for each L1, ``text``, ``writer``, ``prompt``, ``level`` and ``model``. With
        ``index``, each row is a sentence of the essay ``id``.
    out : path, optional
        The folder of a new run. Give either this or `into`.
    into : path or Run, optional
        The run to add the model to, by matching ids. A `Run` has the new model afterwards.
    name : str, optional
        What to call the model. By default it is named after the file, or ``"imported"``.
    force : bool, default False
        Replace the run in `out`, or an imported model of the same name in `into`. A trained model
        is never replaced.
    options : ImportOptions, optional
        Which column is which, how the file is encoded, and what each label stands for, where the
        table does not show it.

    Returns
    -------
    Imported
        Its ``run`` is the run, and its ``messages()`` list what was left out or assumed.

    Raises
    ------
    L1LensError
        If the table cannot be read, a needed column is missing, most answers are none of the
        labels, no id is one of the run's, or the name or the folder is taken. Nothing is written.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> table = pd.DataFrame(
    ...     {
    ...         "id": ["a", "b", "c", "d"],
    ...         "gold": ["German", "German", "Polish", "Polish"],
    ...         "predicted": ["de", "Answer: Polish", "pl", "We can rule out Polish."],
    ...     }
    ... )
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     imported = import_predictions(table, out=f"{folder}/run", name="mine")
    ...     imported.run.predictions("mine")["predicted"].tolist()
    ['German', 'Polish', 'Polish', '(other)']
    """
    options = options or ImportOptions()
    if into is not None and out is None:
        target = into.path if isinstance(into, Run) else load_run(into).path
        with amended_run(target) as draft:
            run = load_run(target)  # Again, now that no other process can change it.
            plan = plan_import(source, run, name, options)
            add_models(draft, plan, run, force)
        if isinstance(into, Run):
            into.reload()
    elif out is not None and into is None:
        target = Path(out)
        with new_run(target, force=force, inputs=[source]) as draft:
            plan = plan_import(source, None, name, options)
            _write_essays(draft, plan)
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
    tables = plan.sentences or plan.documents
    rows = sum(len(table) for table in tables.values())
    models = [*plan.sentences, *plan.documents]
    return Imported(load_run(path), models, rows, plan.report.problems, plan.report.notes)


def _write_essays(draft: Draft, plan: ImportPlan) -> None:
    """Begin a new run, with the essays that the table describes and no model yet."""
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
    draft.table("essays", _with_integer_lengths(plan.essays))
    if plan.texts:
        from nli_core.corpus.duplicates import near_duplicates  # Pages load faster without it.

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
    earlier = run.table("answers") if run else None
    if earlier is not None:  # A replaced model's replies go with it.
        answers = pd.concat([earlier[~earlier["model"].isin(plan.descriptions)], answers])
        asked = draft.info.get("asked", {})
        draft.info["asked"] = {m: one for m, one in asked.items() if m not in plan.descriptions}
    if answers is not None:
        draft.table("answers", answers.astype("str"))
    draft.table("documents", _with_integer_lengths(pd.concat(documents.values())))
    for table in ("sentences", "other_sentences"):
        (draft.path / f"{table}.parquet").unlink(missing_ok=True)
    if sentences:
        first, *others = sentences
        draft.table("sentences", _with_integer_lengths(sentences[first]))
        if others:
            named = [sentences[model].assign(model=model) for model in others]
            draft.table("other_sentences", _with_integer_lengths(pd.concat(named)))


def models_replaced_by(run: Run, names: Collection[str], force: bool) -> set[str]:
    """The run's models that new ones of these names would replace. Stops if they may not."""
    present = [*run.models, *run.sentence_models]
    imported = run.info.get("imported", {})
    replaced = {model for model in present if model in names}
    trained = sorted(replaced - set(imported))
    if trained:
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
    replaced = models_replaced_by(run, plan.descriptions, force)
    imported = run.info.get("imported", {})
    for model in replaced & set(run.sentence_models):  # What was derived from it goes with it.
        replaced = replaced | ({f"{model}-mean", f"{model}-vote"} & set(imported))

    documents = {model: run.documents[run.documents["model"] == model] for model in run.models}
    sentences = {}
    if run.sentences is not None:
        sentences[run.sentence_models[0]] = run.sentences
    others = run.table("other_sentences")
    if others is not None:
        for model in run.sentence_models[1:]:
            sentences[model] = others[others["model"] == model].drop(columns="model")
    return (
        {m: rows for m, rows in documents.items() if m not in replaced or m in plan.documents},
        {m: rows for m, rows in sentences.items() if m not in replaced or m in plan.sentences},
    )


def _with_integer_lengths(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({"n_tokens": "Int64"})
