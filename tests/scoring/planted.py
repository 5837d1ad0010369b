"""A run in which some German essays open their sentences with the Spanish writers' word."""

from dataclasses import replace

import nli_core
from tests.synthetic import make_essays, write_csv

CELL = ("German", "Spanish")
RARE_WORD = "Quimby"


def planted_run(shared):
    def train(out):
        essays = make_essays(("German", "Polish", "Spanish"), writers=24, strength=0.7)
        for place in range(6):
            text = essays[place].text.replace("Furthermore", "Besides")
            essays[place] = replace(essays[place], text=text)
        essays[0] = replace(essays[0], text=f"{essays[0].text} {RARE_WORD} agrees.")
        corpus = write_csv(out.with_suffix(".csv"), essays)
        nli_core.train(corpus, out, models=["ensemble", "stacked"], rfe=False, progress=False)

    return nli_core.load_run(shared("planted-cause/planted", train))
