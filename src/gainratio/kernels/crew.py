"""Sharing a job whose parts appear as it runs: a busy thread hands work to an idle one."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from types import TracebackType
from typing import Self, TypeVar

R = TypeVar("R")

_NO_LIMIT = 1 << 16


class Crew:
    """Keeps about `threads` threads busy. One that waits for a part does not count as busy."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._busy = 1
        self._cancelled = False
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(_NO_LIMIT) if threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._cancelled = True
        if self._pool:
            self._pool.shutdown()

    def idle(self) -> int:
        """How many threads want work. Ask often: this is also where a failed job stops."""
        if self._cancelled:
            raise CancelledError
        return max(0, self.threads - self._busy)

    def fork(self, part: Callable[[], R]) -> Future[R]:
        def run() -> R:
            try:
                return part()
            finally:
                self._count(-1)

        assert self._pool, "a crew of one is never idle"
        self._count(1)
        return self._pool.submit(run)

    def join(self, part: Future[R]) -> R:
        self._count(-1)
        try:
            return part.result()
        finally:
            self._count(1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._busy += change
