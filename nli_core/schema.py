"""The keys of a run's `run.json`, and the values that have a special meaning in its tables."""

from typing import Any, Literal, NotRequired, TypedDict

OUTSIDE = "(other)"
"""The value of `predicted` when an imported model answered with none of the run's labels."""

TRAINING_ONLY = -1
"""The `fold` of an essay that was never held out."""

UNTRAINED = "none"
"""The `kind` of evaluation in a run that has no model, only essays to search."""

WHOLE_ESSAY = -1
"""The sentence `index` of a row that is about a whole essay."""

KEPT_PREFIX = "meta_"
"""A user's own column is stored in `essays.parquet` with this before its name."""

CORPUS = KEPT_PREFIX + "corpus"
"""The column of `essays.parquet` that names each essay's corpus, if there are several."""

Preparation = Literal["none", "plain-1"]
"""The name of what was done to the text before parsing, such as straightening its quotes.

Stored runs rely on these names, so a different treatment must get a new one.
"""


class SettingsInfo(TypedDict, total=False):
    """The options of training. An imported run has none."""

    folds: int
    seed: int
    min_essays: int
    language: str
    mask_names: bool
    group_by: str
    preset: str
    solver: str


class ParserInfo(TypedDict):
    """The spaCy pipeline that parsed the essays. `source` is its package's name or its folder."""

    name: str
    version: str
    source: str


class CorpusInfo(TypedDict, total=False):
    """Where the essays came from, and how they were read."""

    name: str
    checksum: str
    layout: str
    licence: str | None
    credit: str | None
    description: str | None
    fetch_name: str | None
    skipped: dict[str, int]
    options: dict[str, Any]
    small_labels: dict[str, int]
    unshared_labels: dict[str, int]
    writers_known: bool
    pseudonyms: bool


class EvaluationInfo(TypedDict):
    """How the essays were kept out of the training of the models that predicted them."""

    kind: Literal["folds", "split", "imported", "transfer", "none"]
    shared_writers: NotRequired[int]
    dropped_essays: NotRequired[int]
    crossing_copies: NotRequired[int]
    trained_on: NotRequired[str]
    thresholds: NotRequired[dict[str, float]]


class ImportedInfo(TypedDict):
    """Where the predictions of a model that was trained elsewhere came from."""

    source: str
    description: str


class StudiesInfo(TypedDict):
    """Which model the studies in `studies.parquet` tested, and on how many writers."""

    model: str
    writers: dict[str, float]
    """For each setting of `size`, the mean number of training writers in a fold."""


class RunInfo(TypedDict):
    """The whole of `run.json`. docs/reference.md describes each key."""

    format: int
    labels: list[str]
    models: list[str]
    sentence_models: list[str]
    settings: SettingsInfo
    corpus: CorpusInfo
    evaluation: EvaluationInfo
    preparation: Preparation
    recipes: dict[str, dict[str, Any]]
    files: dict[str, int]
    checksums: NotRequired[dict[str, str]]
    seed: NotRequired[int | None]
    versions: NotRequired[dict[str, str]]
    scoring_models: NotRequired[list[str]]
    imported: NotRequired[dict[str, ImportedInfo]]
    asked: NotRequired[dict[str, dict[str, Any]]]
    parser: NotRequired[ParserInfo]
    costs: NotRequired[dict[str, list[float]]]
    usual_tokens: NotRequired[list[int]]
    rfe: NotRequired[dict[str, dict[str, int]]]
    studies: NotRequired[StudiesInfo]
