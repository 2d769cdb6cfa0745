"""Class counts by value at the large nodes, for every attribute.

One pass sums each node's counts by slot. For a wide attribute a second pass sends each stretch of
slots to a task of its own, which sorts those cases, counts their cuts and keeps only the few that
could be the best. So no process holds even one whole column.
"""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.cluster.blocks import CaseBlock, Store, TrainingContext
from gainratio.cluster.kernels import add_cases, measure_cuts
from gainratio.cluster.partial_tree import Routes, descend
from gainratio.cluster.tasks import batches, each, exchanged, merged
from gainratio.learn.tree.partition import indices_by_key
from gainratio.learn.tree.splits.cuts import SLACK, least_side
from gainratio.model.information import Scale
from gainratio.model.numeric import Floats, Ints, Longs

VALUES_PER_SORTED_CASE = 3
"""Sorting takes about as much memory for a case as the local engine takes for this many values."""


class ValueRuns(NamedTuple):
    """An attribute's known cases at a node, in rising order, with no cut of note inside a run."""

    least: Floats
    greatest: Floats
    totals: Longs
    """For each run, the weight of each class, then the number of cases."""
    n_cuts: int | None = None
    """If the runs hide some cuts, how many there are in all."""


class CountedNode(NamedTuple):
    totals: Longs
    runs: list[ValueRuns]


class _Stretch(NamedTuple):
    """Some slots of a wide attribute at one node."""

    before: Longs
    known: Longs
    node_weight: int
    landmarks: Floats
    at_landmarks: Longs


_Key = tuple[int, int]
"""A node's index among those being counted, and an attribute."""
_Piece = dict[_Key, tuple[Floats, NDArray[Any], Longs]]
"""Values, classes and weights; a lone weight is every case's."""


def table_cells(context: TrainingContext) -> int:
    return int(_starts(context)[-1]) * (context.n_classes + 1)


def count_nodes(store: Store, routes: Routes) -> list[CountedNode]:
    context = store.context
    tables = merged(sum, each(_count_slots, store.blocks, routes, context))
    totals, *by_attribute = np.split(tables, _starts(context)[:-1], axis=1)
    sifted = _sift_wide(store, routes, by_attribute)

    def runs_of(node: int, attribute: int) -> ValueRuns:
        if (node, attribute) in sifted:
            *arrays, n_cuts = zip(*sifted[node, attribute], strict=True)
            return ValueRuns._make([*map(np.concatenate, arrays), sum(n_cuts)])
        table = by_attribute[attribute][node]
        occurring = np.flatnonzero(table[1:, -1]) + 1
        values = context.slots[attribute].value[occurring]
        return ValueRuns(values, values, table[occurring])

    return [
        CountedNode(totals[node, 0], [runs_of(node, at) for at in range(len(by_attribute))])
        for node in range(len(tables))
    ]


def _starts(context: TrainingContext) -> Longs:
    """Where each attribute's slots start in a node's table. Its first row is for all the cases."""
    return np.cumsum([1, *(len(slots.value) for slots in context.slots)])


def _count_slots(block: CaseBlock, routes: Routes, context: TrainingContext) -> Longs:
    starts, width = _starts(context), context.n_classes + 1
    tables = np.zeros((routes.goal.max() + 1, starts[-1], width), np.int64)
    add = add_cases.for_steps(len(block.ticks) * len(starts))
    for node, rows, weights in descend(block, routes, context):
        classes, own, ticks = block.labels(rows), np.zeros(len(rows), np.int32), weights.copy()
        total, *by_attribute = np.split(tables[node], starts[:-1])
        add(own, classes, ticks, total)
        for table, slots in zip(by_attribute, block.slots, strict=True):
            own[:] = slots.take(rows)
            add(own, classes, ticks, table)
    return tables


def _sift_wide(
    store: Store, routes: Routes, by_attribute: list[Longs]
) -> dict[_Key, list[ValueRuns]]:
    """The runs, stretch by stretch, wherever an open slot has cases."""
    context = store.context
    n_sent = {
        attribute: by_attribute[attribute][:, 1::2, -1]
        for attribute, slots in enumerate(context.slots)
        if slots.is_wide
    }
    most = store.handoff_rows * max(1, len(context.slots) / VALUES_PER_SORTED_CASE)
    jobs: list[dict[_Key, _Stretch]] = []
    job_of_slot = {}
    for attribute, sizes in n_sent.items():
        nodes, tables = np.flatnonzero(sizes.any(axis=1)).tolist(), by_attribute[attribute]
        if not nodes:
            continue
        job_of_slot[attribute] = np.zeros(tables.shape[1], np.int32)
        for batch in batches(range(1, tables.shape[1], 2), sizes.sum(axis=0).tolist(), most):
            own, values = slice(batch[0], batch[-1] + 2), context.slots[attribute].value
            present = [node for node in nodes if tables[node, own, -1].any()]
            jobs.append({(n, attribute): _stretch(tables[n], own, values) for n in present})
            job_of_slot[attribute][batch] = len(jobs)
    sifted = defaultdict(list)
    if jobs:
        split = partial(_split_values, routes, job_of_slot, len(jobs), context)
        for results in exchanged(store.blocks, split, partial(_sift_all, context), jobs):
            for key, runs in results.items():
                sifted[key].append(runs)
    return sifted


def _stretch(table: Longs, own: slice, values: Floats) -> _Stretch:
    counts, at_landmarks = table[:, :-1], table[own][1::2]
    before, known = counts[1 : own.start].sum(axis=0), counts[1:].sum(axis=0)
    occurs = at_landmarks[:, -1] > 0
    return _Stretch(
        before, known, int(counts.sum()), values[own][1::2][occurs], at_landmarks[occurs]
    )


def _split_values(
    routes: Routes,
    job_of_slot: dict[int, Ints],
    n_jobs: int,
    context: TrainingContext,
    block: CaseBlock,
) -> list[_Piece]:
    """The cases in open slots, for each job. Jobs are numbered from 1, and 0 is none."""
    pieces: list[_Piece] = [{} for _ in range(n_jobs)]
    for node, rows, weights in descend(block, routes, context):
        classes, uniform = block.classes[rows], (weights == weights[:1]).all()
        for attribute, jobs in job_of_slot.items():
            values = block.wide[attribute][rows]
            by_job = indices_by_key(jobs.take(block.slots[attribute][rows]), n_jobs + 1)
            for piece, own in zip(pieces, by_job[1:], strict=True):
                if len(own):
                    sent = weights[own[:1] if uniform else own]
                    piece[node, attribute] = values[own], classes[own], sent
    return pieces


def _sift_all(
    context: TrainingContext, pieces: list[_Piece], job: dict[_Key, _Stretch]
) -> dict[_Key, ValueRuns]:
    return {
        key: _sift([piece.pop(key) for piece in pieces if key in piece], stretch, context)
        for key, stretch in job.items()
    }


def _sift(
    parts: list[tuple[Floats, NDArray[Any], Longs]], stretch: _Stretch, context: TrainingContext
) -> ValueRuns:
    settings, n_classes = context.settings, context.n_classes
    landmark, label = np.nonzero(stretch.at_landmarks[:, :-1])
    parts.append((stretch.landmarks[landmark], label, stretch.at_landmarks[landmark, label]))
    values = np.concatenate([part[0] for part in parts])
    order = values.argsort()
    values = values[order]
    classes = np.concatenate([part[1] for part in parts], dtype=np.int32)[order]
    weights = np.concatenate([np.broadcast_to(part[2], len(part[0])) for part in parts])[order]
    del order, parts[:]

    known, remaining = stretch.known.copy(), np.empty(len(values))
    scale, terms = Scale(settings.tick, settings.shift, False), np.empty(n_classes)
    measure = measure_cuts.for_steps(4 * len(values))
    measure(classes, weights, stretch.before.copy(), known, scale, terms, remaining)
    side = least_side(int(known.sum()), n_classes, settings)
    bounds = np.array([side - 1, known.sum() - side]) - stretch.before.sum()
    first, stop = weights.cumsum().searchsorted(bounds, "right")
    is_cut = np.append(values[:-1] != values[1:], True)
    is_cut[:first] = is_cut[stop:] = False
    remaining[~is_cut] = np.inf

    # The first best is always below every earlier cut, and not far above the best.
    reach = remaining.min() + SLACK * stretch.node_weight * settings.tick
    near = np.flatnonzero(is_cut & (remaining <= reach))
    lowest = np.minimum.accumulate(remaining[near])
    ends = np.union1d(near[np.diff(lowest, prepend=np.inf) < 0] + 1, [len(values)])
    lengths = np.diff(ends, prepend=0)
    totals = np.zeros((len(ends), n_classes + 1), np.int64)
    run = np.arange(len(ends), dtype=np.int32).repeat(lengths)
    add_cases.for_steps(len(run))(run, classes, weights, totals)
    greatest = values[ends - 1]
    uncounted = stretch.at_landmarks[:, -1] - np.bincount(landmark, None, len(stretch.landmarks))
    np.add.at(totals[:, -1], greatest.searchsorted(stretch.landmarks), uncounted)
    return ValueRuns(values[ends - lengths], greatest, totals, int(np.count_nonzero(is_cut)))
