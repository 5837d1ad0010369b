"""Working out everything that an import would write, before anything is written.

The Data page shows this plan, and `writing.py` carries it out.
"""

from dataclasses import dataclass, field

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.columns import understood
from nli_core.corpus.labels import LabelMap, refuse_countries
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import Advice, L1LensError, Option
from nli_core.formatting.wording import counted
from nli_core.importing.answers import describe_unanswered, read_answer
from nli_core.importing.matching import (
    OR_A_NEW_RUN,
    essays_from_rows,
    keep_held_out,
    keep_labelled,
    translate_ids,
    without_repeats,
)
from nli_core.importing.probabilities import read_probabilities
from nli_core.importing.report import MAPPED_AWAY, NO_ID, OUTSIDE_LABELS, OVERLONG, Report
from nli_core.importing.sentences import (
    combine_sentences,
    essay_texts,
    locate_sentences,
    match_to_run,
    number_sentences,
)
from nli_core.importing.spellings import Spellings, gold_labels
from nli_core.importing.table import Predictions, Source, read_predictions
from nli_core.options import ImportOptions
from nli_core.run import Run
from nli_core.schema import OUTSIDE

_MAX_MODELS = 50
_MAX_NAME = 60
_COMBINED = {
    "mean": "The mean of the sentence probabilities",
    "vote": "The commonest answer for the sentences",
}


@dataclass(eq=False)
class ImportPlan:
    """The new models' rows, by model, in the columns of a run; and the table that they are from."""

    name: str
    source: str
    header: list[str]
    columns: dict[str, str]
    found_labels: list[FoundLabel]
    labels: list[str]
    essays: pd.DataFrame
    texts: dict[str, str]
    report: Report
    documents: dict[str, pd.DataFrame] = field(default_factory=dict)
    sentences: dict[str, pd.DataFrame] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)


def plan_import(
    source: Source, run: Run | None, name: str | None, options: ImportOptions
) -> ImportPlan:
    """Read predictions and fit them to `run`, or to a new run if there is none."""
    predictions = read_predictions(source, options, needs_gold=run is None)
    report = Report(notes=predictions.table.notes)
    with understood(
        header=predictions.table.header,
        columns=predictions.columns,
        found_labels=report.found_labels,
    ):
        return _plan(predictions, run, name, LabelMap(options.labels), report)


def _plan(
    predictions: Predictions, run: Run | None, name: str | None, mapping: LabelMap, report: Report
) -> ImportPlan:
    earlier = run.info["corpus"].get("options", {}).get("labels") if run else None
    run_labels = run.labels if run else []
    rows = _map_labels(predictions.rows, Spellings(run_labels, mapping, earlier), report)
    if run is None:
        refuse_countries(report.found_labels, mapping)
    rows = _one_row_per_item(rows, predictions, run, name, report)
    if run is None:
        rows, labels = keep_labelled(rows, report)
        texts = _own_texts(rows, predictions.by_sentence, report)
        # With several models, an essay's length is counted in the first one's rows alone.
        of_first_model = rows["model"] == rows.groupby("id")["model"].transform("first")
        essays = essays_from_rows(rows.assign(ntokens=rows["ntokens"].where(of_first_model)), texts)
    else:
        rows = keep_held_out(rows, run, report)
        labels, essays = run.labels, run.essays
        texts = run.texts() if predictions.by_sentence else {}

    known = Spellings(labels, mapping, earlier)
    rows = rows.assign(predicted=_read_answers(rows, known, report))
    rows = rows.join(read_probabilities(predictions, rows["predicted"], known, report.notes))

    plan = ImportPlan(
        name=predictions.name,
        source=predictions.table.name,
        header=predictions.table.header,
        columns=predictions.columns,
        found_labels=report.found_labels,
        labels=labels,
        essays=essays,
        texts=texts,
        report=report,
    )
    for model, own in rows.groupby("model", sort=False):
        if predictions.by_sentence:
            _add_sentences(plan, str(model), own, None if run is None else run.sentences)
        else:
            _add_essays(plan, str(model), own, "Imported predictions")
    clashing = sorted(plan.documents.keys() & plan.sentences.keys())
    if clashing:
        raise L1LensError(
            f"{listing(clashing)} is also the name of a model that is derived from another's "
            "sentences. Rename it in the table."
        )
    return plan


def _map_labels(rows: pd.DataFrame, known: Spellings, report: Report) -> pd.DataFrame:
    """The rows that the user's mapping keeps, each with a tidy gold label."""
    cells = pd.concat([rows["gold"][rows["gold"] != ""], rows["predicted"]])
    report.notes += known.mapping.unused(cells)
    away = [cell for cell in cells.unique() if known.mapping.get(cell) == ""]
    left_out = cells[cells.isin(away)]
    report.record_spellings(left_out, [""] * len(left_out), {"": "Mapped to nothing"})
    report.flag(MAPPED_AWAY, rows["id"][left_out.index])
    rows = rows.drop(index=left_out.index)
    if rows.empty:
        raise L1LensError("Every row is left out by ", Option("labels"), ". Keep some labels.")
    gold = gold_labels(rows["gold"], known)
    stated = rows["gold"] != ""
    report.record_spellings(rows["gold"][stated], gold[stated], {"": "Not one L1"})
    return rows.assign(gold=gold)


def _one_row_per_item(
    rows: pd.DataFrame, predictions: Predictions, run: Run | None, name: str | None, report: Report
) -> pd.DataFrame:
    """One row for each model and item, with the model's name."""
    report.flag(NO_ID, (f"row {line}" for line in rows["line"][rows["id"] == ""]))
    rows = rows[rows["id"] != ""]
    if rows.empty:
        raise L1LensError("No row has an id. Name the right column with ", Option("id_column"), ".")
    rows = rows.assign(model=_model_names(rows["model"], name, predictions.name))
    if run is not None:
        rows = translate_ids(rows, run, report)
    if predictions.by_sentence:
        rows = number_sentences(rows)
    return without_repeats(rows, predictions.by_sentence, report)


def _read_answers(rows: pd.DataFrame, known: Spellings, report: Report) -> pd.Series:
    """Each row's answer as one of the labels, or as outside them. Stops if most are outside."""
    cells = rows["predicted"]
    found = {cell: read_answer(known.mapping.get(cell) or cell, known) for cell in cells.unique()}
    read = cells.map({cell: answer.label or OUTSIDE for cell, answer in found.items()})
    report.record_spellings(cells, read, {OUTSIDE: "None of the labels; counted as wrong"})
    worded = [cell for cell, answer in found.items() if answer.label and not known.label(cell)]
    if worded:
        report.notes.append(
            f"{counted(int(cells.isin(worded).sum()), 'answer')} named exactly one of the labels "
            f"as the answer, among other words: {quoted(worded[0])} is {found[worded[0]].label}."
        )
    meant_as_wrong = [cell for cell in found if OUTSIDE in (cell, known.mapping.get(cell))]
    unread = (read == OUTSIDE) & ~cells.isin(meant_as_wrong)
    for model, own in unread.groupby(rows["model"], sort=False):
        if own.mean() > 0.5:
            raise L1LensError(
                f"{own.sum():,} of the {len(own):,} answers of {quoted(str(model))} are none of "
                f"the labels, so nothing was imported. They are {_commonest(cells[own.index][own])}"
                f"; the labels are {listing(known.labels, 12)}. Say which label each answer stands "
                "for ",
                Advice("with --label OLD=NEW", "in the table of labels", "with labels={OLD: NEW}"),
                f", where {OUTSIDE} is a wrong answer; or name the right column with ",
                Option("predicted_column"),
                ".",
            )
    report.flag(OUTSIDE_LABELS, rows["id"][read == OUTSIDE])
    if unread.any():
        statuses = [found[cell].status for cell in cells[unread]]
        report.notes.append(
            f"{describe_unanswered(statuses)} They are {_commonest(cells[unread])}."
        )
    return read


def _commonest(cells: pd.Series) -> str:
    return listing(cells.replace("", "(empty)").value_counts().index)


def _model_names(cells: pd.Series, name: str | None, fallback: str) -> pd.Series:
    stated = list(cells.unique())
    if len(stated) > _MAX_MODELS:
        raise L1LensError(
            f"The table names more than {_MAX_MODELS} models, such as {listing(stated[:3])}. "
            "If those are not models, choose ",
            Option("model_column", "none"),
            ".",
        )
    names = {}
    for cell in stated:
        parts = [name or cell] if len(stated) == 1 else [name or "", cell]
        joined = "-".join(part for part in parts if part).strip()
        names[cell] = model_name(joined or fallback[:_MAX_NAME])
    return cells.map(names)


def model_name(given: str) -> str:
    """A name as a run holds it."""
    name = " ".join(given.split())
    if not 0 < len(name) <= _MAX_NAME or not name.isprintable():
        raise L1LensError(
            f"A model's name is 1 to {_MAX_NAME} printable characters. Give one with ",
            Option("name"),
            ".",
        )
    return name


def _own_texts(rows: pd.DataFrame, by_sentence: bool, report: Report) -> dict[str, str]:
    if by_sentence:
        texts = essay_texts(rows)
    else:
        given = rows[rows["text"] != ""].drop_duplicates("id")
        texts = dict(zip(given["id"], given["text"], strict=True))
    overlong = {key for key, text in texts.items() if len(text) > limits.MAX_ESSAY_CHARACTERS}
    report.flag(OVERLONG, sorted(overlong))
    return {key: text for key, text in texts.items() if text and key not in overlong}


def _add_essays(plan: ImportPlan, model: str, rows: pd.DataFrame, description: str) -> None:
    scores = [f"p_{label}" for label in plan.labels]
    about = plan.essays[["id", "writer", "fold", "gold", "n_tokens"]]
    rows = about.merge(rows[["id", "predicted", *scores]], on="id").assign(model=model)
    order = ["id", "writer", "fold", "model", "gold", "predicted", "n_tokens", *scores]
    plan.documents[model] = rows[order]
    plan.descriptions[model] = description


def _add_sentences(
    plan: ImportPlan, model: str, rows: pd.DataFrame, own: pd.DataFrame | None
) -> None:
    rows = locate_sentences(rows, plan.texts)
    method, essays = combine_sentences(rows, plan.labels)
    derived = f"{model}-{method}"
    _add_essays(plan, derived, essays, f"{_COMBINED[method]} of {model}")
    plan.report.notes.append(
        f"The rows are sentences. The whole-essay model “{derived}” is derived from them: "
        f"{_COMBINED[method].lower()}."
    )
    if own is not None:
        rows = match_to_run(rows, own, plan.texts, plan.report)
        if rows.empty:
            raise L1LensError(
                "None of the sentences is one of the run's. Predict the sentences in the run's "
                "sentences.parquet",
                OR_A_NEW_RUN,
            )
    order = ["id", "index", "start", "end", "n_tokens", "gold", "predicted"]
    plan.sentences[model] = rows[order + [f"p_{label}" for label in plan.labels]]
    plan.descriptions[model] = "Imported predictions, sentence by sentence"
