"""Which essays of another corpus a run has met in training, in the text or in the writer."""

import pandas as pd

from nli_core.analysis.about import knows_writers
from nli_core.corpus import Corpus
from nli_core.corpus.duplicates import duplicate_groups, near_duplicates
from nli_core.corpus.writers import same_people
from nli_core.errors import Message, Option
from nli_core.formatting.wording import counted
from nli_core.runs.pseudonyms import as_stored
from nli_core.runs.rows import essay_table
from nli_core.runs.stored import StoredRun
from nli_core.schema import CORPUS, TRAINING_ONLY


def seen_in_training(run: StoredRun, corpus: Corpus) -> tuple[set[str], list[str]]:
    """The ids of the essays that would be no fair test, and what was assumed of their writers."""
    trained, new = run.essays, essay_table(corpus.essays)
    if run.info["evaluation"]["kind"] == "split":
        trained = trained[trained["fold"] == TRAINING_ONLY]
    copies = _copies(run, trained, corpus, new)
    writers = set(copies["writer"][copies["gold"] == copies["gold_trained"]])
    notes: list[str] = []
    # Without a writer column an essay's id stands in, and two corpora may well share "1".
    if corpus.writers_known and (knows_writers(run) or CORPUS in trained):
        stored = as_stored(run.info)
        l1s = dict(trained[["writer", "gold"]].values)
        corpus_names = dict.fromkeys(trained.get(CORPUS, ()))
        for prefix in ["", *(f"{name}:" for name in corpus_names)]:
            names = {writer: stored(prefix + writer) for writer in new["writer"]}
            writers |= _namesakes(new, names, l1s, copies, notes)
    return {*copies["id"], *new["id"][new["writer"].isin(writers)]}, notes


def _copies(
    run: StoredRun, trained: pd.DataFrame, corpus: Corpus, new: pd.DataFrame
) -> pd.DataFrame:
    """Each new essay that repeats a training essay, beside it. Near-copies need the run's text."""
    texts = run.texts()
    by_checksum = {}
    for essay_id, checksum in trained[["id", "checksum"]].values:
        if essay_id in texts:
            by_checksum[checksum] = texts[essay_id]
    for essay, checksum in zip(corpus.essays, new["checksum"], strict=True):
        by_checksum[checksum] = essay.text
    groups = dict(duplicate_groups(near_duplicates(by_checksum)).astype(str).values)

    def with_text_key(essays: pd.DataFrame) -> pd.DataFrame:
        """Copies of one text get the same key, and any other essay its checksum."""
        return essays.assign(text=[groups.get(own, own) for own in essays["checksum"]])

    return with_text_key(new).merge(with_text_key(trained), on="text", suffixes=("", "_trained"))


def _namesakes(
    new: pd.DataFrame,
    names: dict[str, str],
    trained: dict[str, str],
    copies: pd.DataFrame,
    notes: list[str],
) -> set[str]:
    """The new writers who are the run's own. `names` has the id that each would have in the run."""
    shared = {w: l1 for w, l1 in new[["writer", "gold"]].values if names[w] in trained}
    if not shared:
        return set()
    alike = {writer for writer, l1 in shared.items() if trained[names[writer]] == l1}
    found = f"The run also has {counted(len(shared), 'writer id')} of this corpus"
    if any(names[w] == theirs for w, theirs in copies[["writer", "writer_trained"]].values):
        notes.append(
            f"{found}, some with the same essays, so those with the same L1 were taken for the "
            "same people."
        )
    elif same_people({names[writer]: l1 for writer, l1 in shared.items()}, trained):
        notes.append(
            Message(
                f"{found}, with the same L1s, so they were taken for the same people. If they are "
                "not, change their ids or use ",
                Option("writer_column", "none"),
                ".",
            )
        )
    else:
        notes.append(
            f"{found}, but {len(shared) - len(alike):,} have another L1 there and none has the "
            "same essay, so all were taken for different people."
        )
        return set()
    return alike
