"""Each attribute's candidate test at any node, as the grower finds and judges it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import ThreadTeam
from gainratio.learn.editing.descent import Reach
from gainratio.learn.ordered import as_groups
from gainratio.learn.trace.growing import VERDICTS, WITHOUT_FIGURES
from gainratio.learn.train import Training
from gainratio.learn.tree.examining import is_grouped
from gainratio.learn.tree.grower import (
    STEPS_PER_VALUE,
    Grower,
    GrowingJob,
    GrownNodes,
    draft_of,
    settings_for,
)
from gainratio.learn.tree.growth import NEVER
from gainratio.learn.tree.layout import Record, Records
from gainratio.learn.tree.ranks import rank
from gainratio.learn.tree.splits.candidates import EXHAUSTED, choose_test, score_of
from gainratio.learn.tree.two_way import TwoWayGrower
from gainratio.model.by_class import ByClass
from gainratio.model.fitted import as_printed
from gainratio.model.numeric import TIE
from gainratio.model.trace import Verdict
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.edit import stump_tests

TWO_WAY = ("compact", "risk")


class Offer(NamedTuple):
    """An attribute's best test at a node."""

    attribute: int
    stump: Tree
    """A tree of that one test. Its counts mean nothing."""
    gain: float
    gain_ratio: float
    verdict: Verdict


class Examiner:
    """Holds the cases sorted once, and runs the grower on those of any one node."""

    def __init__(self, training: Training) -> None:
        cases, workers = training.weighted, training.workers
        self._schema, self._workers = training.cases.schema, workers
        is_two_way, width = training.options.algorithm in TWO_WAY, len(cases.columns)
        if is_two_way:
            self._grower = TwoWayGrower.of(cases, workers)
        else:  # with no column filled, it only converts drafts
            ranked = rank(cases, workers)
            self._grower = TwoWayGrower(cases.schema, ranked, list(range(width)), [NONE] * width)
        self._ranked = self._grower.ranked
        self._origin = [self._grower.origin[at] for at in self._ranked.attributes]
        settings = settings_for(self._ranked, training.options)
        self._settings = settings._replace(
            thorough=True,
            max_depth=NEVER,
            grouping=settings.grouping or is_two_way,
            two_way=is_two_way,
        )

    def has_telling_gaps(self, attribute: int) -> bool:
        """Whether the learner gives this attribute's gaps a branch, rather than divide them."""
        return self._grower.gaps_go[self._grower.origin.index(attribute)] != NONE

    def offers(self, reach: Reach, only: int | None = None) -> list[Offer]:
        """The offer of each attribute that has one, or of one: the chosen, then the best first."""
        indices = [at for at, origin in enumerate(self._origin) if only in (None, origin)]
        records = self._examined(reach, indices)
        winner = choose_test(records, self._ranked.table, self._settings)

        def standing(index: int) -> tuple[bool, float]:
            record = records[index]
            merit = score_of(record, self._settings) if record["split_info"] > 0 else -math.inf
            return index != winner, -round(merit, 9)

        best: dict[int, int] = {}  # a number with telling gaps has a column for either side
        offering = (at for at in indices if records[at]["verdict"] not in WITHOUT_FIGURES)
        for index in sorted(offering, key=standing):
            best.setdefault(self._origin[index], index)

        def offer(index: int) -> Offer:
            record = records[index]
            gain, split = float(record["gain"]), float(record["split_info"])
            verdict = Verdict.CHOSEN if index == winner else VERDICTS[int(record["verdict"])]
            stump = self._stump(reach, index, record)
            return Offer(
                self._origin[index], stump, gain, gain / split if split > TIE else 0.0, verdict
            )

        return self._workers.map(offer, list(best.values()), self._ranked.cases.n_rows * len(best))

    def _examined(self, reach: Reach, indices: Sequence[int]) -> Records:
        ranked, weights = self._ranked, np.zeros(self._ranked.cases.n_rows)
        weights[reach.rows] = reach.weights
        steps = ranked.cases.n_rows * len(ranked.attributes) * STEPS_PER_VALUE
        with ThreadTeam(self._workers.threads_for(steps / 2)) as team:
            job = GrowingJob(ranked, self._settings, team, self._workers, steps)
            grower = Grower.at_root(job, ranked.arena_for(weights))
            grower.growth.candidates["verdict"] = EXHAUSTED  # a final node is not examined
            grower.growth.exhausted_at[:] = -1  # above the root
            grower.growth.exhausted_at[indices] = NEVER
            return grower.examine()

    def _stump(self, reach: Reach, index: int, record: Record) -> Tree:
        table = self._ranked.table
        if table.continuous[index]:
            tests = stump_tests(index, 2, record["low"])
        elif is_grouped(table, self._settings, index):
            tests = self._grouped(reach, index)
        else:
            tests = stump_tests(index, table.n_values[index])
        size = len(tests.attribute)
        rank_above, counts = np.full(size, record["high"], np.int32), np.ones((size, 1), np.int64)
        nodes = GrownNodes(tests, rank_above, ByClass.of(counts))
        stump = self._grower.to_tree(draft_of(self._ranked, nodes, self._workers)[1])
        printed = as_printed(stump, self._schema)
        assert isinstance(printed, Tree)
        return as_groups(printed, self._schema)

    def _grouped(self, reach: Reach, index: int) -> Tests:
        """Group the values again, as the grower keeps only the winner's groups."""
        ranked, n_values = self._ranked, int(self._ranked.table.n_values[index])
        outcomes = ranked.column(index)[reach.rows].astype(np.int32) + 1
        ticks = ranked.ticks.of_each(reach.counts(ranked.cases, outcomes, n_values + 1))
        grower = Grower.on_counts(ranked, index, np.arange(n_values * 1.0), ticks, self._settings)
        grower.examine()
        tests = grower.split()
        if tests.attribute[0] == NONE:
            return stump_tests(index, n_values)
        return stump_tests(index, tests.n_branches[0], groups=tests.group_table(0))
