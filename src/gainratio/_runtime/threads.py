"""The threads that kernels run on, how they share a job, and the progress that they report."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Integral
from types import TracebackType
from typing import Self, TypeVar

from gainratio.errors import GainratioError

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[str, float], None]
"""Gets the name of a stage and the fraction of it that is done, from any thread."""

THREADED_STEPS = 200_000
"""Below this many inner-loop steps, starting threads takes longer than they save."""


_SECONDS_A_WAIT = 0.1

_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())
"""An event for each pool that this thread works for, and those around it. Any of them ends it."""


def heed_stop() -> None:
    """End this thread's work if a job that it is part of has failed or been interrupted."""
    for stop in _stops.get():
        if stop.is_set():
            raise CancelledError


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that are told to stop at the end. A pool that lived on would hang a forked child."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_stops.set, initargs=((*_stops.get(), stop),))
    try:
        yield pool
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _result(part: Future[R]) -> R:
    """Wait in short spells: once Polars has set its own handler, Ctrl-C does not end a wait."""
    while not part.done():
        wait([part], _SECONDS_A_WAIT)
    return part.result()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """How a job is run. It never changes the result."""

    n_jobs: int | None = None
    """None for every core; -1 too, -2 for all but one, and so on."""
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise GainratioError(f"n_jobs must be a whole number other than 0, not {self.n_jobs!r}")

    def threads_for(self, steps: float) -> int:
        if steps < THREADED_STEPS:
            return 1
        wanted = -1 if self.n_jobs is None else int(self.n_jobs)
        return wanted if wanted > 0 else max(1, usable_cores() + 1 + wanted)

    def report(self, stage: str, done: float) -> None:
        heed_stop()
        if self.progress:
            self.progress(stage, done)

    def map(self, function: Callable[[T], R], items: Iterable[T], steps: float) -> list[R]:
        """Results in order. After Ctrl-C, an item that has started runs until `heed_stop`."""

        def run(item: T) -> R:
            heed_stop()
            return function(item)

        items = list(items)
        threads = min(self.threads_for(steps), len(items))
        if threads <= 1:
            return [run(item) for item in items]
        with _pool(threads) as pool:
            return [_result(part) for part in [pool.submit(run, item) for item in items]]


ONE_THREAD = Workers(1)


_NO_LIMIT = 1 << 16


class ThreadTeam:
    """Keeps about `threads` threads busy. One that waits for a part does not count as busy."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._busy = 1
        self._lock = threading.Lock()
        self._exits = ExitStack()
        self._pool = self._exits.enter_context(_pool(_NO_LIMIT)) if threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._exits.close()

    def idle(self) -> int:
        """How many threads want work. Ask often: this is also where a failed job stops."""
        heed_stop()
        return max(0, self.threads - self._busy)

    def fork(self, part: Callable[[], R]) -> Future[R]:
        def run() -> R:
            try:
                return part()
            finally:
                self._count(-1)

        assert self._pool, "a team of one is never idle"
        self._count(1)
        return self._pool.submit(run)

    def join(self, part: Future[R]) -> R:
        self._count(-1)
        try:
            return _result(part)
        finally:
            self._count(1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._busy += change
