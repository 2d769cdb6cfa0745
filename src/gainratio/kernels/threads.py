"""The threads that kernels run on, and the progress that they report."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

from gainratio.errors import GainratioError

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[str, float], None]
"""Gets the name of a stage and the fraction of it that is done, from any thread."""

THREADED_STEPS = 200_000
"""Below this many inner-loop steps, starting threads takes longer than they save."""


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
        if self.progress:
            self.progress(stage, done)

    def map(self, function: Callable[[T], R], items: Iterable[T], steps: float) -> list[R]:
        """Results in order. Ctrl-C waits only for the items that have started."""
        items = list(items)
        threads = min(self.threads_for(steps), len(items))
        if threads <= 1:
            return [function(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor

        # A pool that outlived the call would hang in a forked child.
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)


ONE_THREAD = Workers(1)
