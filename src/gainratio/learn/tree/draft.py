"""A tree while it is being learned, and its conversion to a fitted `Tree`."""

from dataclasses import dataclass, replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.learn.tree.grower_kernels import label_nodes
from gainratio.learn.tree.rank_kernels import find_thresholds
from gainratio.learn.tree.ranks import Ranked, has_negative_zero
from gainratio.model.by_class import ByClass
from gainratio.model.float32 import as_printed
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.edit import cut_tests, renumber, with_groups
from gainratio.model.tree.groups import packed

STEPS_PER_THRESHOLD = 10


@dataclass(frozen=True, eq=False)
class Draft:
    """Nodes in the kernels' terms: their numbering of attributes, ranks, and weights in ticks."""

    ranked: Ranked
    tests: Tests
    counts: ByClass
    threshold_values: Floats
    estimate: Longs | None = None

    @property
    def size(self) -> int:
        return len(self.counts)

    def with_leaves_at(self, nodes: np.ndarray) -> "Draft":
        """The tree cut back at some nodes, given by number or as a mask."""
        return self.reshaped(cut_tests(self.tests, nodes))

    def reshaped(self, tests: Tests, origin: Ints | None = None) -> "Draft":
        """The tree that is left with these tests, each taken from its node in `origin`."""
        order, tests = renumber(tests)
        values = self.threshold_values[order if origin is None else origin[order]]
        return Draft(
            self.ranked,
            tests,
            self.counts.take(order),
            np.where(np.isnan(tests.threshold), np.nan, values),
            None if self.estimate is None else self.estimate[order],
        )

    def to_tree(self, skips_empty: bool = False) -> Tree:
        ranked, tick = self.ranked, self.ranked.ticks.tick
        attribute = np.array([*ranked.attributes, NONE], np.int32)[self.tests.attribute]
        label, errors = np.empty(self.size, np.int32), np.empty(self.size, np.int64)
        counts, tie = self.counts, ranked.ticks.tie
        find_labels = label_nodes.for_steps(self.size + len(counts.label))
        find_labels(
            self.tests.parents(), counts.start, counts.label, counts.value, tie, label, errors
        )
        if self.estimate is not None:
            errors = self.estimate
        return Tree(
            self.tests._replace(attribute=attribute, threshold=self.threshold_values),
            counts.with_values(counts.value * tick),
            label,
            np.where(attribute == NONE, errors * tick, 0.0),
            skips_empty=skips_empty,
        )


def with_thresholds(draft: Draft, rank_above: Ints, workers: Workers) -> Draft:
    """Move each threshold from the value below its cut up to the training value that serves."""
    ranked, tests = draft.ranked, draft.tests
    ranks, values = tests.threshold.copy(), tests.threshold.copy()
    cuts = (ranks >= 0).nonzero()[0]
    tested = tests.attribute[cuts]
    cuts, n_cuts = cuts[tested.argsort()], np.bincount(tested)
    attributes, ends = n_cuts.nonzero()[0], n_cuts.cumsum()
    declared = ranked.cases.schema.attributes
    find = find_thresholds.for_steps(len(cuts) * STEPS_PER_THRESHOLD)

    def resolve(attribute: int) -> None:
        nodes = cuts[ends[attribute] - n_cuts[attribute] : ends[attribute]]
        distinct = ranked.distinct_values(attribute)
        has_zero = find(distinct, nodes, rank_above, ranked.is_part, ranks, values)
        if declared[ranked.attributes[attribute]].is_float32 and not ranked.is_part:
            # A value that prints as the cut's very middle may lie just above it in 32 bits.
            low, high = tests.threshold[nodes].astype(np.intp), rank_above[nodes]
            found, printed = ranks[nodes].astype(np.intp), distinct.copy()
            near = np.concatenate((low, found, found + 1, high), dtype=np.intp)
            printed[near], ranks[nodes] = as_printed(distinct[near]), low
            has_zero = find(printed, nodes, rank_above, False, ranks, values)
            values[nodes] = distinct[ranks[nodes].astype(np.intp)]
        if has_zero and has_negative_zero(ranked.column(attribute)):
            values[nodes[values[nodes] == 0]] = -0.0

    steps = int(np.count_nonzero(ranked.table.listed[attributes])) * ranked.cases.n_rows
    workers.map(resolve, attributes.tolist(), steps)
    return replace(draft, tests=tests._replace(threshold=ranks), threshold_values=values)


def trim_groups(draft: Draft) -> Draft:
    """Take from each group test's last branch the values that cannot reach it."""
    tests = draft.tests
    if not len(tests.group_branch):
        return draft
    tests, tables = tests._replace(n_branches=tests.n_branches.copy()), {}
    attributes, starts = tests.attribute.tolist(), tests.group_start.tolist()
    pending: list[tuple[int, dict[int, Flags]]] = [(0, {})]
    while pending:
        node, reaching = pending.pop()
        attribute, first = attributes[node], int(tests.first_child[node])
        table = None
        if starts[node] != NONE:
            table = tests.group_table(node)
            if attribute in reaching:
                last = tests.n_branches[node] - 1
                table[(table == last) & ~reaching[attribute]] = NONE
                if last not in table and last != tests.unknown_branch[node]:
                    tests.n_branches[node] = last
            tables[node] = packed(table)
        for branch in range(tests.n_branches[node]):
            if attributes[first + branch] != NONE:
                below = reaching if table is None else {**reaching, attribute: table == branch}
                pending.append((first + branch, below))
    return draft.reshaped(with_groups(tests, sorted(tables.items())))
