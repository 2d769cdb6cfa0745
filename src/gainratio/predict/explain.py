"""What decided each row: the leaves that it reached, or the rule."""

from typing import Any, NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.errors import GainratioError
from gainratio.model.fitted import Ensemble, Model, trees_in
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.rules import RuleSet
from gainratio.model.tree import NONE, Tree
from gainratio.predict.probabilities import (
    STEPS_PER_ROW,
    probabilities,
    room_for_visits,
    router_with_twins,
)
from gainratio.predict.routing import Visits, list_leaves

MOST_PATHS = 50_000_000
"""A row with many gaps reaches many leaves, and each takes memory."""
MOST_BATCH_ROWS, MOST_BATCH_VISITS = 4096, 20_000_000
"""Ctrl-C is heeded between batches, in which every row might visit every node."""
ROUNDING = 1e-12
"""A sum of products of shares may miss its true value by this much."""


class Decisions(NamedTuple):
    """What decided some rows. Row `r` has the paths from `starts[r]` up to `starts[r + 1]`."""

    probabilities: Floats
    predictions: Ints
    starts: Longs
    paths: Visits
    """Each ends at a leaf's node, or at a rule's index; the default's is after the last rule."""
    divided_at: Flags
    """By row, then attribute that the model uses."""


def readable_predictor(model: Model, wish: str) -> Tree | RuleSet:
    """The model's tree or rule set. `wish` says what a boosted model cannot do."""
    if isinstance(model.predictor, Ensemble):
        raise GainratioError(
            f"a boosted model cannot {wish}, since its answer is a vote of "
            f"{len(model.predictor.trees)} trees: train a single tree or a rule set for that"
        )
    return model.predictor


def trees_of(model: Model, wish: str) -> tuple[Tree, ...]:
    """The model's one tree or many. `wish` says what a rule set does not have."""
    if isinstance(model.predictor, RuleSet):
        raise GainratioError(
            f"a rule set has no {wish}, since one rule decides each row: explain gives that rule"
        )
    return trees_in(model.predictor)


def ends(model: Model, rows: Rows, workers: Workers) -> Longs:
    """The number of each row's deciding rule or heaviest leaf; if boosted, by row and then tree."""
    if isinstance(model.predictor, RuleSet):
        from gainratio.predict.rules import deciding_rules

        return np.array(model.segment_numbers)[deciding_rules(model.predictor, rows, workers)]
    found = [_heaviest_leaves(tree, rows, workers) for tree in trees_of(model, "leaves")]
    return np.column_stack(found) if isinstance(model.predictor, Ensemble) else found[0]


def _heaviest_leaves(tree: Tree, rows: Rows, workers: Workers) -> Longs:
    """Of equally heavy leaves, the first in branch order, which `explain` lists first."""
    starts, paths = _reached_leaves(tree, rows, workers)
    if len(paths.node) == rows.n_rows:
        return paths.node.astype(np.int64)
    most = np.maximum.reduceat(paths.weight, starts[:-1])
    heaviest = np.flatnonzero(paths.weight == most.repeat(np.diff(starts)))
    return paths.node[heaviest[heaviest.searchsorted(starts[:-1])]].astype(np.int64)


def node_weights(tree: Tree, rows: Rows, workers: Workers) -> Any:
    """The part of each row that reaches each node, as a SciPy matrix."""
    from scipy.sparse import csr_matrix

    starts, paths = _reached_leaves(tree, rows, workers)
    at_leaves = csr_matrix((paths.weight, paths.node, starts), (rows.n_rows, tree.size))
    leaves = nodes = np.unique(paths.node)
    pairs = [(leaves, nodes)]
    while len(nodes):
        is_below = tree.parent[nodes] != NONE
        leaves, nodes = leaves[is_below], tree.parent[nodes[is_below]]
        pairs.append((leaves, nodes))
    leaves, nodes = np.hstack(pairs)
    on_path = csr_matrix((np.ones(len(nodes)), (leaves, nodes)), (tree.size, tree.size))
    weights = at_leaves @ on_path
    weights.data[np.abs(weights.data - 1) < ROUNDING] = 1
    weights.sort_indices()
    return weights


def explain(model: Model, rows: Rows, workers: Workers) -> Decisions:
    """A boosted model's rows have no paths, since no one of its trees decides."""
    predictor = model.predictor
    divided_at = np.zeros((rows.n_rows, len(predictor.used_attributes)), bool)
    if isinstance(predictor, Tree):
        starts, paths = _reached_leaves(predictor, rows, workers, divided_at)
    elif isinstance(predictor, Ensemble):
        starts = np.zeros(rows.n_rows + 1, np.int64)
        paths = Visits(np.empty(0, np.int32), np.empty(0))
    else:
        from gainratio.predict.rules import deciding_rules

        starts = np.arange(rows.n_rows + 1)
        paths = Visits(deciding_rules(predictor, rows, workers), np.ones(rows.n_rows))
    answers = probabilities(model, rows, workers)
    return Decisions(answers, model.decide(answers), starts, paths, divided_at)


def _reached_leaves(
    tree: Tree, rows: Rows, workers: Workers, divided_at: Flags | None = None
) -> tuple[Longs, Visits]:
    """List each row's leaves in branch order, after a first pass that counts them."""
    if divided_at is None:
        divided_at = np.zeros((rows.n_rows, len(tree.used_attributes)), bool)
    router, steps = router_with_twins(tree, rows.schema), rows.n_rows * STEPS_PER_ROW
    visit = list_leaves.for_steps(steps)
    counts, starts = np.zeros(rows.n_rows, np.int64), np.zeros(rows.n_rows + 1, np.int64)
    batch = max(64, min(MOST_BATCH_ROWS, MOST_BATCH_VISITS // tree.size))
    batches = range(0, rows.n_rows, batch)
    totals = np.zeros(len(batches), np.int64)
    paths = Visits(np.empty(0, np.int32), np.empty(0))

    def route(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values, mine = rows.values(tree.used_attributes, start, stop), slice(start, stop)
        stack, leaves = room_for_visits(tree), room_for_visits(tree)
        room = slice(starts[start], starts[stop])
        listed = Visits(paths.node[room], paths.weight[room])
        visit(router, tree.parent, values, stack, leaves, listed, counts[mine], divided_at[mine])
        totals[start // batch] = counts[mine].sum()
        if totals.sum() > MOST_PATHS:
            raise GainratioError(
                f"these rows reach more than {MOST_PATHS:,} leaves in all: explain fewer at a time"
            )

    workers.map(route, batches, steps)
    np.cumsum(counts, out=starts[1:])
    paths = Visits(np.empty(starts[-1], np.int32), np.empty(starts[-1]))
    workers.map(route, batches, steps)
    return starts, paths
