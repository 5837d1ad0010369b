"""Applying a change to a run's essays, and scoring them again by the models that held them out."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.parsed import Edit, Parsed
from nli_core.annotate.preparing import prepare
from nli_core.changes import CHANGES, CORRECTED, NAME_A_COUNTRY, Change, Original, change_named
from nli_core.changes.countries import choose_other_l1, country_code
from nli_core.errors import L1LensError, Option
from nli_core.languages import normalise_label
from nli_core.models.calibration import to_probabilities
from nli_core.models.recipes import SENTENCE, WITH_EDITS, longest_ngrams
from nli_core.runs.parses import all_texts, parse_some, parser_of
from nli_core.runs.stored import StoredRun
from nli_core.scoring.checks import MOST_CHARACTERS, require_scorable
from nli_core.scoring.explaining import values_of
from nli_core.scoring.recognising import CorpusEssay
from nli_core.scoring.scorer import Predictor, Scorer
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import ALL_CORES, heavy_work

ChangeLike = str | Change | Callable[[str], str]
"""A change's name, its record, or a function from text to text."""

_COLUMNS = ["id", "writer", "gold", "before", "after", "changed", "moved", "target"]


def available_changes(run: StoredRun, essay_id: str | None = None) -> list[Change]:
    """See `Run.changes`."""
    found = changes_for_corpus(run)
    if essay_id is None or not run.edits_of(essay_id):
        return [change for change in found if change.name != CORRECTED]
    return found


def changes_for_corpus(run: StoredRun) -> list[Change]:
    """The named changes that can be applied to at least some of a run's held-out essays."""
    return [change for change in CHANGES.values() if _obstacle(run, change) is None]


def _obstacle(run: StoredRun, change: Change) -> str | None:
    """Why a change cannot be used in a run, if it cannot."""
    if not change.works_in(run.language):
        return f"it does not work in {normalise_label(run.language)}, the language of the essays"
    if change.name == NAME_A_COUNTRY:
        countries = {country_code(label) for label in run.labels} - {None}
        return None if len(countries) > 1 else "its labels are not the languages of two countries"
    if change.name == CORRECTED:
        edits = run.edits()
        with_words = edits["id"][edits["correction"].notna()]
        if not with_words.isin(run.documents["id"]).any():
            return "it holds no corrections of held-out essays"
    return None


def as_change(run: StoredRun, change: ChangeLike) -> Change:
    """The record for a change's name or for a user's function, if the run can use it."""
    if isinstance(change, str):
        change = change_named(change)
    if not isinstance(change, Change):
        return _from_function(change)
    obstacle = _obstacle(run, change)
    if obstacle:
        names = ", ".join(other.name for other in changes_for_corpus(run))
        raise L1LensError(
            f"The change “{change.name}” does not apply to the run {run.name}: {obstacle}. "
            f"Use one of: {names}."
        )
    return change


def _from_function(function: Callable[[str], str]) -> Change:
    if not callable(function):
        raise L1LensError(
            f"A change is a name or a function from text to text, not {type(function).__name__}. "
            f"The names are: {', '.join(CHANGES)}."
        )
    name = getattr(function, "__name__", type(function).__name__)

    def apply(original: Original) -> str:
        try:
            return function(original.text)
        except Exception as error:  # It is the user's code, so anything may happen in it.
            raise L1LensError(
                f"The change “{name}” raised {type(error).__name__}: {error}. It must take an "
                "essay's text as its only argument, and return the changed text."
            ) from error

    return Change(name, name, "A function of your own.", f"After {name}", apply)


def _checked(change: Change, original: Original) -> str:
    """The changed text, if it is one that a model can read."""
    text = change.apply(original)
    if not isinstance(text, str):
        found = "nothing" if text is None else f"a {type(text).__name__}"
        raise L1LensError(
            f"The change “{change.name}” returned {found}, not text. Have it return a string."
        )
    if text == original.text:
        return text
    longest = max(MOST_CHARACTERS, 2 * len(original.text))
    if len(text) > longest:
        raise L1LensError(
            f"The change “{change.name}” returned {len(text):,} characters, which is too long: "
            f"the limit is {longest:,}. Have it return one essay."
        )
    if not prepare(text).text.strip():
        raise L1LensError(
            f"The change “{change.name}” returned an empty text. Where it has nothing to change, "
            "have it return the text as it is."
        )
    return text


def change_text(scorer: Scorer, text: str, given: ChangeLike, essay_id: str | None) -> str:
    """See `Run.change_text`."""
    run = scorer.run
    change = as_change(run, given)
    require_scorable(text)
    essay = None if essay_id is None else scorer.recogniser.essay(essay_id, text)

    corrections, other_l1 = None, None
    if change.name == CORRECTED:
        corrections = _corrections_of(run, essay, text)
    if change.name == NAME_A_COUNTRY:
        other_l1 = _other_l1_for(scorer, essay, text)
    parse = partial(scorer.parse, text)
    return _checked(change, Original(text, run.language, parse, corrections, other_l1))


def _corrections_of(run: StoredRun, essay: CorpusEssay | None, text: str) -> tuple[Edit, ...]:
    if essay is None or run.texts().get(essay.id) != text:
        raise L1LensError(
            "The corpus's corrections fit only an essay as the corpus has it. Go back to the "
            "original, and apply them first."
        )
    return run.edits_of(essay.id) or ()


def _other_l1_for(scorer: Scorer, essay: CorpusEssay | None, text: str) -> str | None:
    """For a held-out essay, this is the L1 that the study chose."""
    run = scorer.run
    if essay is None or essay.fold < 0:
        answer = scorer.score(text, None, as_essay=False).predicted
    else:
        answer = run.held_out(essay.id, scorer.scoring_model(None)).predicted
    return choose_other_l1(text, run.labels, essay.gold if essay else None, answer)


def try_change(
    scorer: Scorer, given: ChangeLike, model: str | None, limit: int | None, progress: Progress
) -> pd.DataFrame:
    """See `Run.try_change`."""
    run = scorer.run
    change, model = as_change(run, given), _model_for_changes(run, model)
    sample = sample_essays(run, model, change, limit)
    if not scorer.is_available(scorer.recogniser.essay(sample["id"].iloc[0]), model):
        all_texts(run)  # It raises, and says how to supply them.
    rows = change_essays(run, change, sample, progress=progress)

    def predictor_of(essay: CorpusEssay) -> Predictor:
        if scorer.needs_refit(essay, model):
            scorer.fold_models.fit_all(model, progress)
        return scorer.predictor(essay, model, progress)

    with heavy_work.turn() as jobs:
        rows = score_changed(scorer, model, rows, predictor_of, progress, jobs=jobs)
    order = rows.assign(flipped=rows["before"] != rows["after"])
    order = order.sort_values(["flipped", "moved"], ascending=False, kind="stable")
    return order[_COLUMNS].reset_index(drop=True)


def _model_for_changes(run: StoredRun, model: str | None) -> str:
    """A model that can read a changed essay: a trained one, which needs no corrections."""
    usable = [name for name in run.models if name in run.recipes and name != WITH_EDITS]
    model = model or run.default_model
    if model not in usable:
        raise L1LensError(
            f"“{model}” cannot score changed essays. Give ",
            Option("model"),
            f" one of: {', '.join(usable)}. For a pipeline of your own, use "
            "`Run.evaluate(estimator, change=...)`.",
        )
    return model


def sample_essays(run: StoredRun, model: str, change: Change, limit: int | None) -> pd.DataFrame:
    """The rows of `run.predictions(model)` for whole writers, up to `limit` essays in all.

    The L1s keep their proportions, and every change gets the same sample. The exception is the
    corpus's corrections, which are tried only on essays that somebody corrected.
    """
    is_count = isinstance(limit, Integral) and not isinstance(limit, bool)
    if limit is not None and not (is_count and limit > 0):
        raise L1LensError(
            Option("limit"), f" cannot be {limit!r}. Give a number of essays, or None for all."
        )
    rows = run.predictions(model)
    if change.name == CORRECTED:
        rows = rows[rows["id"].isin(run.essays["id"][run.essays["corrected"]])]
    if limit is None or len(rows) <= limit:
        return rows

    writers = rows.groupby("writer", sort=False).agg(gold=("gold", "first"), essays=("id", "size"))
    writers = writers.sample(frac=1, random_state=run.info.get("seed") or 0)
    by_l1 = writers.groupby("gold")["essays"]
    place_in_l1 = by_l1.cumcount() / by_l1.transform("size")
    in_turn = writers["essays"].iloc[np.argsort(place_in_l1.to_numpy(), kind="stable")]
    chosen, room = [], limit
    for writer, n_essays in in_turn.items():
        if n_essays <= room:
            chosen.append(writer)
            room -= n_essays
    if not chosen:  # Every writer has more essays than the limit.
        return rows[rows["writer"] == in_turn.index[0]].head(limit)
    return rows[rows["writer"].isin(chosen)]


def change_essays(
    run: StoredRun,
    change: Change,
    rows: pd.DataFrame,
    parses: dict[str, Parsed] | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Rows of essays, with each one's new `text`, whether it `changed`, and its `target`.

    `target` is the L1 whose country was named. The essays come from `parses` if they are given,
    and otherwise from the run.
    """
    texts = run.texts() if parses is None else {key: one.given for key, one in parses.items()}
    if not rows["id"].isin(texts.keys()).all():
        all_texts(run)  # It raises, and says how to supply them.

    def parse(essay_id: str) -> Parsed:
        return parse_some(run, [essay_id])[0] if parses is None else parses[essay_id]

    new_texts, targets = [], []
    for row in rows.to_dict("records"):
        essay_id, text, target = row["id"], texts[row["id"]], None
        if change.name == NAME_A_COUNTRY:
            target = choose_other_l1(text, run.labels, row["gold"], row.get("predicted"))
        corrections = run.edits_of(essay_id)
        original = Original(text, run.language, partial(parse, essay_id), corrections, target)
        try:
            new_texts.append(_checked(change, original))
        except L1LensError as error:
            raise L1LensError(f"On essay {essay_id}: ", error.message) from error.__cause__
        targets.append(target)
        progress(f"Applying {change.name}", len(targets), len(rows))
    changed = [new != texts[key] for key, new in zip(rows["id"], new_texts, strict=True)]
    return rows.assign(text=new_texts, changed=changed, target=pd.array(targets, dtype="str"))


def score_changed(
    scorer: Scorer,
    model: str,
    rows: pd.DataFrame,
    predictor_of: Callable[[CorpusEssay], Predictor],
    progress: Progress = silent,
    *,
    jobs: int = ALL_CORES,
    remote: bool = False,
) -> pd.DataFrame:
    """Rows from `change_essays`, with the answers `before` and `after`, and how far they `moved`.

    Only the essays that changed are parsed, and their parses are not kept.
    """
    run, rows = scorer.run, rows.reset_index(drop=True)
    changed = rows[rows["changed"]]
    before = rows[[f"p_{label}" for label in run.labels]].to_numpy(float)
    after, answers = before.copy(), rows["predicted"].tolist()

    families = _families_of(run, model)
    parses = _parse_changed(run, changed["text"].tolist(), progress, jobs, remote)
    for done, (place, parsed) in enumerate(zip(changed.index, parses, strict=True), 1):
        predictor = predictor_of(scorer.recogniser.essay(rows["id"][place]))
        features = scorer.features(parsed, predictor.vocabulary, families)
        values = values_of(run, features, predictor.models, model, predictor.prompt)
        logits = predictor.models(model).model.scores(values)[0]
        after[place], answers[place] = to_probabilities(logits), run.labels[logits.argmax()]
        progress("Scoring the changed essays", done, len(changed))
    moved = np.abs(after - before).sum(axis=1) / 2
    return rows.assign(before=rows["predicted"], after=answers, moved=moved)


def _families_of(run: StoredRun, model: str) -> list[str]:
    """The feature families that a model needs. A stack needs its sentence model's too."""
    names = [model, SENTENCE] if run.recipes[model].statistics else [model]
    return list(longest_ngrams({name: run.recipes[name] for name in names}))


def _parse_changed(
    run: StoredRun, texts: Sequence[str], progress: Progress, jobs: int, remote: bool
) -> list[Parsed]:
    if not texts:
        return []

    def report(stage: str, done: int, total: int) -> None:
        progress("Parsing the changed essays", done, total)

    parser, preparation = parser_of(run, progress), run.info["preparation"]
    return parse_corpus(
        texts, parser, preparation, jobs=jobs, remote=remote, keep=False, progress=report
    )
