"""Dividing a categorical attribute's values into two groups.

For two classes, the best division is a cut of the values ordered by their share of one class. For
more classes, each class's order is tried.
"""

import math

from gainratio.kernels.counting import Node
from gainratio.kernels.jit import kernel
from gainratio.kernels.layout import Merging, Record, Runs, Settings
from gainratio.kernels.measures import ticks_info, ticks_log
from gainratio.kernels.offers import NO_GROUPING, OFFERED
from gainratio.kernels.sorting import sort_by_key
from gainratio.model.arrays import Ints, Longs
from gainratio.model.ties import TIE


@kernel
def offer_halves(
    offer: Record,
    runs: Runs,
    n_runs: int,
    merging: Merging,
    left: Longs,
    node: Node,
    settings: Settings,
) -> None:
    """The offer's `low` is the class that orders the values, and its `high` is the cut."""
    n_classes, scale, known = len(node.present), node.scale, 0
    for column in range(n_classes):
        known += runs.known[column]
    side, weight = max(1, settings.min_cases - settings.tie), node.weight * settings.tick
    least, best_weight = math.inf, 0
    for ordering in range(1 if n_classes == 2 or n_runs == 2 else n_classes):
        _order_by_share(runs, n_runs, ordering, merging)
        before = 0
        for column in range(n_classes):
            left[column] = 0
        for place in range(n_runs - 1):
            run = merging.order[place]
            before += runs.weight[run]
            remaining = ticks_log(before, scale) + ticks_log(known - before, scale)
            for column in range(n_classes):
                left[column] += runs.counts[run, column]
                remaining -= ticks_log(left[column], scale)
                remaining -= ticks_log(runs.known[column] - left[column], scale)
            if min(before, known - before) >= side and remaining < least - TIE * weight:
                least, best_weight = remaining, before
                offer["low"], offer["high"] = ordering, place + 1
    offer["verdict"] = OFFERED if best_weight else NO_GROUPING
    # As a threshold pays for the choice among its cuts, a division pays log2(2^(n - 1) - 1) bits.
    choice = n_runs - 1 + math.log2(1 - 0.5 ** (n_runs - 1.0))
    offer["gain"] = (ticks_info(runs.known, n_classes, scale) - least - choice) / weight
    parts = ticks_log(best_weight, scale) + ticks_log(known - best_weight, scale)
    parts += ticks_log(node.weight - known, scale)
    offer["split_info"] = (ticks_log(node.weight, scale) - parts) / weight


@kernel
def write_halves(
    offer: Record, runs: Runs, n_runs: int, merging: Merging, settings: Settings, branches: Ints
) -> None:
    """Branch 0 gets the lighter group, and branch 1 every other declared value."""
    _order_by_share(runs, n_runs, offer["low"], merging)
    excess = 0
    for place in range(n_runs):
        weight = runs.weight[merging.order[place]]
        excess += weight if place < offer["high"] else -weight
    for value in range(len(branches)):
        branches[value] = 1
    for place in range(n_runs):
        if (place < offer["high"]) == (excess <= settings.tie):
            branches[runs.value[merging.order[place]]] = 0


@kernel
def _order_by_share(runs: Runs, n_runs: int, column: int, merging: Merging) -> None:
    for run in range(n_runs):
        merging.order[run] = run
        # Rounded, so that equal shares are equal however their weights were summed.
        merging.info[run] = math.floor(runs.counts[run, column] / runs.weight[run] / TIE + 0.5)
    sort_by_key(merging.order[:n_runs], merging.info, -1)
