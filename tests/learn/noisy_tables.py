"""Small tables whose right models are known."""

import numpy as np
import polars as pl


def noisy_table(n=300, seed=0, flipped=0.1):
    """The class is yes for red or blue rows above size 0, but for some that are flipped."""
    random = np.random.default_rng(seed)
    size = random.normal(size=n).round(2)
    colour = random.choice(["red", "green", "blue", "grey", "pink"], n)
    yes = (size > 0) & np.isin(colour, ["red", "blue"])
    table = pl.DataFrame({"size": size, "colour": colour, "noise": random.integers(0, 30, n)})
    return table, np.where(yes ^ (random.random(n) < flipped), "yes", "no")


def gappy_table(n=200, seed=0):
    """Three classes, which both the values and the gaps of every kind of column half explain."""
    random = np.random.default_rng(seed)
    size, days = random.normal(size=n).round(1), random.integers(0, 40, n)
    colour, urgent = random.choice(["red", "green", "blue", "grey"], n), random.random(n) < 0.5
    day = np.datetime64("2020-01-01") + days
    table = pl.DataFrame({"size": size, "colour": colour, "urgent": urgent, "day": day})
    gaps = random.random((4, n)) < 0.25
    score = size + (colour == "red") + urgent + days / 20 + random.normal(size=n) / 3
    score += random.choice([-2, 0, 2], 4) @ gaps
    columns = zip(gaps, table.columns, strict=True)
    table = table.select(pl.when(pl.Series(~gap)).then(name) for gap, name in columns)
    classes = np.digitize(score, np.quantile(score, [0.3, 0.7]))
    return table, np.array(["low", "middle", "high"])[classes]


def diagonal_table(n=300, seed=0):
    """A boundary that no small tree can follow."""
    points = np.random.default_rng(seed).normal(size=(n, 4)).round(2)
    return points, points.sum(axis=1) > 0
