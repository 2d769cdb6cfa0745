"""Soft thresholds."""

from dataclasses import replace

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.predict import decide
from gainratio.infer.routes import STEPS_PER_ROW, add_subtree_answers, router_for
from gainratio.kernels.descent import find_ways
from gainratio.kernels.jit import read_only
from gainratio.kernels.softening import find_bounds
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Floats, Ints
from gainratio.model.ties import weight_tie
from gainratio.model.tree import Tree

_LARGEST = np.finfo(np.float64).max / 2


def soften(tree: Tree, cases: Cases, workers: Workers) -> Tree:
    tests, lines = tree.tests, router_for(tree).tests.attribute
    values = cases.values(tree.used_attributes, 0, cases.n_rows)
    steps, tie = cases.n_rows * STEPS_PER_ROW * 4, weight_tie(float(tree.weight[0]))
    bounds = np.repeat(tests.threshold[:, None], 2, axis=1)

    def misjudged(start: int, rows: Ints) -> Floats:
        """Each row's weight if the subtree at `start` gets it wrong, else 0."""
        sums = np.zeros((len(rows), tree.counts.shape[1]))
        add_subtree_answers(tree, values, rows, start, sums, steps)
        return (decide(sums) != cases.classes[rows]) * cases.weights[rows]

    # The subtree that a row itself enters judges it as the whole tree does.
    by_own = misjudged(0, np.arange(cases.n_rows, dtype=np.int32))

    def bound(node: int, rows: Ints, tested: Floats, branches: Ints) -> None:
        wrong = np.tile(by_own[rows], (2, 1))
        for branch, child in enumerate(tree.children(node)):
            others = np.flatnonzero(branches == 1 - branch)
            wrong[branch, others] = misjudged(child, rows[others])
        order = tested.argsort()
        order = order[np.abs(tested[order]) < _LARGEST]  # infinity has no place on a ramp
        if len(order):
            weights, wrong = cases.weights[rows[order]], wrong.take(order, axis=1)
            find = find_bounds.for_steps(steps)
            bounds[node] = find(tested[order], weights, wrong, tests.threshold[node], tie)

    def soften_node(job: tuple[int, Ints]) -> list[tuple[int, Ints]]:
        node, rows = job
        tested, ways = values[lines[node]][rows], np.empty(len(rows), np.int32)
        find_ways.for_steps(steps)(tests, node, read_only(tested), ways)
        branches = ways - 1
        if np.isfinite(tests.threshold[node]):
            bound(node, rows, tested, branches)
        order = branches.argsort(kind="stable")
        ends = branches[order].searchsorted(np.arange(tests.n_branches[node] + 1))
        return [
            (child, rows[order[ends[branch] : ends[branch + 1]]])
            for branch, child in enumerate(tree.children(node))
            if not tree.is_leaf(child) and ends[branch] < ends[branch + 1]
        ]

    level = [] if tree.is_leaf(0) else [(0, np.arange(cases.n_rows, dtype=np.int32))]
    while level:
        work = sum(len(rows) for _, rows in level) / len(level) * STEPS_PER_ROW * 4
        level = [job for below in workers.map(soften_node, level, work) for job in below]
    return replace(tree, soft_bounds=bounds)
