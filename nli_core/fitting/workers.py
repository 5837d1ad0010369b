"""Where parallel work runs: this machine's cores, or a Dask cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from nli_core.errors import L1LensError, Option
from nli_core.fitting.dataset import Dataset

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Chooses the joblib backend for each kind of work, as in `with workers.parsing(): ...`."""

    jobs: int
    remote: bool
    """Whether the work goes to a Dask cluster."""

    def parsing(self) -> AbstractContextManager[Any]:
        """Select the backend for parsing: processes, because spaCy holds the interpreter's lock."""
        return parallel_config(backend="dask" if self.remote else "loky", n_jobs=self.jobs)

    def fitting(self, data: Dataset) -> AbstractContextManager[Any]:
        """Select the backend for fitting: threads, because they share one copy of the counts.

        LIBLINEAR needs processes, since its threads would share one random generator.
        """
        if self.remote:
            return parallel_config(backend="dask", n_jobs=self.jobs, scatter=[data])
        if data.settings.solver == "liblinear":
            return parallel_config(backend="loky", n_jobs=self.jobs, inner_max_num_threads=1)
        return parallel_config(backend="threading", n_jobs=self.jobs)


@contextmanager
def start_workers(jobs: int, scheduler: str | None = None) -> Iterator[Workers]:
    """Provide `Workers` to a `with` block, connected to the Dask `scheduler` if there is one."""
    if jobs == 0:
        raise L1LensError(
            Option("jobs"), " cannot be 0. Give a number of cores, or -1 for all of them."
        )
    # One BLAS thread, because the order of its sums, and so the last digit, depends on how many.
    with threadpool_limits(1, "blas"):
        if scheduler is None:
            yield Workers(jobs, remote=False)
        else:
            with _connect(scheduler) as client:
                _require_worker(client, scheduler)
                yield Workers(jobs, remote=True)


def _require_worker(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise L1LensError(
            f"The Dask scheduler at {scheduler} has no workers, so nothing would be done. Start "
            f"at least one, as with `dask worker {scheduler}`, or leave out ",
            Option("scheduler"),
            ".",
        ) from error


def _connect(scheduler: str) -> AbstractContextManager[Any]:
    try:
        # Imported here because Dask is optional.
        from distributed import Client
    except ImportError as error:
        raise L1LensError(
            Option("scheduler"),
            ' needs Dask. Install it with `pip install "dask[distributed]"`, '
            "which is the `cluster` extra.",
        ) from error
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise L1LensError(
            f"No Dask scheduler answers at {scheduler}. Check the address, such as "
            "tcp://127.0.0.1:8786, and that `dask scheduler` is running there."
        ) from error
