"""The state of a growing subtree. It is all in arrays, so growing can pause and go on."""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import inline_kernel, view_kernel
from gainratio.learn.tree.layout import WEIGHTS, WORDS, RankTable, Record, Records, Settings
from gainratio.learn.tree.partition import Plan, Tally
from gainratio.learn.tree.splits.counting import Node
from gainratio.model.information import Scale
from gainratio.model.numeric import Ints, Longs
from gainratio.model.tree import Tests

NEVER = 1 << 62
WAVE = 2
"""Children are made in waves of at most this many times their parent's cases, as a test with
thousands of branches copies each divided case thousands of times."""

ENTRY = np.dtype(
    [
        (name, np.int64)
        for name in (
            "node",
            "depth",
            "spilled",  # whether its lines are in the spill area
            "start",
            "stride",
            "size",
            "spill_top",  # where the free spill area starts when its turn comes
            "next_way",  # above 0 if it has been split and some children are still to make
        )
    ],
    align=True,
)
STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            "n_pending",
            "n_nodes",
            "n_groups",
            "finished",  # the weight that has reached leaves
            "heir",  # the node whose count table is the last one plus the changes
            "n_changed",
            "weight",  # this and the rest describe the node at hand
            "n_present",
            "uniform",
            "tabulated",
            "n_movers",
            "divides",  # whether it has lines to partition
        )
    ],
    align=True,
)


class Nodes(NamedTuple):
    tests: Tests
    """A threshold is the rank of the value below the cut."""
    rank_above: Ints
    counts: Longs


class Growth(NamedTuple):
    nodes: Nodes
    state: Records
    pending: Records
    """A stack of the nodes to grow."""
    current: Records
    """The entry of the node at hand, and one for the lines of its children that move."""
    home: Longs
    """The arena that the root's cases are in. Threads share it, each in its own nodes' parts."""
    spill: Longs
    spill_lines: int
    """The lines of the arena, or 0 if no value is unknown and so nothing ever spills."""
    spent_at: Longs
    """For each attribute, the depth on the current path below which it can offer nothing."""
    offers: Records
    counts: Longs
    """The count table: by slot, then class."""
    present: Longs
    weight_by_row: Longs
    tally: Tally
    plan: Plan


@view_kernel
def line_of(growth: Growth, entry: Record, line: int) -> Longs:
    arena = growth.spill if entry["spilled"] else growth.home
    start = entry["start"] + line * entry["stride"]
    return arena[start : start + entry["size"]]


@inline_kernel
def node_at_hand(growth: Growth, table: RankTable, settings: Settings) -> Node:
    entry, state = growth.current[0], growth.state[0]
    return Node(
        line_of(growth, entry, WORDS),
        line_of(growth, entry, WEIGHTS),
        state["weight"],
        growth.nodes.counts[entry["node"]],
        growth.present[: state["n_present"]],
        growth.weight_by_row,
        state["uniform"],
        Scale(settings.tick, settings.shift, state["tabulated"] != 0),
        table.packing,
    )


@inline_kernel
def room_needed(growth: Growth, settings: Settings) -> tuple[int, int, int, int]:
    """The nodes, group tables, pending entries and spill area that the next node could need."""
    state, most_branches = growth.state[0], len(growth.tally.size)
    entry = growth.pending[state["n_pending"] - 1]
    return (
        state["n_nodes"] + most_branches,
        state["n_groups"] + (most_branches if settings.grouping else 0),
        state["n_pending"] + most_branches,
        entry["spill_top"] + WAVE * entry["size"] * growth.spill_lines,
    )


@inline_kernel
def copy_entry(source: Record, target: Record) -> None:
    target["node"], target["depth"] = source["node"], source["depth"]
    target["spilled"], target["start"] = source["spilled"], source["start"]
    target["stride"], target["size"] = source["stride"], source["size"]
    target["spill_top"], target["next_way"] = source["spill_top"], source["next_way"]
