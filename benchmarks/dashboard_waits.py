"""Time the waits in the dashboard. Each measurement starts a server of its own."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.special import softmax

from benchmarks.command_waits import cold_script, time_python
from benchmarks.measuring import Result, ratio, timed, within_seconds
from benchmarks.server import Server, Visitor, serving
from benchmarks.texts import essay, worst
from nli_core import import_predictions
from nli_core.run import Run
from nli_core.system.paths import cache_dir
from tests.dashboard.browser import Tab, launch

_PAUSE_SECONDS = 5
"""How long an unhurried visitor has the page open before pasting."""
_MOST_DELAY_SECONDS = 3
_MOST_BYTES = 1e9
_STUDENTS = 30
_IMPORTED_ROWS = 200_000
_IMPORTED_LABELS = 11
_ANSWER_IS_SHOWN = (
    "/likeliest L1|no clear answer/.test(document.querySelector('.stMain').textContent)"
)


@contextmanager
def _open_essay_page(server: Server, run: Run) -> Iterator[Visitor]:
    with server.visit("essay", run=run.name) as visitor:
        visitor.open()
        yield visitor


def _usual_paste_seconds(visitor: Visitor) -> float:
    """Return the median of three pastes, made after a first one has loaded everything."""
    visitor.paste(essay(0))
    return median(visitor.paste(essay(seed)) for seed in (1, 2, 3))


def paste(run: Run, rounds: int) -> Iterator[Result]:
    """Measure the server's mean CPU time for a paste, against `Run.score` of the same texts."""
    texts = [essay(10 + number) for number in range(10 * rounds)]
    run.score(essay(0))  # Loads the parser and the weights.
    library_cpu = 0.0
    with serving(run.path.parent) as server, _open_essay_page(server, run) as visitor:
        _usual_paste_seconds(visitor)  # The same, for the server.
        cpu_before = server.cpu()
        for text in texts:
            visitor.paste(text)
            seconds, _ = timed(partial(run.score, text))
            library_cpu += seconds
        server_cpu = server.cpu() - cpu_before
    n_texts = len(texts)
    note = f"Mean of {n_texts} pastes"
    yield ratio("Server CPU for a paste", server_cpu / n_texts, library_cpu / n_texts, 4, note)


def first_paste(run: Run, rounds: int) -> Iterator[Result]:
    """Time the first paste on a new server in Chromium, against the script of `cold_script`."""
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if browser is None:
            sys.exit("No Chromium: install it, or run `playwright install chromium`.")
        yield _median_first_paste("First paste, at once", browser, run, rounds, pause=0)
        name = f"First paste, after {_PAUSE_SECONDS} s"
        after_pause = _median_first_paste(name, browser, run, rounds, pause=_PAUSE_SECONDS)
        yield within_seconds(after_pause, 1)


def _median_first_paste(name: str, browser: Any, run: Run, rounds: int, pause: float) -> Result:
    until_answered = []
    until_drawn = []
    reference = []
    for _ in range(3 * rounds):
        answered, drawn = _time_first_paste(browser, run, pause)
        until_answered.append(answered)
        until_drawn.append(drawn)
        reference.append(time_python(*cold_script(run)).clock)
    spread = f"{len(until_drawn)} servers, from {min(until_drawn):.2f} to {max(until_drawn):.2f} s"
    note = f"The answer itself shows after {median(until_answered):.2f} s"
    return ratio(name, median(until_drawn), median(reference), 2, spread, note)


def _time_first_paste(browser: Any, run: Run, pause: float) -> tuple[float, float]:
    """Return the seconds until the answer shows, and until the page is complete with its charts."""
    with serving(run.path.parent) as server:
        tab = Tab(browser, server.address)
        page = tab.page
        page.goto(f"{server.address}/essay?{urlencode({'run': run.name})}")
        page.locator("textarea").fill(essay(0))  # As soon as the box is there.
        page.wait_for_timeout(1000 * pause)
        start_ms = page.evaluate("performance.now()")
        page.locator("textarea").press("Control+Enter")
        page.wait_for_function(_ANSWER_IS_SHOWN)
        answered_ms = page.evaluate("performance.now()") - start_ms
        tab.settle()
        drawn_ms = page.evaluate("window.idleSince") - start_ms
        page.context.close()
    return answered_ms / 1000, drawn_ms / 1000


def worst_text(run: Run, rounds: int) -> Iterator[Result]:
    """Time the slowest paste of one visitor while the server scores another's costliest text."""
    with (
        serving(run.path.parent) as server,
        _open_essay_page(server, run) as visitor,
        _open_essay_page(server, run) as other_visitor,
        ThreadPoolExecutor(2) as pool,
    ):
        alone = _usual_paste_seconds(visitor)
        seeds = count(10)
        for name, text in worst().items():
            long_paste = pool.submit(other_visitor.paste, text)
            waits = []
            peak_bytes = 0
            while not long_paste.done():
                short_paste = pool.submit(visitor.paste, essay(next(seeds)))
                while wait([short_paste], timeout=0.02).not_done:
                    peak_bytes = max(peak_bytes, server.process.memory_info().rss)
                waits.append(short_paste.result())
            delay = max(waits) - alone
            long_seconds = long_paste.result()
            yield Result(
                f"A paste beside {name}",
                max(waits),
                alone,
                outcome=f"{delay:+.1f} s, {peak_bytes / 1e9:.2f} GB",
                target=f"+{_MOST_DELAY_SECONDS} s, {_MOST_BYTES / 1e9:g} GB",
                met=delay < _MOST_DELAY_SECONDS and peak_bytes < _MOST_BYTES,
                notes=[f"Slowest of {len(waits)}; the long text itself took {long_seconds:.1f} s"],
            )


@contextmanager
def _cache_without_parses() -> Iterator[Path]:
    """Make a cache folder that has the usual one's parsers and corpora, and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("parsers", "corpora"):
            usual = cache_dir() / name
            if usual.is_dir():
                Path(folder, name).symlink_to(usual, target_is_directory=True)
        yield Path(folder)


def classroom(run: Run, rounds: int) -> Iterator[Result]:
    """Time a class that pastes at once, against as many pastes in a row. All must get an answer.

    The class pastes twice. The second time, the server is parsing the whole corpus for a search.
    """
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(_STUDENTS + 1))
        cache = stack.enter_context(_cache_without_parses())
        server = stack.enter_context(serving(run.path.parent, L1LENS_CACHE=str(cache)))
        students = [stack.enter_context(_open_essay_page(server, run)) for _ in range(_STUDENTS)]
        in_a_row = _STUDENTS * _usual_paste_seconds(students[0])

        def paste_at_once(name: str, first_seed: int) -> Result:
            texts = [essay(first_seed + number) for number in range(_STUDENTS)]
            waits = list(pool.map(Visitor.paste, students, texts))
            memory = server.process.memory_info().rss / 1e9
            note = f"All {len(waits)} answered, half within {median(waits):.1f} s; {memory:.2f} GB"
            return ratio(name, max(waits), in_a_row, 2, note)

        yield paste_at_once(f"{_STUDENTS} pastes at once", first_seed=100)

        searcher = stack.enter_context(server.visit("search", run=run.name, q="the"))
        search = pool.submit(searcher.open)
        while not search.done() and not (cache / "parses").exists():
            time.sleep(0.1)  # Until the parsing has begun.
        result = paste_at_once(f"{_STUDENTS} pastes beside a first search", first_seed=200)
        if search.done():
            search.result()  # Raises the search's error, if it had one.
            result.notes.append("The search ended sooner: the run has few essays, or no text")
        yield result


def confidence(run: Run, rounds: int) -> Iterator[Result]:
    """Time the first opening of Confidence on many imported rows, against that of Confusion."""
    with tempfile.TemporaryDirectory() as folder:
        runs = Path(folder)
        _import_random_predictions(runs / "small", 1_000)
        # Each page gets a copy of the large run, so that neither finds the other's work cached.
        _import_random_predictions(runs / "for-confusion", _IMPORTED_ROWS)
        shutil.copytree(runs / "for-confusion", runs / "for-confidence")
        seconds = {}
        with serving(runs) as server:
            for page in ("confusion", "confidence"):
                with server.visit(page, run="small") as visitor:
                    visitor.open()  # Loads the page's code.
                with server.visit(page, run=f"for-{page}") as visitor:
                    seconds[page] = visitor.open()
    name = f"Confidence on {_IMPORTED_ROWS:,} rows"
    yield ratio(name, seconds["confidence"], seconds["confusion"], 2)


def _import_random_predictions(out: Path, n_rows: int) -> None:
    """Make a run of predictions that are right about half the time, each by a writer of its own."""
    rng = np.random.default_rng(0)
    labels = np.array([f"Generated {number}" for number in range(1, _IMPORTED_LABELS + 1)])
    gold = rng.integers(len(labels), size=n_rows)
    logits = rng.normal(size=(n_rows, len(labels)))
    logits[np.arange(n_rows), gold] += 1.5
    probabilities = softmax(logits, axis=1).round(5)
    table = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in labels])
    table = table.assign(id=range(n_rows), gold=labels[gold], predicted=labels[logits.argmax(1)])
    file = out.with_suffix(".parquet")
    table.to_parquet(file)
    import_predictions(file, out=out)
