"""Tools for threads that share one process, as the dashboard's visitors do.

`once` and `once_property` load something a single time, however many threads ask for it. `Turns`
is a fair lock, and `heavy_work` lets one long calculation run at a time.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

from nli_core.errors import L1LensError

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

ALL_CORES = -1
"""The value of `jobs` that asks for every core."""

_MOST_WAITING = 4
"""How many long calculations may queue on a server, behind the one that is running."""


def once(load: Callable[[K], T]) -> Callable[[K], T]:
    """Cache a function of one argument, so that it runs only once for each value.

    Unlike with `functools.cache`, a thread that asks during a load waits for that load's result.
    """
    loaded: dict[K, T] = {}
    locks: dict[K, threading.Lock] = {}

    @wraps(load)
    def get(key: K) -> T:
        if key in loaded:
            return loaded[key]
        lock = locks.setdefault(key, threading.Lock())
        with lock:
            if key not in loaded:  # Another thread may have loaded it while this one waited.
                loaded[key] = load(key)
        return loaded[key]

    return get


class once_property(Generic[T]):
    """Like `functools.cached_property`, but only one thread works the value out."""

    def __init__(self, load: Callable[[Any], T]) -> None:
        self._load = load
        self.__doc__ = load.__doc__
        self._locks: WeakKeyDictionary[object, threading.Lock] = WeakKeyDictionary()

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return cast("T", self)
        # Once the value is among the instance's attributes, Python no longer calls this method.
        attributes = vars(instance)
        lock = self._locks.setdefault(instance, threading.Lock())
        with lock:
            if self._name not in attributes:
                attributes[self._name] = self._load(instance)
        return cast("T", attributes[self._name])


class Turns:
    """A lock that threads get in the order of asking, so that one busy thread starves nobody."""

    def __init__(self) -> None:
        self._queue_changed = threading.Condition()
        self._queue: deque[object] = deque()

    def __len__(self) -> int:
        """Count the threads that have the turn or are waiting for it."""
        return len(self._queue)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Wait for the turn, and keep it for the length of the block."""
        ticket = object()
        try:
            with self._queue_changed:
                self._queue.append(ticket)
                self._queue_changed.wait_for(lambda: self._queue[0] is ticket)
            yield
        finally:
            with self._queue_changed:
                self._queue.remove(ticket)
                self._queue_changed.notify_all()


class HeavyWork:
    """A queue for work of seconds or minutes, such as parsing a corpus or fitting a fold."""

    def __init__(self) -> None:
        self._is_server = False
        self._turns = Turns()
        self._this_thread = threading.local()

    def share(self) -> None:
        """Behave as a server from now on: use only half the cores, and refuse a long queue."""
        self._is_server = True

    @contextmanager
    def turn(self) -> Iterator[int]:
        """Wait until no other thread is doing heavy work, and keep the turn for the block.

        A thread that has the turn may ask for it again, and does not wait.

        Yields
        ------
        int
            The number of cores to use, as a value of `jobs`.

        Raises
        ------
        L1LensError
            If this is a server, and its queue is full.
        """
        jobs = self._cores_to_use()
        if getattr(self._this_thread, "has_turn", False):
            yield jobs
            return
        if self._is_server and len(self._turns) > _MOST_WAITING:
            raise L1LensError(
                "The server is busy with long calculations for other visitors. "
                "Try this again in a minute; scoring a text works meanwhile."
            )
        with self._turns.take():
            self._this_thread.has_turn = True
            try:
                yield jobs
            finally:
                self._this_thread.has_turn = False

    def _cores_to_use(self) -> int:
        if not self._is_server:
            return ALL_CORES
        # Unlike `os`, joblib knows a container's limits. It is too slow to import for `--help`.
        from joblib import cpu_count

        return max(cpu_count() // 2, 1)


heavy_work = HeavyWork()
"""The one queue of this process."""
