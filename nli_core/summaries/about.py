"""What a run's scores are about: its essays, how they were held out, and what was left out."""

import pandas as pd

from nli_core.analysis.about import knows_writers, tested_labels
from nli_core.analysis.source import RunTables
from nli_core.wording import counted, listed


def size(essays: pd.DataFrame) -> str:
    """For example "853 essays by 853 writers of 8 L1s"."""
    writers, labels = essays["writer"].nunique(), essays["gold"].nunique()
    return (
        f"{counted(len(essays), 'essay')} by {counted(writers, 'writer')} "
        f"of {counted(labels, 'L1')}"
    )


def description(run: RunTables) -> str:
    """What the corpus says of itself, and that an English class in English is native."""
    text = run.info["corpus"].get("description") or ""
    native = run.info["settings"].get("language") == "en" and "English" in tested_labels(run)
    if native and "native writers" not in text:
        return f"{text} The English class is native writers.".strip()
    return text


def how_held_out(run: RunTables) -> str:
    """Why the predictions can be taken as held out, or that they cannot."""
    evaluation, settings = run.info["evaluation"], run.info["settings"]
    tested = counted(len(run.predictions(run.models[0])), "essay")
    scorer = f"the run “{name}”" if (name := evaluation.get("trained_on")) else "another run"
    others = "writers" if knows_writers(run) else "essays; writers are unknown"
    said = [
        {
            "folds": "Each essay is predicted by a model that saw nothing by its writer.",
            "split": f"Scores are on the {tested} of the corpus’s own test split.",
            "imported": "The predictions were imported; nothing here shows that they are held out.",
            "transfer": f"The essays were scored by {scorer}, which was trained on other {others}.",
        }[evaluation["kind"]]
    ]
    if settings.get("mask_names"):
        said.append("Names are masked.")
    if evaluation["kind"] == "folds":
        if not knows_writers(run):
            said[0] = "Each essay is predicted by a model that did not see it; writers are unknown."
        if whole := {"prompt": "prompts", "corpus": "corpora"}.get(settings.get("group_by", "")):
            said.append(f"Whole {whole} are held out.")
    if (imported := list(run.info.get("imported", {}))) and evaluation["kind"] != "imported":
        said.append(f"Imported, and not known to be held out: {listed(imported)}.")
    return " ".join(said)


def coverage(run: RunTables) -> str:
    """What the scores cover where some labels have no held-out essay; otherwise ""."""
    present, model = tested_labels(run), run.models[0]
    absent = [label for label in run.labels if label not in present]
    if not absent:
        return ""
    astray = run.predictions(model)["predicted"].isin(absent).mean()
    return (
        f"Macro-F1 and chance cover only the {counted(len(present), 'L1')} present: "
        f"{listed(present, 8)}. The {model} model chooses among {len(run.labels)}, where a blind "
        f"guess gets {1 / len(run.labels):.1%}. It gave {astray:.0%} of the essays an absent L1, "
        "and those count as errors."
    )


def left_out(run: RunTables) -> str:
    """How many rows of the corpus are not in the run, and why; "" if all are."""
    corpus, said = run.info["corpus"], []
    if skipped := corpus.get("skipped"):
        total = sum(skipped.values())
        reasons = [f"{reason} ({count:,})" for reason, count in skipped.items()]
        why = listed(reasons, len(reasons)) if len(skipped) > 1 else next(iter(skipped))
        said.append(f"{counted(total, 'row')} {'was' if total == 1 else 'were'} skipped: {why}.")
    if small := corpus.get("small_labels"):
        said.append(
            f"Left out as too small: {counted(len(small), 'L1')} with "
            f"{counted(sum(small.values()), 'essay')}."
        )
    if unshared := corpus.get("unshared_labels"):
        said.append(f"Left out, as only one corpus has them: {listed(unshared, None)}.")
    return " ".join(said)
