"""Whether the slices find a planted trait first, and how often they find one that is not there.

    python -m benchmarks.slices [RUN ...]

The essays, writers and answers are a run's own; by default the shipped run's.

- False alarms: all the traits are dealt out at random, to essays or to writers, and any of them
  with q <= 0.05 counts as an alarm. Metadata are left out, since those may well matter.
- Planted traits: the answers are first shuffled among each L1's writers, which removes every true
  effect. Then some essays' text is changed, or a trait that they have is picked, and their answers
  are spoilt. The trait must come first, with q <= 0.05.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import nli_core
from nli_core.analysis.mistakes.candidates import candidate_slices
from nli_core.analysis.mistakes.kept_columns import with_kept
from nli_core.analysis.mistakes.slices import rank_slices
from nli_core.features.traits import Text, measure_traits
from nli_core.run import Run
from nli_core.scoring.slicing import traits_of

NULL_TRIALS, PLANTED_TRIALS = 100, 20
MOST_ALARMS, FEWEST_FOUND = 0.1, 0.8
PULL = 0.7
"""The share of a planted trait's essays that get the one L1 as their answer."""


@dataclass(frozen=True)
class Plant:
    """A change to some essays, and words that the name of the first slice must have."""

    title: str
    change: Callable[[str], str]
    words: str
    share: float
    essays: int | None = None
    """The size of the sample of the corpus; by default all of it."""


PLANTS = [
    Plant("Capitals, in 5%", str.upper, "Written in capitals", 0.05),
    Plant("Capitals, rare: in 1.5%", str.upper, "Written in capitals", 0.015),
    Plant("Capitals, in 15% of 120 essays", str.upper, "Written in capitals", 0.15, 120),
    Plant("No capitals, in 10%", str.lower, "Written without capitals", 0.1),
    Plant("Exclamation marks, in 10%", lambda text: text.replace(".", "!"), "exclamation", 0.1),
    Plant("Spaces before stops, in 10%", lambda text: text.replace(".", " ."), "before", 0.1),
]
GRADED = {"misspellings": "misspellings", "sentence_length": "long sentences"}


def dealt_traits(
    traits: pd.DataFrame, writers: pd.Series | None, random: np.random.Generator
) -> pd.DataFrame:
    """Each essay with a random essay's traits. With `writers`, a writer's essays get the same."""
    source = random.permutation(len(traits))
    if writers is not None:
        source = source[pd.factorize(writers)[0]]
    return traits.iloc[source].assign(id=traits["id"].to_numpy())


def false_alarms(run: Run, traits: pd.DataFrame, by_writer: bool) -> float:
    """The share of trials in which a trait that was dealt out at random is a finding."""
    random, rows = np.random.default_rng(0), run.predictions(run.default_model)
    bare = rows.assign(prompt=None, level=None, n_tokens=np.nan)
    alarms = 0
    for _ in range(NULL_TRIALS):
        dealt = dealt_traits(traits, run.essays["writer"] if by_writer else None, random)
        slices = [one for one in candidate_slices(bare, dealt) if one.source == "text"]
        alarms += rank_slices(rows, run.labels, slices)["significant"].any()
    return alarms / NULL_TRIALS


def shuffled_answers(run: Run, random: np.random.Generator) -> pd.DataFrame:
    """The default model's rows, with the answers shuffled within each true L1."""
    rows = with_kept(run.predictions(run.default_model), run.essays)
    answers = rows.groupby("gold")["predicted"].transform(random.permutation)
    return rows.assign(predicted=answers)


def comes_first(run: Run, rows: pd.DataFrame, traits: pd.DataFrame, words: str) -> bool:
    """Whether the strongest slice is a finding whose name has these words."""
    first = rank_slices(rows, run.labels, candidate_slices(rows, traits)).iloc[0]
    return bool(first["significant"] and words in first["slice"])


def found_planted(run: Run, traits: pd.DataFrame, plant: Plant) -> float:
    """The share of trials in which a change that pulls the answers comes first."""
    random, found = np.random.default_rng(1), 0
    for _ in range(PLANTED_TRIALS):
        rows = shuffled_answers(run, random)
        rows = rows.sample(plant.essays or len(rows), random_state=random).sort_index()
        chosen = rows.sample(frac=plant.share, random_state=random)
        changed = traits.set_index("id")
        texts = {essay: Text(plant.change(run.texts()[essay])) for essay in chosen["id"]}
        measured = {essay: measure_traits(text) for essay, text in texts.items()}
        values = pd.DataFrame.from_dict(measured, orient="index").astype(np.float32)
        changed.loc[values.index, values.columns] = values
        pulled = chosen.sample(frac=PULL, random_state=random).index
        rows.loc[pulled, "predicted"] = random.choice(run.labels)
        found += comes_first(run, rows, changed.reset_index(), plant.words)
    return found / PLANTED_TRIALS


def found_graded(run: Run, traits: pd.DataFrame, key: str) -> float:
    """The same where the chance of a pull rises evenly with a trait's rank, from 0 to 50%."""
    random, found = np.random.default_rng(2), 0
    for _ in range(PLANTED_TRIALS):
        rows = shuffled_answers(run, random)
        rank = rows["id"].map(traits.set_index("id")[key]).rank(method="min", pct=True)
        rows.loc[random.random(len(rows)) < rank / 2, "predicted"] = random.choice(run.labels)
        found += comes_first(run, rows, traits, GRADED[key])
    return found / PLANTED_TRIALS


def measure(run: Run) -> bool:
    """Print a run's figures, and say whether they all meet their targets."""
    traits = traits_of(run)
    if traits is None or not run.texts():
        sys.exit(f"The run {run.name} lacks its essays. Fetch its corpus, or name another run.")
    print(f"{run.name}: {len(run.essays):,} essays by {run.essays['writer'].nunique():,} writers")
    passed = True
    for unit in ("essay", "writer"):
        share = false_alarms(run, traits, unit == "writer")
        print(f"  Dealt at random by {unit}: a finding in {share:.0%} of {NULL_TRIALS} trials")
        passed &= share <= MOST_ALARMS
    shares = {plant.title: found_planted(run, traits, plant) for plant in PLANTS}
    shares |= {f"Graded, {key}": found_graded(run, traits, key) for key in GRADED}
    for title, share in shares.items():
        print(f"  {title}: first in {share:.0%} of {PLANTED_TRIALS} trials")
    return passed and min(shares.values()) >= FEWEST_FOUND


if __name__ == "__main__":
    runs = [nli_core.load_run(path) for path in sys.argv[1:]] or [nli_core.load_run()]
    results = [measure(run) for run in runs]
    sys.exit(0 if all(results) else 1)
