"""Every figure of the report, as values that strict JSON can hold."""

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
from nli_core.analysis.features.signs import telling
from nli_core.analysis.mistakes import confusion
from nli_core.analysis.mistakes.kept_columns import with_kept
from nli_core.analysis.mistakes.slices import accuracy_by, worst_slices
from nli_core.analysis.scores import metrics, published
from nli_core.analysis.scores.leaderboard import leaderboard
from nli_core.run import Run
from nli_core.schema import CORPUS
from nli_core.summaries.about import coverage, description, holding_out, left_out, size
from nli_core.summaries.audit import audit, audit_summary
from nli_core.summaries.corpora import crossing
from nli_core.summaries.findings import base_model, findings, findings_summary
from nli_core.summaries.studies import studies
from nli_core.version import __version__

Report = dict[str, Any]

_TOEFL_LAYOUTS = ("toefl11", "nli-2013", "nli-2017")
_MOST_SLICES = 10


def build_report(run: Run, *, word: Callable[[str], str] = str) -> Report:
    """The run's scores, errors, calibration, audit and findings. It holds no essay text.

    Sections about a single model describe `model`, the run's first. An undefined value is None.
    `word` writes the audit's remedies, which by default name options as Python does.
    """
    model, labels = run.models[0], run.labels
    rows = run.predictions(model)
    reference, every = base_model(run), [*run.models, *run.sentence_models]
    board = leaderboard({name: run.predictions(name) for name in run.models}, reference)
    checks = [dataclasses.replace(check, remedy=word(check.remedy)) for check in audit(run)]
    kept = with_kept(rows, run.essays)
    tested, slices = findings(run), worst_slices(kept)
    return _plain(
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
            "descriptions": {name: run.describe(name) for name in every},
            "baselines": metrics.baselines(rows, about.tested_labels(run)).to_dict("index"),
            "models": board.drop(columns=["paper_row", "published"]),
            "sentence_models": metrics.model_scores(
                {name: run.predictions(name) for name in run.sentence_models}
            ),
            "published": _published(run),
            "corpora": crossing(run),
            "per_l1": metrics.per_class(rows, labels),
            "confusions": confusion.top_confusions(rows, labels),
            "slices": {
                "prompt": accuracy_by(kept, "prompt"),
                "level": accuracy_by(kept, "level"),
                "corpus": accuracy_by(kept, CORPUS) if CORPUS in kept else [],
                "tested": len(slices),
                "worse": slices["significant"].sum(),
                "worst": slices[slices["significant"].astype(bool)].head(_MOST_SLICES),
            },
            "calibration": [
                _calibration(run, name)
                for name in every
                if has_probabilities(run.predictions(name), labels)
            ],
            "conformal": quality_of(run, model),
            "reasons": _reasons(run),
            "studies": {study.key: study for study in studies(run)},
            "audit_summary": audit_summary(checks),
            "audit": checks,
            "findings_summary": findings_summary(tested),
            "findings": tested,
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
            holding_out(run),
            coverage(run),
        ),
        "notes": _joined(description(run), left_out(run)),
    }


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _reasons(run: Run) -> pd.DataFrame | None:
    if (signs := run.table("reasons")) is None:
        return None
    columns = ["l1", "family", "feature", "name", "users", "writers", "other_users"]
    rows = pd.concat([telling(signs, label) for label in run.labels])
    return rows[[*columns, "other_writers", "ratio", "q"]]


def _published(run: Run) -> Report | None:
    if run.info["corpus"].get("layout") not in _TOEFL_LAYOUTS:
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


def _plain(value: Any) -> Any:
    """Tables become lists of records, NumPy's numbers Python's, and NaN None."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.generic):
        value = value.item()
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
