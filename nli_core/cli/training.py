"""`l1lens train`, and the commands that add to a run: `rfe`, `reasons` and `study`.

Slow imports stand inside the functions, so that `l1lens --help` does not wait for them.
"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nli_core.cli.options import Force, Jobs, NoText, with_options
from nli_core.cli.reporting import print_outcome, print_studies
from nli_core.fitting.settings import GroupBy, Preset, Settings, SolverName
from nli_core.options import ReadOptions
from nli_core.system.threads import ALL_CORES

TrainedRun = Annotated[Path, Argument(metavar="RUN", help="A run folder made by `l1lens train`.")]
RunCorpus = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="Where the essays are, if the run keeps no text. Repeatable."),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Parse and fit on this Dask cluster. It gets the essays."),
]


@with_options(ReadOptions)
def train(
    corpus: Annotated[
        list[str],
        Argument(
            metavar="CORPUS...",
            help="Essays with their writers' L1s: files, folders or archives, or names that "
            "`l1lens fetch` knows.",
        ),
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to write.")],
    models: Annotated[
        str | None,
        Option(
            metavar="NAME,NAME",
            help="Train only these models, such as ensemble,document, and those that they need.",
        ),
    ] = None,
    folds: Annotated[
        int, Option(help="How many folds to cross-validate in, if the corpus has no test split.")
    ] = Settings.folds,
    seed: Annotated[int, Option(help="The same seed gives the same predictions.")] = Settings.seed,
    min_essays: Annotated[
        int, Option(help="Leave out the L1s that have fewer essays than this.")
    ] = Settings.min_essays,
    no_rfe: Annotated[
        bool, Option("--no-rfe", help="Save time by not ranking features. `l1lens rfe` can later.")
    ] = False,
    no_text: NoText = False,
    spacy_model: Annotated[
        str | None,
        Option(metavar="NAME", help="Parse with another spaCy pipeline: a package or a folder."),
    ] = None,
    mask_names: Annotated[
        bool,
        Option("--mask-names", help="Hide names of people, places and languages from the models."),
    ] = False,
    group_by: Annotated[
        GroupBy,
        Option(help="What each fold holds out whole. `prompt` shows how much of a score is topic."),
    ] = Settings.group_by,
    preset: Annotated[
        Preset,
        Option(help="`paper` also keeps features that only one writer uses, as the paper did."),
    ] = Settings.preset,
    solver: Annotated[
        SolverName,
        Option(help="The SVM's solver. `liblinear` is slower, and serves to check ours."),
    ] = Settings.solver,
    jobs: Jobs = ALL_CORES,
    scheduler: Scheduler = None,
    force: Force = False,
    *,
    options: ReadOptions,
) -> None:
    """Train the models on one corpus or several, and write their held-out predictions as a run."""
    from nli_core import training

    run = training.train(
        corpus,
        out,
        models=models,
        folds=folds,
        seed=seed,
        min_essays=min_essays,
        rfe=not no_rfe,
        keep_text=not no_text,
        spacy_model=spacy_model,
        mask_names=mask_names,
        group_by=group_by,
        preset=preset,
        solver=solver,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        read_options=options,
    )
    print_outcome(run)


def rfe(run: TrainedRun, corpus: RunCorpus = None, jobs: Jobs = ALL_CORES) -> None:
    """Rank a run's features by recursive feature elimination, for the Features page."""
    from nli_core.training import add_rankings

    ranked = add_rankings(run, corpus, jobs=jobs)
    print(f"Ranked the features of {ranked.path}")


def reasons(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, trained or imported.")],
    corpus: RunCorpus = None,
    jobs: Jobs = ALL_CORES,
) -> None:
    """Find a run's reasons: the patterns that go with each L1, by a test over writers.

    Training does this itself. Use it for an imported or older run, or when there are new patterns.
    """
    from nli_core.training import add_reasons

    tested = add_reasons(run, corpus, jobs=jobs)
    print(f"Found the reasons of {tested.path}")


def study(
    run: TrainedRun, corpus: RunCorpus = None, jobs: Jobs = ALL_CORES, scheduler: Scheduler = None
) -> None:
    """Measure what features, more writers, more text and changes to the text do to the scores.

    This fits a model many times over. It prints the results, and stores them for the dashboard.
    """
    from nli_core.training import add_studies

    studied = add_studies(run, corpus, jobs=jobs, scheduler=scheduler)
    print_studies(studied)
