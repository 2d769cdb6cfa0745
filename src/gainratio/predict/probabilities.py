"""Class probabilities and decisions, for every kind of model."""

from weakref import WeakKeyDictionary

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Rows
from gainratio.model.answers import Answers
from gainratio.model.answers import decide as decide
from gainratio.model.fitted import Model, Predictor, voters_of
from gainratio.model.numeric import Floats, Ints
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
    tree: Tree,
    values: Floats,
    rows: Ints,
    start: int,
    sums: Floats,
    steps: float,
    by_node: Floats | None = None,
) -> None:
    """Add the probabilities that the subtree at `start` gives some rows of `Rows.values`.

    `steps` is the size of the whole job. `by_node` replaces the leaves' plain class shares.
    """
    by_node = tree.distribution if by_node is None else by_node
    scratch = room_for_visits(tree), room_for_visits(tree), np.empty((2, ROWS_TOGETHER), np.int32)
    add = add_answers.for_steps(steps)
    add(router_for(tree), by_node, values, rows, start, *scratch, sums)


def tree_probabilities(
    tree: Tree, rows: Rows, workers: Workers, by_node: Floats | None = None
) -> Floats:
    sums = np.empty((rows.n_rows, tree.counts.shape[1]))
    steps, batch = rows.n_rows * STEPS_PER_ROW, batch_rows(tree)
    indices = np.arange(min(batch, rows.n_rows), dtype=np.int32)

    def route(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values = rows.values(tree.used_attributes, start, stop)
        sums[start:stop] = 0  # here, so that the batch is in the cache when it is added to
        some = indices[: stop - start]
        add_subtree_answers(tree, values, some, 0, sums[start:stop], steps, by_node)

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


def probabilities(model: Model | Predictor, rows: Rows, workers: Workers) -> Floats:
    """The probabilities by row, then class. A learner gives its predictor before it has a model."""
    voters = model.voters if isinstance(model, Model) else voters_of(model)
    if len(voters) == 1:
        return _voter_probabilities(voters[0], rows, workers)
    sums = np.zeros((rows.n_rows, len(rows.schema.classes)))
    for voter in voters:
        sums += voter.vote * _voter_probabilities(voter, rows, workers)
    return sums


def _voter_probabilities(voter: Answers, rows: Rows, workers: Workers) -> Floats:
    if isinstance(voter.predictor, Tree):
        return tree_probabilities(voter.predictor, rows, workers, voter.probabilities)
    from gainratio.predict.rules import deciding_rules

    return voter.probabilities.take(deciding_rules(voter.predictor, rows, workers), axis=0)
