"""Each pruning method's decisions about the first levels of a tree, with their figures."""

import math

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.prune.bottom_up import judge_by_chi_square, judge_by_validation
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.prune.pessimistic_kernels import KEPT, MADE_LEAF, N_FIGURES, RAISED
from gainratio.learn.tree.draft import Draft
from gainratio.model.conditions import Condition, merged
from gainratio.model.numeric import Longs
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.trace import Outcome, PruningStep
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import condition_text

_OUTCOMES = {MADE_LEAF: Outcome.LEAF, RAISED: Outcome.RAISED, KEPT: Outcome.KEPT}
_DECISIONS_PER_NODE = 2
"""Room for this many is tried first: a test is decided again each time that it is raised."""


def watch_pruning(
    draft: Draft,
    tree: Tree,
    options: Options,
    workers: Workers,
    validation: Cases | None,
    levels: int,
) -> tuple[Draft, list[PruningStep]]:
    """Prune a draft, whose fitted form is `tree`."""
    places = _Places(draft.ranked.cases.schema, tree, levels)
    steps: list[PruningStep] = []
    if options.pruning == "pessimistic":
        draft, log = _logged(draft, options, workers)
        steps = _by_estimates(places, log, draft.ranked.ticks.tick, options.subtree_raising)
    elif options.pruning == "chi_square":
        cut, statistic, freedom, p = judge_by_chi_square(tree, options.significance)
        draft = draft.with_leaves_at(cut)
        for node in places.upwards():
            cases = float(tree.weight[node])
            steps.append(
                PruningStep(
                    *places.words(node),
                    Outcome.LEAF if cut[node] else Outcome.KEPT,
                    cases,
                    cases - float(tree.counts[node].max()),
                    chi_square=float(statistic[node]),
                    freedom=int(freedom[node]),
                    p_value=None if math.isnan(p[node]) else float(p[node]),
                )
            )
    elif validation is not None and validation.n_rows:
        cut, reached, below = judge_by_validation(tree, validation)
        draft = draft.with_leaves_at(cut)
        for node in places.upwards():
            cases = float(reached[node].sum())
            errors = cases - float(reached[node, tree.label[node]])
            outcome = Outcome.LEAF if cut[node] else Outcome.KEPT
            steps.append(
                PruningStep(*places.words(node), outcome, cases, errors, errors, float(below[node]))
            )
    return draft, steps


def _logged(draft: Draft, options: Options, workers: Workers) -> tuple[Draft, Longs]:
    room = _DECISIONS_PER_NODE * draft.size
    while True:
        log = np.full((room, N_FIGURES), NONE, np.int64)
        pruned = prune_pessimistically(draft, draft.ranked.cases.weights, options, workers, log)
        if log[-1, 0] == NONE:
            return pruned, log[log[:, 0] != NONE]
        room *= 8


def _by_estimates(places: "_Places", log: Longs, tick: float, raising: bool) -> list[PruningStep]:
    """In branch order, whichever order the subtrees were pruned in."""
    still_tests: set[int] = set()
    within: dict[int, list[PruningStep]] = {}
    for node, largest, outcome, *figures in log.tolist():
        if places.is_shown(node):
            cases, errors, as_leaf, as_subtree, as_branch = (n * tick for n in figures)
            tried = as_branch if raising and largest in still_tests else None
            steps = within.setdefault(node, [])
            for child in places.children(node):
                steps += within.pop(child, [])
            estimates = as_leaf, as_subtree, tried
            steps.append(
                PruningStep(*places.words(node), _OUTCOMES[outcome], cases, errors, *estimates)
            )
        if outcome == RAISED:
            places.raise_into(node, largest)
        elif outcome == KEPT:
            still_tests.add(node)
        else:
            still_tests.discard(node)
    return within.get(0, [])


class _Places:
    """Where each node is, and whose test it has, while subtrees are being raised."""

    def __init__(self, schema: Schema, tree: Tree, levels: int) -> None:
        self._schema, self._tree, self._levels = schema, tree, levels
        self._parent: list[int] = tree.parent.tolist()
        self._origin = list(range(tree.size))
        self._paths: dict[int, tuple[Condition, ...]] = {0: ()}

    def upwards(self) -> list[int]:
        """The tests that are shown, each after those below it, and otherwise in branch order."""
        tree = self._tree
        walk = tree.walk(arrange=lambda way, out: out[::-1] if way.depth + 1 < self._levels else [])
        return [way.node for way in walk if not tree.is_leaf(way.node)][::-1]

    def is_shown(self, node: int) -> bool:
        if self._levels >= self._tree.depth:
            return True
        depth = 0
        while node and depth < self._levels:
            node, depth = self._parent[node], depth + 1
        return depth < self._levels

    def children(self, node: int) -> range:
        return self._tree.children(self._origin[node])

    def raise_into(self, node: int, child: int) -> None:
        self._origin[node] = self._origin[child]
        for grandchild in self.children(node):
            self._parent[grandchild] = node
        self._paths = {0: ()}

    def words(self, node: int) -> tuple[tuple[str, ...], str]:
        """The conditions on the way to a node, and the attribute that it tests."""
        tree, way = self._tree, [node]
        while way[-1] not in self._paths:
            way.append(self._parent[way[-1]])
        for child in reversed(way[:-1]):
            grown_under = int(tree.parent[child])
            condition = tree.conditions(grown_under)[child - tree.children(grown_under).start]
            self._paths[child] = merged((*self._paths[self._parent[child]], condition))
        tested = self._schema.attributes[tree.tests.attribute[self._origin[node]]]
        return tuple(condition_text(self._schema, c) for c in self._paths[node]), tested.name
