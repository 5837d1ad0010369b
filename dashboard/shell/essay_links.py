"""How an address names an essay.

An id may be a pupil's name or e-mail address, and links get passed on. So an address holds the
essay's pseudonym, which opens the same essay for the owner and for a visitor.
"""

from dashboard.shell.runs import shared_per_run
from dashboard.shell.state import remembered, rewrite, value
from dashboard.shell.visitors import link_name_function
from nli_core.run import Run


def essay_link_name(run: Run, essay_id: str) -> str:
    """What to put in an address for this essay. `linked_essay` reads it back."""
    return link_name_function(run)(essay_id)


def linked_essay(run: Run, key: str = "item") -> str | None:
    """The id of the essay that the address names under `key`, or None if `run` has no such essay.

    A real id works too for whoever may see ids, and is replaced in the address by its pseudonym.
    """
    name = value(key)
    essay_id = _ids_by_name(run).get(name) if name else None
    if essay_id is None:
        return remembered(key, [])
    rewrite(key, essay_link_name(run, essay_id))
    return essay_id


@shared_per_run
def _ids_by_name(run: Run) -> dict[str, str]:
    link_name = link_name_function(run)
    ids = run.essays["id"].tolist()
    by_pseudonym = {link_name(essay_id): essay_id for essay_id in ids}
    by_real_id = {essay_id: essay_id for essay_id in ids}
    return by_real_id | by_pseudonym
