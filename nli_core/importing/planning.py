"""Everything that an import would write, worked out before anything is written."""

from dataclasses import dataclass, field

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.columns import understood
from nli_core.corpus.labels import LabelMap, refuse_countries
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import Advice, L1LensError, Option
from nli_core.importing import matching, sentences
from nli_core.importing import report as problems
from nli_core.importing.answers import read_answer, unanswered
from nli_core.importing.probabilities import read_probabilities
from nli_core.importing.report import Report
from nli_core.importing.spellings import Spellings, gold_labels
from nli_core.importing.table import Predictions, Source, read_predictions
from nli_core.options import ImportOptions
from nli_core.run import Run
from nli_core.schema import OUTSIDE
from nli_core.wording import counted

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
    rows = _labelled(
        predictions.rows, Spellings(run.labels if run else [], mapping, earlier), report
    )
    if run is None:
        refuse_countries(report.found_labels, mapping)
    rows = _identified(rows, predictions, run, name, report)
    if run is None:
        rows, labels = matching.with_own_gold(rows, report)
        texts = _own_texts(rows, predictions.by_sentence, report)
        first = rows["model"] == rows.groupby("id")["model"].transform("first")
        essays = matching.own_essays(rows.assign(ntokens=rows["ntokens"].where(first)), texts)
    else:
        rows, labels, essays = matching.held_out_by(rows, run, report), run.labels, run.essays
        texts = run.texts() if predictions.by_sentence else {}

    known = Spellings(labels, mapping, earlier)
    rows = rows.assign(predicted=_answers(rows, known, report))
    rows = rows.join(read_probabilities(predictions, rows["predicted"], known, report.notes))

    table = predictions.table
    about = predictions.name, table.name, table.header, predictions.columns, report.found_labels
    plan = ImportPlan(*about, labels, essays, texts, report)
    for model, own in rows.groupby("model", sort=False):
        if predictions.by_sentence:
            _add_sentences(plan, str(model), own, None if run is None else run.sentences)
        else:
            _add_essays(plan, str(model), own, "Imported predictions")
    if clashing := sorted(plan.documents.keys() & plan.sentences.keys()):
        raise L1LensError(
            f"{listing(clashing)} is also the name of a model that is derived from another's "
            "sentences. Rename it in the table."
        )
    return plan


def _labelled(rows: pd.DataFrame, known: Spellings, report: Report) -> pd.DataFrame:
    """The rows that the user's mapping keeps, each with a tidy gold label."""
    cells = pd.concat([rows["gold"][rows["gold"] != ""], rows["predicted"]])
    report.notes += known.mapping.unused(cells)
    away = [cell for cell in cells.unique() if known.mapping.get(cell) == ""]
    left_out = cells[cells.isin(away)]
    report.spellings(left_out, [""] * len(left_out), {"": "Mapped to nothing"})
    report.flag(problems.MAPPED_AWAY, rows["id"][left_out.index])
    rows = rows.drop(index=left_out.index)
    if rows.empty:
        raise L1LensError("Every row is left out by ", Option("labels"), ". Keep some labels.")
    gold, stated = gold_labels(rows["gold"], known), rows["gold"] != ""
    report.spellings(rows["gold"][stated], gold[stated], {"": "Not one L1"})
    return rows.assign(gold=gold)


def _identified(
    rows: pd.DataFrame, predictions: Predictions, run: Run | None, name: str | None, report: Report
) -> pd.DataFrame:
    """One row for each model and item, with the model's name."""
    report.flag(problems.NO_ID, (f"row {line}" for line in rows["line"][rows["id"] == ""]))
    rows = rows[rows["id"] != ""]
    if rows.empty:
        raise L1LensError("No row has an id. Name the right column with ", Option("id_column"), ".")
    rows = rows.assign(model=_model_names(rows["model"], name, predictions.name))
    if run is not None:
        rows = matching.with_run_ids(rows, run, report)
    if predictions.by_sentence:
        rows = sentences.numbered(rows)
    return matching.without_repeats(rows, predictions.by_sentence, report)


def _answers(rows: pd.DataFrame, known: Spellings, report: Report) -> pd.Series:
    """Each row's answer as one of the labels, or as outside them. Stops if most are outside."""
    cells = rows["predicted"]
    found = {cell: read_answer(known.mapping.get(cell) or cell, known) for cell in cells.unique()}
    read = cells.map({cell: answer.label or OUTSIDE for cell, answer in found.items()})
    report.spellings(cells, read, {OUTSIDE: "None of the labels; counted as an error"})
    if worded := [cell for cell, answer in found.items() if answer.label and not known.label(cell)]:
        report.notes.append(
            f"{counted(int(cells.isin(worded).sum()), 'answer')} named exactly one of the labels "
            f"as the answer, among other words: {quoted(worded[0])} is {found[worded[0]].label}."
        )
    meant = [cell for cell in found if OUTSIDE in (cell, known.mapping.get(cell))]
    unread = (read == OUTSIDE) & ~cells.isin(meant)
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
    report.flag(problems.OUTSIDE_LABELS, rows["id"][read == OUTSIDE])
    if unread.any():
        statuses = [found[cell].status for cell in cells[unread]]
        report.notes.append(f"{unanswered(statuses)} They are {_commonest(cells[unread])}.")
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
        names[cell] = model_name("-".join(filter(None, parts)).strip() or fallback[:_MAX_NAME])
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
        texts = sentences.essay_texts(rows)
    else:
        given = rows[rows["text"] != ""].drop_duplicates("id")
        texts = dict(zip(given["id"], given["text"], strict=True))
    overlong = {key for key, text in texts.items() if len(text) > limits.MAX_ESSAY_CHARACTERS}
    report.flag(problems.OVERLONG, sorted(overlong))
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
    rows = sentences.located(rows, plan.texts)
    method, essays = sentences.whole_essays(rows, plan.labels)
    derived = f"{model}-{method}"
    _add_essays(plan, derived, essays, f"{_COMBINED[method]} of {model}")
    plan.report.notes.append(
        f"The rows are sentences. The whole-essay model “{derived}” is derived from them: "
        f"{_COMBINED[method].lower()}."
    )
    if own is not None:
        rows = sentences.aligned(rows, own, plan.texts, plan.report)
        if rows.empty:
            raise L1LensError(
                "None of the sentences is one of the run's. Predict the sentences in the run's "
                "sentences.parquet",
                matching.NEW_RUN,
            )
    order = ["id", "index", "start", "end", "n_tokens", "gold", "predicted"]
    plan.sentences[model] = rows[order + [f"p_{label}" for label in plan.labels]]
    plan.descriptions[model] = "Imported predictions, sentence by sentence"
