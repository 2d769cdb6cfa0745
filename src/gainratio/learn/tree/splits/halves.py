"""Dividing a categorical attribute's values into two groups.

For two classes, the best division is a cut of the values ordered by their share of one class. For
more classes, each class's order is tried, and one by the class that is commonest in each value.
"""

import math

from gainratio._runtime.jit import kernel
from gainratio.learn.tree.layout import Merging, Record, Runs, Settings
from gainratio.learn.tree.rank_kernels import sort_by_key
from gainratio.learn.tree.splits.candidates import NO_GROUPING, OFFERED
from gainratio.learn.tree.splits.counting import Node
from gainratio.model.information import first_best, ticks_info, ticks_log
from gainratio.model.numeric import TIE, Ints, Longs

MOST_CLASSES_TRIED = 32
"""With more, only the order by commonest class is tried: the rest take quadratic time."""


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
    """The offer keeps the ordering in `low`, the cut in `high`, and the classes in `n_cuts`."""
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
    offer["n_cuts"] = n_classes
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
    _order(runs, n_runs, offer["low"], offer["n_cuts"], merging, settings)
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
