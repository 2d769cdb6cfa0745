"""Class probabilities and decisions, for every kind of model."""

from weakref import WeakKeyDictionary

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Rows
from gainratio.model.fitted import Ensemble, Predictor
from gainratio.model.information import first_best_by_row
from gainratio.model.numeric import TIE, Floats, Ints
from gainratio.model.tree import NONE, Tree
from gainratio.predict.routing import Router, Visits, add_answers, count_at_leaves

BATCH_VALUES = 1 << 18
"""A batch of this many values stays in the processor's cache while its rows are routed."""
STEPS_PER_ROW = 30
ROWS_TOGETHER = 256

_routers: WeakKeyDictionary[Tree, Router] = WeakKeyDictionary()


def router_for(tree: Tree) -> Router:
    """It reads the matrix that `Rows.values` makes of the tree's used attributes."""
    if tree not in _routers:
        tested = tree.tests.attribute
        lines = np.where(tested == NONE, NONE, np.searchsorted(tree.used_attributes, tested))
        soft_bounds = np.empty((0, 2)) if tree.soft_bounds is None else tree.soft_bounds
        tests = tree.tests._replace(attribute=lines.astype(np.int32))
        _routers[tree] = Router(tests, tree.share, soft_bounds, tree.skips_empty)
    return _routers[tree]


def room_for_visits(tree: Tree) -> Visits:
    return Visits(np.empty(tree.size, np.int32), np.empty(tree.size))


def batch_rows(tree: Tree) -> int:
    return max(1024, BATCH_VALUES // max(16, len(tree.used_attributes)))


def add_subtree_answers(
    tree: Tree, values: Floats, rows: Ints, start: int, sums: Floats, steps: float
) -> None:
    """For some rows of a matrix from `Rows.values`. `steps` is the size of the whole job."""
    scratch = room_for_visits(tree), room_for_visits(tree), np.empty((2, ROWS_TOGETHER), np.int32)
    add = add_answers.for_steps(steps)
    add(router_for(tree), tree.distribution, values, rows, start, *scratch, sums)


def tree_probabilities(tree: Tree, rows: Rows, workers: Workers) -> Floats:
    sums = np.empty((rows.n_rows, tree.counts.shape[1]))
    steps, batch = rows.n_rows * STEPS_PER_ROW, batch_rows(tree)
    places = np.arange(min(batch, rows.n_rows), dtype=np.int32)

    def route(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values = rows.values(tree.used_attributes, start, stop)
        sums[start:stop] = 0  # here, so that the batch is in the cache when it is added to
        add_subtree_answers(tree, values, places[: stop - start], 0, sums[start:stop], steps)

    workers.map(route, range(0, rows.n_rows, batch), steps)
    return sums


def class_weights_by_leaf(tree: Tree, cases: Cases) -> Floats:
    """The weight of these cases that ends at each node, by class."""
    counts, batch = np.zeros_like(tree.counts), batch_rows(tree)
    count = count_at_leaves.for_steps(cases.n_rows * STEPS_PER_ROW)
    stack, leaves = room_for_visits(tree), room_for_visits(tree)
    for start in range(0, cases.n_rows, batch):
        stop = min(start + batch, cases.n_rows)
        values = cases.values(tree.used_attributes, start, stop)
        classes, weights = (
            read_only(cases.classes[start:stop]),
            read_only(cases.weights[start:stop]),
        )
        count(router_for(tree), values, classes, weights, stack, leaves, counts)
    return counts


def probabilities(predictor: Predictor, rows: Rows, workers: Workers) -> Floats:
    """By row, then class."""
    if isinstance(predictor, Tree):
        return tree_probabilities(predictor, rows, workers)
    if isinstance(predictor, Ensemble):
        sums = np.zeros((rows.n_rows, len(rows.schema.classes)))
        for tree, vote in zip(predictor.trees, predictor.votes, strict=True):
            sums += vote * tree_probabilities(tree, rows, workers)
        return sums
    from gainratio.predict.rules import rule_probabilities

    return rule_probabilities(predictor, rows, workers)


def decide(probabilities: Floats, costs: Floats | None = None) -> Ints:
    """Each row's class: the first best by probability or, with costs, by lowest expected cost."""
    scores = probabilities if costs is None else -(probabilities @ costs)
    best = np.empty(len(scores), np.int32)
    first_best_by_row.for_steps(scores.size)(read_only(scores), TIE, best)
    return best
