"""How far to trust an answer about a new text. The page and the command both say this."""

from nli_core.analysis.confidence.conformal import quality_of
from nli_core.analysis.scores.metrics import accuracy, summary
from nli_core.formatting.wording import listed
from nli_core.results import Score
from nli_core.runs.stored import StoredRun
from nli_core.scoring.marking import ENGLISH_ONLY, has_patterns

CAUTION = "This is a statistical guess about a text. It is no basis for decisions about a person."


def caveats(run: StoredRun, model: str, score: Score | None = None) -> list[str]:
    """What to know about a model's answers, ending with `CAUTION`.

    The model's record is that on held-out essays, with the prompt withheld. It is left out for a
    `score` of an essay that the model was trained on, to which it does not apply.
    """
    limits = (
        f"It can only choose among {listed(run.labels, None)}. A writer with any other L1 still "
        "gets one of these, and the model is about as sure of itself then."
    )
    if score is not None and score.seen_in_training:
        found = [f"The model “{model}” was trained on this essay, so no accuracy applies.", limits]
    else:
        found = [_accuracy_record(run, model), limits, *_shortlist_record(run, model)]
    if not has_patterns(run):
        found.append(ENGLISH_ONLY)
    return [*found, CAUTION]


def _accuracy_record(run: StoredRun, model: str) -> str:
    record = summary(run.predictions(model, prompt_withheld=True))
    sentence = (
        f"The model “{model}” was right about {record['accuracy']:.0%} of {record['n']:,} held-out "
        f"essays ({record['accuracy_low']:.0%}–{record['accuracy_high']:.0%}); chance is "
        f"{100 / len(run.labels):.3g}%."
    )
    if run.sentence_model in run.recipes:
        right = accuracy(run.predictions(run.sentence_model))
        sentence += f" On single sentences, “{run.sentence_model}” was right about {right:.0%}."
    return sentence


def _shortlist_record(run: StoredRun, model: str) -> list[str]:
    sets = quality_of(run, model)
    if not sets:
        return []
    if sets.inherited:
        scope = "That is on this corpus, which the model was not trained on."
    else:
        scope = "They hold it less often for essays from elsewhere."
    return [
        f"Its shortlists, of {sets.mean_size:.1f} L1s on average, held the true L1 for "
        f"{sets.coverage:.0%} of held-out essays ({sets.low:.0%}–{sets.high:.0%}). {scope}"
    ]


def doubts(score: Score) -> list[str]:
    """What lessens the trust in this answer: its warnings, and a shortlist that hides a rival."""
    if len(score.candidates) != 1 or score.is_clear:
        return score.warnings
    return [*score.warnings, f"Trust this shortlist less: {score.ranked[1]} is nearly as likely."]
