"""How a fit scales with threads and with rows."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks import tables
from benchmarks.fitting import LARGE, fit_seconds
from benchmarks.harness import Table, geometric_mean, resident_bytes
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
    columns = ["Rows", "Seconds", "Times the first", "Peak GB", "In tables", "Added by the fit"]
    table = Table("Rows x 20 floats", columns)
    table.note = (
        "The peak is that of the whole process, with the libraries and the table itself. "
        "The last two columns count in the table's size as float64."
    )
    for size in ROWS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            taken, before, peak = fresh.submit(_seconds_and_bytes, size).result()
        first, unit = table.rows[0][1] if table.rows else taken, size * 20 * 8
        table.rows.append(
            [size, taken, taken / first, peak / 1e9, peak / unit, (peak - before) / unit]
        )
    return table


def _seconds_and_bytes(size: int) -> tuple[float, int, int]:
    C45Classifier().fit(*tables.load("floats", 20_000))  # loads the kernels
    given = tables.load("floats", size)
    before = resident_bytes()[0]
    return fit_seconds(C45Classifier(), *given), before, resident_bytes()[1]
