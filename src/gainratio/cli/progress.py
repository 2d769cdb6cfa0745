"""A progress bar that appears only on a terminal, and only once the work has proved long."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gainratio._runtime.threads import Workers

PATIENCE_SECONDS = 0.5
"""Work that ends sooner shows no bar, and so does not pay for loading Rich."""
FRAME_SECONDS = 0.1


@contextmanager
def progress_bar(stage: str, n_jobs: int | None = None) -> Iterator[Workers]:
    """Workers whose progress is shown until the block ends; `stage` names it until they report."""
    if not sys.stderr.isatty():
        yield Workers(n_jobs)
        return
    bar = _Bar(stage)
    workers = Workers(n_jobs, bar.report)
    bar.start()
    try:
        yield workers
    finally:
        bar.finished.set()
        bar.join()


class _Bar(threading.Thread):
    def __init__(self, stage: str) -> None:
        super().__init__(daemon=True)
        self.finished = threading.Event()
        self._state: tuple[str, float | None] = (stage, None)

    def report(self, stage: str, done: float) -> None:
        self._state = (stage, done)

    def run(self) -> None:
        if self.finished.wait(PATIENCE_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(30),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        task = display.add_task(self._state[0], total=None)
        with display:
            while not self.finished.wait(FRAME_SECONDS):
                stage, done = self._state
                # A total that is never reached keeps the clock running from stage to stage.
                total = None if done is None else 1.001
                label = stage[:1].upper() + stage[1:]
                display.update(task, description=label, total=total, completed=done, refresh=True)
