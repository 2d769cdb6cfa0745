"""Grouping a categorical attribute's values into blocks, which are kept in the rows of `Runs`."""

from typing import NamedTuple

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.learn.tree.layout import Merging, Runs, Settings
from gainratio.learn.tree.rank_kernels import sort_by_key
from gainratio.learn.tree.splits.counting import Node
from gainratio.model.information import Scale, first_best, ticks_info, ticks_log
from gainratio.model.numeric import TIE, Ints, Longs
from gainratio.model.tree.groups import HEADER, MOST_LISTED_IN_FULL, N_LISTED, N_VALUES, OTHERS

MOST_BLOCKS = 128
"""More are pooled first, as the time to merge them grows with the cube of their number."""
ABSENT = -1

# The tolerances of C4.5 Release 8, whose groups these must equal.
WORTHLESS = -0.001  # the gain or worth of blocks that make no test
LEAST_KNOWN = 0.001
LEAST_SPLIT_INFO = 0.001
ABSENT_WEIGHT = 0.5  # a value with no more weight is in no block
PURITY = 0.1  # a block with less weight outside one class is pure
LEAST_IMPROVEMENT = 1e-5


class Grouping(NamedTuple):
    """What stays the same while blocks are merged."""

    n_classes: int
    scale: Scale
    per_weight: float
    known_info: float
    unknown: int
    one: int
    """The least weight that counts as 1."""
    by_ratio: bool


class SplitMeasures(NamedTuple):
    """A list of blocks: its gain and split information in bits, and how many weigh 1 or more."""

    gain: float
    split_info: float
    n_whole: int


@kernel
def group_values(
    runs: Runs, n_runs: int, merging: Merging, node: Node, settings: Settings
) -> tuple[int, float, float]:
    """Merge the runs. Returns the blocks (0 for no candidate), the gain and split information."""
    n_classes, known = len(node.present), 0
    for run in range(n_runs):
        known += runs.weight[run]
    if known * settings.tick < LEAST_KNOWN:
        return 0, 0.0, 0.0
    grouping = Grouping(
        n_classes,
        node.scale,
        1 / (node.weight * settings.tick),
        ticks_info(runs.known, n_classes, node.scale),
        node.weight - known,
        int(min(1 / settings.tick, 2.0 * known)) - settings.tie,
        settings.by_ratio,
    )
    current = _measure(runs, n_runs, merging, grouping)
    n_present = _drop_absent(runs, n_runs, merging, grouping, settings)
    n_blocks = _merge_pure(runs, n_present, merging, grouping, settings)
    if n_blocks > MOST_BLOCKS:
        n_blocks = _pool(runs, n_blocks, merging, grouping, _node_class(node, settings))
    if n_blocks < n_present:
        current = _measure(runs, n_blocks, merging, grouping)
    n_blocks, current = _merge_best_pairs(runs, n_blocks, merging, grouping, current, settings)
    gain = _gain(_measure(runs, n_blocks, merging, grouping), grouping)
    if (
        _worth(current, grouping) <= TIE
        or _count_big(runs, n_blocks, settings) < 2
        or gain <= WORTHLESS + TIE
    ):
        return 0, 0.0, 0.0
    return n_blocks, gain, current.split_info * grouping.per_weight


@kernel
def mark_groups(n_runs: int, n_blocks: int, merging: Merging, branches: Longs) -> int:
    """Give each run its branch, with one after the blocks' for absent ones. Counts the others."""
    for block in range(n_blocks):
        branches[merging.first_run[block]] = block
    n_present = 0
    for run in range(n_runs):
        head = merging.merged_into[run]
        if head == ABSENT:
            branches[run] = n_blocks
        else:
            while merging.merged_into[head] != head:
                head = merging.merged_into[head]
            branches[run] = branches[head]
            n_present += 1
    return n_present


@kernel
def write_groups(runs: Runs, branches: Longs, others: int, n_values: int, table: Ints) -> int:
    """Write the table in which the runs have these branches, and return its size."""
    n_listed = 0
    for branch in branches:
        n_listed += 1 if branch != others else 0
    table[N_VALUES], table[OTHERS] = n_values, others
    if n_values <= max(MOST_LISTED_IN_FULL, 2 * n_listed):
        table[N_LISTED] = n_values
        for value in range(n_values):
            table[HEADER + value] = others
        for run in range(len(branches)):
            table[HEADER + runs.value[run]] = branches[run]
        return HEADER + n_values
    table[N_LISTED], at = n_listed, HEADER
    for run in range(len(branches)):
        if branches[run] != others:
            table[at], table[at + n_listed] = branches[run], runs.value[run]
            at += 1
    return at + n_listed


@kernel
def _measure(runs: Runs, n_blocks: int, merging: Merging, grouping: Grouping) -> SplitMeasures:
    gain, total, n_whole = grouping.known_info, grouping.unknown, 0
    split_info = -ticks_log(grouping.unknown, grouping.scale)
    for block in range(n_blocks):
        weight = runs.weight[block]
        merging.info[block] = ticks_info(runs.counts[block], grouping.n_classes, grouping.scale)
        gain -= merging.info[block]
        split_info -= ticks_log(weight, grouping.scale)
        total += weight
        n_whole += 1 if weight >= grouping.one else 0
    return SplitMeasures(gain, split_info + ticks_log(total, grouping.scale), n_whole)


@inline_kernel
def _gain(measures: SplitMeasures, grouping: Grouping) -> float:
    return measures.gain * grouping.per_weight if measures.n_whole >= 2 else WORTHLESS


@inline_kernel
def _worth(measures: SplitMeasures, grouping: Grouping) -> float:
    gain, split_info = _gain(measures, grouping), measures.split_info * grouping.per_weight
    if grouping.by_ratio:
        usable = gain >= -TIE and split_info > LEAST_SPLIT_INFO + TIE
        return gain / split_info if usable else WORTHLESS
    return gain if split_info > TIE and gain > WORTHLESS + TIE else WORTHLESS


@inline_kernel
def _count_big(runs: Runs, n_blocks: int, settings: Settings) -> int:
    big = 0
    for block in range(n_blocks):
        big += 1 if runs.weight[block] >= settings.min_cases - settings.tie else 0
    return big


@inline_kernel
def _node_class(node: Node, settings: Settings) -> int:
    label, column = first_best(node.class_counts, settings.tie), 0
    while node.present[column] < label:
        column += 1
    return column


@inline_kernel
def _move(runs: Runs, source: int, target: int, merging: Merging, grouping: Grouping) -> None:
    for label in range(grouping.n_classes):
        runs.counts[target, label] = runs.counts[source, label]
    runs.weight[target] = runs.weight[source]
    merging.first_run[target] = merging.first_run[source]
    merging.info[target] = merging.info[source]


@inline_kernel
def _absorb(runs: Runs, taker: int, taken: int, merging: Merging, grouping: Grouping) -> None:
    for label in range(grouping.n_classes):
        runs.counts[taker, label] += runs.counts[taken, label]
    runs.weight[taker] += runs.weight[taken]
    merging.merged_into[merging.first_run[taken]] = merging.first_run[taker]


@inline_kernel
def _drop_absent(
    runs: Runs, n_runs: int, merging: Merging, grouping: Grouping, settings: Settings
) -> int:
    n_blocks = 0
    for run in range(n_runs):
        merging.first_run[run], merging.merged_into[run] = run, ABSENT
        if (runs.weight[run] - settings.tie) * settings.tick > ABSENT_WEIGHT:
            merging.merged_into[run] = run
            _move(runs, run, n_blocks, merging, grouping)
            n_blocks += 1
    return n_blocks


@inline_kernel
def _merge_pure(
    runs: Runs, n_blocks: int, merging: Merging, grouping: Grouping, settings: Settings
) -> int:
    purity = PURITY / settings.tick - settings.tie
    block = 0
    while block < n_blocks:
        label = 0
        while label < grouping.n_classes and runs.counts[block, label] < purity:
            label += 1
        if label < grouping.n_classes and runs.weight[block] - runs.counts[block, label] < purity:
            later = block + 1
            while later < n_blocks:
                if runs.weight[later] - runs.counts[later, label] < purity:
                    n_blocks -= 1
                    _absorb(runs, block, later, merging, grouping)
                    _move(runs, n_blocks, later, merging, grouping)
                else:
                    later += 1
        block += 1
    return n_blocks


@inline_kernel
def _pool(runs: Runs, n_blocks: int, merging: Merging, grouping: Grouping, label: int) -> int:
    """Pool neighbours, by their share of one class, into MOST_BLOCKS of about equal weight."""
    order, remaining = merging.order[:n_blocks], 0
    for block in range(n_blocks):
        order[block] = block
        merging.info[block] = runs.counts[block, label] / runs.weight[block]
        remaining += runs.weight[block]
    sort_by_key(order, merging.info, -1)
    index = 0
    for pools_left in range(MOST_BLOCKS, 0, -1):
        head, wanted = order[index], remaining // pools_left
        index += 1
        while index <= n_blocks - pools_left and runs.weight[head] < wanted:
            _absorb(runs, head, order[index], merging, grouping)
            runs.weight[order[index]] = 0
            index += 1
        remaining -= runs.weight[head]
    n_pools = 0
    for block in range(n_blocks):
        if runs.weight[block]:
            _move(runs, block, n_pools, merging, grouping)
            n_pools += 1
    return n_pools


@inline_kernel
def _merge_best_pairs(
    runs: Runs,
    n_blocks: int,
    merging: Merging,
    grouping: Grouping,
    current: SplitMeasures,
    settings: Settings,
) -> tuple[int, SplitMeasures]:
    if n_blocks <= 2:
        return n_blocks, current
    floor = _gain(current, grouping) / 2
    measures = _measure(runs, n_blocks, merging, grouping)
    for block in range(1, n_blocks):
        _cost_pairs(runs, block, block, merging, grouping)
    while n_blocks > 2:
        big = _count_big(runs, n_blocks, settings)
        spared = first_best(runs.weight[:n_blocks], settings.tie) if big < 3 else ABSENT
        forced = big < 2 or not grouping.by_ratio
        taker, taken = _pick(runs, n_blocks, merging, grouping, measures, floor, spared, forced)
        if taker == ABSENT:
            break
        merged = _after_merge(runs, taker, taken, merging, grouping, measures)
        if (
            not forced
            and _worth(merged, grouping) < _worth(current, grouping) + LEAST_IMPROVEMENT - TIE
        ):
            break
        current = measures = merged
        n_blocks -= 1
        _absorb(runs, taker, taken, merging, grouping)
        merging.info[taker] = ticks_info(runs.counts[taker], grouping.n_classes, grouping.scale)
        _move(runs, n_blocks, taken, merging, grouping)
        costs = merging.pair_costs
        for other in range(n_blocks):
            for kind in range(2):
                costs[other, taken, kind] = costs[taken, other, kind] = costs[n_blocks, other, kind]
        _cost_pairs(runs, taker, n_blocks, merging, grouping)
    return n_blocks, current


@kernel
def _cost_pairs(
    runs: Runs, block: int, n_others: int, merging: Merging, grouping: Grouping
) -> None:
    scale, costs = grouping.scale, merging.pair_costs
    own = ticks_log(runs.weight[block], scale)
    for other in range(n_others):
        if other == block:
            continue
        together = ticks_log(runs.weight[block] + runs.weight[other], scale)
        lost = together - merging.info[block] - merging.info[other]
        for label in range(grouping.n_classes):
            lost -= ticks_log(runs.counts[block, label] + runs.counts[other, label], scale)
        split_lost = together - own - ticks_log(runs.weight[other], scale)
        costs[block, other, 0] = costs[other, block, 0] = lost
        costs[block, other, 1] = costs[other, block, 1] = split_lost


@inline_kernel
def _after_merge(
    runs: Runs, one: int, other: int, merging: Merging, grouping: Grouping, measures: SplitMeasures
) -> SplitMeasures:
    # Present blocks weigh more than a half, so any two together weigh 1 or more.
    n_whole = measures.n_whole + 1
    n_whole -= 1 if runs.weight[one] >= grouping.one else 0
    n_whole -= 1 if runs.weight[other] >= grouping.one else 0
    gain = measures.gain - merging.pair_costs[one, other, 0]
    return SplitMeasures(gain, measures.split_info - merging.pair_costs[one, other, 1], n_whole)


@inline_kernel
def _pick(
    runs: Runs,
    n_blocks: int,
    merging: Merging,
    grouping: Grouping,
    measures: SplitMeasures,
    floor: float,
    spared: int,
    forced: bool,
) -> tuple[int, int]:
    taker = taken = ABSENT
    best_worth, best_gain = 0.0, WORTHLESS
    for one in range(n_blocks - 1):
        for other in range(one + 1, n_blocks):
            if one == spared or other == spared:
                continue
            merged = _after_merge(runs, one, other, merging, grouping, measures)
            gain, worth = _gain(merged, grouping), _worth(merged, grouping)
            if (
                worth >= best_worth - TIE
                or (best_gain < floor - TIE and gain >= floor - TIE)
                or (forced and taker == ABSENT)
            ):
                taker, taken, best_worth, best_gain = one, other, worth, gain
    return taker, taken
