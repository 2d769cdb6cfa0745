"""Trees of two-way tests, as compact trees and boosting grow them.

Where a column's gaps say something about the class, unknown is grown as a value of its own: one
more category, or a number beyond either end. The grower needs to know nothing of this.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.learn.tree.draft import Draft
from gainratio.learn.tree.grower import (
    grow_tree,
    settings_for,
)
from gainratio.learn.tree.layout import Settings
from gainratio.learn.tree.ranks import Ranked, rank
from gainratio.model.information import info
from gainratio.model.numeric import Flags, Floats
from gainratio.model.options import Options
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import with_groups
from gainratio.model.tree.groups import packed

TELLING_BITS = 2
"""For each class but one. Gaps that fall at random gain 0.72 bits for each, on average."""
MOST_ROWS_GROWN_IN_FULL = 30_000
"""With more, growth heeds `max_leaves`. With fewer, a risk tree's teacher needs the whole tree."""
LIGHT_PART = 0.25
"""A node is light if it weighs less than this part of the root's errors over `max_leaves`."""
LOW, HIGH = 0, 1
"""The branch of a threshold that takes unknown values."""


@dataclass(frozen=True, eq=False)
class TwoWayGrower:
    """Cases that are sorted once, for any number of trees."""

    schema: Schema
    ranked: Ranked
    """Its cases have the filled columns, and a second column for each filled number."""
    origin: list[int]
    """For each of those columns, its attribute in `schema`."""
    gaps_go: list[int]
    """For each, LOW or HIGH if it is filled, else NONE. A category's extra value is HIGH."""
    constrained_worth: float = 1.0
    """Below 1, tests on constrained attributes are put off until the others have less to say."""

    @classmethod
    def of(cls, cases: Cases, workers: Workers) -> "TwoWayGrower":
        totals = cases.class_weights()
        fills = [
            (attribute, *fill)
            for attribute, pair in enumerate(
                zip(cases.schema.attributes, cases.columns, strict=True)
            )
            for fill in _filled(*pair, cases, totals)
        ]
        origin, attributes, columns, gaps_go = zip(*fills, strict=True)
        filled = replace(
            cases, schema=replace(cases.schema, attributes=attributes), columns=columns
        )
        return cls(cases.schema, rank(filled, workers), list(origin), list(gaps_go))

    @cached_property
    def gaps_apart_at(self) -> list[float]:
        """For each filled number, the threshold of the cut between its gaps and all its values."""
        cases, thresholds = self.ranked.cases, [np.nan] * len(self.origin)
        for index, side in enumerate(self.gaps_go):
            if side == LOW:
                thresholds[index - 1 : index + 1] = cases.column(index).max(), -np.inf
        return thresholds

    def grow(
        self, weights: Floats, options: Options, workers: Workers, *, collapses: bool = True
    ) -> Draft:
        """Grow a tree from the cases with these weights."""
        settings = settings_for(self.ranked, options)
        settings = settings._replace(
            grouping=True,
            two_way=True,
            collapses=collapses,
            constrained_worth=self.constrained_worth,
        )
        if options.max_leaves and self.ranked.cases.n_rows > MOST_ROWS_GROWN_IN_FULL:
            return self._grow_top(weights, settings, options.max_leaves, workers)
        return grow_tree(self.ranked, self.ranked.arena_for(weights), settings, workers)

    def _grow_top(
        self, weights: Floats, settings: Settings, most_leaves: int, workers: Workers
    ) -> Draft:
        """Grow only the part of a tree that a pruning to `most_leaves` has use for.

        No such pruning is as deep as it has leaves, and a light node has few errors to save. But
        if the tree leaves few errors in all, then those matter, and it is grown again with them.
        """
        ranked = self.ranked
        settings = settings._replace(max_depth=min(settings.max_depth, most_leaves - 1))
        totals = np.zeros(len(self.schema.classes), np.int64)
        np.add.at(totals, ranked.cases.classes, ranked.ticks.of_each(weights))
        few = int(totals.sum() - totals.max()) // most_leaves
        if (light := int(LIGHT_PART * few)) > settings.least_split:
            early = settings._replace(least_split=light)
            draft = grow_tree(ranked, ranked.arena_for(weights), early, workers)
            errors = draft.counts.sums() - draft.counts.maxima()
            if errors[draft.tests.attribute == NONE].sum() >= few:
                return draft
        return grow_tree(ranked, ranked.arena_for(weights), settings, workers)

    def to_tree(self, draft: Draft) -> Tree:
        """Convert a draft to a tree that tests the real columns."""
        tree = self._with_gaps_apart(draft).to_tree()
        tests, tables = tree.tests, []
        unknown_branch = np.array([*self.gaps_go, NONE], np.int32)[tests.attribute]
        is_cut = ~np.isnan(tests.threshold)
        is_grouped = tests.group_start != NONE
        for node in np.flatnonzero(~is_cut & (is_grouped | (unknown_branch != NONE))).tolist():
            table = tests.group_table(node) if is_grouped[node] else _BY_VALUE
            if unknown_branch[node] != NONE:
                table, unknown_branch[node] = table[:-1], table[-1]
            tables.append((node, packed(table)))
        tests = with_groups(tests, tables)._replace(
            attribute=np.array([*self.origin, NONE], np.int32)[tests.attribute],
            unknown_branch=unknown_branch,
        )
        return replace(tree, tests=tests)

    def _with_gaps_apart(self, draft: Draft) -> Draft:
        """Rewrite each cut that only sets the gaps apart as `<= inf`, to hold for any value."""
        indices = np.array([*self.ranked.attributes, NONE])[draft.tests.attribute]
        values = draft.threshold_values.copy()
        nodes = np.flatnonzero(values == np.array([*self.gaps_apart_at, np.nan])[indices])
        if not len(nodes):
            return draft
        values[nodes] = np.inf
        nodes = nodes[np.array(self.gaps_go)[indices[nodes]] == LOW]
        attribute = draft.tests.attribute.copy()
        attribute[nodes] -= 1  # to the HIGH column, and so the branches are swapped
        order, first = np.arange(draft.size), draft.tests.first_child[nodes]
        order[first], order[first + 1] = first + 1, first
        tests = draft.tests._replace(attribute=attribute)
        tests = tests.take(order)
        estimate = None if draft.estimate is None else draft.estimate[order]
        mirrored = replace(
            draft,
            counts=draft.counts.take(order),
            threshold_values=values[order],
            estimate=estimate,
        )
        return mirrored.reshaped(tests)


_BY_VALUE = np.arange(2, dtype=np.int32)


def _filled(
    attribute: Attribute, column: Column | None, cases: Cases, totals: Floats
) -> list[tuple[Attribute, Column | None, int]]:
    if column is None or attribute.kind is Kind.IGNORED:
        return [(attribute, column, NONE)]
    gaps = np.isnan(column) if attribute.is_continuous else column == UNKNOWN_CODE
    # Gaps could not be told from infinities.
    if not _are_telling(gaps, cases, totals) or np.isinf(column).any():
        return [(attribute, column, NONE)]
    if attribute.is_continuous:
        ends = (np.inf, HIGH), (-np.inf, LOW)
        return [(attribute, np.where(gaps, end, column), side) for end, side in ends]
    codes = np.where(gaps, np.int32(len(attribute.values)), column)
    return [(replace(attribute, values=(*attribute.values, "")), codes, HIGH)]


def _are_telling(gaps: Flags, cases: Cases, totals: Floats) -> bool:
    if not gaps.any():
        return False
    rows = np.flatnonzero(gaps)
    unknown = np.bincount(cases.classes[rows], cases.weights[rows], len(totals)).astype(np.float64)
    gain = info(totals) - info(np.maximum(totals - unknown, 0)) - info(unknown)
    return bool(gain > TELLING_BITS * max(1, int(np.count_nonzero(totals)) - 1))
