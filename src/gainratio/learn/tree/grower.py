"""The one grower: it runs the kernels in short slices and keeps every thread fed."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import ONE_THREAD, ThreadTeam, Workers
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.learn.limits import most_nodes, too_many_nodes
from gainratio.learn.tree import grower_kernels as growing
from gainratio.learn.tree.draft import Draft, with_thresholds
from gainratio.learn.tree.grower_kernels import COLLAPSE_SLACK, collapse
from gainratio.learn.tree.growth import (
    ENTRY,
    NEVER,
    Growth,
    Nodes,
    line_of,
    new_growth,
    new_scratch,
    room_needed,
)
from gainratio.learn.tree.layout import Records, Settings, enlarged
from gainratio.learn.tree.node_counts import as_table, with_room
from gainratio.learn.tree.ranks import Ranked, Ticks, rank
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.edit import graft_tests, renumber

SLICE_STEPS = 400_000
"""Cases times attributes in one call: about a millisecond, so an idle thread never waits long."""
LEAST_HANDED_STEPS = 10_000
SHARED_NODE_STEPS = 300_000
"""From this size, the threads share a node's attributes if there is no other node to give them."""
HUGE_NODE_STEPS = 20_000_000
"""From this size, a node is done stage by stage, to heed Ctrl-C."""
MOST_HANDED_ENTRIES = 256
STEPS_PER_VALUE = 25
"""About how often the interpreter's loops would come round for each value in a small table."""
LEAST_PART = 0.01
"""The least part of a row that is split. Else rows that weigh millions would divide without end."""


class GrownNodes(NamedTuple):
    tests: Tests
    rank_above: Ints
    counts: ByClass


def least_split(ticks: Ticks, options: Options) -> float:
    """The least weight of a node that may be split. ID3 splits any with a whole case in it."""
    usual = min(1, ticks.lightest) if options.algorithm == "id3" else 2 * options.min_cases
    return max(usual, LEAST_PART * ticks.lightest)


def settings_for(ranked: Ranked, options: Options) -> Settings:
    ticks, id3 = ranked.ticks, options.algorithm == "id3"
    return Settings(
        tick=ticks.tick,
        shift=ticks.shift,
        tie=ticks.tie,
        min_cases=0 if id3 else ticks.of(options.min_cases),
        least_split=ticks.of(least_split(ticks, options)),
        max_depth=NEVER if options.max_depth is None else min(options.max_depth, NEVER),
        by_ratio=options.criterion == "gain_ratio" and not id3,
        grouping=options.group_values and not id3,
        id3=id3,
        collapses=not id3,
        thorough=False,
    )


def grow_tree(ranked: Ranked, arena: Longs, settings: Settings, workers: Workers) -> Draft:
    """Grow and collapse a tree from the cases in `arena`, whose lines are used up."""
    steps = arena.shape[1] * len(ranked.attributes) * STEPS_PER_VALUE
    by_classes = max(1, len(ranked.cases.schema.classes) // 4)
    with ThreadTeam(workers.threads_for(steps / 2)) as team:
        job = GrowingJob(ranked, settings, team, workers, steps * by_classes)
        nodes = _joined(Grower.at_root(job, arena).run(), team)
    collapse_tests(nodes.tests, nodes.counts.sums() - nodes.counts.maxima(), ranked, settings)
    return draft_of(ranked, nodes, workers)[1]


def collapse_tests(tests: Tests, errors: Longs, ranked: Ranked, settings: Settings) -> None:
    """Make a leaf, in place, of each test that saves no errors, if the settings ask for it.

    `errors` has each node's errors as a leaf, and is used up.
    """
    if settings.collapses:
        slack = ranked.ticks.of(COLLAPSE_SLACK) + settings.tie
        collapse.for_steps(2 * len(errors))(tests, errors, slack)


def draft_of(ranked: Ranked, nodes: GrownNodes, workers: Workers) -> tuple[Ints, Draft]:
    """Renumber grown nodes and find their thresholds. Returns their old numbers too."""
    order, tests = renumber(nodes.tests)
    draft = Draft(ranked, tests, nodes.counts.take(order), tests.threshold)
    return order, with_thresholds(draft, nodes.rank_above.take(order), workers)


@dataclass
class GrowingJob:
    """What the threads that grow one tree share."""

    ranked: Ranked
    settings: Settings
    team: ThreadTeam
    workers: Workers
    steps: float
    finished: float = 0
    n_nodes: int = 0

    @cached_property
    def grow(self) -> Callable[..., None]:
        """The kernel, in one form throughout, so that a small job never stops to compile."""
        return growing.grow.for_steps(self.steps)


class GrownPart(NamedTuple):
    """Subtrees that one thread grew. Its first nodes are their roots."""

    nodes: GrownNodes
    handed_over: list[tuple[Longs, "Future[GrownPart]"]]
    """Nodes that it left to other threads, and the parts whose roots they are."""


class Grower:
    """Grows some subtrees on one thread, to the end with `run` or a node at a time."""

    def __init__(self, job: GrowingJob, growth: Growth) -> None:
        self.job, self.growth, n_cases = job, growth, len(growth.tally.outcome) - 1
        self._new_scratch = partial(new_scratch, job.ranked.table, n_cases, len(growth.present))
        self.scratch = [self._new_scratch()]
        self._handed_over: list[tuple[Longs, Future[GrownPart]]] = []
        self._width = max(1, len(job.ranked.table.n_values))

    @classmethod
    def at_root(cls, job: GrowingJob, arena: Longs) -> "Grower":
        ranked, root = job.ranked, np.zeros(1, ENTRY)
        root["size"] = root["stride"] = arena.shape[1]
        n_classes = len(ranked.cases.schema.classes)
        spill_lines = len(arena) if ranked.has_unknown else 0
        return cls(job, new_growth(ranked.table, arena.reshape(-1), n_classes, spill_lines, root))

    @classmethod
    def on_counts(
        cls, whole: Ranked, attribute: int, values: Floats, counts: Longs, settings: Settings
    ) -> "Grower":
        """A grower for one attribute of `whole`, which takes each count for a weighted case.

        `counts` is in ticks, by class, with a row for unknown and then one for each of `values`.
        """
        declared = whole.cases.schema.attributes[whole.attributes[attribute]]
        rows, classes = np.nonzero(counts)
        if declared.is_continuous:
            column = np.append(np.nan, values)[rows]
        else:
            column = np.append(UNKNOWN_CODE, values).astype(np.int32)[rows]
        schema = replace(whole.cases.schema, attributes=(declared,))
        ticks: np.ndarray = counts[rows, classes]
        cases = Cases(schema, [column], len(rows), classes.astype(np.int32), ticks)
        ranked = rank(cases, ONE_THREAD, whole.ticks)
        job = GrowingJob(ranked, settings, ThreadTeam(1), ONE_THREAD, len(rows) * STEPS_PER_VALUE)
        return cls.at_root(job, ranked.arena)

    def examine(self) -> Records:
        """Start the next pending node, and return each attribute's candidate split there."""
        self._make_room()
        self._run_stage(growing.START)
        self._run_stage(growing.EXAMINE)
        return self.growth.candidates

    def split(self) -> Tests:
        """Choose the examined node's test and queue its children. Returns all the tests so far."""
        self._run_stage(growing.SPLIT)
        self._run_stage(growing.PARTITION)
        return self._tests()

    def run(self) -> GrownPart:
        job, state = self.job, self.growth.state[0]
        while state["n_pending"]:
            if job.team.idle() and self._hand_over():
                continue
            self._make_room()
            n_before = state["n_nodes"]
            steps = self.growth.pending[state["n_pending"] - 1]["size"] * self._width
            if steps >= (SHARED_NODE_STEPS if job.team.idle() else HUGE_NODE_STEPS):
                self.examine()
                self.split()
            else:
                budget = SLICE_STEPS * (1 if job.team.threads > 1 else 10) // self._width
                self._call((growing.START, growing.PARTITION), 0, 1, budget)
            job.n_nodes += state["n_nodes"] - n_before
            self._check_size()
            job.finished += state["finished"] * job.settings.tick
            state["finished"] = 0
            job.workers.report("Growing", min(1.0, job.finished / job.ranked.ticks.total_weight))
        return GrownPart(self.nodes(), self._handed_over)

    def nodes(self) -> GrownNodes:
        nodes, size = self.growth.nodes, self.growth.state[0]["n_nodes"]
        counts = as_table(nodes.counts, size, len(self.growth.present))
        return GrownNodes(self._tests(), nodes.rank_above[:size], counts)

    def _tests(self) -> Tests:
        tests, state = self.growth.nodes.tests, self.growth.state[0]
        groups = tests.group_branch[: state["n_groups"]]
        return tests.take(slice(state["n_nodes"]))._replace(group_branch=groups)

    def _check_size(self) -> None:
        """Refuse a tree that would outgrow memory, and name the column with the most branches."""
        ranked = self.job.ranked
        if self.job.n_nodes <= most_nodes(ranked.cases):
            return
        tests = self._tests()
        branches = np.bincount(tests.attribute - NONE, tests.n_branches)[1:]
        if len(branches):  # else the thread that passed the limit is about to say so
            raise too_many_nodes(ranked.cases, ranked.attributes[branches.argmax()])

    def _run_stage(self, stage: int) -> None:
        """Run one stage of the node at hand, shared with the idle threads if it can be."""
        shared = stage == growing.EXAMINE or (
            stage == growing.PARTITION and self.job.ranked.table.listed.any()
        )
        parts = 1 + self.job.team.idle() if shared else 1
        self.scratch += [self._new_scratch() for _ in range(len(self.scratch), parts)]
        call = partial(self._call, (stage, stage), parts=parts, budget=0)
        others = [self.job.team.fork(partial(call, part)) for part in range(1, parts)]
        call(0)
        for other in others:
            self.job.team.join(other)

    def _make_room(self) -> None:
        growth, state = self.growth, self.growth.state[0]
        n_nodes, n_cells, n_groups, n_pending, n_spill = room_needed(growth, self.job.settings)
        nodes, size = growth.nodes, state["n_nodes"]
        if n_nodes > len(nodes.rank_above) or n_groups > len(nodes.tests.group_branch):
            groups = enlarged(nodes.tests.group_branch, n_groups, state["n_groups"])
            enlarge = partial(enlarged, needed=n_nodes, in_use=size)
            tests = nodes.tests.map_nodes(enlarge)._replace(group_branch=groups)
            counts = nodes.counts._replace(rows=enlarge(nodes.counts.rows))
            nodes = Nodes(tests, enlarge(nodes.rank_above), counts)
        if n_cells > len(nodes.counts.label):
            nodes = nodes._replace(counts=with_room(nodes.counts, n_cells))
        spill_top = growth.pending[state["n_pending"] - 1]["spill_top"]
        self.growth = growth._replace(
            nodes=nodes,
            pending=enlarged(growth.pending, n_pending, state["n_pending"]),
            spill=enlarged(growth.spill, n_spill, spill_top),
        )

    def _call(self, stages: tuple[int, int], part: int, parts: int, budget: int) -> None:
        job, table = self.job, self.job.ranked.table
        width = len(table.n_values)
        attributes = width * part // parts, width * (part + 1) // parts
        job.grow(self.growth, table, job.settings, self.scratch[part], stages, attributes, budget)

    def _hand_over(self) -> bool:
        """Hand the oldest pending nodes, up to about half the cases, to an idle thread."""
        growth, n_pending = self.growth, self.growth.state[0]["n_pending"]
        pending = growth.pending[:n_pending]
        sizes = pending["size"] * (pending["next_outcome"] == 0)
        wanted = (sizes > 0) & (2 * sizes.cumsum() - sizes < pending["size"].sum())
        given = np.flatnonzero(wanted[:-1])[:MOST_HANDED_ENTRIES]
        if sizes[given].sum() * self._width < LEAST_HANDED_STEPS:
            return False
        entries, table = pending[given], self.job.ranked.table
        roots, entries["node"] = entries["node"].copy(), np.arange(len(entries))
        spill = self._repacked(entries)
        handed = new_growth(table, growth.arena, len(growth.present), growth.spill_lines, entries)
        handed = handed._replace(spill=spill, exhausted_at=growth.exhausted_at.copy())
        future = self.job.team.fork(lambda: Grower(self.job, handed).run())
        self._handed_over.append((roots, future))
        pending[: n_pending - len(given)] = np.delete(pending, given)
        growth.state["n_pending"] -= len(given)
        return True

    def _repacked(self, entries: np.ndarray) -> Longs:
        """Copy these entries' spilled lines to a new spill area, and point the entries to it."""
        n_lines = self.growth.spill_lines
        sizes = entries["size"] * entries["spilled"] * n_lines
        entries["spill_top"] = sizes.cumsum()
        spill = np.empty(entries["spill_top"][-1] + 4 * n_lines * entries["size"].max(), np.int64)
        for index in np.flatnonzero(sizes):
            entry, start = entries[index], entries["spill_top"][index] - sizes[index]
            lines = [line_of(self.growth, entry, line) for line in range(n_lines)]
            np.concatenate(lines, out=spill[start : start + sizes[index]])
            entry["start"], entry["stride"] = start, entry["size"]
        return spill


def _joined(first: GrownPart, team: ThreadTeam) -> GrownNodes:
    """Wait for all the parts, and put their nodes in one list, with children after parents."""
    if not first.handed_over:
        return first.nodes
    parts, sites, start = [first], [], 0
    for part in parts:
        for roots, future in part.handed_over:
            parts.append(team.join(future))
            sites.append(start + roots)
        start += len(part.nodes.counts)
    all_tests, ranks, counts = zip(*(part.nodes for part in parts), strict=True)
    source, tests = graft_tests(all_tests, sites)
    return GrownNodes(tests, np.concatenate(ranks)[source], ByClass.joined(counts).take(source))
