"""Sentences that describe a run: its essays, how they were held out, and what was left out."""

import pandas as pd

from nli_core.analysis.about import knows_writers, tested_labels
from nli_core.analysis.source import RunTables
from nli_core.formatting.wording import counted, listed


def size(essays: pd.DataFrame) -> str:
    """For example "853 essays by 853 writers of 8 L1s"."""
    writers = essays["writer"].nunique()
    labels = essays["gold"].nunique()
    return (
        f"{counted(len(essays), 'essay')} by {counted(writers, 'writer')} "
        f"of {counted(labels, 'L1')}"
    )


def description(run: RunTables) -> str:
    """Give the corpus's own description, and note if its English class is native writers."""
    text = run.info["corpus"].get("description") or ""
    native = run.info["settings"].get("language") == "en" and "English" in tested_labels(run)
    if native and "native writers" not in text:
        return f"{text} The English class is native writers.".strip()
    return text


def how_held_out(run: RunTables) -> str:
    """Say why the predictions can be taken as held out, or that they cannot."""
    kind = run.info["evaluation"]["kind"]
    settings = run.info["settings"]
    sentences = [_describe_evaluation(run)]
    if settings.get("mask_names"):
        sentences.append("Names are masked.")
    if kind == "folds" and settings.get("group_by") == "prompt":
        sentences.append("Whole prompts are held out.")
    if kind == "folds" and settings.get("group_by") == "corpus":
        sentences.append("Whole corpora are held out.")
    imported = list(run.info.get("imported", {}))
    if imported and kind != "imported":
        sentences.append(f"Imported, and not known to be held out: {listed(imported)}.")
    return " ".join(sentences)


def _describe_evaluation(run: RunTables) -> str:
    evaluation = run.info["evaluation"]
    if evaluation["kind"] == "folds":
        if knows_writers(run):
            return "Each essay is predicted by a model that saw nothing by its writer."
        return "Each essay is predicted by a model that did not see it; writers are unknown."
    if evaluation["kind"] == "split":
        tested = counted(len(run.predictions(run.models[0])), "essay")
        return f"Scores are on the {tested} of the corpus’s own test split."
    if evaluation["kind"] == "imported":
        return "The predictions were imported; nothing here shows that they are held out."
    trained_on = evaluation.get("trained_on")
    scorer = f"the run “{trained_on}”" if trained_on else "another run"
    others = "writers" if knows_writers(run) else "essays; writers are unknown"
    return f"The essays were scored by {scorer}, which was trained on other {others}."


def coverage(run: RunTables) -> str:
    """What the scores cover where some labels have no held-out essay; otherwise ""."""
    present = tested_labels(run)
    model = run.models[0]
    absent = [label for label in run.labels if label not in present]
    if not absent:
        return ""
    share_absent = run.predictions(model)["predicted"].isin(absent).mean()
    return (
        f"Macro-F1 and chance cover only the {counted(len(present), 'L1')} present: "
        f"{listed(present, 8)}. The {model} model chooses among {len(run.labels)}, where a blind "
        f"guess gets {1 / len(run.labels):.1%}. It gave {share_absent:.0%} of the essays an "
        "absent L1, and those count as model errors."
    )


def left_out(run: RunTables) -> str:
    """Say how many rows of the corpus are not in the run, and why; "" if all are."""
    corpus = run.info["corpus"]
    sentences = []

    skipped = corpus.get("skipped")
    if skipped:
        total = sum(skipped.values())
        verb = "was" if total == 1 else "were"
        if len(skipped) == 1:
            why = next(iter(skipped))
        else:
            why = listed([f"{cause} ({count:,})" for cause, count in skipped.items()], None)
        sentences.append(f"{counted(total, 'row')} {verb} skipped: {why}.")

    small = corpus.get("small_labels")
    if small:
        essays = counted(sum(small.values()), "essay")
        sentences.append(f"Left out as too small: {counted(len(small), 'L1')} with {essays}.")

    unshared = corpus.get("unshared_labels")
    if unshared:
        sentences.append(f"Left out, as only one corpus has them: {listed(unshared, None)}.")
    return " ".join(sentences)
