"""Scoring many files, where one bad file does not stop the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from nli_core.corpus.formats.documents import read_essay
from nli_core.corpus.formats.documents.asides import left_out_note
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions
from nli_core.patterns import Library
from nli_core.results import Score
from nli_core.runs.stored import StoredRun
from nli_core.scoring.checks import require_scorable
from nli_core.scoring.classroom import count_errors, was_checked
from nli_core.scoring.marking import has_patterns
from nli_core.scoring.reasons import reasons_for
from nli_core.scoring.scorer import AsEssay, Scorer
from nli_core.system.progress import Progress, silent


@dataclass(frozen=True)
class FileResult:
    """A file's score, or the reason why it has none."""

    name: str
    score: Score | None = None
    error: str | None = None
    asks: Sequence[str] = ()
    """The options that would settle its error, or a guess."""

    def worded(self, word: Callable[[str], str]) -> "FileResult":
        """With its messages in the terms of the place where they are read."""
        if self.score is None:
            return replace(self, error=word(self.error or ""))
        warnings = [word(warning) for warning in self.score.warnings]
        return replace(self, score=replace(self.score, warnings=warnings))


def score_file(
    scorer: Scorer,
    name: str,
    content: bytes,
    model: str | None,
    options: ReadOptions,
    l1: str | None = None,
    library: Library | None = None,
    *,
    as_essay: AsEssay = None,
    progress: Progress = silent,
    check: Callable[[str], None] = require_scorable,
    every_model: bool = True,
) -> FileResult:
    """Read and score one file. A fault of the run, rather than of the file, is raised.

    Parameters
    ----------
    scorer : Scorer
        A run's `scorer`.
    name, content : str, bytes
        The file's name, whose ending tells its format, and what it holds.
    options : ReadOptions
        Of these, `encoding`, `tracked` and `keep_all` apply.
    model, l1, library, as_essay, progress
        As in `Run.score`, where `library` holds the patterns.
    check : callable, optional
        Raises `L1LensError` for a text that is not to be scored.
    every_model : bool, default True
        If False, only the chosen model is asked, which spares loading the others' weights.

    Returns
    -------
    FileResult
        With the score, or with the reason why the file has none.
    """
    preparation = scorer.run.info["preparation"]
    keep_all = bool(options.keep_all)
    try:
        read = read_essay(
            name, content, options.encoding, preparation, tracked=options.tracked, keep_all=keep_all
        )
        check(read.text)
    except L1LensError as error:
        return FileResult(name, error=error.message, asks=error.options)
    score = scorer.score(
        read.text,
        model,
        l1,
        library,
        keep_all,
        as_essay=as_essay,
        progress=progress,
        every_model=every_model,
    )
    left_out = score.left_out + read.left_out
    warnings: list[str] = [left_out_note(left_out)] if left_out else []
    warnings += [*read.notes, *read.warnings]
    # The score's own note on what was left out knows nothing of what the file's reader left out.
    warnings += score.warnings[1:] if score.left_out else score.warnings
    asks = ["encoding"] if read.guess else []
    return FileResult(name, replace(score, warnings=warnings, left_out=left_out), asks=asks)


def score_record(run: StoredRun, score: Score, against: str | None = None) -> dict[str, Any]:
    """A score as JSON has it, with the reasons for its stated L1 or else for its likeliest."""
    reasons = [reason.to_dict() for reason in reasons_for(run, score, score.l1, against)]
    return score.to_dict() | {"against": against, "reasons": reasons}


def results_table(run: StoredRun, results: Iterable[FileResult]) -> pd.DataFrame:
    """One row per file."""
    rows = []
    for result in results:
        row: dict[str, object] = {"file": result.name, "error": result.error}
        if result.score is not None:
            row |= _score_columns(run, result.score)
        rows.append(row)
    columns = ["file", "predicted", "probability", "clear", "candidates", "n_tokens"]
    columns += [f"p_{label}" for label in run.labels]
    columns += ["warnings", "error", "l1", "n_errors", "patterns", "corpus_essay"]
    kinds = {"n_tokens": "Int64", "n_errors": "Int64", "clear": "boolean"}
    return pd.DataFrame(rows, columns=columns).astype(kinds)


def _score_columns(run: StoredRun, score: Score) -> dict[str, object]:
    counts = Counter(match.id for match in score.patterns)
    is_marked = has_patterns(run) and was_checked(score)
    return {
        "predicted": score.predicted,
        "probability": score.probabilities[score.predicted],
        "clear": score.is_clear,
        "candidates": ", ".join(score.candidates),
        "n_tokens": score.n_tokens,
        "warnings": " ".join(score.warnings),
        "l1": score.l1,
        "corpus_essay": score.corpus_essay,
        "n_errors": count_errors(score.patterns) if is_marked else None,
        "patterns": ", ".join(f"{name} ({count})" for name, count in counts.most_common()),
        **{f"p_{label}": probability for label, probability in score.probabilities.items()},
    }
