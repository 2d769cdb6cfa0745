"""The trace: the real grower and pruners, with a record of each choice that they make."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.prune import leaves_by_chi_square, leaves_by_validation
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.prune.pessimistic_kernels import KEPT, LOG_COLUMNS, MADE_LEAF, RAISED
from gainratio.learn.trace.growing import GrowthTrace
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.grower import grow_tree, settings_for
from gainratio.learn.tree.ranks import rank
from gainratio.learn.trees import set_aside_validation
from gainratio.model.conditions import merged
from gainratio.model.numeric import Longs
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.trace import NodeStep, Outcome, PruningStep
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import condition_text

TEXTBOOK_ROWS = 100
DEFAULT_DEPTH = 2
_OUTCOMES = {MADE_LEAF: Outcome.LEAF, RAISED: Outcome.RAISED, KEPT: Outcome.KEPT}
_DECISIONS_PER_NODE = 2
"""Room for this many is tried first: a test is decided again each time that it is raised."""


def readable_depth(n_rows: int) -> int | None:
    """How many levels to show if the user has not said."""
    return None if n_rows <= TEXTBOOK_ROWS else DEFAULT_DEPTH


class TracedTree(NamedTuple):
    """A whole tree, pruned, and the steps that made its first levels."""

    tree: Tree
    nodes: tuple[NodeStep, ...]
    pruning: tuple[PruningStep, ...]
    validation_weight: float | None


def trace_tree(
    cases: Cases,
    options: Options,
    workers: Workers,
    max_depth: int | None,
    validation: Cases | None,
) -> TracedTree:
    """Learn a tree and record its first `max_depth` levels, with no windows or soft thresholds."""
    cases, validation = set_aside_validation(cases, options, validation)
    ranked = rank(cases, workers)
    settings = settings_for(ranked, options)
    shown = settings.max_depth if max_depth is None else min(max_depth, settings.max_depth)
    # Tracing is slow for small nodes, so only the levels shown are traced, in a run of their own.
    growth = GrowthTrace(ranked, settings._replace(max_depth=shown), workers)
    draft = grow_tree(ranked, ranked.arena, settings, workers)
    grown = draft.to_tree(settings.id3)
    pruned, decisions = _trace_pruning(draft, grown, options, workers, validation, shown)
    tree = grown if options.pruning is None else trim_groups(pruned).to_tree(settings.id3)
    return TracedTree(
        tree,
        tuple(growth.steps(grown, options)),
        tuple(decisions),
        None if validation is None else float(validation.weights.sum()),
    )


def _trace_pruning(
    draft: Draft,
    tree: Tree,
    options: Options,
    workers: Workers,
    validation: Cases | None,
    levels: int,
) -> tuple[Draft, list[PruningStep]]:
    """Prune a draft, whose fitted form is `tree`, and list the decisions on its first levels."""
    positions = _Positions(draft.ranked.cases.schema, tree, levels)
    steps: list[PruningStep] = []
    if options.pruning == "pessimistic":
        draft, log = _logged(draft, options, workers)
        steps = _by_estimates(positions, log, draft.ranked.ticks.tick, options.subtree_raising)
    elif options.pruning == "chi_square":
        cut, statistic, freedom, p = leaves_by_chi_square(tree, options.significance)
        draft = draft.with_leaves_at(cut)
        for node in positions.upwards():
            cases = float(tree.weight[node])
            steps.append(
                PruningStep(
                    *positions.describe(node),
                    Outcome.LEAF if cut[node] else Outcome.KEPT,
                    cases,
                    cases - float(tree.counts[node].max()),
                    chi_square=float(statistic[node]),
                    freedom=int(freedom[node]),
                    p_value=None if math.isnan(p[node]) else float(p[node]),
                )
            )
    elif validation is not None and validation.n_rows:
        cut, reached, below = leaves_by_validation(tree, validation)
        draft = draft.with_leaves_at(cut)
        for node in positions.upwards():
            cases = float(reached[node].sum())
            errors = cases - float(reached[node, tree.label[node]])
            outcome = Outcome.LEAF if cut[node] else Outcome.KEPT
            steps.append(
                PruningStep(
                    *positions.describe(node), outcome, cases, errors, errors, float(below[node])
                )
            )
    return draft, steps


def _logged(draft: Draft, options: Options, workers: Workers) -> tuple[Draft, Longs]:
    room = _DECISIONS_PER_NODE * draft.size
    while True:
        log = np.full((room, LOG_COLUMNS), NONE, np.int64)
        pruned = prune_pessimistically(draft, draft.ranked.cases.weights, options, workers, log)
        if log[-1, 0] == NONE:
            return pruned, log[log[:, 0] != NONE]
        room *= 8


def _by_estimates(
    positions: "_Positions", log: Longs, tick: float, raising: bool
) -> list[PruningStep]:
    """In branch order, whichever order the subtrees were pruned in."""
    still_tests: set[int] = set()
    within: dict[int, list[PruningStep]] = {}
    for node, largest, outcome, *figures in log.tolist():
        if positions.is_shown(node):
            cases, errors, as_leaf, as_subtree, as_branch = (n * tick for n in figures)
            tried = as_branch if raising and largest in still_tests else None
            steps = within.setdefault(node, [])
            for child in positions.children(node):
                steps += within.pop(child, [])
            estimates = as_leaf, as_subtree, tried
            steps.append(
                PruningStep(
                    *positions.describe(node), _OUTCOMES[outcome], cases, errors, *estimates
                )
            )
        if outcome == RAISED:
            positions.raise_into(node, largest)
        elif outcome == KEPT:
            still_tests.add(node)
        else:
            still_tests.discard(node)
    return within.get(0, [])


class _Positions:
    """Where each node is, and whose test it has, while subtrees are being raised."""

    def __init__(self, schema: Schema, tree: Tree, levels: int) -> None:
        self._schema, self._tree, self._levels = schema, tree, levels
        self._parent: list[int] = tree.parent.tolist()
        self._origin = list(range(tree.size))
        self._raised: set[int] = set()

    def upwards(self) -> list[int]:
        """The tests that are shown, each after those below it, and otherwise in branch order."""
        tree = self._tree
        walk = tree.walk(
            arrange=lambda into, out: out[::-1] if into.depth + 1 < self._levels else []
        )
        return [branch.node for branch in walk if not tree.is_leaf(branch.node)][::-1]

    def _ancestry(self, node: int) -> Iterator[int]:
        """A node and those above it in the grown tree, without the root."""
        while node:
            yield node
            node = self._parent[node]

    def is_shown(self, node: int) -> bool:
        if self._levels >= self._tree.depth:
            return True
        above = (each for each in self._ancestry(node) if each not in self._raised)
        return len(list(islice(above, self._levels))) < self._levels

    def children(self, node: int) -> range:
        return self._tree.children(self._origin[node])

    def raise_into(self, node: int, child: int) -> None:
        self._origin[node] = self._origin[child]
        self._raised.add(child)

    def describe(self, node: int) -> tuple[tuple[str, ...], str]:
        """The conditions that now lead to a node, and the attribute that it now tests."""
        grown = zip(list(self._ancestry(node))[::-1], self._tree.path(node), strict=True)
        path = merged(condition for child, condition in grown if child not in self._raised)
        tested = self._schema.attributes[self._tree.tests.attribute[self._origin[node]]]
        return tuple(condition_text(self._schema, c) for c in path), tested.name
