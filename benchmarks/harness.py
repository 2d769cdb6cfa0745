"""Timing, and the tables that the suites yield."""

import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

MOST_REPEATS = 7
PATIENCE = 2.0
"""A job is repeated until this many seconds have gone into it."""
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024
# A child's peak starts at its parent's, so a small process stands between us and the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(job: Callable[[], object], repeats: int = MOST_REPEATS) -> float:
    """The best of several runs. The same rule holds for us and for every peer."""

    def timed() -> float:
        gc.collect()
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return best_of(timed, repeats)


def best_of(timed: Callable[[], float], repeats: int = MOST_REPEATS) -> float:
    """The same for a job that times itself."""
    times = [timed()]
    while len(times) < repeats and sum(times) < PATIENCE:
        times.append(timed())
    return min(times)


def command_megabytes(arguments: list[str], folder: Path | None = None) -> float:
    """The peak memory of a whole `gainratio` process."""
    command = [sys.executable, "-c", _PEAK, sys.executable, "-m", "gainratio", *arguments]
    return int(subprocess.check_output(command, cwd=folder)) * _PEAK_UNIT / 1e6


def resident_bytes() -> tuple[int, int]:
    """This process's memory now and at its peak, on Linux. `ru_maxrss` includes the parent's."""
    status = Path("/proc/self/status").read_text()
    return tuple(1024 * int(status.split(name)[1].split()[0]) for name in ("VmRSS:", "VmHWM:"))


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


@dataclass
class Table:
    """Floats print with three significant digits."""

    title: str
    columns: list[str]
    rows: list[list[object]] = field(default_factory=list)
    note: str = ""

    def markdown(self) -> str:
        numeric = [
            any(isinstance(cell, int | float) for cell in column)
            for column in zip(*self.rows, strict=True)
        ]
        rule = "|" + "|".join("--:" if right else "---" for right in numeric) + "|"
        head, *body = [f"| {' | '.join(map(_text, row))} |" for row in (self.columns, *self.rows)]
        lines = [f"### {self.title}", "", head, rule, *body]
        return "\n".join([*lines, "", self.note] if self.note else lines)


def _text(cell: object) -> str:
    if isinstance(cell, float) and math.isfinite(cell) and cell:
        return f"{cell:,.{max(0, 2 - math.floor(math.log10(abs(cell))))}f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
