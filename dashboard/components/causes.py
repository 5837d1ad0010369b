"""Why the essays of one cell of a confusion matrix got their wrong answer."""

import re
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.change_study import change_link
from dashboard.components.concordance import search_lines
from dashboard.components.indexing import prepare_index
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.waiting import may_refit, progress_bar
from nli_core.analysis.inference.frequency import LEVEL
from nli_core.analysis.mistakes.cell_words import text_of, words_of_cell
from nli_core.charts import palette
from nli_core.formatting.notation import p_value
from nli_core.formatting.wording import counted
from nli_core.run import Run
from nli_core.scoring.causes import cell_rows, leading_words
from nli_core.scoring.crediting import CAPITALS, FEWER_CAPITALS
from nli_core.search import query_for
from nli_core.summaries.causes import (
    STANDS_OUT,
    causes_summary,
    deletion_summary,
    outstanding_causes,
    rest_of_the_gap,
)

_CONTEXT_WORDS = 10
_MOST_WORDS = 5
_SMALLEST_SHARE = 0.005


@dataclass(frozen=True)
class _WrongCell:
    run: Run
    model: str
    gold: str
    predicted: str
    rows: pd.DataFrame
    right_rows: pd.DataFrame
    """The predictions of the same true L1 that are right."""

    @property
    def about(self) -> dict[str, str]:
        return {"Model": self.model, "True": self.gold, "Predicted": self.predicted}

    @property
    def units(self) -> str:
        return shell.unit(self.run, self.model)


def cell_causes(run: Run, model: str, gold: str, predicted: str) -> None:
    """The causes of a wrong cell that is not empty. An imported model gets a comparison instead."""
    rows, right_rows = (cell_rows(run, model, gold, answer) for answer in (predicted, gold))
    cell = _WrongCell(run, model, gold, predicted, rows, right_rows)
    is_trained = model in run.recipes
    heading = "About the model: the causes" if is_trained else f"How these {cell.units} differ"
    st.subheader(heading, anchor=False)
    if right_rows.empty:
        st.caption(f"The model gets no {shell.md(gold)} {cell.units} right to compare these with.")
    elif not is_trained:
        _differing_words(cell)
    elif run.cell_causes.is_ready(model) or _can_work_out(cell):
        with shell.messages():
            with progress_bar() as progress:
                causes = run.causes(gold, predicted, model, progress=progress)
            _causes(cell, causes)


def _can_work_out(cell: _WrongCell) -> bool:
    """Whether to fit the model's folds again now. If not, the page says why."""
    run, name = cell.run, shell.md(cell.model)
    if not shell.offer_text(run, "causes-text", f"The essays, which the causes of {name} need,"):
        if run.cell_causes.is_ready(run.default_model):
            st.caption(f"The run stores the causes of {shell.md(run.default_model)}.")
        return False
    if not may_refit(run):
        st.caption(f"The causes of {name} need it fitted again, which is turned off here.")
        return False
    # Whoever only wants to read the cell's essays should not have to wait for the fits.
    return st.button(f"Find the causes (fits {name} again)", icon=":material/model_training:")


def _causes(cell: _WrongCell, causes: pd.DataFrame) -> None:
    size = len(cell.rows)
    words = leading_words(causes, size, _MOST_WORDS)
    st.markdown(shell.md(causes_summary(causes, size, shell.unit(cell.run, cell.model, 1))))
    colour = palette.colours(cell.run.labels)[cell.predicted]
    full_bar = max(STANDS_OUT, words["share"].max())  # A small share should look small.
    columns = [
        Column("Share of the gap", 15 if cell.run.texts() else 45, "bar"),
        Column(f"In these {size:,}", 11, "number", lesser=True),
        Column(f"In the {len(cell.right_rows):,} right", 13, "number", lesser=True),
    ]
    figures: list[list[Cell | str]] = [
        [
            Cell(f"{word['share']:.1%}", colour, word["share"] / full_bar),
            f"{word['essays'] / size:.0%}",
            f"{word['right_essays'] / len(cell.right_rows):.0%}",
        ]
        for word in words.to_dict("records")
    ]
    chosen = _word_table(cell, words["cause"].tolist(), columns, figures)

    rest = rest_of_the_gap(causes, words)
    parts = [
        f"{name.lower()} {share:.0%}".replace("-", "−")
        for name, share in rest[rest.abs() >= _SMALLEST_SHARE].items()
        if isinstance(name, str)
    ]
    gap = causes["in_cell"].sum() - causes["in_right"].sum()
    st.caption(
        shell.md(
            f"The gap is how much further the model leans to {cell.predicted} here than in the "
            f"{cell.gold} {cell.units} that it gets right: {gap:.2f} in log-odds. "
            f"{'Its parts' if words.empty else 'Its parts beside those in the table'}: "
            f"{'; '.join(parts)}. What moves the model need not be typical of "
            f"{cell.predicted} writers, which is what the contrast tests."
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if outstanding_causes(causes, size)["cause"].isin([CAPITALS, FEWER_CAPITALS]).any():
            change_link(cell.run, cell.model, "upper-case")
        wants_test = _offer_test(cell, words)
        with shell.download_row():
            shell.csv_button(causes, "causes", about=cell.about)
    if wants_test:
        _test(cell, words["cause"].tolist())
    if chosen is not None:
        _every_use(cell, chosen)


def _offer_test(cell: _WrongCell, words: pd.DataFrame) -> bool:
    run = cell.run
    if words.empty or cell.model not in run.scoring_models or not may_refit(run):
        return False
    return st.button("Test it: score them without these words", icon=":material/science:")


def _test(cell: _WrongCell, words: list[str]) -> None:
    from nli_core.scoring.deleting import delete_and_rescore  # It loads the parser and the solver.

    run, pair = cell.run, (cell.gold, cell.predicted)
    with progress_bar() as progress:
        rescored = delete_and_rescore(run, run.fold_models, cell.model, pair, words, progress)
    st.info(shell.md(deletion_summary(rescored, *pair)), icon=":material/science:")


def _differing_words(cell: _WrongCell) -> None:
    """For a model whose weights are unknown: the words that the cell's writers use more."""
    unknown = f"The weights of {shell.md(cell.model)} are unknown, so no cause can be traced."
    if not cell.run.texts():  # The list of essays below says how to supply them.
        st.caption(f"{unknown} Comparing these {cell.units} with the right ones needs their text.")
        return
    st.caption(
        f"{unknown} This compares the cell with the {shell.md(cell.gold)} {cell.units} that it "
        "gets right, and does not show what the model reacts to."
    )
    table = _words_of_cell(cell.run, cell.model, cell.gold, cell.predicted)
    n_found = int((table["q"] < LEVEL).sum())
    if n_found:
        st.markdown(f"More of these writers use {counted(n_found, 'word')}, beyond noise.")
    else:
        st.markdown("No word is commoner among these writers beyond noise. These come nearest.")
    words = table.head(_MOST_WORDS)
    columns = [
        Column("These writers", 15, "number"),
        Column("Recognised writers", 18, "number"),
        Column("q", 10, "number", "The expected share of false findings down to this row"),
    ]
    figures: list[list[Cell | str]] = [
        [
            f"{word['users']:,} of {word['writers']:,}",
            f"{word['right_users']:,} of {word['right_writers']:,}",
            p_value(word["q"]),
        ]
        for word in words.to_dict("records")
    ]
    chosen = _word_table(cell, words["word"].tolist(), columns, figures)
    with shell.download_row():
        shell.csv_button(table, "cell-words", about=cell.about)
    if chosen is not None:
        _every_use(cell, chosen)


@shell.per_run
def _words_of_cell(run: Run, model: str, gold: str, predicted: str) -> pd.DataFrame:
    rows, right_rows = (cell_rows(run, model, gold, answer) for answer in (predicted, gold))
    return words_of_cell(rows, right_rows, run.texts())


def _word_table(
    cell: _WrongCell, words: list[str], columns: list[Column], figures: list[list[Cell | str]]
) -> str | None:
    """Draw words with their figures and an example each, and return the one that is selected."""
    if not words:
        return None
    has_text = bool(cell.run.texts())
    scope = (cell.run.stamp, cell.model, cell.gold, cell.predicted)
    chosen = shell.remembered("cause", words if has_text else [], scope=scope)
    columns = [Column("Word", 11 if has_text else None), *columns]
    rows: list[list[Cell | str]] = [[word, *own] for word, own in zip(words, figures, strict=True)]
    if has_text:
        columns += [
            Column("For example", kind="before", help="Select a row to read every use"),
            Column("", 4 + 0.8 * max(map(len, words)), "match"),
            Column(""),
        ]
        for row, word in zip(rows, words, strict=True):
            row.extend(_example(cell, word))
    picker(
        "The words that set this cell apart",
        columns,
        rows,
        key="causes",
        values=words if has_text else None,
        selected=chosen,
        on_pick=lambda word: shell.update(cause=None if word == chosen else word),
    )
    return chosen


def _example(cell: _WrongCell, word: str) -> tuple[str, str, str]:
    """A use of a word between its neighbours, from the text of the cell that has it most often."""
    literal = re.escape(word)
    whole_word = rf"(?<![\w'’]){literal}(?![\w'’])" if word[0].isalnum() else literal
    # A cause is a word in its letter case. The words of an imported model's cell are in lower case.
    pattern = re.compile(whole_word, 0 if cell.model in cell.run.recipes else re.IGNORECASE)
    rows = cell.rows.head(200).to_dict("records")
    texts = [text_of(row, cell.run.texts()) for row in rows]
    text = max(texts, key=lambda own: len(pattern.findall(own)))
    use = pattern.search(text)
    if use is None:
        return "", "", ""
    before = text[: use.start()].split()[-_CONTEXT_WORDS:]
    after = text[use.end() :].split()[:_CONTEXT_WORDS]
    return " ".join(before), use.group(), " ".join(after)


def _every_use(cell: _WrongCell, word: str) -> None:
    in_its_case = word.isalpha() and cell.model in cell.run.recipes
    query = f'[text="{word}"]' if in_its_case else query_for("word", word)
    if query is None:
        return
    with shell.messages():
        prepare_index(cell.run)
        ids = cell.rows["id"].unique().tolist()
        st.markdown(f"**“{shell.md(word)}” in these essays**")
        found = cell.run.search(query, where={"id": ids})
        scope = (query, *ids)
        search_lines(cell.run, found, cell.gold, "mixed", key="cause", scope=scope, url="uses_page")
