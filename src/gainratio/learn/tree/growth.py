"""The state of a growing subtree. It is all in arrays, so growing can pause and go on."""

import math
from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import inline_kernel, view_kernel
from gainratio.learn.tree.layout import (
    WEIGHTS,
    WORDS,
    CutBlocks,
    Merging,
    RankTable,
    Record,
    Records,
    Runs,
    Scratch,
    Settings,
    enlarged,
    longs,
    record_of_longs,
)
from gainratio.learn.tree.node_counts import NodeCounts, new_node_counts
from gainratio.learn.tree.partition import Moves, Tally, most_outcomes, new_tally
from gainratio.learn.tree.splits.candidates import CANDIDATE
from gainratio.learn.tree.splits.counting import Node
from gainratio.learn.tree.splits.cuts import SMALLEST_BLOCK
from gainratio.learn.tree.splits.groups import MOST_BLOCKS
from gainratio.model.information import Scale
from gainratio.model.numeric import Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.edit import build_tests
from gainratio.model.tree.groups import HEADER

NEVER = 1 << 62
WAVE = 2
"""Children are made in waves of at most this many times their parent's cases, as a test with
thousands of branches copies each divided case thousands of times."""

ENTRY = record_of_longs(
    "node",
    "depth",
    "spilled",  # whether its lines are in the spill area
    "start",
    "stride",
    "size",
    "spill_top",  # where the free spill area starts when its turn comes
    "next_outcome",  # above 0 if it has been split and some children are still to make
    "least_first",  # the limits that monotone constraints set on its branches
    "least_second",
)
STATE = record_of_longs(
    "n_pending",
    "n_nodes",
    "n_groups",
    "finished",  # the weight that has reached leaves
    "updated_node",  # whose count table is the last one plus the changes
    "n_changed",
    "weight",  # this and the rest describe the node at hand
    "n_present",
    "uniform",
    "tabulated",
    "n_movers",
    "divides",  # whether it has lines to partition
)


class Nodes(NamedTuple):
    tests: Tests
    """A threshold is the rank of the value below the cut."""
    rank_above: Ints
    counts: NodeCounts


class Growth(NamedTuple):
    nodes: Nodes
    state: Records
    pending: Records
    """A stack of the nodes to grow."""
    current: Records
    """The entry of the node at hand, and one for the lines of its children that move."""
    arena: Longs
    """The arena that the root's cases are in. Threads share it, each in its own nodes' parts."""
    spill: Longs
    spill_lines: int
    """The lines of the arena, or 0 if no value is unknown and so nothing ever spills."""
    exhausted_at: Longs
    """For each attribute, the depth on the current path below which it has no candidate."""
    candidates: Records
    counts: Longs
    """The count table: by slot, then class."""
    class_counts: Longs
    """Those of the node at hand."""
    present: Longs
    weight_by_row: Longs
    tally: Tally
    moves: Moves


@view_kernel
def line_of(growth: Growth, entry: Record, line: int) -> Longs:
    area = growth.spill if entry["spilled"] else growth.arena
    start = entry["start"] + line * entry["stride"]
    return area[start : start + entry["size"]]


@inline_kernel
def node_at_hand(growth: Growth, table: RankTable, settings: Settings) -> Node:
    entry, state = growth.current[0], growth.state[0]
    return Node(
        line_of(growth, entry, WORDS),
        line_of(growth, entry, WEIGHTS),
        state["weight"],
        growth.class_counts,
        growth.present[: state["n_present"]],
        growth.weight_by_row,
        state["uniform"],
        Scale(settings.tick, settings.shift, state["tabulated"] != 0),
        table.packing,
        entry["least_first"],
        entry["least_second"],
    )


@inline_kernel
def room_needed(growth: Growth, settings: Settings) -> tuple[int, int, int, int, int]:
    """The nodes, counts, group tables, pending entries and spill that the next node could need."""
    state, most_branches = growth.state[0], len(growth.tally.size)
    entry = growth.pending[state["n_pending"] - 1]
    n_classes, copies = len(growth.present), most_branches if growth.spill_lines else 1
    return (
        state["n_nodes"] + most_branches,
        growth.nodes.counts.used[0]
        + n_classes
        + min(most_branches * n_classes, copies * entry["size"]),
        state["n_groups"] + (HEADER + most_branches if settings.grouping else 0),
        state["n_pending"] + most_branches,
        entry["spill_top"] + WAVE * entry["size"] * growth.spill_lines,
    )


@inline_kernel
def copy_entry(source: Record, target: Record) -> None:
    target["node"], target["depth"] = source["node"], source["depth"]
    target["spilled"], target["start"] = source["spilled"], source["start"]
    target["stride"], target["size"] = source["stride"], source["size"]
    target["spill_top"], target["next_outcome"] = source["spill_top"], source["next_outcome"]
    target["least_first"], target["least_second"] = source["least_first"], source["least_second"]


def new_growth(
    table: RankTable, arena: Longs, n_classes: int, spill_lines: int, roots: Records
) -> Growth:
    """Allocate room to grow from these pending entries. Pages never touched cost nothing."""
    n_outcomes, n_attributes = most_outcomes(table), len(table.n_values)
    n_roots, n_cases = len(roots), int(roots["size"].max())
    by_row = len(table.slots) if table.listed.any() else 0
    state = np.zeros(1, STATE)
    state["n_nodes"] = state["n_pending"] = n_roots
    state["updated_node"] = NONE
    moves = Moves(
        destination=np.empty(n_outcomes, np.uint8),
        destination_by_row=longs(by_row // 32 + 1),
        outcome_by_row=np.empty(by_row, np.int32),
        movers=longs(n_outcomes),
        offset=longs(n_outcomes),
        changed_words=longs(n_cases + 1),
        changed_weights=longs(n_cases + 1),
    )
    room = n_roots + n_outcomes + 256
    leaves = build_tests(np.full(room, NONE), n_branches=0)
    return Growth(
        nodes=Nodes(leaves, np.zeros(room, np.int32), new_node_counts(room, 0, 4 * room)),
        state=state,
        pending=enlarged(roots, n_roots + n_outcomes + 32, n_roots),
        current=np.zeros(2, ENTRY),
        arena=arena,
        spill=longs(0),
        spill_lines=spill_lines,
        exhausted_at=np.full(n_attributes, NEVER),
        candidates=np.zeros(n_attributes, CANDIDATE),
        counts=longs(table.first_slot[-1], n_classes),
        class_counts=longs(n_classes),
        present=longs(n_classes),
        weight_by_row=longs(by_row),
        tally=new_tally(n_cases, n_outcomes, n_classes),
        moves=moves,
    )


def new_scratch(table: RankTable, n_cases: int, n_classes: int) -> Scratch:
    n_slots = int(table.n_values.max(initial=0, where=~table.listed)) + 1
    n_runs = max(n_slots, most_outcomes(table))
    n_blocks = 2 * math.isqrt(n_cases) + SMALLEST_BLOCK
    return Scratch(
        runs=Runs(longs(n_runs), longs(n_runs), longs(n_runs, n_classes), longs(n_classes)),
        blocks=CutBlocks(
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
        cursor=longs(most_outcomes(table)),
    )
