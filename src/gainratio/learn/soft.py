"""Soft thresholds."""

from dataclasses import replace

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.routes import STEPS_PER_ROW, room_for_visits, router_for
from gainratio.kernels.softening import find_bounds, judge_subtrees
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Longs
from gainratio.model.ties import weight_tie
from gainratio.model.tree import Tree

_LARGEST = np.finfo(np.float64).max / 2


def soften(tree: Tree, cases: Cases, workers: Workers) -> Tree:
    router, tests = router_for(tree), tree.tests
    values = cases.values(tree.used_attributes, 0, cases.n_rows)
    steps, tie = cases.n_rows * STEPS_PER_ROW * 4, weight_tie(float(tree.weight[0]))
    judge, find = judge_subtrees.for_steps(steps), find_bounds.for_steps(steps)
    bounds = np.repeat(tests.threshold[:, None], 2, axis=1)
    classes, answers = cases.classes.copy(), tree.distribution

    def soften_node(job: tuple[int, Longs]) -> list[tuple[int, Longs]]:
        node, rows = job
        threshold, line = float(tests.threshold[node]), values[router.tests.attribute[node]]
        is_cut = np.isfinite(threshold)
        if is_cut:  # an infinite value has no place on a ramp
            rows = rows[np.argsort(line[rows])]
        branches, wrong = np.empty(len(rows), np.int32), np.empty((2 * is_cut, len(rows)))
        scratch = room_for_visits(tree), room_for_visits(tree), np.empty(answers.shape[1])
        judge(router, answers, node, values, rows, classes, *scratch, branches, wrong)
        if is_cut and (known := np.abs(line[rows]) < _LARGEST).any():
            weights = cases.weights[rows[known]]
            weighed = np.ascontiguousarray(wrong[:, known] * weights)
            bounds[node] = find(line[rows[known]], weights, weighed, threshold, tie)
        order = np.argsort(branches, kind="stable")
        ends = np.searchsorted(branches[order], np.arange(tests.n_branches[node] + 1))
        return [
            (child, rows[order[ends[branch] : ends[branch + 1]]])
            for branch, child in enumerate(tree.children(node))
            if not tree.is_leaf(child) and ends[branch] < ends[branch + 1]
        ]

    level = [] if tree.is_leaf(0) else [(0, np.arange(cases.n_rows))]
    while level:
        work = sum(len(rows) for _, rows in level) / len(level) * STEPS_PER_ROW * 4
        level = [job for below in workers.map(soften_node, level, work) for job in below]
    return replace(tree, soft_bounds=bounds)
