"""`build_report`: every figure of the report, as values that strict JSON can hold."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis import about
from nli_core.analysis.confidence import calibration
from nli_core.analysis.confidence.conformal import quality_of
from nli_core.analysis.confidence.probabilities import has_probabilities
from nli_core.analysis.features.reason_table import select_reasons
from nli_core.analysis.mistakes import confusion, slices
from nli_core.analysis.mistakes.doubtful import LISTED, doubtful_labels
from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.mistakes.kept_columns import with_kept
from nli_core.analysis.scores import metrics, published
from nli_core.analysis.scores.leaderboard import leaderboard
from nli_core.analysis.scores.writers import score_per_writer
from nli_core.corpus.layouts.known import TOEFL_LAYOUTS
from nli_core.run import Run
from nli_core.schema import CORPUS
from nli_core.scoring.causes import leading_words
from nli_core.scoring.slicing import slice_table
from nli_core.summaries.about import coverage, description, how_held_out, left_out, size
from nli_core.summaries.audit import audit, audit_summary
from nli_core.summaries.causes import causes_summary
from nli_core.summaries.corpora import compare_corpora
from nli_core.summaries.findings import base_model, findings, findings_summary
from nli_core.summaries.slices import missing_traits, slices_summary
from nli_core.summaries.studies import studies
from nli_core.summaries.writers import doubtful_method, doubtful_summary, per_writer_summary
from nli_core.version import __version__

Report = dict[str, Any]

_MOST_SLICES = 10
_MOST_CELLS = 3


def build_report(run: Run, *, word: Callable[[str], str] = str) -> Report:
    """Work out everything that the report says about a run.

    An older or imported run first has the traits of its essays measured, which can take seconds.

    Parameters
    ----------
    run : Run
        A run with at least one model.
    word : callable, default=str
        Writes the audit's remedies. By default they name options as Python does.

    Returns
    -------
    dict
        What `l1lens report --json` prints. Tables are lists of records, and an undefined value is
        None. It holds no essay's text and none of your tags, but it does hold ids.

        - `run`, `version`, `corpus`, `evaluation`, `settings`, `labels`: what was done.
        - `models`, `sentence_models`, `baselines`, `descriptions`, `imported`, `published`,
          `corpora`, `calibration`: every model's scores. `reference` is the model that the others
          are tested against.
        - `per_l1`, `per_writer`, `confusions`, `causes`, `slices`, `doubtful_labels`,
          `conformal`: where `model`, the run's default model, goes right and wrong.
        - `reasons`: what goes with each L1 among the writers.
        - `studies`, `audit`, `audit_summary`, `findings`, `findings_summary`: how far to trust it.

    Raises
    ------
    L1LensError
        If the run has no model.

    Examples
    --------
    >>> import nli_core
    >>> from nli_core.report import build_report
    >>> report = build_report(nli_core.load_run())
    >>> report["model"]
    'ensemble'
    >>> report["slices"]["summary"]
    'Of the ... essays ...'
    """
    model, labels = run.default_model, run.labels
    rows = run.predictions(model)
    reference = base_model(run)
    all_models = [*run.models, *run.sentence_models]
    board = leaderboard({name: run.predictions(name) for name in run.models}, reference)
    confusions = confusion.top_confusions(rows, labels)
    checks = [dataclasses.replace(check, remedy=word(check.remedy)) for check in audit(run)]
    paper_findings = findings(run)
    return _json_ready(
        {
            "run": run.name,
            "version": __version__,
            "corpus": _corpus(run),
            "evaluation": run.info["evaluation"],
            "settings": {"seed": run.info.get("seed"), **run.info["settings"]},
            "labels": labels,
            "model": model,
            "reference": reference,
            "imported": list(run.info.get("imported", {})),
            "descriptions": {name: run.describe(name) for name in all_models},
            "baselines": metrics.baselines(rows, about.tested_labels(run)).to_dict("index"),
            "models": board.drop(columns=["paper_row", "published"]),
            "sentence_models": metrics.model_scores(
                {name: run.predictions(name) for name in run.sentence_models}
            ),
            "published": _published(run),
            "corpora": compare_corpora(run),
            "per_l1": metrics.per_class(rows, labels),
            "per_writer": _per_writer(run, model),
            "confusions": confusions,
            "causes": _causes(run, model, confusions),
            "slices": _slices(run, model),
            "doubtful_labels": _doubtful_labels(run, model),
            "calibration": [
                _calibration(run, name)
                for name in all_models
                if has_probabilities(run.predictions(name), labels)
            ],
            "conformal": quality_of(run, model),
            "reasons": _reasons(run),
            "studies": {study.key: study for study in studies(run)},
            "audit_summary": audit_summary(checks),
            "audit": checks,
            "findings_summary": findings_summary(paper_findings),
            "findings": paper_findings,
        }
    )


def _corpus(run: Run) -> Report:
    corpus, essays = run.info["corpus"], run.essays
    keys = ("name", "description", "credit", "licence", "checksum", "skipped", "small_labels")
    return {key: corpus.get(key) for key in keys} | {
        "essays": len(essays),
        "writers": essays["writer"].nunique(),
        "held_out": run.documents["id"].nunique(),
        "mean_tokens": essays["n_tokens"].astype(float).mean(),
        "labels": essays["gold"].value_counts().reindex(run.labels, fill_value=0).to_dict(),
        "summary": _joined(
            f"{corpus.get('name') or run.name}: {size(essays)}.",
            how_held_out(run),
            coverage(run),
        ),
        "notes": _joined(description(run), left_out(run)),
    }


def _causes(run: Run, model: str, confusions: pd.DataFrame) -> list[Report]:
    """The causes of the largest cells, where the run has them without fitting anything again."""
    if not run.cell_causes.is_ready(model):
        return []
    rows = run.predictions(model)
    # A cell is compared with its L1's rightly classified essays, so there must be some.
    comparable = confusions["gold"].isin(rows["gold"][is_right(rows)])
    cells = []
    for cell in confusions[comparable].head(_MOST_CELLS).to_dict("records"):
        causes = run.causes(cell["gold"], cell["predicted"], model)
        record = {key: cell[key] for key in ("gold", "predicted", "n")}
        record["summary"] = causes_summary(causes, cell["n"])
        record["words"] = leading_words(causes, cell["n"])
        cells.append(record)
    return cells


def _slices(run: Run, model: str) -> Report:
    """Accuracy by prompt, level and corpus, and the slices that stand out. Tags are left out."""
    kept = with_kept(run.predictions(model), run.essays)
    tested = slice_table(run, model)
    found = slices.findings(tested)
    return {
        "summary": slices_summary(tested),
        "note": missing_traits(run),
        "prompt": slices.accuracy_by(kept, "prompt"),
        "level": slices.accuracy_by(kept, "level"),
        "corpus": slices.accuracy_by(kept, CORPUS) if CORPUS in kept else [],
        "tested": len(tested),
        "worse": len(found),
        "worst": found.assign(rest=found["other_accuracy"]).head(_MOST_SLICES),
    }


def _doubtful_labels(run: Run, model: str) -> Report:
    table = doubtful_labels(run.predictions(model), run.labels)
    return {
        "summary": doubtful_summary(table),
        "method": doubtful_method(table),
        "swap_trial": table.attrs["swap_trial"],
        "writers": table.head(LISTED),
    }


def _per_writer(run: Run, model: str) -> Report | None:
    table = score_per_writer(run.predictions(model), run.labels)
    return None if table is None else {"summary": per_writer_summary(table, model), "table": table}


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _reasons(run: Run) -> pd.DataFrame | None:
    signs = run.table("reasons")
    if signs is None:
        return None
    columns = ["l1", "family", "feature", "name", "users", "writers", "other_users"]
    rows = pd.concat([select_reasons(signs, label) for label in run.labels])
    return rows[[*columns, "other_writers", "ratio", "q"]]


def _published(run: Run) -> Report | None:
    if run.info["corpus"].get("layout") not in TOEFL_LAYOUTS:
        return None
    sentence = published.Row("Sentence classifier", "sentence", published.MACRO_F1["sentence"])
    return {
        "citation": published.CITATION,
        "comparable": published.comparable(run.info),
        "rows": [row._asdict() for row in (*published.TABLE_2, sentence)],
    }


def _calibration(run: Run, model: str) -> Report:
    rows = run.predictions(model)
    found = calibration.calibration(rows, run.labels)
    return {
        "model": model,
        **vars(found),
        "verdict": found.verdict,
        "top_k": calibration.top_k_accuracy(rows, run.labels),
        "reliability": calibration.reliability(rows, run.labels),
    }


def _json_ready(value: Any) -> Any:
    """Tables become lists of records, NumPy's numbers Python's, and NaN None."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.generic):
        value = value.item()
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): _json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_ready(item) for item in value]
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
