"""How far to trust an answer about a new text. The page and the command both say this."""

from nli_core.analysis.confidence.conformal import quality_of
from nli_core.analysis.scores.metrics import accuracy, summary
from nli_core.results import Score
from nli_core.runs.stored import StoredRun
from nli_core.scoring.marking import ENGLISH_ONLY, has_patterns
from nli_core.wording import listed

CAUTION = "This is a statistical guess about a text. It is no basis for decisions about a person."


def caveats(run: StoredRun, model: str) -> list[str]:
    """What holds for every answer of a model. Its record is with the prompt withheld."""
    rows, labels = run.predictions(model, prompt_withheld=True), run.labels
    record = summary(rows)
    found = [
        f"The model “{model}” was right about {record['accuracy']:.0%} of {record['n']:,} held-out "
        f"essays ({record['accuracy_low']:.0%}–{record['accuracy_high']:.0%}); chance is "
        f"{100 / len(labels):.3g}%.",
        f"It can only choose among {listed(labels, len(labels))}. A writer with any other L1 still "
        "gets one of these, and the model is about as sure of itself then.",
    ]
    if run.sentence_model in run.recipes:
        right = accuracy(run.predictions(run.sentence_model))
        found[0] += f" On single sentences, “{run.sentence_model}” was right about {right:.0%}."
    if sets := quality_of(run, model):
        found.append(
            f"Its shortlists, of {sets.mean_size:.1f} L1s on average, held the true L1 for "
            f"{sets.coverage:.0%} of held-out essays ({sets.low:.0%}–{sets.high:.0%}). "
            + (
                "That is on this corpus, which the model was not trained on."
                if sets.inherited
                else "They hold it less often for essays from elsewhere."
            )
        )
    return [*found, *[ENGLISH_ONLY] * (not has_patterns(run)), CAUTION]


def doubts(score: Score) -> list[str]:
    """What lessens the trust in this answer: its warnings, and a shortlist that hides a rival."""
    if len(score.candidates) != 1 or score.is_clear:
        return score.warnings
    return [*score.warnings, f"Trust this shortlist less: {score.ranked[1]} is nearly as likely."]
