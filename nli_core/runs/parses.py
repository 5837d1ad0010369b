"""A run's parser, and its essays parsed as they were for training."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from nli_core.annotate.download import Pipeline, default_pipeline, find_pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.annotate.preparing import CURRENT
from nli_core.errors import Advice, L1LensError, L1LensWarning, Message
from nli_core.system import paths
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import ALL_CORES

if TYPE_CHECKING:
    from nli_core.runs.stored import StoredRun

_FOUND: WeakKeyDictionary[StoredRun, Pipeline] = WeakKeyDictionary()


def parser_of(run: StoredRun, progress: Progress = silent) -> Pipeline:
    """The run's parser: the folder that it was trained with if that is here, or else by name.

    An imported run gets the usual one. Another version than the run's gives one warning.
    """
    if run not in _FOUND:
        source = default_pipeline(run.language)
        recorded = run.info.get("parser")
        if recorded:
            source = recorded["source"]
            is_package_name = source.isidentifier()
            if not is_package_name and not Path(source).is_dir():
                source = recorded["name"]
        _FOUND[run] = find_pipeline(source, progress)
        message = parser_warning(run, _FOUND[run])
        if message:
            warnings.warn(message, L1LensWarning, stacklevel=2)
    return _FOUND[run]


def parser_warning(run: StoredRun, parser: Pipeline) -> str | None:
    """What to tell users if `parser` is not the version that the run was trained with."""
    recorded = run.info.get("parser")
    if recorded is None or (recorded["name"], recorded["version"]) == (parser.name, parser.version):
        return None
    return (
        f"The run {run.name} was trained with the parser {recorded['name']} {recorded['version']}, "
        f"and this machine has version {parser.version}, so its scores and explanations may "
        "differ. Install that version, or train the run again."
    )


def parse_essays(
    run: StoredRun,
    texts: Mapping[str, str] | None = None,
    *,
    as_trained: bool = True,
    jobs: int = ALL_CORES,
    remote: bool = False,
    progress: Progress = silent,
) -> list[Parsed]:
    """Every essay's parse, in the order of `run.essays`. It comes from the cache if it is there.

    Unless `as_trained`, the text is prepared in today's way even for a run that had another, and
    every corrected essay has its `edits`, whether or not a model saw them. With `remote`, the
    workers are other machines.
    """
    by_id = dict(zip(run.essays["id"], all_texts(run, texts), strict=True))
    return _parse(run, by_id, as_trained, jobs, remote, progress)


def parse_some(run: StoredRun, ids: Sequence[str], progress: Progress = silent) -> list[Parsed]:
    """The parses of some distinct essays as they were for training, from the cache if possible."""
    texts = run.texts()
    if any(essay_id not in texts for essay_id in ids):
        all_texts(run)  # It raises, and says how to supply them.
    by_id = {essay_id: texts[essay_id] for essay_id in ids}
    return _parse(run, by_id, as_trained=True, jobs=1, remote=False, progress=progress)


def _parse(
    run: StoredRun,
    texts: Mapping[str, str],
    as_trained: bool,
    jobs: int,
    remote: bool,
    progress: Progress,
) -> list[Parsed]:
    from nli_core.annotate.cache import parse_corpus  # Browsing and scoring do without joblib.

    preparation = run.info["preparation"] if run.recipes and as_trained else CURRENT
    parser = parser_of(run, progress)
    # Whoever kept the text out of a run wants no copy of it. The shipped run's essays are public.
    keep = "texts.parquet" in run.info["files"] or run.path == paths.SHIPPED_RUN.resolve()
    parses = parse_corpus(
        [*texts.values()],
        parser,
        preparation,
        jobs=jobs,
        remote=remote,
        keep=keep,
        progress=progress,
    )
    return [
        replace(one, edits=run.edits_of(essay, as_trained=as_trained)) if one.words else one
        for essay, one in zip(texts, parses, strict=True)
    ]


def all_texts(run: StoredRun, texts: Mapping[str, str] | None = None) -> list[str]:
    """Every essay's text in the order of `run.essays`, from `texts` or else from the run."""
    texts = run.texts() if texts is None else texts
    ids = run.essays["id"].tolist()
    lacking = sum(essay_id not in texts for essay_id in ids)
    if lacking:
        raise L1LensError(
            f"This needs the text of every essay, and the run {run.name} lacks {lacking:,}. ",
            how_to_supply_essays(run),
        )
    return [texts[essay_id] for essay_id in ids]


def how_to_supply_essays(run: StoredRun) -> Message:
    """The remedy for a run that lacks the text of its essays."""
    name = run.info["corpus"].get("fetch_name")
    if name:
        return Message(
            Advice(f"Get them with `l1lens fetch {name}`.", "Supply them on the Data page.")
        )
    if not run.recipes:
        return Message("Import the predictions again, with a text column.")
    return Message(
        Advice(
            "Train it again without --no-text; or, for `study`, `rfe`, `reasons`, `search` and "
            "`contrast`, name the corpus with --corpus.",
            "Train it again, and keep the essays' text.",
            "Train it again with keep_text=True; or, for `add_reasons`, `add_rankings` and "
            "`add_studies`, pass `corpus`.",
        )
    )
