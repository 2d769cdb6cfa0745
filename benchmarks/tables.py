"""The benchmark's tables, as the data frames that a user would have: text is plain text."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from gainratio.io.formats.c45 import read_cases

SHARED = Path(os.environ.get("GAINRATIO_SHARED", Path(__file__).parents[2] / "shared"))
GENERATED_ROWS = 200_000


def load(name: str, rows: int | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """A public data set by name, or one of GENERATED with this many rows."""
    if name in GENERATED:
        return GENERATED[name](rows or GENERATED_ROWS, np.random.default_rng(0))
    cases = read_cases(SHARED / "data" / name)
    columns = {
        attribute.name: column if attribute.is_continuous else as_text(column, attribute.values)
        for attribute, column in zip(cases.schema.attributes, cases.columns, strict=True)
        if column is not None
    }
    return pd.DataFrame(columns), as_text(cases.classes, cases.schema.classes)


def as_text(codes: np.ndarray, values) -> pd.Series:
    """A code of -1 is a gap."""
    return pd.Series(pd.Categorical.from_codes(codes, list(values))).astype("str")


def classes_by(score: np.ndarray, n_classes: int) -> pd.Series:
    """Classes of equal size."""
    limits = np.quantile(score, np.arange(1, n_classes) / n_classes)
    return as_text(np.searchsorted(limits, score), [f"c{k}" for k in range(n_classes)])


def noisy_floats(rows: int, random: np.random.Generator, width: int = 20, n_classes: int = 2):
    """Normal columns, of which six matter, with noise on the score."""
    x = random.standard_normal((width, rows))
    score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.5 * np.abs(x[4]) - 0.5 * x[5]
    score += random.standard_normal(rows)
    frame = pd.DataFrame(x.T, columns=[f"x{k}" for k in range(width)], copy=False)
    return frame, classes_by(score, n_classes)


def integers_and_flags(rows: int, random: np.random.Generator):
    """Ten whole-number measurements, forty flags and seven classes."""
    ranges = (2000, 360, 66, 1400, 700, 7000, 255, 255, 255, 7000)
    numbers = [random.integers(0, size, rows) for size in ranges]
    flags = [random.random(rows) < 0.02 + 0.01 * k for k in range(40)]
    score = 4 * numbers[0] / 2000 + numbers[3] / 1400 * flags[30] + np.cos(numbers[1] / 57) / 2
    score += flags[10] - 0.5 * flags[39] + numbers[5] / 7000 + 0.3 * random.standard_normal(rows)
    columns = {f"n{k}": column for k, column in enumerate(numbers)}
    columns |= {f"f{k}": column for k, column in enumerate(flags)}
    return pd.DataFrame(columns), classes_by(score, 7)


def mixed_with_gaps(rows: int, random: np.random.Generator, gaps: float = 0.05):
    """Eight floats, four counts and eight text columns, each with gaps, and three classes."""
    floats, counts = random.standard_normal((8, rows)), random.poisson(20, (4, rows)) * 1.0
    sizes = (2, 3, 4, 5, 8, 12, 20, 50)
    codes = [random.integers(0, size, rows) for size in sizes]
    score = floats[0] + floats[1] * (codes[1] == 0) + (counts[0] - 20) / 6
    score += random.standard_normal(8)[codes[4]] + 0.5 * random.standard_normal(20)[codes[6]]
    score += 0.7 * random.standard_normal(rows)
    columns = {
        f"x{k}": np.where(random.random(rows) < gaps, np.nan, column)
        for k, column in enumerate((*floats, *counts))
    }
    for k, (size, column) in enumerate(zip(sizes, codes, strict=True)):
        values = [f"value {v}" for v in range(size)]
        columns[f"t{k}"] = as_text(np.where(random.random(rows) < gaps, -1, column), values)
    return pd.DataFrame(columns), classes_by(score, 3)


GENERATED = {"floats": noisy_floats, "integers": integers_and_flags, "mixed": mixed_with_gaps}
