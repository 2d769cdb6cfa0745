"""Tables with everything that a cluster could get wrong, and the comparison with one machine."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import delayed
from sklearn.base import clone


def mixed_table(n_rows, seed=0, gaps=0.08):
    """The last two columns are the class and the weight."""
    random = np.random.default_rng(seed)
    distinct, colour = random.standard_normal(n_rows), random.integers(0, 5, n_rows)
    spiked = np.where(random.random(n_rows) < 0.5, 0.0, random.standard_normal(n_rows).round(2))
    count, flag = random.poisson(4, n_rows), random.random(n_rows) < 0.4
    score = distinct + spiked * flag + np.array([0, 1, -1, 0.3, 0])[colour] + (count - 4) / 3
    score += 0.8 * random.standard_normal(n_rows)
    frame = pd.DataFrame(
        {
            "distinct": distinct,
            "noise": random.random(n_rows),
            "spiked": spiked,
            "count": count,
            "colour": np.array(["red", "green", "blue", "grey", "pink"])[colour],
            "shop": [f"shop {k}" for k in random.integers(0, 12, n_rows)],
            "flag": pd.array(flag, "boolean"),
            "day": np.datetime64("2020-01-01")
            + (20 * score + random.integers(0, 300, n_rows)).astype("m8[D]"),
        }
    )
    frame = frame.mask(random.random(frame.shape) < gaps)
    frame["class"] = np.array(["low", "mid", "high"])[np.searchsorted([-0.5, 0.8], score)]
    frame["weight"] = random.choice([0, 0.25, 1, 1.5, 3], n_rows)
    return frame


def partitioned(frame, ends):
    """A Dask frame cut at these rows; a repeated one makes an empty partition."""
    starts = [0, *ends]
    parts = [frame.iloc[a:b] for a, b in zip(starts, [*ends, len(frame)], strict=True)]
    return dd.from_delayed([delayed(part, pure=False) for part in parts], meta=frame.iloc[:0])


def fitted(estimator, frame, weighted=False):
    X = frame.drop(columns=["class", "weight"], errors="ignore")
    return estimator.fit(X, frame["class"], frame["weight"] if weighted else None)


def assert_same_model(found, expected, exact=True):
    """Bit for bit, unless the weights themselves came from sums of fractions."""
    found, expected = found.model_, expected.model_
    assert (found.schema, found.options) == (expected.schema, expected.options)
    # These totals are sums of floats, kept to 12 digits; the counts below are sums of ticks.
    np.testing.assert_allclose(found.class_weights, expected.class_weights, rtol=1e-11)
    tree, wanted = found.predictor, expected.predictor
    for field, other in zip((*tree.tests, tree.label), (*wanted.tests, wanted.label), strict=True):
        np.testing.assert_array_equal(field, other, strict=True)
    np.testing.assert_array_equal(
        *(np.signbit(np.nan_to_num(t.tests.threshold)) for t in (tree, wanted))
    )
    for field, other in (tree.counts, wanted.counts), (tree.errors, wanted.errors):
        np.testing.assert_allclose(field, other, rtol=0, atol=0 if exact else 1e-9)
    assert tree.skips_empty == wanted.skips_empty


def handoff(n_rows):
    return dask.config.set({"gainratio.handoff-rows": n_rows})


def assert_same_fit(estimator, frame, ends, handoff_rows, weighted=False, exact=True):
    """Returns the estimator that was fitted in partitions."""
    with handoff(handoff_rows):
        found = fitted(clone(estimator), partitioned(frame, ends), weighted)
    assert_same_model(found, fitted(clone(estimator), frame, weighted), exact)
    return found
