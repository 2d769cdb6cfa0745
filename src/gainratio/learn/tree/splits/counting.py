"""Class counts for each value of an attribute, at one node."""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.intrinsics import lowest_bit
from gainratio._runtime.jit import inline_kernel, prefetch, unsigned
from gainratio.learn.tree.layout import Packing, Runs, SlotMatrix, class_of, row_ahead, row_of
from gainratio.model.information import Scale
from gainratio.model.numeric import Longs


class Node(NamedTuple):
    """The node that is being split."""

    words: Longs
    weights: Longs
    weight: int
    class_counts: Longs
    present: Longs
    """The classes that occur here. Runs and blocks have a column for each of these alone."""
    weight_by_row: Longs
    uniform: int
    """The weight of every case if all are equal, else 0; only then is `weight_by_row` filled."""
    scale: Scale
    packing: Packing
    least_first: int
    least_second: int
    """The least share of each of two classes in a branch, as `splits.monotone` counts it."""


@inline_kernel
def weight_of(word: int, node: Node) -> int:
    return node.uniform if node.uniform else node.weight_by_row[row_of(word, node.packing)]


@inline_kernel
def count_cases(
    words: Longs,
    weights: Longs,
    packing: Packing,
    slots: SlotMatrix,
    tabled: Longs,
    counts: Longs,
) -> None:
    """Add cases to the count table. `tabled` pairs columns of `slots` with their first slots."""
    last = slots.shape[1] - 1
    for case in range(len(words)):
        ahead = slots[row_ahead(words, case, packing)]
        prefetch(ahead, 0)
        prefetch(ahead, last // 2)
        prefetch(ahead, last)
        row, label = row_of(words[case], packing), class_of(words[case], packing)
        weight = weights[case]
        for index in range(len(tabled)):
            slot = tabled[index, 1] + slots[row, unsigned(tabled[index, 0])]
            counts[unsigned(slot), label] += weight


@inline_kernel
def runs_from_table(counts: Longs, node: Node, runs: Runs) -> int:
    """Read one attribute's rows of the count table, and return how many values occur."""
    n_runs = 0
    for slot in range(1, len(counts)):
        n_runs += 1 if _copy_run(counts, slot, node, runs, n_runs) else 0
    _subtract_unknown(counts[0], node, runs)
    return n_runs


@inline_kernel
def runs_from_cases(
    slots: SlotMatrix, column: int, counts: Longs, marks: Longs, node: Node, runs: Runs
) -> int:
    """Count the runs of a node too small to scan a whole table for, visiting only its rows."""
    for case in range(len(node.words)):
        word = node.words[case]
        slot = int(slots[row_of(word, node.packing), unsigned(column)]) & 0xFFFF
        counts[slot, class_of(word, node.packing)] += node.weights[case]
        marks[slot >> 6] |= np.int64(1) << (slot & 63)
    _subtract_unknown(counts[0], node, runs)
    n_runs = 0
    for index in range(len(marks)):
        mark, marks[index] = marks[index], 0
        while mark:
            slot = index * 64 + lowest_bit(mark)
            mark &= mark - 1
            _copy_run(counts, slot, node, runs, n_runs)
            n_runs += 1 if slot else 0
            for label in node.present:
                counts[unsigned(slot), unsigned(label)] = 0
    return n_runs


@inline_kernel
def runs_from_list(words: Longs, by_class: Longs, node: Node, runs: Runs) -> int:
    """Count the runs in a sorted list. `by_class` is one row of zeros, and is left so."""
    n_runs, shift = 0, node.packing.rank_shift
    _subtract_unknown(by_class[0], node, runs)
    for case in range(len(words)):
        by_class[0, class_of(words[case], node.packing)] += weight_of(words[case], node)
        rank = words[case] >> shift
        if case + 1 < len(words) and words[case + 1] >> shift == rank:
            continue
        if rank:
            _copy_run(by_class, 0, node, runs, n_runs)
            runs.value[n_runs] = rank - 1
            n_runs += 1
        else:
            _subtract_unknown(by_class[0], node, runs)
        for label in node.present:
            by_class[0, label] = 0
    return n_runs


@inline_kernel
def _copy_run(counts: Longs, slot: int, node: Node, runs: Runs, run: int) -> int:
    weight = 0
    for column in range(len(node.present)):
        count = counts[unsigned(slot), unsigned(node.present[column])]
        runs.counts[unsigned(run), column] = count
        weight += count
    runs.value[unsigned(run)], runs.weight[unsigned(run)] = slot - 1, weight
    return weight


@inline_kernel
def _subtract_unknown(unknown: Longs, node: Node, runs: Runs) -> None:
    for column in range(len(node.present)):
        label = unsigned(node.present[column])
        runs.known[column] = node.class_counts[label] - unknown[label]
