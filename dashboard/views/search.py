"""Search: who uses a word or a pattern, how often, and where."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.concordance import search_lines
from dashboard.components.indexing import (
    choose_groups,
    group_colours,
    prepare_index,
    show_remarks,
    values_by_column,
)
from dashboard.components.picker import Column, picker
from dashboard.shell.fields import in_page_terms
from dashboard.shell.navigation import PAGES
from nli_core.charts.search import rate_bars
from nli_core.formatting.wording import listed
from nli_core.run import Run
from nli_core.search.query import MOST_CHARACTERS, QueryError, parse_query
from nli_core.search.searching import Order, Search

EXAMPLES = {
    "en": {
        "I think": "Words in a row, in any letter case",
        "inform*": "* stands for any letters",
        "[lemma=be] [pos=ADJ]": "Any form of “be”, then an adjective",
        "[pos=ADP] [tag=NN]": "A preposition, then a singular noun with no article",
        "[tag=NN & !child.dep=det]": "A singular noun that no determiner depends on",
        "<s> however": "A word at the start of a sentence",
        "for example | such as": "Either phrase",
        "[pos=NOUN & head.lemma=make]": "A noun that depends on “make”",
        "[pattern=missing-article]": "A named pattern, here a missing article",
        "not only []{0,6} but": "A gap of up to six tokens",
    },
    "de": {
        "ich denke": "Words in a row, in any letter case",
        "*ung": "* stands for any letters",
        "weil|denn": "Either word",
        "[lemma=sein] [pos=ADV]": "Any form of “sein”, then an adverb",
        "[pos=ADP] [tag=NN]": "A preposition, then a noun with no article",
        "[pos=NOUN & head.lemma=machen]": "A noun that depends on “machen”",
        "[pos=NOUN & !child.pos=DET]": "A noun that no determiner depends on",
        "<s> aber": "A word at the start of a sentence",
        "nicht nur []{0,6} sondern": "A gap of up to six tokens",
    },
}
CORRECTED = {
    "[error=M:DET]": "A determiner that the corrector found missing",
    "[error=R:VERB*]": "A verb that was replaced, for whatever reason",
}
ORDERS: dict[str, Order] = {
    "Mixed": "mixed",
    "Essay": "essay",
    "Left": "left",
    "Match": "match",
    "Right": "right",
}
MOST_FORMS = 7
MOST_VALUES = 25
LEGEND = "Lines are 95% intervals, with writers as the units."


def show_examples(run: Run) -> None:
    queries = EXAMPLES.get(run.language, EXAMPLES["en"])
    if "corrected" in run.essays:
        queries = queries | CORRECTED
    picker(
        "Examples of queries",
        [Column("Select an example", 40, "wrap"), Column("It finds", kind="wrap")],
        list(queries.items()),
        key="examples",
        values=list(queries),
        selected=shell.value("q"),
        on_pick=lambda query: shell.update(q=query),
    )
    st.caption(
        "In brackets, test `word`, `lemma`, `pos`, `tag` or `dep`. To list the tags, patterns or "
        "errors, ask for one that does not exist, such as `[tag=list]`. A match stays within one "
        "sentence. The parser errs more on learners' text, so read some lines as a check."
    )


def about() -> dict[str, str]:
    """What this page's downloads say that they show."""
    return shell.settings("q", "group", "other", "adjust", "value")


def toggle(key: str, clicked: str) -> None:
    """Keep to the clicked bar or, at a second click, go back to all."""
    shell.update(**{key: None if shell.value(key) == clicked else clicked})


def short_name(group: str) -> str:
    """A group's name, cut down where it would leave the bars no room."""
    l1s = group.split("+")
    return listed(l1s, 1) if len(l1s) > 2 else group


def show_by_l1(run: Run, found: Search, l1: str | None) -> None:
    table = found.by_l1.sort_values("per_1000", ascending=False).reset_index()
    shown = [short_name(group) for group in table["l1"]]
    shell.show_clickable(
        rate_bars(
            table.assign(label=table["l1"], shown=shown), group_colours(run, found.by_l1.index), l1
        ),
        "search-rates",
        "Each L1's hits per 1,000 words, and its writers who use the pattern",
        lambda mark: toggle("l1", mark["label"]),
        data=table.assign(query=found.query, p=found.p),
        title=f"Who uses {found.query}, by L1",
        legend=LEGEND,
        about=about(),
    )


def show_by_value(run: Run, whole: Search, by: str, l1: str | None, value: str | None) -> None:
    table = whole.split(by)
    own = table[table["l1"].isna() if l1 is None else table["l1"] == l1]
    shown = own.loc[own["words"].nlargest(MOST_VALUES).index.sort_values()]
    whose = "Everyone" if l1 is None else f"{shell.md(l1)} writers"
    cut = f", the {MOST_VALUES} largest of {len(own):,}" if len(own) > len(shown) else ""
    st.markdown(f"**{whose} by {shell.md(by)}**{cut}")
    colour = group_colours(run, [l1 or ""])[l1 or ""]
    shell.show_clickable(
        rate_bars(shown.assign(label=shown["value"]), dict.fromkeys(own["value"], colour), value),
        "search-split",
        f"Hits per 1,000 words by {by}",
        lambda mark: toggle("value", mark["label"]),
        data=table.fillna({"l1": "All L1s"}),
        title=f"Who uses {whole.query}, by {by}",
        legend=LEGEND,
        about=about(),
    )


def show_forms(found: Search, l1: str | None, table: pd.DataFrame) -> None:
    picker(
        "The commonest forms",
        [
            Column("Commonest forms" if l1 is None else f"Commonest forms: {l1}", kind="wrap"),
            Column("Hits", 18, "number"),
            Column("Writers", 20, "number"),
        ],
        [[form, f"{hits:,}", f"{writers:,}"] for form, hits, writers in table.to_numpy()],
        key="forms",
    )
    with shell.download_row():
        shell.csv_button(lambda: found.forms(l1), "search-forms", about=about() | {"L1": l1})


def show_results(run: Run, query: str, by: str | None, value: str | None) -> None:
    groups, adjust = choose_groups(run)
    parse_query(query)  # A slip should not wait for the parser.
    prepare_index(run)
    search = partial(run.search, query, l1=groups, adjust=adjust)
    found = search(where={by: value} if by and value else None)
    with answer:
        st.caption(shell.md(found.reading))
        among = f"With {by} {value}: " if value else ""
        shell.answer(shell.md(among + found.answer))
    show_remarks(found)
    if not found.hits:
        return

    above = st.container()
    st.header("In context", anchor=False)
    with st.container(horizontal=True):
        l1 = shell.choose_or_none("L1", list(found.by_l1.index), "l1", placeholder="All", width=220)
        order = ORDERS[shell.switch("Sort by", list(ORDERS), "sort")]
    with above:
        left, right = st.columns(2 if by else [3, 2], gap="large")
        with left:
            st.markdown("**By L1**")
            show_by_l1(run, found, l1)
            st.caption(f"{LEGEND} Select a bar to keep to its essays.")
            shell.csv_button(found.per_essay, "search-essays", "CSV, a row per essay", about())
        with right:
            if by:
                show_by_value(run, search() if value else found, by, l1, value)
            common = found.forms(l1, MOST_FORMS)
            if len(common) > 1:
                with st.expander("Commonest forms") if by else st.container():
                    show_forms(found, l1, common)
    if found.n_lines(l1):
        search_lines(run, found, l1, order, key="search", scope=(query, by, value, *groups))
    else:
        st.caption(f"No {shell.md(l1)} writer uses it.")


def show_page(run: Run) -> None:
    columns = values_by_column(run)
    by = value = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width="stretch", key="query"):
            query = shell.text_box(
                "Word or pattern",
                "q",
                max_chars=MOST_CHARACTERS + 1,
                placeholder="Type a word or a pattern, and press Enter",
                icon=":material/search:",
            )
        st.html("<style>div:has(> .st-key-query) {min-width: min(22rem, 100%)}</style>")
        if not query.strip():
            query = ""
        if query and columns:
            by = shell.choose_or_none(
                "Split by", list(columns), "by", placeholder="Nothing", width=160
            )
        if by:
            value = shell.choose_or_none("Only", columns[by], "value", scope=by, width=160)
        if query:
            with st.popover("Examples", key=f"examples-{hash(query):x}", on_change="rerun") as box:
                if box.open:
                    show_examples(run)
    if not query:
        show_examples(run)
        return
    with shell.messages():
        try:
            show_results(run, query, by, value)
        except QueryError as error:
            st.error(shell.md(in_page_terms(error.problem)), icon=":material/error:")
            st.code(error.pointer, language=None)


run = shell.current_run()
shell.header(PAGES["search"].question)
answer = st.container()
if not run.texts() and run.info["corpus"].get("fetch_name") and not shell.read_only():
    shell.answer(
        "A search reads the essays themselves, and this run comes with only their scores and "
        "counts. To search it, get the corpus once: here, or with `l1lens fetch`."
    )
if shell.offer_text(run):
    show_page(run)
