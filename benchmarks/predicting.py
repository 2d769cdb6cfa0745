"""Prediction, beside a scikit-learn tree of as many leaves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import peers, tables
from benchmarks.harness import Table, seconds
from gainratio import C45Classifier

NAMES = ("floats", "integers", "mixed", "adult", "flights", "letter")
ROWS = 1_000_000
LOOP = 200


def run() -> Iterator[Table]:
    columns = ["Table", "Leaves", "gainratio", "scikit-learn", "Ratio"]
    many = Table(f"predict_proba of {ROWS:,} rows: milliseconds", columns)
    one = Table("predict of one row: microseconds", columns)
    many.note = "Both get a data frame, scikit-learn's with its text already turned into codes."
    for name in NAMES:
        frame, labels = tables.load(name)
        coded = pd.DataFrame(peers.ordinal(frame, labels)[0], columns=frame.columns)
        ours = C45Classifier().fit(frame, labels)
        theirs = peers.sklearn_tree(max_leaf_nodes=ours.get_n_leaves()).fit(coded, labels)
        rows = np.random.default_rng(0).integers(0, len(frame), ROWS)
        pairs = [(ours, frame.take(rows)), (theirs, coded.take(rows))]
        for table, timed in (many, _all_rows), (one, _one_row):
            times = [timed(model, given) for model, given in pairs]
            table.rows.append([name, ours.get_n_leaves(), *times, times[1] / times[0]])
    yield many
    yield one


def _all_rows(model, frame: pd.DataFrame) -> float:
    return 1e3 * seconds(lambda: model.predict_proba(frame))


def _one_row(model, frame: pd.DataFrame) -> float:
    rows = [frame.iloc[[row]] for row in range(LOOP)]
    return 1e6 / LOOP * seconds(lambda: [model.predict(row) for row in rows])
