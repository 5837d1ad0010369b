"""The proof of a cell's causes: delete them from its essays, and score the essays again."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.runs.stored import StoredRun
from nli_core.scoring.causes import cell_rows
from nli_core.scoring.crediting import words_as_read
from nli_core.scoring.explaining import values_of
from nli_core.scoring.refitting import FoldModels
from nli_core.scoring.scorer import parse_text
from nli_core.scoring.text_features import TextFeatures
from nli_core.system.progress import Progress, silent

MOST_ESSAYS = 30


def delete_and_rescore(
    run: StoredRun,
    folds: FoldModels,
    model: str,
    cell: tuple[str, str],
    words: Collection[str],
    progress: Progress = silent,
) -> pd.DataFrame:
    """Delete `words` from a cell's essays and, as a control, as many other words at random.

    Each essay is scored by the model that held it out. A large cell is sampled.

    Returns
    -------
    pandas.DataFrame
        A row per essay: `id`, the number of tokens `deleted`, and the log-odds of the wrong answer
        against the true L1 `before`, `without_causes` and `without_others`.
    """
    gold, predicted = cell
    rows = cell_rows(run, model, gold, predicted)
    if len(rows) > MOST_ESSAYS:
        rows = rows.sample(MOST_ESSAYS, random_state=0)
    folds.fit_all(model, progress)
    places = pd.Index(run.essays["id"]).get_indexer(pd.Index(rows["id"]))
    generator = np.random.default_rng(0)

    records = []
    for done, essay in enumerate(rows.to_dict("records")):
        progress("Scoring the essays again", done, len(rows))
        parsed = folds.parsed[places[done]]
        is_cause = np.isin(words_as_read(parsed), list(words))
        causes, rest = np.flatnonzero(is_cause), np.flatnonzero(~is_cause)
        others = generator.permutation(rest)[: len(causes)]

        margin = partial(_margin, run, folds, model, essay["fold"], essay["prompt"], cell)
        record = {"id": essay["id"], "deleted": len(causes), "before": margin(parsed)}
        for column, tokens in (("without_causes", causes), ("without_others", others)):
            shorter = without_tokens(parsed, tokens.tolist())
            has_changed = len(tokens) > 0 and bool(shorter.strip())
            record[column] = margin(parse_text(run, shorter)) if has_changed else record["before"]
        records.append(record)
    progress("Scoring the essays again", len(rows), len(rows))
    return pd.DataFrame(records)


def without_tokens(parsed: Parsed, tokens: Sequence[int]) -> str:
    """A text without some of its tokens, and without the double spaces that they would leave."""
    text = parsed.text
    for token in sorted(tokens, reverse=True):
        before, after = text[: parsed.starts[token]], text[parsed.ends[token] :]
        if before.endswith(" ") and not after[:1].isalnum():
            before = before[:-1]
        elif not before[-1:].strip():
            after = after.removeprefix(" ")
        text = before + after
    return text


def _margin(
    run: StoredRun,
    folds: FoldModels,
    model: str,
    fold: int,
    prompt: object,
    cell: tuple[str, str],
    parsed: Parsed,
) -> float:
    settings = folds.data.settings
    features = TextFeatures(parsed, folds.vocabulary, settings.language, settings.mask_names)
    known_prompt = prompt if isinstance(prompt, str) else None
    values = values_of(run, features, partial(folds.get, fold=fold), model, known_prompt)
    logits = folds.get(model, fold).model.scores(values)[0]
    gold, predicted = (run.labels.index(label) for label in cell)
    return float(logits[predicted] - logits[gold])
