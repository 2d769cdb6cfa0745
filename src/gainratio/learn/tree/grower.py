"""The one grower: it runs the kernels in short slices and keeps every thread fed."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import ThreadTeam, Workers
from gainratio.learn.tree import grower_kernels as growing
from gainratio.learn.tree.draft import Draft, tidy, with_thresholds
from gainratio.learn.tree.draft_kernels import collapse
from gainratio.learn.tree.grower_kernels import COLLAPSE_SLACK
from gainratio.learn.tree.growth import NEVER, Growth, Nodes, line_of, room_needed
from gainratio.learn.tree.layout import RankTable, Settings
from gainratio.learn.tree.ranks import Ranked
from gainratio.learn.tree.workspace import enlarged, new_growth, new_scratch
from gainratio.model.numeric import Longs
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tests

SLICE_STEPS = 400_000
"""Cases times attributes in one call: about a millisecond, so an idle thread never waits long."""
LEAST_GIFT_STEPS = 10_000
SHARED_NODE_STEPS = 300_000
"""From this size, the threads share a node's attributes if there is no other node to give them."""
HUGE_NODE_STEPS = 20_000_000
"""From this size, a node is done stage by stage, to heed Ctrl-C."""
MOST_ENTRIES_GIVEN = 256
STEPS_PER_VALUE = 25
"""About how often the interpreter's loops would come round for each value in a small table."""


def settings_for(ranked: Ranked, options: Options) -> Settings:
    ticks, id3 = ranked.ticks, options.algorithm == "id3"
    return Settings(
        tick=ticks.tick,
        shift=ticks.shift,
        tie=ticks.tie,
        min_cases=0 if id3 else ticks.of(options.min_cases),
        max_depth=NEVER if options.max_depth is None else min(options.max_depth, NEVER),
        by_ratio=options.criterion == "gain_ratio" and not id3,
        grouping=options.group_values and not id3,
        id3=id3,
        thorough=False,
    )


def grow_tree(ranked: Ranked, arena: Longs, settings: Settings, workers: Workers) -> Draft:
    """Grow and collapse a tree from the cases in `arena`, whose lines are used up."""
    steps = arena.shape[1] * len(ranked.attributes) * STEPS_PER_VALUE
    by_classes = max(1, len(ranked.cases.schema.classes) // 4)
    with ThreadTeam(workers.threads_for(steps / 2)) as team:
        job = Job.of(ranked, settings, team, workers, steps * by_classes)
        nodes = _joined(Grower.at_root(job, arena).run(), team)
    return finished_draft(ranked, nodes, settings, workers)


def finished_draft(ranked: Ranked, nodes: Nodes, settings: Settings, workers: Workers) -> Draft:
    if not settings.id3:
        slack = ranked.ticks.of(COLLAPSE_SLACK) + settings.tie
        errors = np.empty(len(nodes.counts), np.int64)
        collapse.for_steps(nodes.counts.size)(nodes.tests, nodes.counts, slack, errors)
    order, label, tests = tidy(ranked, nodes.tests, nodes.counts)
    draft = Draft(ranked, tests, nodes.counts.take(order, axis=0), label, tests.threshold)
    return with_thresholds(draft, nodes.rank_above.take(order), workers)


@dataclass
class Job:
    """What the threads that grow one tree share."""

    ranked: Ranked
    table: RankTable
    settings: Settings
    team: ThreadTeam
    workers: Workers
    grow: Callable[..., None]
    finished: float = 0

    @classmethod
    def of(
        cls, ranked: Ranked, settings: Settings, team: ThreadTeam, workers: Workers, steps: float
    ) -> "Job":
        table = ranked.table
        if settings.grouping:
            table = table._replace(averaged=np.ones_like(table.averaged))
        return cls(ranked, table, settings, team, workers, growing.grow.for_steps(steps))


class Part(NamedTuple):
    """Subtrees that one thread grew. Its first nodes are their roots."""

    nodes: Nodes
    gifts: list[tuple[Longs, "Future[Part]"]]
    """Nodes that it left to other threads, and the parts whose roots they are."""


class Grower:
    def __init__(self, job: Job, growth: Growth, n_cases: int) -> None:
        self.job, self.growth = job, growth
        self._new_scratch = partial(new_scratch, job.table, n_cases, len(growth.present))
        self.scratch = [self._new_scratch()]
        self._gifts: list[tuple[Longs, Future[Part]]] = []
        self._width = max(1, len(job.table.n_values))

    @classmethod
    def at_root(cls, job: Job, arena: Longs) -> "Grower":
        n_cases = arena.shape[1]
        growth = new_growth(job.ranked, arena.reshape(-1), n_cases, 1)
        growth.pending[0]["size"] = growth.pending[0]["stride"] = n_cases
        growth.state["n_pending"] = 1
        return cls(job, growth, n_cases)

    def run(self) -> Part:
        job, state = self.job, self.growth.state[0]
        while state["n_pending"]:
            if job.team.idle() and self._give_away():
                continue
            self.make_room()
            steps = self.growth.pending[state["n_pending"] - 1]["size"] * self._width
            if steps >= (SHARED_NODE_STEPS if job.team.idle() else HUGE_NODE_STEPS):
                for stage in growing.TAKE_UP, growing.OFFER, growing.SPLIT, growing.PARTITION:
                    self.run_stage(stage)
            else:
                budget = SLICE_STEPS * (1 if job.team.threads > 1 else 10) // self._width
                self._call((growing.TAKE_UP, growing.PARTITION), 0, 1, budget)
            job.finished += state["finished"] * job.settings.tick
            state["finished"] = 0
            job.workers.report("Growing", min(1.0, job.finished / job.ranked.ticks.total_weight))
        return Part(self.nodes(), self._gifts)

    def nodes(self) -> Nodes:
        (tests, rank_above, counts), state = self.growth.nodes, self.growth.state[0]
        size, groups = state["n_nodes"], tests.group_branch[: state["n_groups"]]
        tests = Tests._make([*(field[:size] for field in tests[:-1]), groups])
        return Nodes(tests, rank_above[:size], counts[:size])

    def run_stage(self, stage: int) -> None:
        """One stage of the node at hand, shared with the idle threads if it can be."""
        shared = stage == growing.OFFER or (
            stage == growing.PARTITION and self.job.table.listed.any()
        )
        parts = 1 + self.job.team.idle() if shared else 1
        self.scratch += [self._new_scratch() for _ in range(len(self.scratch), parts)]
        call = partial(self._call, (stage, stage), parts=parts, budget=0)
        others = [self.job.team.fork(partial(call, part)) for part in range(1, parts)]
        call(0)
        for other in others:
            self.job.team.join(other)

    def make_room(self) -> None:
        growth, state = self.growth, self.growth.state[0]
        n_nodes, n_groups, n_pending, n_spill = room_needed(growth, self.job.settings)
        nodes, size = growth.nodes, state["n_nodes"]
        if n_nodes > len(nodes.counts) or n_groups > len(nodes.tests.group_branch):
            groups = enlarged(nodes.tests.group_branch, n_groups, state["n_groups"])
            tests = Tests._make([*(enlarged(f, n_nodes, size) for f in nodes.tests[:-1]), groups])
            nodes = Nodes(tests, *(enlarged(field, n_nodes, size) for field in nodes[1:]))
        spill_top = growth.pending[state["n_pending"] - 1]["spill_top"]
        self.growth = growth._replace(
            nodes=nodes,
            pending=enlarged(growth.pending, n_pending, state["n_pending"]),
            spill=enlarged(growth.spill, n_spill, spill_top),
        )

    def _call(self, stages: tuple[int, int], part: int, parts: int, budget: int) -> None:
        job, width = self.job, len(self.job.table.n_values)
        attributes = width * part // parts, width * (part + 1) // parts
        job.grow(
            self.growth, job.table, job.settings, self.scratch[part], stages, attributes, budget
        )

    def _give_away(self) -> bool:
        """Hand the oldest pending nodes, up to about half the cases, to an idle thread."""
        growth, n_pending = self.growth, self.growth.state[0]["n_pending"]
        pending = growth.pending[:n_pending]
        sizes = pending["size"] * (pending["next_way"] == 0)
        wanted = (sizes > 0) & (2 * sizes.cumsum() - sizes < pending["size"].sum())
        given = np.flatnonzero(wanted[:-1])[:MOST_ENTRIES_GIVEN]
        if sizes[given].sum() * self._width < LEAST_GIFT_STEPS:
            return False
        entries, n_cases = pending[given], int(sizes[given].max())
        gift = new_growth(self.job.ranked, growth.home, n_cases, len(entries))
        gift = gift._replace(spill=self._repacked(entries), spent_at=growth.spent_at.copy())
        roots, entries["node"] = entries["node"].copy(), np.arange(len(entries))
        gift.pending[: len(entries)], gift.state["n_pending"] = entries, len(entries)
        self._gifts.append(
            (roots, self.job.team.fork(lambda: Grower(self.job, gift, n_cases).run()))
        )
        pending[: n_pending - len(given)] = np.delete(pending, given)
        growth.state["n_pending"] -= len(given)
        return True

    def _repacked(self, entries: np.ndarray) -> Longs:
        """A new spill area with these entries' spilled lines, to which they are then pointed."""
        n_lines = self.growth.spill_lines
        sizes = entries["size"] * entries["spilled"] * n_lines
        entries["spill_top"] = sizes.cumsum()
        spill = np.empty(entries["spill_top"][-1] + 4 * n_lines * entries["size"].max(), np.int64)
        for place in np.flatnonzero(sizes):
            entry, start = entries[place], entries["spill_top"][place] - sizes[place]
            lines = [line_of(self.growth, entry, line) for line in range(n_lines)]
            np.concatenate(lines, out=spill[start : start + sizes[place]])
            entry["start"], entry["stride"] = start, entry["size"]
        return spill


def _joined(first: Part, team: ThreadTeam) -> Nodes:
    """Wait for all the parts, and put their nodes in one list, with children after parents."""
    parts, links, size, n_groups = [first], [], len(first.nodes.counts), 0
    if not first.gifts:
        return first.nodes
    start = 0
    for nodes, gifts in parts:
        for roots, gift in gifts:
            parts.append(team.join(gift))
            links.append((roots + start, np.arange(size, size + len(roots))))
            size += len(parts[-1].nodes.counts)
        nodes.tests.first_child[:] += start
        if n_groups:
            nodes.tests.group_start[nodes.tests.group_start != NONE] += n_groups
        start, n_groups = start + len(nodes.counts), n_groups + len(nodes.tests.group_branch)
    by_part = ((*nodes.tests, nodes.rank_above, nodes.counts) for nodes, _ in parts)
    *by_node, groups, rank_above, counts = map(np.concatenate, zip(*by_part, strict=True))
    for stubs, roots in reversed(links):
        for field in (*by_node, rank_above, counts):
            field[stubs] = field[roots]
    return Nodes(Tests._make([*by_node, groups]), rank_above, counts)
