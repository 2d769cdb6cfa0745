"""The class counts of nodes while kernels write them. Only the classes that occur take room."""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import inline_kernel, unsigned, view_kernel
from gainratio.learn.tree.layout import Records, enlarged, longs, record_of_longs
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Ints, Longs

ROW = record_of_longs("start", "size", "room")


class NodeCounts(NamedTuple):
    rows: Records
    """Where each node's cells are. A node that outgrows its room moves to the end."""
    label: Ints
    weight: Longs
    used: Longs
    """One number: where the free cells start."""


def new_node_counts(n_nodes: int, room_each: int, spare: int) -> NodeCounts:
    rows, used = np.zeros(n_nodes, ROW), n_nodes * room_each
    rows["start"], rows["room"] = np.arange(n_nodes) * room_each, room_each
    return NodeCounts(rows, np.empty(used + spare, np.int32), longs(used + spare), np.full(1, used))


def with_room(counts: NodeCounts, n_cells: int) -> NodeCounts:
    label, weight = (enlarged(it, n_cells, counts.used[0]) for it in (counts.label, counts.weight))
    return counts._replace(label=label, weight=weight)


def as_table(counts: NodeCounts, n_nodes: int, n_classes: int) -> ByClass:
    rows = counts.rows[:n_nodes]
    return ByClass.gathered(rows["start"], rows["size"], counts.label, counts.weight, n_classes)


@inline_kernel
def store_counts(counts: NodeCounts, node: int, by_class: Longs) -> None:
    row, size = counts.rows[unsigned(node)], 0
    for weight in by_class:
        size += 1 if weight else 0
    if size > row["room"]:
        row["start"], row["room"] = counts.used[0], size
        counts.used[0] += size
    row["size"], cell = size, row["start"]
    for label in range(len(by_class)):
        if by_class[label]:
            counts.label[unsigned(cell)], counts.weight[unsigned(cell)] = label, by_class[label]
            cell += 1


@inline_kernel
def add_counts(counts: NodeCounts, node: int, by_class: Longs) -> None:
    """Add a node's counts to `by_class`."""
    row = counts.rows[unsigned(node)]
    for cell in range(row["start"], row["start"] + row["size"]):
        by_class[unsigned(counts.label[unsigned(cell)])] += counts.weight[unsigned(cell)]


@view_kernel
def weights_at(counts: NodeCounts, node: int) -> Longs:
    """The weights of the classes that occur at a node."""
    row = counts.rows[unsigned(node)]
    return counts.weight[row["start"] : row["start"] + row["size"]]
