"""Which essay each row is about: one of a run's, or one that the table itself describes."""

from collections import Counter

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.labels import too_many_labels
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import text_checksum
from nli_core.corpus.writers import normalise_id
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.importing import report as problems
from nli_core.importing.report import Report
from nli_core.importing.sentences import count_tokens
from nli_core.run import Run
from nli_core.runs.pseudonyms import as_stored
from nli_core.schema import TRAINING_ONLY

NEW_RUN = Advice(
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
    report.flag(problems.REPEATED, rows["id"][repeated])
    return rows[~repeated]


def with_own_gold(rows: pd.DataFrame, report: Report) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be scored, with one gold label for each essay; and the labels."""
    gold = rows[rows["gold"] != ""].drop_duplicates("id").set_index("id")["gold"]
    report.flag(problems.NO_GOLD, rows["id"][~rows["id"].isin(gold.index)])
    rows = rows[rows["id"].isin(gold.index)]
    report.flag(problems.INCONSISTENT, _disagreeing(rows, gold))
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


def own_essays(rows: pd.DataFrame, texts: dict[str, str]) -> pd.DataFrame:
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


def with_run_ids(rows: pd.DataFrame, run: Run, report: Report) -> pd.DataFrame:
    """Match ids that a spreadsheet took for numbers, as 7 or 7.0 for 007, where that is clear.

    In a run of pseudonyms, the corpus's own ids are matched too.
    """
    ids, stored = set(run.essays["id"]), as_stored(run.info)
    rows = rows.assign(id=[own if (own := stored(each)) in ids else each for each in rows["id"]])
    counts = Counter(map(normalise_id, ids))
    by_number = {normalise_id(each): each for each in ids if counts[normalise_id(each)] == 1}
    mended = {
        each: by_number[normalise_id(each)]
        for each in rows["id"].unique()
        if each not in ids and normalise_id(each) in by_number
    }
    if not mended:
        return rows
    given, own = next(iter(mended.items()))
    report.notes.append(f"Ids were matched as numbers: {quoted(given)} is {quoted(own)}.")
    return rows.assign(id=[mended.get(each, each) for each in rows["id"]])


def held_out_by(rows: pd.DataFrame, run: Run, report: Report) -> pd.DataFrame:
    """The rows about essays that `run` held out, with what does not fit reported."""
    essays = run.essays.set_index("id")
    gold = essays["gold"][essays["fold"] != TRAINING_ONLY]
    known, usable = rows["id"].isin(essays.index), rows["id"].isin(gold.index)
    if not usable.any():
        raise L1LensError(
            f"None of the ids is that of an essay which the run held out. The table has "
            f"{listing(rows['id'].unique(), 3)}; the run has {listing(gold.index, 3)}. "
            "Check ",
            Option("id_column"),
            NEW_RUN,
            " The run has pseudonyms, and only the account that trained it can match the corpus's "
            "ids to them." * run.info["corpus"].get("pseudonyms", False),
        )
    report.flag(problems.UNKNOWN, rows["id"][~known])
    report.flag(problems.NOT_HELD_OUT, rows["id"][known & ~usable])
    rows = rows[usable]
    for _, own in rows.groupby("model"):
        report.flag(problems.MISSING, gold.index[~gold.index.isin(own["id"])])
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
    report.flag(problems.DISAGREEING, disagreeing)
    return rows.assign(gold=rows["id"].map(gold))


def _disagreeing(rows: pd.DataFrame, gold: pd.Series) -> list[str]:
    stated = rows[rows["gold"] != ""]
    differs = stated["gold"].str.casefold() != stated["id"].map(gold).astype("str").str.casefold()
    return list(stated["id"][differs].unique())
