"""Class probabilities and decisions, for every kind of model."""

from weakref import WeakKeyDictionary

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import ONE_THREAD, Workers, heed_stop
from gainratio.data.cases import Cases, Rows
from gainratio.model.answers import Answers, decide
from gainratio.model.by_class import DENSE_CELLS, ByClass, parts_of, stretches
from gainratio.model.fitted import Model, Predictor, voters_of
from gainratio.model.float32 import twins_of
from gainratio.model.numeric import Flags, Floats, Ints
from gainratio.model.schema import Schema
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.edit import with_groups
from gainratio.model.tree.groups import HEADER, N_LISTED, N_VALUES, packed
from gainratio.predict.routing import Router, Shares, Visits, add_answers, count_at_leaves

BATCH_VALUES = 1 << 18
"""A batch of this many values stays in the processor's cache while its rows are routed."""
STEPS_PER_ROW = 30
ROWS_TOGETHER = 256

_routers: WeakKeyDictionary[Tree, Router] = WeakKeyDictionary()
_routers_with_twins: WeakKeyDictionary[Tree, Router] = WeakKeyDictionary()


def skipped_branches(tree: Tree) -> Flags:
    """By node: whether the branch into it is an empty ID3 one, whose values count as unknown."""
    is_categorical = np.isnan(tree.tests.threshold[tree.parent])
    return (tree.weight == 0) & is_categorical & tree.skips_empty


def routing_tests(tree: Tree) -> Tests:
    """The tree's tests, with group tables in which the values of skipped branches have none."""
    tests, skipped = tree.tests, skipped_branches(tree)
    if not skipped.any():
        return tests

    def without_skipped(node: int) -> tuple[int, Ints]:
        table = tests.group_table(node)
        return node, packed(np.where(skipped[tests.first_child[node] + table], NONE, table))

    tests = with_groups(
        tests, map(without_skipped, np.flatnonzero(tests.group_start != NONE).tolist())
    )
    # A test with a branch for each value gets a table that lists them all.
    nodes = np.unique(tree.parent[skipped])
    nodes = nodes[tests.group_start[nodes] == NONE]
    n_values, first = tests.n_branches[nodes], tests.first_child[nodes]
    sizes = HEADER + n_values
    starts, tables = sizes.cumsum() - sizes, np.full(sizes.sum(), NONE, np.int32)
    tables[starts + N_LISTED] = tables[starts + N_VALUES] = n_values
    children = stretches(first, n_values)
    values = children - first.repeat(n_values)
    tables[stretches(starts + HEADER, n_values)] = np.where(skipped[children], NONE, values)
    tests.group_start[nodes] = len(tests.group_branch) + starts
    return tests._replace(group_branch=np.concatenate((tests.group_branch, tables)))


def router_for(tree: Tree) -> Router:
    """Make a tree ready to read the matrix that `Rows.values` makes of its used attributes."""
    if tree not in _routers:
        tested = tree.tests.attribute
        lines = np.where(tested == NONE, NONE, np.searchsorted(tree.used_attributes, tested))
        soft_bounds = np.empty((0, 2)) if tree.soft_bounds is None else tree.soft_bounds
        tests = routing_tests(tree)._replace(attribute=lines.astype(np.int32))
        tests = Tests._make(read_only(np.asarray(array)) for array in tests)
        no_twins = read_only(np.empty(0))
        _routers[tree] = Router(tests, read_only(tree.share), read_only(soft_bounds), no_twins)
    return _routers[tree]


def router_with_twins(tree: Tree, schema: Schema) -> Router:
    """The router for new rows, whose floats may have another width than training's."""
    if tree not in _routers_with_twins:
        twins = twins_of(schema, tree.tests.attribute, tree.tests.threshold)
        twins = read_only(twins[:0] if np.isnan(twins).all() else twins)
        _routers_with_twins[tree] = router_for(tree)._replace(twins=twins)
    return _routers_with_twins[tree]


def room_for_visits(tree: Tree) -> Visits:
    return Visits(np.empty(tree.size, np.int32), np.empty(tree.size))


def _scratch_for(tree: Tree) -> tuple[Visits, Visits, Ints]:
    return room_for_visits(tree), room_for_visits(tree), np.empty((2, ROWS_TOGETHER), np.int32)


def batch_rows(tree: Tree) -> int:
    return max(1024, BATCH_VALUES // max(16, len(tree.used_attributes)))


def add_subtree_answers(
    tree: Tree,
    values: Floats,
    rows: Ints,
    start: int,
    sums: Floats,
    steps: float,
    by_node: ByClass | None = None,
    router: Router | None = None,
) -> None:
    """Add the probabilities that the subtree at `start` gives some rows of `Rows.values`.

    `steps` is the size of the whole job. `by_node` replaces the leaves' plain class shares.
    """
    by_node = tree.distribution if by_node is None else by_node
    add, scratch = add_answers.for_steps(steps), _scratch_for(tree)
    router, shares = router or router_for(tree), Shares(by_node.start, by_node.label, by_node.value)
    done = 0
    while done < len(rows):
        heed_stop()
        done += add(router, shares, values, rows[done:], start, *scratch, sums[done:])


def tree_probabilities(
    tree: Tree, rows: Rows, workers: Workers, by_node: ByClass | None = None
) -> Floats:
    sums = np.empty((rows.n_rows, tree.counts.shape[1]))
    steps, batch = rows.n_rows * STEPS_PER_ROW, batch_rows(tree)
    indices = np.arange(min(batch, rows.n_rows), dtype=np.int32)
    # Without answers, a learner is asking about its own cases.
    router = None if by_node is None else router_with_twins(tree, rows.schema)

    def route(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values = rows.values(tree.used_attributes, start, stop)
        sums[start:stop] = 0  # here, so that the batch is in the cache when it is added to
        some = indices[: stop - start]
        add_subtree_answers(tree, values, some, 0, sums[start:stop], steps, by_node, router)

    workers.map(route, range(0, rows.n_rows, batch), steps)
    return sums


def class_weights_by_leaf(tree: Tree, cases: Cases, router: Router | None = None) -> ByClass:
    """The weight of these cases that ends at each node, by class."""
    n_classes, batch = len(cases.schema.classes), batch_rows(tree)
    count = count_at_leaves.for_steps(cases.n_rows * STEPS_PER_ROW)
    router, scratch = router or router_for(tree), _scratch_for(tree)
    rows = np.arange(min(batch, cases.n_rows), dtype=np.int32)

    def counted(labels: slice) -> Floats:
        counts, own = np.zeros((tree.size, labels.stop - labels.start)), cases
        if counts.shape[1] < n_classes:
            own = cases.take((labels.start <= cases.classes) & (cases.classes < labels.stop))
        for start in range(0, own.n_rows, batch):
            stop, done = min(start + batch, own.n_rows), 0
            values = own.values(tree.used_attributes, start, stop)
            classes = read_only(own.classes[start:stop] - labels.start)
            weights = read_only(own.weights[start:stop])
            while done < len(classes):
                heed_stop()
                some = rows[done : len(classes)]
                done += count(router, values, some, classes, weights, *scratch, counts)
        return counts

    return ByClass.of_parts(tree.size, n_classes, counted)


def predicted_classes(model: Model | Predictor, rows: Rows, workers: Workers) -> Ints:
    """Each row's class. Rows go in batches, as many classes' probabilities would fill memory."""
    choose = model.decide if isinstance(model, Model) else decide
    width = max(16, len(rows.schema.classes))
    if rows.n_rows * width <= DENSE_CELLS:
        return choose(probabilities(model, rows, workers))

    def predict(part: slice) -> Ints:
        return choose(probabilities(model, rows.part(part), ONE_THREAD))

    parts = parts_of(rows.n_rows, width)
    return np.concatenate(workers.map(predict, parts, rows.n_rows * STEPS_PER_ROW))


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

    return voter.probabilities.dense(deciding_rules(voter.predictor, rows, workers))
