"""Soft thresholds: the bounds between which a value takes both branches."""

import math
from dataclasses import replace

import numpy as np

from gainratio._runtime.jit import EntryPoint, inline_kernel
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.tree.partition import indices_by_key, outcomes_at
from gainratio.model.answers import decide
from gainratio.model.by_class import parts_of
from gainratio.model.numeric import Floats, Ints, weight_tie
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import STEPS_PER_ROW, add_subtree_answers, router_for


@EntryPoint
def find_bounds(
    values: Floats, weights: Floats, wrong: Floats, threshold: float, tie: float
) -> tuple[float, float]:
    """Find the bounds from cases in rising order, and the weight that each subtree gets wrong."""
    errors = at_threshold = total = 0.0
    for case in range(len(values)):
        total += weights[case]
        errors += wrong[1, case]
        at_threshold += wrong[0 if values[case] <= threshold else 1, case]
    limit = at_threshold + math.sqrt(
        (at_threshold + 0.5) * (total - at_threshold + 0.5) / (total + 1)
    )
    lower, upper = min(threshold, values[0]), max(threshold, values[-1])
    previous, errors_before, has_lower = math.nan, math.nan, False
    for case in range(len(values)):
        value = values[case]
        errors += wrong[0, case] - wrong[1, case]
        if case + 1 < len(values) and values[case + 1] == value:
            continue
        if value <= threshold and not has_lower and errors_before > limit + tie >= errors:
            lower, has_lower = _crossing(previous, errors_before, value, errors, limit), True
        elif value > threshold and errors_before <= limit + tie < errors:
            upper = max(threshold, _crossing(previous, errors_before, value, errors, limit))
        previous, errors_before = value, errors
    return lower, upper


@inline_kernel
def _crossing(a: float, at_a: float, b: float, at_b: float, limit: float) -> float:
    return min(b, a + (b - a) * ((limit - at_a) / (at_b - at_a)))


_LARGEST = np.finfo(np.float64).max / 8
"""Beyond this, twice the width of a ramp, which exported code works out, could overflow."""
_NARROWEST = 1e-290
"""Below this, arithmetic on a ramp's width loses digits, and SQL engines refuse it."""


def soften(tree: Tree, cases: Cases, workers: Workers) -> Tree:
    """Give each threshold bounds, about a standard deviation of its errors away (Quinlan 1993)."""
    tests, lines = tree.tests, router_for(tree).tests.attribute
    values = cases.values(tree.used_attributes, 0, cases.n_rows)
    steps, tie = cases.n_rows * STEPS_PER_ROW * 4, weight_tie(float(tree.weight[0]))
    bounds = np.repeat(tests.threshold[:, None], 2, axis=1)

    def misclassified(start: int, rows: Ints) -> Floats:
        """Each row's weight if the subtree at `start` gets it wrong, else 0."""
        wrong = np.empty(len(rows), np.bool_)
        for part in parts_of(len(rows), tree.counts.n_classes):
            sums = np.zeros((part.stop - part.start, tree.counts.n_classes))
            add_subtree_answers(tree, values, rows[part], start, sums, steps)
            wrong[part] = decide(sums) != cases.classes[rows[part]]
        return wrong * cases.weights[rows]

    # The subtree that a row itself enters classifies it as the whole tree does.
    by_own = misclassified(0, np.arange(cases.n_rows, dtype=np.int32))

    def bound(node: int, rows: Ints, tested: Floats, branches: Ints) -> None:
        wrong = np.tile(by_own[rows], (2, 1))
        for branch, child in enumerate(tree.children(node)):
            others = np.flatnonzero(branches == 1 - branch)
            wrong[branch, others] = misclassified(child, rows[others])
        order = tested.argsort()
        order = order[np.abs(tested[order]) < _LARGEST]  # a ramp cannot reach infinity
        if len(order):
            weights, wrong = cases.weights[rows[order]], wrong.take(order, axis=1)
            find = find_bounds.for_steps(steps)
            threshold = tests.threshold[node]
            found = find(tested[order], weights, wrong, threshold, tie)
            bounds[node] = [it if abs(it - threshold) > _NARROWEST else threshold for it in found]

    def soften_node(job: tuple[int, Ints]) -> list[tuple[int, Ints]]:
        node, rows = job
        tested = values[lines[node]][rows]
        outcomes = outcomes_at(tests, node, tested, steps)
        if abs(tests.threshold[node]) < _LARGEST:
            bound(node, rows, tested, outcomes - 1)
        _, *by_branch = indices_by_key(outcomes, int(tests.n_branches[node]) + 1)
        pairs = zip(tree.children(node), by_branch, strict=True)
        return [(child, rows[own]) for child, own in pairs if len(own) and not tree.is_leaf(child)]

    level = [] if tree.is_leaf(0) else [(0, np.arange(cases.n_rows, dtype=np.int32))]
    while level:
        work = sum(len(rows) for _, rows in level) / len(level) * STEPS_PER_ROW * 4
        level = [job for below in workers.map(soften_node, level, work) for job in below]
    return replace(tree, soft_bounds=bounds)
