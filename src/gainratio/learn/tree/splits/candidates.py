"""Each attribute's candidate split at a node, and the choice among them."""

import math

import numpy as np

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.learn.tree.layout import Merging, RankTable, Record, Records, Runs, Settings
from gainratio.learn.tree.rank_kernels import sort_by_key
from gainratio.learn.tree.splits.counting import Node
from gainratio.learn.tree.splits.cuts import Cut, both_sides, cut_cost
from gainratio.learn.tree.splits.groups import LEAST_SPLIT_INFO
from gainratio.learn.tree.splits.monotone import is_allowed
from gainratio.model.information import first_best, ticks_info, ticks_log
from gainratio.model.numeric import TIE, Longs
from gainratio.model.tree import NONE

CANDIDATE = np.dtype(
    [
        ("verdict", np.int64),
        ("gain", np.float64),
        ("split_info", np.float64),
        ("n_cuts", np.int64),
        ("low", np.int64),
        ("high", np.int64),
    ],
    align=True,
)
(
    ELIGIBLE,
    EXHAUSTED,  # the attribute has no candidate here or anywhere below
    NO_CUT,
    COST_EXCEEDS_GAIN,
    NO_GROUPING,
    BELOW_AVERAGE,
    TINY_SPLIT,
    NO_AVERAGE,
) = range(8)
AVERAGE_SLACK = 0.001
"""How far below the average a gain may be (C4.5 Release 8)."""
MOST_CLASSES_TRIED = 32
"""With more, only the order by commonest class is tried: the rest take quadratic time."""


@inline_kernel
def measure_cut(candidate: Record, cut: Cut, node: Node, settings: Settings) -> None:
    """Fill in the candidate of a continuous attribute from its best cut."""
    candidate["n_cuts"], candidate["low"], candidate["high"] = cut.n_cuts, cut.low, cut.high
    is_scarce = not settings.id3 and cut.known < 2 * settings.min_cases - settings.tie
    if cut.n_cuts == 0 or is_scarce:
        candidate["verdict"] = EXHAUSTED if is_scarce and not settings.thorough else NO_CUT
        return
    gain = (cut.gain - cut_cost(cut.n_cuts, settings)) / (node.weight * settings.tick)
    set_reduced_gain(candidate, gain, settings)
    candidate["split_info"] = _two_way_split_info(cut.left, cut.known, node)


@inline_kernel
def set_reduced_gain(candidate: Record, gain: float, settings: Settings) -> None:
    """Set a cut's gain, less the cost of choosing the cut. In C4.5 some gain must be left."""
    candidate["gain"] = gain
    candidate["verdict"] = ELIGIBLE if settings.id3 or gain > TIE else COST_EXCEEDS_GAIN


@inline_kernel
def _two_way_split_info(left: int, known: int, node: Node) -> float:
    parts = both_sides(left, known, node.scale) + ticks_log(node.weight - known, node.scale)
    return (ticks_log(node.weight, node.scale) - parts) / (node.weight * node.scale.tick)


@inline_kernel
def measure_values(
    candidate: Record, runs: Runs, n_runs: int, node: Node, settings: Settings
) -> None:
    """Fill in the candidate that has a branch for each value."""
    scale, n_classes = node.scale, len(node.present)
    big, unknown = 0, node.weight
    for run in range(n_runs):
        big += 1 if runs.weight[run] >= settings.min_cases - settings.tie else 0
        unknown -= runs.weight[run]
    candidate["verdict"] = ELIGIBLE if big >= 2 else EXHAUSTED
    if big < 2:
        return
    if not is_allowed(runs.counts[0], runs.known, 0, node):
        candidate["verdict"] = NO_GROUPING
        return
    by_branch = by_cell = 0.0
    for run in range(n_runs):
        by_branch += ticks_log(runs.weight[run], scale)
        for label in range(n_classes):
            by_cell += ticks_log(runs.counts[run, label], scale)
    weight = node.weight * settings.tick
    candidate["gain"] = (ticks_info(runs.known, n_classes, scale) - (by_branch - by_cell)) / weight
    split_info = ticks_log(node.weight, scale) - by_branch - ticks_log(unknown, scale)
    candidate["split_info"] = split_info / weight


@kernel
def measure_halves(
    candidate: Record,
    runs: Runs,
    n_runs: int,
    merging: Merging,
    left: Longs,
    node: Node,
    settings: Settings,
) -> None:
    """Fill in the candidate that divides a categorical attribute's values into two groups.

    For two classes, the best division is a cut of the values ordered by their share of one class.
    For more, each class's order is tried, and one by the class that is commonest in each value.
    The candidate keeps the ordering in `low`, the cut in `high`, and the classes in `n_cuts`.
    """
    n_classes, scale, known = len(node.present), node.scale, 0
    for column in range(n_classes):
        known += runs.known[column]
    side, weight = max(1, settings.min_cases - settings.tie), node.weight * settings.tick
    least, best_weight = math.inf, 0
    first = n_classes if n_classes > MOST_CLASSES_TRIED else 0
    last = n_classes if n_classes > 2 and n_runs > 2 else first
    for ordering in range(first, last + 1):
        _order(runs, n_runs, ordering, n_classes, merging, settings)
        before = 0
        for column in range(n_classes):
            left[column] = 0
        for index in range(n_runs - 1):
            run = merging.order[index]
            before += runs.weight[run]
            remaining = both_sides(before, known, scale)
            for column in range(n_classes):
                left[column] += runs.counts[run, column]
                remaining -= ticks_log(left[column], scale)
                remaining -= ticks_log(runs.known[column] - left[column], scale)
            is_better = min(before, known - before) >= side and remaining < least - TIE * weight
            if is_better and is_allowed(left, runs.known, 0, node):
                least, best_weight = remaining, before
                candidate["low"], candidate["high"] = ordering, index + 1
    candidate["n_cuts"] = n_classes
    candidate["verdict"] = ELIGIBLE if best_weight else NO_GROUPING
    # As a threshold pays for the choice among its cuts, a division pays log2(2^(n - 1) - 1) bits.
    choice = n_runs - 1 + math.log2(1 - 0.5 ** (n_runs - 1.0))
    candidate["gain"] = (ticks_info(runs.known, n_classes, scale) - least - choice) / weight
    candidate["split_info"] = _two_way_split_info(best_weight, known, node)


@kernel
def mark_halves(
    candidate: Record,
    runs: Runs,
    n_runs: int,
    merging: Merging,
    settings: Settings,
    branches: Longs,
) -> None:
    """Give each run its branch: 0 for the lighter group, and 1 for the other."""
    _order(runs, n_runs, candidate["low"], candidate["n_cuts"], merging, settings)
    excess = 0
    for index in range(n_runs):
        weight = runs.weight[merging.order[index]]
        excess += weight if index < candidate["high"] else -weight
    for index in range(n_runs):
        is_lighter = (index < candidate["high"]) == (excess <= settings.tie)
        branches[merging.order[index]] = 0 if is_lighter else 1


@kernel
def _order(
    runs: Runs, n_runs: int, column: int, n_classes: int, merging: Merging, settings: Settings
) -> None:
    for run in range(n_runs):
        merging.order[run] = run
        if column == n_classes:
            merging.info[run] = first_best(runs.counts[run, :n_classes], settings.tie)
        else:  # rounded, so that equal shares are equal however their weights were summed
            merging.info[run] = math.floor(runs.counts[run, column] / runs.weight[run] / TIE + 0.5)
    sort_by_key(merging.order[:n_runs], merging.info, -1)


@inline_kernel
def choose_test(candidates: Records, table: RankTable, settings: Settings) -> int:
    """The attribute to test, or NONE. A candidate that is ruled out gets the reason as its verdict.

    By gain ratio, only candidates with at least the average gain take part (Quinlan 1993, ch. 2).
    """
    average, best, best_score = average_gain(candidates, table, settings), NONE, -math.inf
    # C4.5's floor would hide a rare class in a large table from the two-way learners.
    least_split_info = 0.0 if settings.two_way else LEAST_SPLIT_INFO
    for attribute in range(len(candidates)):
        candidate = candidates[attribute]
        if settings.by_ratio and candidate["verdict"] == ELIGIBLE:
            if math.isnan(average):
                candidate["verdict"] = NO_AVERAGE
            elif candidate["gain"] < average - AVERAGE_SLACK - TIE:
                candidate["verdict"] = BELOW_AVERAGE
            elif candidate["split_info"] <= least_split_info + TIE:
                candidate["verdict"] = TINY_SPLIT
        if candidate["verdict"] == ELIGIBLE:
            worth = settings.constrained_worth if table.direction[attribute] else 1.0
            if worth * score_of(candidate, settings) > best_score + TIE:
                best, best_score = attribute, worth * score_of(candidate, settings)
    return best


@inline_kernel
def score_of(candidate: Record, settings: Settings) -> float:
    return float(
        candidate["gain"] / candidate["split_info"] if settings.by_ratio else candidate["gain"]
    )


@inline_kernel
def is_averaged(attribute: int, table: RankTable, settings: Settings) -> bool:
    return settings.grouping or not table.many_valued[attribute]


@inline_kernel
def average_gain(candidates: Records, table: RankTable, settings: Settings) -> float:
    """The average gain of the candidates that are still eligible, or NaN if none enters it."""
    total, count = 0.0, 0
    for attribute in range(len(candidates)):
        if candidates[attribute]["verdict"] == ELIGIBLE and is_averaged(attribute, table, settings):
            total += candidates[attribute]["gain"]
            count += 1
    return total / count if count else math.nan
