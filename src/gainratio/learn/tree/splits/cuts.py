"""The best cut of a continuous attribute, from its runs or from its sorted list."""

import math
from typing import NamedTuple

from gainratio._runtime.intrinsics import LOG2_E
from gainratio._runtime.jit import inline_kernel, unsigned
from gainratio.learn.tree.layout import CutBlocks, Runs, Settings, class_of
from gainratio.learn.tree.splits.counting import Node, weight_of
from gainratio.learn.tree.splits.monotone import is_allowed, is_constrained
from gainratio.model.information import Scale, ticks_info, ticks_log
from gainratio.model.numeric import TIE, Floats, Longs

SIDE_FRACTION = 0.1
SIDE_CAP = 25
"""Each side needs that part of the mean weight of a class, up to this cap (C4.5 Release 8)."""
SMALLEST_BLOCK = 8
_CHORD_GAP = 1.07
"""Over a weight of 1, `n log n` falls at most 0.531 below its chord, and a cut has two sides."""
SLACK = 100 * TIE
"""A cut is skipped only if it trails by far more than a tie, so no chain of ties is disturbed."""


class Cut(NamedTuple):
    n_cuts: int
    gain: float
    """In bits, before the cost of choosing among the cuts; -inf if none could pay that cost."""
    left: int
    known: int
    low: int
    high: int
    """The ranks of the values on the two sides."""


@inline_kernel
def cut_cost(n_cuts: int, settings: Settings) -> float:
    """The bits that it takes to name one of the cuts, which the gain must pay (Quinlan 1996)."""
    return 0.0 if settings.id3 else math.log2(n_cuts)


@inline_kernel
def least_side(known: int, n_classes: int, settings: Settings) -> int:
    side = int(SIDE_FRACTION * known / n_classes)
    if settings.id3:
        return 1
    if side <= settings.min_cases + settings.tie:
        return max(1, settings.min_cases - settings.tie)
    return int(min(side, SIDE_CAP / settings.tick)) - settings.tie


@inline_kernel
def both_sides(left: int, total: int, scale: Scale) -> float:
    return ticks_log(left, scale) + ticks_log(total - left, scale)


@inline_kernel
def cut_in_runs(
    runs: Runs, n_runs: int, left: Longs, direction: int, node: Node, settings: Settings
) -> Cut:
    n_classes, scale = len(node.present), node.scale
    known = 0
    for label in range(n_classes):
        known += runs.known[label]
        left[label] = 0
    side = least_side(known, len(node.class_counts), settings)
    tie = TIE * node.weight * scale.tick
    is_limited = is_constrained(direction, node)
    least, best, best_weight, weight, n_cuts = math.inf, 0, 0, 0, 0
    for run in range(n_runs - 1):
        weight += runs.weight[run]
        if known - weight < side:
            break
        if weight < side:
            for label in range(n_classes):
                left[label] += runs.counts[run, label]
            continue
        n_cuts += 1
        remaining = both_sides(weight, known, scale)
        for label in range(n_classes):
            left[label] += runs.counts[run, label]
            remaining -= both_sides(left[label], runs.known[label], scale)
        if is_limited and not is_allowed(left, runs.known, direction, node):
            continue
        if remaining < least - tie:
            least, best, best_weight = remaining, run, weight
    gain = ticks_info(runs.known, n_classes, scale) - least
    return Cut(n_cuts, gain, best_weight, known, runs.value[best], runs.value[best + 1])


@inline_kernel
def cut_in_list(
    words: Longs,
    known: Longs,
    left: Longs,
    terms: Floats,
    blocks: CutBlocks,
    direction: int,
    node: Node,
    settings: Settings,
) -> Cut:
    """Find the best cut: count the cases in blocks, and scan only those that could hold it.

    `known`, `left` and `terms` are scratch, with an element for every class.
    """
    shift, scale, n_classes = node.packing.rank_shift, node.scale, len(node.present)
    start, total = _skip_unknown(words, known, node)
    side = least_side(total, len(node.class_counts), settings)
    first, last = _outermost_cuts(words, start, side, left, node) if total >= 2 * side else (1, 0)
    if first > last:
        return Cut(0, -math.inf, 0, total, 0, 0)
    n_blocks, n_cuts = _count_blocks(words, first - 1, last, left, blocks, node)
    before = ticks_log(total, scale)
    for label in node.present:
        before -= ticks_log(known[unsigned(label)], scale)
    limit = math.inf if settings.thorough else before - cut_cost(n_cuts, settings)
    at_ends = _measure_blocks(blocks, n_blocks, known, total, node)
    is_limited = is_constrained(direction, node)
    if not is_limited:  # else the best cut at a block's end may be forbidden
        limit = min(limit, at_ends)
    limit += SLACK * node.weight * scale.tick
    tie = TIE * node.weight * scale.tick
    least, best, best_weight = math.inf, first, 0
    for block in range(n_blocks):
        if _least_within(blocks, block, n_classes, total, scale.tick) > limit:
            continue
        weight, by_classes = blocks.left[block, n_classes], 0.0
        for column in range(n_classes):
            label = unsigned(node.present[column])
            left[label], terms[label] = blocks.left[block, column], blocks.terms[block, column]
            by_classes += terms[label]
        for case in range(blocks.start[block], blocks.start[block + 1]):
            word = words[unsigned(case)]
            label, added = class_of(word, node.packing), weight_of(word, node)
            weight += added
            left[label] += added
            term = both_sides(left[label], known[label], scale)
            by_classes += term - terms[label]
            terms[label] = term
            remaining = both_sides(weight, total, scale) - by_classes
            if (
                remaining < least - tie
                and words[unsigned(case + 1)] >> shift != word >> shift
                and (not is_limited or is_allowed(left, known, direction, node))
            ):
                least, best, best_weight = remaining, case + 1, weight
    low, high = (words[best - 1] >> shift) - 1, (words[best] >> shift) - 1
    return Cut(n_cuts, before - least, best_weight, total, low, high)


@inline_kernel
def _skip_unknown(words: Longs, known: Longs, node: Node) -> tuple[int, int]:
    """Fill in the known cases' class counts, and return their start and weight."""
    for label in node.present:
        known[unsigned(label)] = node.class_counts[unsigned(label)]
    start, total = 0, node.weight
    while start < len(words) and words[unsigned(start)] >> node.packing.rank_shift == 0:
        # They lie class by class, so each class is summed in a register.
        label, weight = class_of(words[unsigned(start)], node.packing), 0
        while start < len(words) and words[unsigned(start)] >> node.packing.class_shift == label:
            weight += weight_of(words[unsigned(start)], node)
            start += 1
        known[label] -= weight
        total -= weight
    return start, total


@inline_kernel
def _outermost_cuts(
    words: Longs, start: int, side: int, left: Longs, node: Node
) -> tuple[int, int]:
    """The cases after the first and last cuts. `left` counts all but one before the first."""
    shift = node.packing.rank_shift
    for label in node.present:
        left[unsigned(label)] = 0
    first, weight = start + 1, 0
    while first < len(words):
        word = words[unsigned(first - 1)]
        weight += weight_of(word, node)
        if weight >= side and words[unsigned(first)] >> shift != word >> shift:
            break
        left[class_of(word, node.packing)] += weight_of(word, node)
        first += 1
    last, weight = len(words) - 1, 0
    while last >= first:
        word = words[unsigned(last)]
        weight += weight_of(word, node)
        if weight >= side and words[unsigned(last - 1)] >> shift != word >> shift:
            break
        last -= 1
    return first, last


@inline_kernel
def _count_blocks(
    words: Longs, start: int, last: int, left: Longs, blocks: CutBlocks, node: Node
) -> tuple[int, int]:
    """Count the cases up to `last` in blocks that end at cuts. Returns the blocks and the cuts."""
    shift, n_classes = node.packing.rank_shift, len(node.present)
    size = max(SMALLEST_BLOCK, n_classes, int(math.sqrt(last - start)))
    n_blocks = n_cuts = 0
    while True:
        blocks.start[unsigned(n_blocks)], weight = start, 0
        for column in range(n_classes):
            count = left[unsigned(node.present[column])]
            blocks.left[unsigned(n_blocks), column] = count
            weight += count
        blocks.left[unsigned(n_blocks), unsigned(n_classes)] = weight
        if start == last:
            return n_blocks, n_cuts
        stop = min(start + size, last)
        while words[unsigned(stop)] >> shift == words[unsigned(stop - 1)] >> shift:
            stop += 1
        n_cuts += _count_stretch(words[start : stop + 1], left, node)
        start, n_blocks = stop, n_blocks + 1


@inline_kernel
def _count_stretch(words: Longs, left: Longs, node: Node) -> int:
    """Count all but the last of some cases, and return how often the value changes."""
    shift, size, changes = node.packing.rank_shift, len(words) - 1, 0
    if node.uniform and len(node.present) == 2:  # sums in registers, which the compiler vectorises
        seconds, second = 0, node.present[1]
        for case in range(size):
            changes += 1 if (words[case] ^ words[case + 1]) >> shift else 0
            seconds += 1 if class_of(words[case], node.packing) == second else 0
        left[unsigned(node.present[0])] += (size - seconds) * node.uniform
        left[unsigned(second)] += seconds * node.uniform
    else:
        for case in range(size):
            changes += 1 if (words[case] ^ words[case + 1]) >> shift else 0
            left[class_of(words[case], node.packing)] += weight_of(words[case], node)
    return changes


@inline_kernel
def _measure_blocks(
    blocks: CutBlocks, n_blocks: int, known: Longs, total: int, node: Node
) -> float:
    """Fill in the terms, and return the least information left by a cut that ends a block."""
    n_classes, least = len(node.present), math.inf
    for block in range(n_blocks + 1):
        remaining = both_sides(blocks.left[block, unsigned(n_classes)], total, node.scale)
        blocks.terms[block, unsigned(n_classes)] = remaining
        for column in range(n_classes):
            of_class = known[unsigned(node.present[column])]
            term = both_sides(blocks.left[block, column], of_class, node.scale)
            blocks.terms[block, column] = term
            remaining -= term
        if block:
            least = min(least, remaining)
    return least


@inline_kernel
def _least_within(blocks: CutBlocks, block: int, n_classes: int, total: int, tick: float) -> float:
    """A lower bound on the information that any cut inside a block leaves.

    That information is a convex term in the left weight, which stays within `gap` of its chord,
    plus a concave term for each class, which stays above its chord. The chords are least at a
    corner, where each class has either none or all of its cases in the block on the left.
    """
    here, ahead, sums = unsigned(block), unsigned(block + 1), unsigned(n_classes)
    before, after = blocks.left[here, sums], total - blocks.left[ahead, sums]
    span = float(total - before - after)
    slope = (blocks.terms[ahead, sums] - blocks.terms[here, sums]) / span
    curvature = LOG2_E / 8 * (before + after + 2.0) / ((before + 1.0) * (after + 1.0))
    least = blocks.terms[here, sums] - tick * span * min(_CHORD_GAP, span * curvature)
    for column in range(n_classes):
        rise = slope * (blocks.left[ahead, column] - blocks.left[here, column])
        least += min(-blocks.terms[here, column], rise - blocks.terms[ahead, column])
    return least
