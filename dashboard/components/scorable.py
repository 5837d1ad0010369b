"""Which texts a visitor may have scored."""

from dashboard import shell
from dashboard.components.waiting import may_refit
from nli_core.errors import L1LensError
from nli_core.run import Run
from nli_core.scoring.checks import require_scorable


def require_allowed(run: Run, model: str, text: str) -> None:
    """Refuse a text that no model can read, or whose model this visitor may not have fitted.

    An edited copy of a corpus essay is scored by the model that held the essay out, which has to
    be fitted again. On a shared server with a large run, only the owner may start that.

    Raises
    ------
    L1LensError
        With the cause.
    """
    require_scorable(text)
    if len(run.texts()) < len(run.essays) or may_refit(run):
        return
    recogniser = run.scorer.recogniser
    if recogniser.exact_copy(text):
        return
    if run.scorer.needs_refit(recogniser.edited_copy(text), model):
        raise L1LensError(
            "This is an edited copy of one of the run's own essays. The model that held it out is "
            f"too large to be fitted again for a visitor. {shell.AS_OWNER}"
        )
