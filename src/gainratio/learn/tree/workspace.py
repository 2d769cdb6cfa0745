"""Allocating the kernels' arrays. Pages that a kernel never touches cost nothing."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.learn.tree.growth import ENTRY, NEVER, STATE, Growth, Nodes
from gainratio.learn.tree.layout import Blocks, Merging, RankTable, Runs, Scratch
from gainratio.learn.tree.partition import Plan, Tally
from gainratio.learn.tree.ranks import Ranked
from gainratio.learn.tree.splits.candidates import OFFER
from gainratio.learn.tree.splits.cuts import SMALLEST_BLOCK
from gainratio.learn.tree.splits.groups import MOST_BLOCKS
from gainratio.model.numeric import Longs
from gainratio.model.tree import NONE, Tests


def longs(*shape: int) -> Longs:
    return np.empty(shape, np.int64)


def enlarged(array: NDArray[Any], needed: int, in_use: int) -> NDArray[Any]:
    """The array itself if it is long enough, else one with room to spare."""
    if needed <= len(array):
        return array
    larger = np.empty((2 * needed, *array.shape[1:]), array.dtype)
    larger[:in_use] = array[:in_use]
    return larger


def most_ways(table: RankTable) -> int:
    """A way for each branch of the widest test, and one for divided cases."""
    return int(table.n_values.max(initial=2, where=~table.continuous)) + 1


def new_tally(n_cases: int, n_ways: int, n_classes: int) -> Tally:
    way = np.empty(n_cases + 1, np.int32)
    return Tally(way, longs(n_ways), longs(n_ways, n_classes), np.empty(n_ways))


def new_leaves(count: int, n_classes: int) -> Nodes:
    attribute, unknown_branch, group_start = np.full((3, count), NONE, np.int32)
    first_child, n_branches, rank_above = np.zeros((3, count), np.int32)
    threshold, no_groups = np.full(count, np.nan), np.empty(0, np.int32)
    tests = Tests(
        attribute, first_child, n_branches, threshold, unknown_branch, group_start, no_groups
    )
    return Nodes(tests, rank_above, np.zeros((count, n_classes), np.int64))


def new_growth(ranked: Ranked, home: Longs, n_cases: int, n_roots: int) -> Growth:
    """Room to grow some subtrees, none of more than `n_cases`. Its stack is empty."""
    table, n_classes = ranked.table, len(ranked.cases.schema.classes)
    n_ways, n_attributes = most_ways(table), len(table.n_values)
    by_row = ranked.cases.n_rows if table.listed.any() else 0
    state = np.zeros(1, STATE)
    state["n_nodes"], state["heir"] = n_roots, NONE
    plan = Plan(
        fate=np.empty(n_ways, np.uint8),
        fate_by_row=longs(by_row // 32 + 1),
        way_by_row=np.empty(by_row, np.int32),
        movers=longs(n_ways),
        offset=longs(n_ways),
        changed_words=longs(n_cases + 1),
        changed_weights=longs(n_cases + 1),
    )
    return Growth(
        nodes=new_leaves(n_roots + n_ways + 256, n_classes),
        state=state,
        pending=np.zeros(n_roots + n_ways + 64, ENTRY),
        current=np.zeros(2, ENTRY),
        home=home,
        spill=longs(0),
        spill_lines=len(ranked.arena) if ranked.has_unknown else 0,
        spent_at=np.full(n_attributes, NEVER),
        offers=np.zeros(n_attributes, OFFER),
        counts=longs(table.first_slot[-1], n_classes),
        present=longs(n_classes),
        weight_by_row=longs(by_row),
        tally=new_tally(n_cases, n_ways, n_classes),
        plan=plan,
    )


def new_scratch(table: RankTable, n_cases: int, n_classes: int) -> Scratch:
    n_slots = int(table.n_values.max(initial=0, where=~table.listed)) + 1
    n_runs = max(n_slots, most_ways(table))
    n_blocks = 2 * math.isqrt(n_cases) + SMALLEST_BLOCK
    return Scratch(
        runs=Runs(longs(n_runs), longs(n_runs), longs(n_runs, n_classes), longs(n_classes)),
        blocks=Blocks(
            longs(n_blocks), longs(n_blocks, n_classes + 1), np.empty((n_blocks, n_classes + 1))
        ),
        merging=Merging(
            first_run=longs(n_runs),
            merged_into=longs(n_runs),
            info=np.empty(n_runs),
            order=longs(n_runs),
            pair_costs=np.empty((min(n_runs, MOST_BLOCKS), min(n_runs, MOST_BLOCKS), 2)),
        ),
        counts=np.zeros((n_slots, n_classes), np.int64),
        marks=np.zeros(n_slots // 64 + 1, np.int64),
        left=longs(n_classes),
        terms=np.empty(n_classes),
        tabled=longs(len(table.n_values), 2),
        moved=longs(n_cases + 1),
        cursor=longs(most_ways(table)),
    )
