"""The audit: checks for the ways in which a run's scores can mislead, each with its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import pandas as pd

from nli_core.analysis.about import chance, knows_writers
from nli_core.analysis.audit import tables
from nli_core.analysis.audit.names import name_examples
from nli_core.analysis.audit.prompt_leak import PromptLeak, favoured_l1_by_prompt, prompt_leak
from nli_core.analysis.mistakes.kept_columns import kept_columns
from nli_core.analysis.mistakes.slices import findings
from nli_core.analysis.scores.comparison import compare
from nli_core.analysis.scores.corpora import has_several, main_sources
from nli_core.analysis.source import RunTables
from nli_core.corpus.duplicates import near_duplicates
from nli_core.errors import Advice, Message, Option
from nli_core.formatting.notation import p_value, score, signed
from nli_core.formatting.wording import counted, listed, p_text
from nli_core.models.recipes import CONTENT_FREE, DOCUMENT, ENSEMBLE
from nli_core.runs.stored import StoredRun
from nli_core.schema import CORPUS, TRAINING_ONLY, EvaluationInfo
from nli_core.scoring.slicing import slice_table
from nli_core.summaries.slices import slice_cells, slices_summary

# To give the L1 away, a column must beat the shuffles at this p-value and by this much macro-F1.
LEAK_P = 0.01
LEAK_GAIN = 0.02

NEARLY_ALL = 0.95
"""With this share of its essays in one corpus, an L1 is as good as confined to it."""

TOPIC_SHARE = 0.5
"""The share of the lead over chance that is too much to lose with the content words."""

# An L1 needs this many writers, and this many of them held out.
FEW_WRITERS = 20
FEW_HELD_OUT = 10

TOP_FEATURES = 100
# The share of names that is too much among all the top features, and among one L1's.
NAME_SHARE = 0.05
NAME_SHARE_OF_ONE = 0.15

_EXPECT_HIGHER_SCORES = (
    "Expect higher scores from any system that trained on the split as it is given."
)


@dataclass(frozen=True)
class Check:
    """One check. `summary` gives the result in words, or says why there is none."""

    key: str
    title: str
    status: Literal["clear", "warning", "cannot be checked"]
    summary: str
    figures: Mapping[str, float] = field(default_factory=dict)
    remedy: str = ""
    """A `Message` where it names an option."""
    table: pd.DataFrame | None = None


def audit(run: StoredRun) -> list[Check]:
    """Every check, in a fixed order. Two are only for several corpora, and for kept columns."""
    info = run.info
    essays = run.essays
    pairs = run.table("duplicates")
    if pairs is None and run.texts():
        pairs = near_duplicates(run.texts())
    corpora = check_corpora(run)
    kept = kept_columns(essays.drop(columns=CORPUS) if corpora else essays)
    checks = [
        corpora,
        check_prompts(essays, _unit_held_out(run) == "prompt"),
        check_duplicates(essays, pairs, info["evaluation"]),
        check_writers(run),
        check_classes(essays, run.labels, info["corpus"].get("small_labels") or {}),
        check_names(run),
        check_topic(run),
        check_slices(run),
        check_columns(essays, kept) if len(kept.columns) else None,
    ]
    return [check for check in checks if check]


def audit_summary(checks: list[Check]) -> str:
    """The audit in one sentence."""
    made = [check for check in checks if check.status != "cannot be checked"]
    titles = [check.title for check in made if check.status == "warning"]
    warned = [title[0].lower() + title[1:] for title in titles]
    if warned:
        verb = "raises" if len(warned) == 1 else "raise"
        text = f"{len(warned)} of {counted(len(made), 'check')} {verb} a warning: {listed(warned)}"
    else:
        text = f"No warning from {counted(len(made), 'check')}"
    missing = len(checks) - len(made)
    return text + (f"; {missing} more cannot be made on this run." if missing else ".")


def check_corpora(run: RunTables) -> Check | None:
    """Whether the corpus predicts the L1, so that its tasks and typing can pass for language."""
    result = partial(Check, "corpus", "The corpus as a clue to the L1")
    essays = run.essays
    if not has_several(essays):
        return None
    leak = prompt_leak(essays, CORPUS)
    sources = main_sources(essays)
    lone = sources[sources["share"] == 1]
    nearly = sources[sources["share"].between(NEARLY_ALL, 1, inclusive="left")]
    counts = pd.crosstab(essays["gold"], essays[CORPUS])
    table = counts.add_prefix("essays in ").rename_axis(index="l1", columns=None).reset_index()
    accuracy = counts.max().sum() / len(essays)
    majority_share = essays["gold"].value_counts(normalize=True).max()
    summary = (
        f"A guess from the corpus alone is right for {accuracy:.0%} of the essays, and always "
        f"naming the commonest L1 for {majority_share:.0%}. With L1s weighted equally, that guess "
        f"{_score_in_words(leak)}."
    )
    figures = {"lone_labels": len(lone), "accuracy": accuracy, **vars(leak)}
    if _unit_held_out(run) == "corpus":
        summary += " This run holds out whole corpora, so its scores do not gain from that."
        unshared = run.info["corpus"].get("unshared_labels")
        if unshared:
            summary += f" It leaves out the L1s of one corpus alone: {listed(unshared, None)}."
        return result("clear", summary, figures, table=table)
    if lone.empty and nearly.empty and not _predicts_l1(leak):
        return result("clear", f"Every L1 is in several corpora. {summary}", figures, table=table)
    summary = _name_confined_l1s(lone, "all") + _name_confined_l1s(nearly, "almost all") + summary
    summary += " Part of a model's score may be a corpus's tasks and typing rather than language."
    remedy = _train_again(Option("group_by", "corpus"), "what carries over")
    return result("warning", summary, figures, remedy, table)


def _name_confined_l1s(sources: pd.DataFrame, how_many: str) -> str:
    """Name the L1s in some rows of `main_sources`, in a sentence and a space; "" for no rows."""
    if sources.empty:
        return ""
    l1s_by_corpus = sources.groupby("corpus").groups
    names = [f"{listed(l1s, None)} from {corpus}" for corpus, l1s in l1s_by_corpus.items()]
    return f"Some L1s have {how_many} their essays in one corpus: {'; '.join(names)}. "


def check_prompts(essays: pd.DataFrame, prompts_held_out: bool = False) -> Check:
    """Whether the prompt alone predicts the L1, so that topic can pass for language."""
    result = partial(Check, "prompt", "The prompt as a clue to the L1")
    prompts = essays["prompt"].nunique()
    if not prompts:
        why_not = "The run records no prompts."
        return result("cannot be checked", why_not, remedy="Give the corpus a prompt column.")
    if essays["prompt"].nunique(dropna=False) == 1:
        return result("clear", "Every essay answers the same prompt.", {"prompts": 1})
    if not essays["prompt"].dropna().duplicated().any():
        return result("clear", "No two essays answer the same prompt.", {"prompts": prompts})
    leak = prompt_leak(essays)
    summary = (
        f"Guessing from the prompt alone ({counted(prompts, 'prompt')}, writers held out) "
        f"{_score_in_words(leak)}."
    )
    figures = {"prompts": prompts, **vars(leak)}
    table = favoured_l1_by_prompt(essays)
    if not _predicts_l1(leak):
        return result("clear", summary, figures, table=table)
    if prompts_held_out:
        summary += " This run holds out whole prompts, so its scores do not gain from that."
        return result("clear", summary, figures, table=table)
    remedy = _train_again(Option("group_by", "prompt"), "how much was topic")
    summary += " Part of a model's score may be topic rather than language."
    return result("warning", summary, figures, remedy, table)


def check_duplicates(
    essays: pd.DataFrame, pairs: pd.DataFrame | None, evaluation: EvaluationInfo
) -> Check:
    """Whether an essay occurs twice, so that a model can be tested on what it was trained on."""
    result = partial(Check, "duplicates", "Duplicate essays")
    if pairs is None:
        why_not = "The run holds neither the essays' text nor a list of duplicates."
        return result("cannot be checked", why_not, remedy="Import it again with a text column.")
    table = tables.copies(essays, pairs)
    sentences = []
    groups = table.groupby("group")
    figures = {"essays": len(table), "groups": groups.ngroups}
    remedy = "Keep one essay of each group, and train again."
    crossing = evaluation.get("crossing_copies")
    if crossing:
        figures["crossing_copies"] = crossing
        sentences.append(
            f"Copies or near-copies cross the corpus's own split for "
            f"{counted(crossing, 'test essay')}. Training left them out, so this run's scores do "
            "not gain from it."
        )
    if table.empty and crossing:
        return result("warning", sentences[0], figures, _EXPECT_HIGHER_SCORES)
    if table.empty:
        summary = f"No two of the {len(essays):,} essays are copies or near-copies."
        return result("clear", summary, figures)
    sentences.append(
        f"{len(table):,} essays form {counted(groups.ngroups, 'group')} of copies or near-copies."
    )
    has_copy_elsewhere = groups["fold"].transform("nunique") > 1
    is_leaked = has_copy_elsewhere & (table["fold"] != TRAINING_ONLY)
    copies_share_folds = "copy_group" in essays
    leaked = 0 if copies_share_folds else int(is_leaked.sum())
    mixed = int((groups["gold"].nunique() > 1).sum())
    figures |= {"held_out_with_copy": leaked, "groups_with_several_l1s": mixed}
    if leaked:
        sentences.append(
            f"A copy in another fold or split exists for {counted(leaked, 'held-out essay')}."
        )
    else:
        sentences.append("Each copy counts as an essay, so the intervals are too narrow.")
        if copies_share_folds:
            sentences.append("None was tested by a model that saw another.")
    if mixed:
        sentences.append(f"The copies have different L1s in {counted(mixed, 'group')}.")
    return result("warning", " ".join(sentences), figures, remedy, table)


def check_writers(run: RunTables) -> Check:
    """Whether a writer is on both sides, so that knowing the person can pass for knowing the L1."""
    result = partial(Check, "writers", "Writers on both sides of the split")
    essays = run.essays
    evaluation = run.info["evaluation"]
    shared = tables.on_both_sides(essays)
    writers = essays["writer"].nunique()
    recorded = evaluation.get("shared_writers")
    if recorded:
        dropped = evaluation.get("dropped_essays") or 0
        summary = (
            f"The corpus's own split has {counted(recorded, 'writer')} on both sides. Training "
            f"left out {counted(dropped, 'essay')} of theirs, so this run's scores do not gain "
            "from it."
        )
        figures = {"shared_writers": recorded, "dropped_essays": dropped}
        return result(
            "warning", summary, figures, _EXPECT_HIGHER_SCORES, shared if len(shared) else None
        )
    if len(shared) and not _unit_held_out(run):
        summary = (
            f"The essays of {len(shared):,} of {counted(writers, 'writer')} lie on both "
            "sides, so a model can score by recognising the person."
        )
        remedy = "Split the essays by writer, and train again."
        return result("warning", summary, {"shared_writers": len(shared)}, remedy, shared)
    if essays["fold"].nunique() < 2:
        why_not = "The run does not record which writers its models were trained on."
        return result("cannot be checked", why_not)
    if not knows_writers(run):
        whose = "one of the corpora" if has_several(essays) else "the corpus"
        why_not = (
            f"This was not checked, because {whose} names no writers. If someone wrote several "
            "essays, the scores are too high."
        )
        remedy = Message("Name the writers' column with ", Option("writer_column"), ".")
        return result("cannot be checked", why_not, remedy=remedy)
    summary = f"Each of the {writers:,} writers stays on one side."
    if _unit_held_out(run) == "prompt":
        summary = "Each fold holds out whole prompts, and trains on no essay by their writers."
    return result("clear", summary, {"shared_writers": 0})


def check_classes(essays: pd.DataFrame, labels: list[str], left_out: dict[str, int]) -> Check:
    """Whether an L1 rests on so few people that its figures describe them, not the language."""
    result = partial(Check, "classes", "Classes with few writers")
    table = tables.class_sizes(essays, labels)
    small = table[(table["writers"] < FEW_WRITERS) | (table["held_out_writers"] < FEW_HELD_OUT)]
    figures = {"small_classes": len(small), "fewest_writers": int(table["writers"].min())}
    note = f" Training left out {counted(len(left_out), 'smaller L1')}." if left_out else ""
    if small.empty:
        smallest = f"{table['l1'].iloc[0]}, has {figures['fewest_writers']:,} writers"
        return result("clear", f"The smallest class, {smallest}.{note}", figures, table=table)
    names = []
    for l1, _, writers, held_out in small.itertuples(index=False):
        if held_out == writers:
            names.append(f"{l1} ({writers})")
        else:
            names.append(f"{l1} ({writers}, {held_out} held out)")
    summary = (
        f"Too few writers for steady figures in {len(small)} of {len(table)} L1s: "
        f"{listed(names)}. The bar is {FEW_WRITERS} writers, {FEW_HELD_OUT} of them held out.{note}"
    )
    remedy = Message(
        "Add writers, or leave these L1s out with a higher ", Option("min_essays"), "."
    )
    return result("warning", summary, figures, remedy, table)


def check_names(run: RunTables) -> Check:
    """Whether the model leans on names of places, languages and people."""
    result = partial(Check, "names", "Names among the top features")
    features = run.table("markers")
    if run.info["settings"].get("mask_names"):
        return result("clear", "Names were hidden from every feature in training.", {"share": 0})
    if features is None or features.empty:
        why_not = "The run holds no list of the features that contribute most to each L1."
        return result("cannot be checked", why_not, remedy=_train_with(run, DOCUMENT))
    top = features[features["rank"] <= TOP_FEATURES]
    names = top[top["is_name"].astype(bool)]
    table = top.groupby("l1")["is_name"].agg(features="size", names="sum", share="mean")
    examples = name_examples(run, features)
    table["examples"] = [
        listed([f"“{name}”" for name in examples[l1]]) if count else ""
        for l1, count in table["names"].items()
    ]
    table = table.reset_index().sort_values("share", ascending=False, kind="stable")
    share = len(names) / len(top)
    most = table.iloc[0]
    summary = (
        f"Names of places, languages or people, or parts of them, are {share:.1%} of the L1s' "
        f"top features ({len(names):,} of {len(top):,})."
    )
    if len(names):
        summary += f" {most['l1']} has the most, {most['share']:.0%}"
        summary += f", such as {most['examples']}." if most["examples"] else "."
    figures = {"share": share, "highest_share": float(most["share"])}
    table = table.reset_index(drop=True)
    if share < NAME_SHARE and most["share"] < NAME_SHARE_OF_ONE:
        return result("clear", summary, figures, table=table)
    remedy = _train_again(Option("mask_names", True), "how much they gave away")
    return result("warning", summary, figures, remedy, table)


def check_topic(run: RunTables) -> Check:
    """How much of the score goes with the content words, and so may be topic and vocabulary."""
    result = partial(Check, "topic", "Topic and vocabulary")
    own = set(run.models) - set(run.info.get("imported", {}))
    lacking = [name for name in (ENSEMBLE, CONTENT_FREE) if name not in own]
    found = None if lacking else compare(run.predictions(ENSEMBLE), run.predictions(CONTENT_FREE))
    if found is None:
        why_not = (
            f"It compares {ENSEMBLE} with {CONTENT_FREE}, a model that sees no content word, and "
            f"the run lacks {listed(lacking)}."
        )
        return result("cannot be checked", why_not, remedy=_train_with(run, ENSEMBLE, CONTENT_FREE))
    f1 = found.macro_f1
    guess = chance(run)
    summary = (
        f"From grammar and punctuation alone, {CONTENT_FREE} reaches macro-F1 {score(f1.b)}, "
        f"against {score(f1.a)} for {ENSEMBLE} and {score(guess)} by chance "
        f"({signed(f1.difference)}, 95% interval {signed(f1.low)} to {signed(f1.high)}, "
        f"{p_text(f1.p)})."
    )
    figures = {ENSEMBLE: f1.a, CONTENT_FREE: f1.b, "difference": f1.difference}
    figures |= {"low": f1.low, "high": f1.high, "p": f1.p}
    if f1.difference >= 0 or not f1.exceeds_noise or f1.a <= guess:
        summary += " So nothing beyond noise is shown to be owed to topic and vocabulary."
        return result("clear", summary, figures)
    share = min(-f1.difference / (f1.a - guess), 1)
    summary += (
        f" That difference, {share:.0%} of the lead over chance, may be owed to topic and "
        "vocabulary. It also holds spelling and word choice, which can be true traces of an L1."
    )
    remedy = (
        f"Report {CONTENT_FREE} beside {ENSEMBLE}, and score a corpus on other topics with both."
    )
    if share <= TOPIC_SHARE:
        return result("clear", summary, figures | {"share": share})
    return result("warning", summary, figures | {"share": share}, remedy)


def check_slices(run: StoredRun) -> Check:
    """Whether some kind of essay, such as those in capitals, misleads the default model."""
    result = partial(Check, "slices", "Slices that mislead the model")
    tested = slice_table(run, run.default_model)
    found = findings(tested)
    summary = slices_summary(tested)
    if tested.empty:
        remedy = "Make the run again with the essays' text, prompts or levels."
        return result("cannot be checked", summary, remedy=remedy)
    figures = {"tested": len(tested), "findings": len(found)}
    if found.empty:
        return result("clear", summary, figures)
    if len(found) > 1:
        summary += f" That is the strongest of {len(found)} slices that stand out."
    remedy = Message(
        "The overall score hides this, so report the slice beside it. ",
        Advice(
            "The Errors page of `l1lens dashboard` opens its essays.",
            "Read its essays to see what they share.",
            "`Run.slices` lists every slice, and `Run.in_slice` gives its essays.",
        ),
    )
    table = pd.DataFrame([slice_cells(row) for row in found.to_dict("records")])
    return result("warning", summary, figures, remedy, table)


def check_columns(essays: pd.DataFrame, kept: pd.DataFrame) -> Check:
    """Whether one of the user's own columns predicts the L1, so that it can pass for language."""
    result = partial(Check, "columns", "Your own columns as clues to the L1")
    leaks = tables.column_leaks(essays, kept)
    rows = [
        (name, kept[name].nunique(), leak.macro_f1, leak.null_mean, p_value(leak.p, leak.bound))
        for name, leak in leaks.items()
    ]
    clues = [
        f"“{name}” alone {_score_in_words(leak)}"
        for name, leak in leaks.items()
        if _predicts_l1(leak)
    ]
    if not rows:
        return result("clear", "No kept column sorts the writers into groups.", {"columns": 0})
    table = pd.DataFrame(rows, columns=["column", "values", "macro_f1", "shuffled", "p"])
    figures = {"columns": len(table), "telling": len(clues)}
    if not clues:
        names = listed([f"“{name}”" for name in table["column"]])
        summary = f"Guessing from {names} does not clearly beat shuffled L1s."
        return result("clear", summary, figures, table=table)
    summary = (
        f"Guessing from {'; from '.join(clues)}. No model sees these columns, but what seems to "
        "go with an L1 may go with such a group instead."
    )
    remedy = (
        "Split by the column on the Errors and Search pages, to see if a result holds within it."
    )
    return result("warning", summary, figures, remedy, table)


def _unit_held_out(run: RunTables) -> str | None:
    """`prompt` or `corpus`, if the run's own folds are those. A scored corpus has no folds."""
    unit = run.info["settings"].get("group_by", "writer")
    if unit == "writer" or run.info["evaluation"]["kind"] != "folds":
        return None
    return unit


def _score_in_words(leak: PromptLeak) -> str:
    return (
        f"reaches macro-F1 {leak.macro_f1:.2f}, against {leak.null_mean:.2f} with the L1s "
        f"shuffled ({p_text(leak.p, leak.bound)})"
    )


def _predicts_l1(leak: PromptLeak) -> bool:
    return leak.p <= LEAK_P and leak.macro_f1 - leak.null_mean >= LEAK_GAIN


def _train_again(option: Option, to_see: str) -> Message:
    return Message("Train again with ", option, f" and compare the runs to see {to_see}.")


def _train_with(run: RunTables, *models: str) -> str:
    """Advise training again with these models; "" if the run was not made by training."""
    if run.info["evaluation"]["kind"] not in ("folds", "split"):
        return ""
    return Message(
        Advice(
            f"Train again, with every model or with {listed(models)} among ",
            page="Train the corpus again on the Data page, with every model",
        ),
        Advice("--models", python="`models`"),
        ".",
    )
