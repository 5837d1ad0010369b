"""Matching the rows of a table of predictions to essays: a run's, or the table's own."""

from collections import Counter

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.labels import too_many_labels
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import text_checksum
from nli_core.corpus.writers import normalise_id
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.importing.report import (
    DISAGREEING,
    INCONSISTENT,
    MISSING,
    NO_GOLD,
    NOT_HELD_OUT,
    REPEATED,
    UNKNOWN,
    Report,
)
from nli_core.importing.sentences import count_tokens
from nli_core.run import Run
from nli_core.runs.pseudonyms import as_stored
from nli_core.schema import TRAINING_ONLY

OR_A_NEW_RUN = Advice(
    ", or make a new run with --out.", ", or make a new run.", ", or make a new run with out."
)


def without_repeats(rows: pd.DataFrame, by_sentence: bool, report: Report) -> pd.DataFrame:
    """The first row for each model and essay, or sentence."""
    repeated = rows.duplicated(["model", "id", "index"] if by_sentence else ["model", "id"])
    if repeated.mean() >= 0.5:
        raise L1LensError(
            f"Most ids are repeated, such as {quoted(rows['id'][repeated].iloc[0])}. If the rows "
            "are sentences, name the column that numbers them with ",
            Option("index_column"),
            "; if they come from several models, use ",
            Option("model_column"),
            ". Otherwise check ",
            Option("id_column"),
            ".",
        )
    report.flag(REPEATED, rows["id"][repeated])
    return rows[~repeated]


def keep_labelled(rows: pd.DataFrame, report: Report) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be scored, with one gold label for each essay; and the labels."""
    gold = rows[rows["gold"] != ""].drop_duplicates("id").set_index("id")["gold"]
    report.flag(NO_GOLD, rows["id"][~rows["id"].isin(gold.index)])
    rows = rows[rows["id"].isin(gold.index)]
    report.flag(INCONSISTENT, _disagreeing(rows, gold))
    labels = sorted(set(gold))
    if len(labels) > limits.MAX_LABELS:
        raise L1LensError(too_many_labels(labels, Option("gold_column")))
    if len(labels) < 2:
        found = f"only the gold label {quoted(labels[0])}" if labels else "no usable gold label"
        raise L1LensError(
            f"The table has {found}, and a run needs two or more. Check ",
            Option("gold_column"),
            ", or add the model to an existing run with ",
            Option("into"),
            ".",
        )
    sizes = gold.value_counts()
    if sizes.median() > 2 and (sizes == 1).any():
        report.notes.append(
            Message(
                f"Only one essay has the gold label {listing(sizes.index[sizes == 1])}. If that is "
                "a slip or a row of totals, mend it or leave it out with ",
                Option("labels"),
                ".",
            )
        )
    return rows.assign(gold=rows["id"].map(gold)), labels


def essays_from_rows(rows: pd.DataFrame, texts: dict[str, str]) -> pd.DataFrame:
    """The `essays` table of a run that is made from `rows` alone."""
    columns = ["writer", "gold", "prompt", "level"]
    about = rows[columns].where(rows[columns] != "").astype("str")
    essays = about.groupby(rows["id"], sort=False).first().reset_index()
    prefix = "writer of " if essays["writer"].notna().any() else ""
    own = [texts.get(essay_id, "") for essay_id in essays["id"]]
    stated = rows.groupby("id")["ntokens"].sum(min_count=1)
    lengths = pd.Series([count_tokens(text) for text in own], dtype=float)
    return essays.assign(
        writer=essays["writer"].fillna(prefix + essays["id"]),
        fold=0,
        n_tokens=essays["id"].map(stated).fillna(lengths),
        checksum=[text_checksum(text) if text else "" for text in own],
    )


def translate_ids(rows: pd.DataFrame, run: Run, report: Report) -> pd.DataFrame:
    """Match ids that a spreadsheet took for numbers, as 7 or 7.0 for 007, where that is clear.

    In a run of pseudonyms, the corpus's own ids are matched too.
    """
    run_ids = set(run.essays["id"])
    pseudonym = as_stored(run.info)
    pseudonyms = {given: pseudonym(given) for given in rows["id"].unique()}
    ids = [pseudonyms[given] if pseudonyms[given] in run_ids else given for given in rows["id"]]
    rows = rows.assign(id=ids)

    counts = Counter(map(normalise_id, run_ids))
    by_number = {normalise_id(each): each for each in run_ids if counts[normalise_id(each)] == 1}
    mended = {
        each: by_number[normalise_id(each)]
        for each in rows["id"].unique()
        if each not in run_ids and normalise_id(each) in by_number
    }
    if not mended:
        return rows
    given, own = next(iter(mended.items()))
    report.notes.append(f"Ids were matched as numbers: {quoted(given)} is {quoted(own)}.")
    return rows.assign(id=[mended.get(each, each) for each in rows["id"]])


def keep_held_out(rows: pd.DataFrame, run: Run, report: Report) -> pd.DataFrame:
    """The rows about essays that `run` held out, with what does not fit reported."""
    essays = run.essays.set_index("id")
    gold = essays["gold"][essays["fold"] != TRAINING_ONLY]
    known = rows["id"].isin(essays.index)
    usable = rows["id"].isin(gold.index)
    if not usable.any():
        about_pseudonyms = ""
        if run.info["corpus"].get("pseudonyms"):
            about_pseudonyms = (
                " The run has pseudonyms, and only the account that trained it can match the "
                "corpus's ids to them."
            )
        raise L1LensError(
            f"None of the ids is that of an essay which the run held out. The table has "
            f"{listing(rows['id'].unique(), 3)}; the run has {listing(gold.index, 3)}. "
            "Check ",
            Option("id_column"),
            OR_A_NEW_RUN,
            about_pseudonyms,
        )
    report.flag(UNKNOWN, rows["id"][~known])
    report.flag(NOT_HELD_OUT, rows["id"][known & ~usable])
    rows = rows[usable]
    for _, own in rows.groupby("model"):
        report.flag(MISSING, gold.index[~gold.index.isin(own["id"])])
    disagreeing = _disagreeing(rows, gold)
    if len(disagreeing) > rows["id"].nunique() / 2:
        first = rows[rows["id"] == disagreeing[0]].iloc[0]
        raise L1LensError(
            f"Most gold labels disagree with the run's: {quoted(first['id'])} is "
            f"{quoted(first['gold'])} in the table and {quoted(gold[first['id']])} in the run. "
            "The ids may be those of other essays. Check ",
            Option("id_column"),
            " and ",
            Option("gold_column"),
            ", or map the labels with ",
            Option("labels"),
            ".",
        )
    report.flag(DISAGREEING, disagreeing)
    return rows.assign(gold=rows["id"].map(gold))


def _disagreeing(rows: pd.DataFrame, gold: pd.Series) -> list[str]:
    stated = rows[rows["gold"] != ""]
    differs = stated["gold"].str.casefold() != stated["id"].map(gold).astype("str").str.casefold()
    return list(stated["id"][differs].unique())
