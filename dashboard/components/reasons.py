"""A text's reasons as cards, each with its quotation, its counts and a link to its search."""

from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.feature_words import search_address
from dashboard.components.memory import Memory
from dashboard.intake.study import offer_reasons
from nli_core.charts import palette
from nli_core.results import Reason, Score, Span
from nli_core.run import Run
from nli_core.scoring.reasons import no_reasons, reasons_for


def reasons_panel(
    run: Run,
    score: Score,
    label: str,
    against: str | None,
    memory: Memory,
    sentence: int | None = None,
) -> list[Span]:
    """Draw the reasons of a text or of one sentence, and return the places of the selected one."""
    if not offer_reasons(run, memory.key("offer-reasons", sentence)):
        return []
    reasons = memory.result(
        ("reasons", label, against, sentence, score.n_tokens, len(score.patterns)),
        lambda: reasons_for(run, score, label, against, sentence=sentence),
    )
    if not reasons:
        st.markdown(shell.md(no_reasons(run, label, against, sentence=sentence)))
        return []
    names = [(reason.family, reason.feature) for reason in reasons]

    def select(place: int) -> None:
        if place in range(len(names)):
            memory.reason = None if names[place] == memory.reason else names[place]

    place = names.index(memory.reason) if memory.reason in names else None
    cards = [_card(run, reason) for reason in reasons]
    data = {"name": "Reasons", "reasons": cards, "selected": place}
    mount("reasons", "<ol></ol>", data, memory.key("reasons", sentence), select)
    # A stored score comes without its parse. A split keeps its test writers out of the counts.
    is_corpus_essay = score.parsed is None or score.corpus_essay is not None
    test = "Each passed a test over this run's writers"
    if is_corpus_essay and run.info["evaluation"]["kind"] != "split":
        test += ", whose counts include this essay's own writer"
    st.caption(f"{test}. Select one to find it in the text. It need not be a mistake.")
    return [] if place is None else reasons[place].spans


def _card(run: Run, reason: Reason) -> dict[str, Any]:
    times = len(reason.spans)
    return {
        "kind": reason.kind.capitalize(),
        "times": {1: "once", 2: "twice"}.get(times, f"{times:,} times"),
        "pattern": reason.pattern[0].upper() + reason.pattern[1:],
        "quote": reason.quote,
        "verdict": reason.verdict,
        "colour": palette.colours(run.labels)[reason.label],
        "link": search_address(reason.family, reason.feature),
    }
