"""What the threads of one process share: things that load once, and turns at the processor."""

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
"""As a number of `jobs`."""

_MOST_WAITING = 4


def once(load: Callable[[K], T]) -> Callable[[K], T]:
    """Like `functools.cache`, but a thread that asks during a load waits for its result."""
    loaded: dict[K, T] = {}
    locks: dict[K, threading.Lock] = {}

    @wraps(load)
    def get(key: K) -> T:
        if key not in loaded:
            with locks.setdefault(key, threading.Lock()):
                if key not in loaded:
                    loaded[key] = load(key)
        return loaded[key]

    return get


class once_property(Generic[T]):
    """Like `functools.cached_property`, but only one thread works the value out."""

    def __init__(self, load: Callable[[Any], T]) -> None:
        self._load, self.__doc__ = load, load.__doc__
        self._locks: WeakKeyDictionary[object, threading.Lock] = WeakKeyDictionary()

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return cast("T", self)
        own, name = vars(instance), self._name
        with self._locks.setdefault(instance, threading.Lock()):
            if name not in own:
                own[name] = self._load(instance)
        return cast("T", own[name])


class Turns:
    """A lock that threads get in the order of asking, so that one busy thread starves nobody."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[object] = deque()

    def __len__(self) -> int:
        """How many threads have the turn or wait for it."""
        return len(self._line)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Wait for the turn, and keep it for the length of the block."""
        ticket = object()
        try:
            with self._changed:
                self._line.append(ticket)
                self._changed.wait_for(lambda: self._line[0] is ticket)
            yield
        finally:
            with self._changed:
                self._line.remove(ticket)
                self._changed.notify_all()


class HeavyWork:
    """Work of seconds or minutes on a whole corpus, such as parsing it or fitting a fold again."""

    def __init__(self) -> None:
        self._serving = False
        self._turns = Turns()
        self._inside = threading.local()

    def share(self) -> None:
        """From now on it leaves cores to others, and refuses a long queue. For servers."""
        self._serving = True

    @contextmanager
    def turn(self) -> Iterator[int]:
        """Wait until no other thread is at such work. Yields `jobs`, the cores to use."""
        from joblib import cpu_count  # It knows a container's limits.

        jobs = max(cpu_count() // 2, 1) if self._serving else ALL_CORES
        if getattr(self._inside, "now", False):
            yield jobs
            return
        if self._serving and len(self._turns) > _MOST_WAITING:
            raise L1LensError(
                "The server is busy with long calculations for other visitors. "
                "Try this again in a minute; scoring a text works meanwhile."
            )
        with self._turns.take():
            self._inside.now = True
            try:
                yield jobs
            finally:
                self._inside.now = False


heavy_work = HeavyWork()
