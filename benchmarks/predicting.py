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
    many = Table(f"predict_proba of {ROWS:,} rows: milliseconds", [*columns, "From text", "Ratio"])
    one = Table("predict of one row: microseconds", columns)
    many.note = (
        "Both get a data frame with categories as codes: ours of pandas' `category` type. "
        "From text, we also do the coding, and the ratio is still to scikit-learn on codes."
    )
    for name in NAMES:
        frame, labels = tables.load(name)
        coded = pd.DataFrame(peers.ordinal(frame, labels)[0], columns=frame.columns)
        categories = frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))
        ours = C45Classifier().fit(frame, labels)
        theirs = peers.sklearn_tree(max_leaf_nodes=ours.get_n_leaves()).fit(coded, labels)
        rows = np.random.default_rng(0).integers(0, len(frame), ROWS)
        own, peer, from_text = (
            _all_rows(model, given.take(rows))
            for model, given in ((ours, categories), (theirs, coded), (ours, frame))
        )
        about = [name, ours.get_n_leaves()]
        many.rows.append([*about, own, peer, peer / own, from_text, peer / from_text])
        own, peer = _one_row(ours, frame), _one_row(theirs, coded)
        one.rows.append([*about, own, peer, peer / own])
    yield many
    yield one


def _all_rows(model, frame: pd.DataFrame) -> float:
    return 1e3 * seconds(lambda: model.predict_proba(frame))


def _one_row(model, frame: pd.DataFrame) -> float:
    rows = [frame.iloc[[row]] for row in range(LOOP)]
    return 1e6 / LOOP * seconds(lambda: [model.predict(row) for row in rows])
