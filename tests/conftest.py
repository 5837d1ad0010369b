"""Fixtures that more than one test module needs, and the rule that CI allows no skip."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock

import nli_core
from nli_core.annotate.download import find_pipeline
from nli_core.system.paths import cache_dir
from tests.synthetic import make_essays, write_csv


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("L1LENS_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nL1LENS_NO_SKIPS is set, so a skipped test fails the run.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """`shared(name, make)` is a path that `make(path)` has filled, once for all the workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "shared"

    def once(name, make):
        path, done = folder / name, folder / f"{name.replace('/', '-')}.done"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(done.with_suffix(".lock")):
            if not done.exists():
                make(path)
                done.touch()
        return path

    return once


@pytest.fixture(scope="session", autouse=True)
def private_cache(shared):
    """Keep tests out of the user's cache, but for the parsers, which are downloaded only once."""

    def make(cache):
        find_pipeline("en_core_web_sm")
        (parsers := cache_dir() / "parsers").mkdir(parents=True, exist_ok=True)
        cache.mkdir()
        with suppress(OSError):  # Without the right to make links, the parser is downloaded again.
            (cache / "parsers").symlink_to(parsers, target_is_directory=True)

    cache = shared("cache", make)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("L1LENS_CACHE", str(cache))
        patch.setenv("XDG_DATA_HOME", str(cache / "data"))
        if corpora := os.environ.get("L1LENS_CORPORA"):
            patch.setenv("L1LENS_CORPORA", str(Path(corpora).resolve()))
        yield cache


@pytest.fixture(autouse=True)
def own_main_module():
    """AppTest leaves the dashboard as `__main__`, which a spawned process would then run."""
    main = sys.modules["__main__"]
    yield
    sys.modules["__main__"] = main


@pytest.fixture(scope="session")
def real_corpus():
    """A function from the name of a file in L1LENS_CORPORA to its path, or to a skip."""

    def find(name):
        path = Path(os.environ.get("L1LENS_CORPORA", ""), name)
        if not path.is_file():
            pytest.skip(f"{name} is not in the folder that L1LENS_CORPORA names")
        return path

    return find


@pytest.fixture(scope="session")
def tiny_corpus(shared):
    """A CSV of 60 generated essays in 4 L1s, with writers, prompts and levels."""
    return shared("corpus/generated.csv", lambda path: write_csv(path, make_essays()))


@pytest.fixture(scope="session")
def tiny_run(tiny_corpus, shared):
    """A full run on `tiny_corpus`, with text and rankings. Shared: copy it before changing it."""
    path = shared("runs/tiny", lambda out: nli_core.train(tiny_corpus, out, progress=False))
    return nli_core.load_run(path)
