"""A seeded table with a column of every kind."""

import numpy as np
import pandas as pd


def noisy_table(random, n_rows):
    table = pd.DataFrame(
        {
            "x": random.normal(size=n_rows).round(1),
            "colour": random.choice(["red", "green", "blue", "a: 1", "?"], n_rows),
            "code": pd.Categorical(random.integers(1, 4, n_rows)),
            "flag": pd.array(random.random(n_rows) < 0.5, "boolean"),
            "day": np.datetime64("2024-01-01") + random.integers(0, 30, n_rows).astype("m8[D]"),
        }
    )
    score = (
        table.x
        + (table.colour == "red")
        - table.flag
        + (table.day.dt.day > 12) * table.code.cat.codes
    )
    labels = np.digitize(score.astype(float) + random.normal(0, 0.5, n_rows), [-0.3, 0.8])
    return table.mask(random.random(table.shape) < 0.15), labels
