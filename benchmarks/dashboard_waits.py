"""Waits in the dashboard. Each row starts a server of its own."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.special import softmax

from benchmarks.command_waits import cold_script, python
from benchmarks.measuring import Result, ratio, timed
from benchmarks.server import Server, Visitor, serving
from benchmarks.texts import essay, worst
from nli_core import import_predictions
from nli_core.paths import cache_dir
from nli_core.run import Run
from tests.dashboard.browser import Tab, launch

_OPEN_SECONDS = 5
_MOST_DELAY, _MOST_MEMORY = 3, 1e9
_STUDENTS = 30
_IMPORTED_ROWS, _IMPORTED_LABELS = 200_000, 11


@contextmanager
def _student(server: Server, run: Run) -> Iterator[Visitor]:
    with server.visit("essay", run=run.name) as visitor:
        visitor.open()
        yield visitor


def _alone(visitor: Visitor) -> float:
    """The usual seconds of a paste, once a first one has loaded everything."""
    return median([visitor.paste(essay(seed)) for seed in range(4)][1:])


def paste(run: Run, rounds: int) -> Iterator[Result]:
    """The server's mean CPU time for a paste, against `Run.score` of the same texts."""
    texts = [essay(seed) for seed in range(10, 10 + 10 * rounds)]
    run.score(essay(0))
    ours = reference = 0.0
    with serving(run.path.parent) as server, _student(server, run) as visitor:
        _alone(visitor)
        before = server.cpu()
        for text in texts:
            visitor.paste(text)
            reference += timed(partial(run.score, text))[0] / len(texts)
        ours = (server.cpu() - before) / len(texts)
    yield ratio("Server CPU for a paste", ours, reference, 4, f"Mean of {len(texts)} pastes")


def first_paste(run: Run, rounds: int) -> Iterator[Result]:
    """The first paste on a new server in Chromium, against the cold script. Medians count."""
    with sync_playwright() as playwright:
        if (browser := launch(playwright)) is None:
            sys.exit("No Chromium: install it, or run `playwright install chromium`.")

        def measure(name: str, pause: float) -> Result:
            tries = [
                (*_first_paste(browser, run, pause), python(*cold_script(run))[0])
                for _ in range(3 * rounds)
            ]
            answered, drawn, reference = zip(*tries, strict=True)
            spread = f"{len(tries)} servers, from {min(drawn):.2f} to {max(drawn):.2f} s"
            note = f"The answer itself shows after {median(answered):.2f} s"
            return ratio(name, median(drawn), median(reference), 2, spread, note)

        yield measure("First paste, at once", 0)
        later = measure(f"First paste, after {_OPEN_SECONDS} s", _OPEN_SECONDS)
        yield replace(later, target="1 s", met=later.ours < 1)


def _first_paste(browser: Any, run: Run, pause: float) -> tuple[float, float]:
    """The seconds until the answer shows, and until the page is complete with its charts."""
    with serving(run.path.parent) as server:
        tab = Tab(browser, server.address)
        page = tab.page
        page.goto(f"{server.address}/essay?{urlencode({'run': run.name})}")
        page.locator("textarea").fill(essay(0))  # As soon as the box is there.
        page.wait_for_timeout(1000 * pause)
        start = page.evaluate("performance.now()")
        page.locator("textarea").press("Control+Enter")
        page.wait_for_function(
            "/likeliest L1|no clear answer/.test(document.querySelector('.stMain').textContent)"
        )
        answered = page.evaluate("performance.now()") - start
        tab.settle()
        drawn = page.evaluate("window.idleSince") - start
        page.context.close()
    return answered / 1000, drawn / 1000


def worst_text(run: Run, rounds: int) -> Iterator[Result]:
    """The slowest of the pastes that one visitor makes while another's worst text is scored."""
    with (
        serving(run.path.parent) as server,
        _student(server, run) as visitor,
        _student(server, run) as other,
        ThreadPoolExecutor(2) as pool,
    ):
        alone, seeds = _alone(visitor), iter(range(10, 10**6))
        for name, text in worst().items():
            long = pool.submit(other.paste, text)
            pastes, memory = [], 0
            while not long.done():
                pastes.append(pool.submit(visitor.paste, essay(next(seeds))))
                while wait(pastes[-1:], timeout=0.02).not_done:
                    memory = max(memory, server.process.memory_info().rss)
            slowest = max(one.result() for one in pastes)
            yield Result(
                f"A paste beside {name}",
                slowest,
                alone,
                f"{slowest - alone:+.1f} s, {memory / 1e9:.2f} GB",
                f"+{_MOST_DELAY} s, {_MOST_MEMORY / 1e9:g} GB",
                slowest - alone < _MOST_DELAY and memory < _MOST_MEMORY,
                [f"Slowest of {len(pastes)}; the long text itself took {long.result():.1f} s"],
            )


def classroom(run: Run, rounds: int) -> Iterator[Result]:
    """A class pastes at once, against as many pastes in a row. A missing answer is an error.

    The second time, another visitor's search has the server parse the whole corpus.
    """
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(_STUDENTS + 1))
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for folder in ("parsers", "corpora"):  # All but the parses.
            if (cache_dir() / folder).is_dir():
                (cache / folder).symlink_to(cache_dir() / folder, target_is_directory=True)
        server = stack.enter_context(serving(run.path.parent, L1LENS_CACHE=str(cache)))
        students = [stack.enter_context(_student(server, run)) for _ in range(_STUDENTS)]
        in_a_row = _STUDENTS * _alone(students[0])

        def together(name: str, seed: int) -> Result:
            texts = [essay(seed + number) for number in range(_STUDENTS)]
            waits = list(pool.map(Visitor.paste, students, texts))
            memory = server.process.memory_info().rss / 1e9
            note = f"All {len(waits)} answered, half within {median(waits):.1f} s; {memory:.2f} GB"
            return ratio(name, max(waits), in_a_row, 2, note)

        yield together(f"{_STUDENTS} pastes at once", 100)
        searcher = stack.enter_context(server.visit("search", run=run.name, q="the"))
        search = pool.submit(searcher.open)
        while not search.done() and not (cache / "parses").exists():
            time.sleep(0.1)
        result = together(f"{_STUDENTS} pastes beside a first search", 200)
        if search.done():
            search.result()
            result.notes.append("The search ended sooner: the run has few essays, or no text")
        yield result


def confidence(run: Run, rounds: int) -> Iterator[Result]:
    """The first opening of Confidence on many imported rows, against that of Confusion."""
    with tempfile.TemporaryDirectory() as folder:
        runs = Path(folder)
        _import_generated(runs / "small", 1_000)
        _import_generated(runs / "confusion", _IMPORTED_ROWS)
        shutil.copytree(runs / "confusion", runs / "confidence")  # So that no cache is shared.
        seconds = {}
        with serving(runs) as server:
            for page in ("confusion", "confidence"):
                for name in ("small", page):  # The first only loads the page's code.
                    with server.visit(page, run=name) as visitor:
                        seconds[page] = visitor.open()
    name = f"Confidence on {_IMPORTED_ROWS:,} rows"
    yield ratio(name, seconds["confidence"], seconds["confusion"], 2)


def _import_generated(out: Path, n_rows: int) -> None:
    """Random predictions that are right about half the time, each by a writer of its own."""
    rng = np.random.default_rng(0)
    labels = np.array([f"Generated {number}" for number in range(1, _IMPORTED_LABELS + 1)])
    gold = rng.integers(len(labels), size=n_rows)
    logits = rng.normal(size=(n_rows, len(labels))) + 1.5 * np.eye(len(labels))[gold]
    table = pd.DataFrame(softmax(logits, axis=1), columns=[f"p_{label}" for label in labels])
    table = table.round(5).assign(
        id=range(n_rows), gold=labels[gold], predicted=labels[logits.argmax(1)]
    )
    table.to_parquet(file := out.with_suffix(".parquet"))
    import_predictions(file, out=out)
