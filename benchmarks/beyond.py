"""How long compact trees and boosting take to fit, beside the peers that do the same job."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Table, seconds
from benchmarks.peers import c50_seconds
from benchmarks.tables import load
from gainratio import BoostedC45Classifier, CompactTreeClassifier

COMPACT_SETS = ("satellite", "mushroom", "nursery", "letter", "adult", "waveform", "shuttle")
BOOSTED_SETS = ("letter", "adult", "bank-marketing", "shuttle", "skin")
GRID_SIZE = 20
MOST_FOLDED_ROWS = 10_000


def run() -> Iterator[Table]:
    yield Table(
        "Seconds to fit a compact tree",
        ["Data", "Rows", "gainratio", "scikit-learn's grid search", "Ratio"],
        [compared(name, CompactTreeClassifier(), grid_search_seconds) for name in COMPACT_SETS],
        f"The search tries up to {GRID_SIZE} values of `ccp_alpha` on every core, with 5 folds, or "
        f"one 20% hold-out above {MOST_FOLDED_ROWS:,} rows. Its one-hot encoding is not timed.",
    )
    yield Table(
        "Seconds to boost 10 trees",
        ["Data", "Rows", "gainratio", "C5.0", "Ratio"],
        [compared(name, BoostedC45Classifier(), c50_boosting_seconds) for name in BOOSTED_SETS],
    )


def compared(name: str, estimator, peer_seconds) -> list[object]:
    frame, labels = load(name)
    estimator.fit(frame, labels)  # loads the compiled code
    ours, theirs = seconds(lambda: estimator.fit(frame, labels)), peer_seconds(frame, labels)
    return [name, len(frame), ours, theirs, theirs / ours]


def c50_boosting_seconds(frame: pd.DataFrame, labels: pd.Series) -> float:
    return c50_seconds(frame, labels, trials=10)


def grid_search_seconds(frame: pd.DataFrame, labels: pd.Series) -> float:
    matrix = pd.get_dummies(frame).to_numpy(np.float32)
    classes = labels.astype("category").cat.codes.to_numpy()
    return seconds(lambda: grid_search(matrix, classes))


def grid_search(matrix: np.ndarray, classes: np.ndarray) -> GridSearchCV:
    tree = DecisionTreeClassifier(random_state=0)
    alphas = tree.cost_complexity_pruning_path(matrix, classes).ccp_alphas.clip(0)
    grid = np.unique(np.quantile(alphas, np.linspace(0, 1, GRID_SIZE), method="nearest"))
    cv = 5 if len(classes) <= MOST_FOLDED_ROWS else ShuffleSplit(1, test_size=0.2, random_state=0)
    with parallel_config("threading"), warnings.catch_warnings(action="ignore"):
        return GridSearchCV(tree, {"ccp_alpha": grid}, cv=cv, n_jobs=-1).fit(matrix, classes)
