"""Contributions, beside SHAP on a scikit-learn tree of as many leaves; and the drift check."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shap

from benchmarks import peers, tables
from benchmarks.harness import Table, seconds
from gainratio import C45Classifier, RiskTreeClassifier

CASES = (
    ("adult", RiskTreeClassifier),
    ("adult", C45Classifier),
    ("floats", C45Classifier),
    ("letter", C45Classifier),
)
ROWS = 1000
DRIFT_ROWS = 1_000_000


def run() -> Iterator[Table]:
    columns = ["Table", "Leaves", "Classes", "gainratio", "SHAP", "Ratio"]
    many = Table(f"contributions of {ROWS:,} rows, on one thread: milliseconds", columns)
    one = Table("contributions of one row: milliseconds", columns)
    drift = Table(f"{DRIFT_ROWS:,} rows: milliseconds", ["Table", "Leaves", "drift", "predict"])
    for name, estimator in CASES:
        frame, labels = tables.load(name)
        coded = pd.DataFrame(peers.ordinal(frame, labels)[0], columns=frame.columns)
        ours = estimator().fit(frame, labels).set_params(n_jobs=1)
        about = [name, ours.get_n_leaves()]
        tree = peers.sklearn_tree(max_leaf_nodes=ours.get_n_leaves()).fit(coded, labels)
        theirs = shap.TreeExplainer(tree)
        for table, n_rows in (many, ROWS), (one, 1):
            own = _time(ours.contributions, frame[:n_rows])
            peer = _time(theirs.shap_values, coded[:n_rows], check_additivity=False)
            table.rows.append([*about, len(ours.classes_), own, peer, peer / own])
        rows = frame.take(np.random.default_rng(0).integers(0, len(frame), DRIFT_ROWS))
        drift.rows.append([*about, _time(ours.drift, rows), _time(ours.predict, rows)])
    yield from (many, one, drift)


def _time(method, rows: pd.DataFrame, **options) -> float:
    return 1e3 * seconds(lambda: method(rows, **options))
