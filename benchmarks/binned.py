"""Fitting beside LightGBM and XGBoost, which sort each column into a few hundred bins.

Everyone gets the same frame, whose text is of pandas' `category` type, and every core. Each time
runs from that frame to the model, so it includes their binning as it does our sorting.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks import tables
from benchmarks.fitting import LARGE
from benchmarks.harness import Table, geometric_mean, seconds
from gainratio import BoostedC45Classifier, C45Classifier, CompactTreeClassifier, RiskTreeClassifier
from gainratio._runtime.threads import usable_cores

TRAINING_ROWS, TEST_ROWS = 200_000, 40_000
FEW_LEAVES = 16
REPEATS = 3


class Problem(NamedTuple):
    frame: pd.DataFrame
    test_frame: pd.DataFrame
    labels: np.ndarray
    test_labels: np.ndarray


class Result(NamedTuple):
    seconds: float
    error: str
    auc: str


def run() -> Iterator[Table]:
    problems = {name: two_classes(name) for name in LARGE}
    mixed = problems["mixed"]
    BoostedC45Classifier(n_estimators=2).fit(mixed.frame, mixed.labels)  # loads the compiled code
    yield from small_trees(problems)
    yield full_trees(problems)
    yield boosted(problems)


def two_classes(name: str) -> Problem:
    """A table's first half of the classes, by name, against the others."""
    frame, labels = tables.load(name, TRAINING_ROWS + TEST_ROWS)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))
    codes, classes = pd.factorize(labels, sort=True)
    is_later = (codes >= len(classes) // 2).astype(np.int64)
    sizes = {"train_size": TRAINING_ROWS, "test_size": TEST_ROWS}
    return Problem(*train_test_split(frame, is_later, random_state=0, **sizes))


def measured(model, problem: Problem) -> Result:
    time = seconds(partial(model.fit, problem.frame, problem.labels), REPEATS)
    chances = model.predict_proba(problem.test_frame)[:, 1]
    error = np.mean(model.predict(problem.test_frame) != problem.test_labels)
    auc = roc_auc_score(problem.test_labels, chances)
    return Result(time, f"{error:.2%}", f"{auc:.3f}")


def lightgbm_model(**settings):
    return lightgbm.LGBMClassifier(n_jobs=usable_cores(), verbose=-1, **settings)


def lightgbm_tree(leaves: int, **settings):
    return lightgbm_model(n_estimators=1, learning_rate=1, num_leaves=max(2, leaves), **settings)


def xgboost_tree(leaves: int):
    return xgboost.XGBClassifier(
        n_estimators=1,
        learning_rate=1,
        grow_policy="depthwise",
        max_depth=0,
        max_leaves=max(2, leaves),
        min_child_weight=0,
        enable_categorical=True,
        n_jobs=usable_cores(),
    )


def side_by_side(title: str, peers: list[str], results: dict[str, list[Result]]) -> Table:
    """A table of our result and the peers' on each problem."""
    names = ["gainratio", *peers]
    columns = ["Table", *(f"{name}, s" for name in names), "Ratio", "Test error", "Test AUC"]
    table, ratios = Table(title, columns), []
    for name, row in results.items():
        times, errors, aucs = zip(*row, strict=True)
        ratios.append(min(times[1:]) / times[0])
        table.rows.append([name, *times, ratios[-1], " / ".join(errors), " / ".join(aucs)])
    table.note = (
        f"The ratio is to the fastest peer. Its geometric mean is {geometric_mean(ratios):.2f}. "
        f"Error and AUC are on {TEST_ROWS:,} other rows, in the order {' / '.join(names)}."
    )
    return table


def small_trees(problems: dict[str, Problem]) -> Iterator[Table]:
    theirs = {name: measured(lightgbm_tree(FEW_LEAVES), it) for name, it in problems.items()}
    for kind, learner in ("compact", CompactTreeClassifier), ("risk", RiskTreeClassifier):
        model = learner(max_leaves=FEW_LEAVES)
        results = {name: [measured(model, it), theirs[name]] for name, it in problems.items()}
        title = f"A {kind} tree of at most {FEW_LEAVES} leaves, {TRAINING_ROWS:,} rows"
        yield side_by_side(title, ["LightGBM"], results)


def full_trees(problems: dict[str, Problem]) -> Table:
    results, model = {}, C45Classifier()
    for name, problem in problems.items():
        ours, leaves = measured(model, problem), model.get_n_leaves()
        peers = lightgbm_tree(leaves, min_child_samples=2), xgboost_tree(leaves)
        results[f"{name}, {leaves:,} leaves"] = [ours, *(measured(it, problem) for it in peers)]
    title = f"C4.5 beside one tree of as many leaves, {TRAINING_ROWS:,} rows"
    return side_by_side(title, ["LightGBM", "XGBoost"], results)


def boosted(problems: dict[str, Problem]) -> Table:
    models = BoostedC45Classifier(), lightgbm_model()
    results = {name: [measured(model, it) for model in models] for name, it in problems.items()}
    title = f"Ten boosted trees beside LightGBM's default 100 rounds, {TRAINING_ROWS:,} rows"
    return side_by_side(title, ["LightGBM"], results)
