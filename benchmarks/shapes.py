"""Awkward tables, each at two sizes, to show how the time grows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import peers, tables
from benchmarks.fitting import fit_seconds
from benchmarks.harness import Table
from gainratio import C45Classifier


def many_values(rows, random):
    frame, _ = tables.noisy_floats(rows, random, width=6)
    codes = random.integers(0, 10_000, rows)
    score = frame["x0"] + random.standard_normal(10_000)[codes] + random.standard_normal(rows)
    frame["code"] = tables.as_text(codes, [f"p{code}" for code in range(10_000)])
    return frame, tables.classes_by(score.to_numpy(), 2)


def sorted_rows(rows, random):
    frame, labels = tables.noisy_floats(rows, random)
    order = np.argsort(frame["x0"].to_numpy())
    return frame.take(order), labels.take(order)


def weighted(rows, random):
    return *tables.noisy_floats(rows, random), random.uniform(0.1, 1.9, rows)


def chain(rows, _random):
    """The class changes every 40 rows, and each test splits off one such stretch."""
    place = np.arange(rows)
    return pd.DataFrame({"x": place * 1.0}), tables.as_text(place // 40 % 2, "ab")


SHAPES = {
    "2,000 columns": (10_000, lambda rows, random: tables.noisy_floats(rows, random, width=2000)),
    "200 classes": (40_000, lambda rows, random: tables.noisy_floats(rows, random, n_classes=200)),
    "50% gaps": (100_000, lambda rows, random: tables.mixed_with_gaps(rows, random, gaps=0.5)),
    "10,000 values in a column": (200_000, many_values),
    "Sorted rows": (100_000, sorted_rows),
    "Fractional weights": (100_000, weighted),
    "A very deep tree": (40_000, chain),
}


def run() -> Iterator[Table]:
    columns = ["Shape", "Rows", "Depth", "A quarter of the rows", "All rows", "YDF", "Ratio"]
    table = Table("Awkward shapes: seconds to fit", columns)
    for name, (rows, make) in SHAPES.items():
        model = C45Classifier()
        quarter, whole = (make(n, np.random.default_rng(0)) for n in (rows // 4, rows))
        times = [fit_seconds(model, *given) for given in (quarter, whole)]
        peer = peers.ydf_seconds(*whole)
        table.rows.append([name, rows, model.get_depth(), *times, peer, peer / times[1]])
    yield table
