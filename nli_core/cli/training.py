"""`l1lens train`, and the commands that add to a run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nli_core.cli.options import Force, Jobs, NoText, with_options
from nli_core.cli.reporting import print_outcome, print_studies
from nli_core.fitting.settings import Settings
from nli_core.options import ReadOptions
from nli_core.sharing import ALL_CORES

TrainedRun = Annotated[Path, Argument(metavar="RUN", help="A run made by `train`.")]
RunCorpus = Annotated[
    list[Path] | None, Option(help="The corpus, if the run has no text. Repeatable.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Parse and fit on this Dask cluster.")
]


@with_options(ReadOptions)
def train(
    corpus: Annotated[
        list[str],
        Argument(metavar="CORPUS...", help="Files, folders or archives, or names from `fetch`."),
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to write.")],
    models: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Train only these, and whatever they need.")
    ] = None,
    folds: Annotated[
        int, Option(help="Folds, for a corpus with no split of its own.")
    ] = Settings.folds,
    seed: Annotated[int, Option(help="The same seed gives the same predictions.")] = Settings.seed,
    min_essays: Annotated[
        int, Option(help="Leave out L1s with fewer essays.")
    ] = Settings.min_essays,
    no_rfe: Annotated[bool, Option("--no-rfe", help="Skip the ranking of features.")] = False,
    no_text: NoText = False,
    spacy_model: Annotated[str | None, Option(help="A spaCy pipeline: package or folder.")] = None,
    mask_names: Annotated[
        bool, Option("--mask-names", help="Hide names of people, places and languages.")
    ] = False,
    group_by: Annotated[
        str, Option(help="What a fold holds out: writer, prompt or corpus.")
    ] = Settings.group_by,
    preset: Annotated[
        str, Option(help="`paper` prunes features by count alone.")
    ] = Settings.preset,
    solver: Annotated[str, Option(help="native, or liblinear as the reference.")] = Settings.solver,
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
    """Add the ranking of features by recursive elimination to a run."""
    from nli_core.training import add_rankings

    print(f"Ranked the features of {add_rankings(run, corpus, jobs=jobs).path}")


def reasons(
    run: Annotated[Path, Argument(metavar="RUN", help="A run that lacks its reasons.")],
    corpus: RunCorpus = None,
    jobs: Jobs = ALL_CORES,
) -> None:
    """Test what goes with each L1 in an older or imported run, or with new patterns."""
    from nli_core.training import add_reasons

    print(f"Found the reasons of {add_reasons(run, corpus, jobs=jobs).path}")


def study(
    run: TrainedRun, corpus: RunCorpus = None, jobs: Jobs = ALL_CORES, scheduler: Scheduler = None
) -> None:
    """Add studies to a run: of features, more writers, more text, and changes to the text."""
    from nli_core.training import add_studies

    print_studies(add_studies(run, corpus, jobs=jobs, scheduler=scheduler))
