"""How a fit scales with threads and with rows."""

import multiprocessing
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks import tables
from benchmarks.fitting import LARGE, fit_seconds
from benchmarks.harness import PEAK_UNIT, Table, geometric_mean
from gainratio import C45Classifier

ROWS = (1_000_000, 10_000_000)


def run() -> Iterator[Table]:
    yield threads()
    yield rows()


def threads() -> Table:
    table = Table("Threads: seconds to fit", ["Table", "One thread", "Two threads", "Ratio"])
    for name, size in [*((name, None) for name in LARGE), ("floats", ROWS[0])]:
        given = tables.load(name, size)
        one, two = (fit_seconds(C45Classifier(n_jobs=count), *given) for count in (1, 2))
        table.rows.append([f"{name}, {size:,} rows" if size else name, one, two, one / two])
    table.note = f"The geometric mean is {geometric_mean(row[-1] for row in table.rows):.2f}."
    return table


def rows() -> Table:
    columns = ["Rows", "Seconds", "Times the first", "Peak memory, GB", "Times the table"]
    table = Table("Rows x 20 floats", columns)
    table.note = "Peak memory is that of the whole process, the table itself included."
    for size in ROWS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            taken, peak = fresh.submit(_seconds_and_bytes, size).result()
        first = table.rows[0][1] if table.rows else taken
        table.rows.append([size, taken, taken / first, peak / 1e9, peak / (size * 20 * 8)])
    return table


def _seconds_and_bytes(size: int) -> tuple[float, int]:
    taken = fit_seconds(C45Classifier(), *tables.load("floats", size))
    return taken, PEAK_UNIT * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
