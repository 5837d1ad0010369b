"""Generated essays with a planted signal. They are test input, never learner data."""

import csv
import random
from dataclasses import asdict, fields

from nli_core.corpus import Essay

SUBJECTS = ["The teacher", "My friend", "A student", "Our neighbour", "The driver", "Every child"]
VERBS = ["likes", "finds", "needs", "paints", "carries", "remembers", "opens", "sells"]
ADJECTIVES = ["old", "small", "green", "quiet", "heavy", "cheap", "bright", "strange"]
NOUNS = ["book", "garden", "window", "bicycle", "letter", "table", "basket", "lamp", "river"]
ENDINGS = ["", "", " in the morning", " after work", " when it rains", " because it is useful"]

# The word that opens a sentence, for the writers of each L1.
SIGNALS = {
    "German": "Furthermore",
    "Italian": "Indeed",
    "Polish": "Nowadays",
    "Spanish": "Besides",
}
LEVELS = ["B1", "B2", "C1"]


def sentence(rng, opener=None):
    subject = rng.choice(SUBJECTS)
    if opener:
        subject = f"{opener}, {subject[0].lower()}{subject[1:]}"
    words = [subject, rng.choice(VERBS), "the", rng.choice(ADJECTIVES), rng.choice(NOUNS)]
    return " ".join(words) + rng.choice(ENDINGS) + "."


def essay_text(rng, openers, sentences=6):
    """Each sentence opens with a random one of `openers`; None stands for no opener."""
    return " ".join(sentence(rng, rng.choice(openers)) for _ in range(sentences))


def make_essays(labels=tuple(SIGNALS), writers=15, per_writer=1, strength=0.35, seed=0):
    """`writers` per L1. A share `strength` of sentences has the L1's word, and some another's."""
    rng = random.Random(seed)
    signals = {label: SIGNALS.get(label, f"Zu{label.lower()}ly") for label in labels}
    essays = []
    for label in labels:
        for writer in range(writers):
            for _ in range(per_writer):
                parts = []
                for _ in range(rng.randint(3, 9)):
                    other = rng.choice([None, None, rng.choice(list(signals.values()))])
                    parts.append(
                        sentence(rng, signals[label] if rng.random() < strength else other)
                    )
                essays.append(
                    Essay(
                        f"e{len(essays):03}",
                        " ".join(parts),
                        label,
                        f"{label}-{writer}",
                        f"P{rng.randint(1, 4)}",
                        rng.choice(LEVELS),
                    )
                )
    return essays


def write_csv(path, essays):
    names = [field.name for field in fields(Essay) if getattr(essays[0], field.name) is not None]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(asdict(essay) for essay in essays)
    return path
