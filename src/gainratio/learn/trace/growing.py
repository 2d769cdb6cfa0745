"""Each attribute's candidate split at a node, with the branch counts behind it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import ThreadTeam, Workers
from gainratio.data.cases import Cases
from gainratio.learn.tree.draft import tidy
from gainratio.learn.tree.draft_kernels import threshold_limit
from gainratio.learn.tree.grower import STEPS_PER_VALUE, Grower, Job, finished_draft, settings_for
from gainratio.learn.tree.grower_kernels import OFFER, PARTITION, SPLIT, TAKE_UP
from gainratio.learn.tree.layout import Record, Records, Settings
from gainratio.learn.tree.ranks import Ranked, rank
from gainratio.learn.tree.splits import candidates as verdicts
from gainratio.learn.tree.splits.candidates import average_gain
from gainratio.learn.tree.splits.cuts import cut_cost
from gainratio.measures import information_gain, split_information
from gainratio.model.conditions import Condition
from gainratio.model.information import info
from gainratio.model.numeric import TIE, Flags, Floats, Longs
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.trace import Candidate, Subset, Verdict
from gainratio.model.tree import Tree
from gainratio.model.wording import condition_text


class Watched(NamedTuple):
    tree: Tree
    """Before collapse."""
    offers: dict[int, tuple[Records, float]]
    """For each node that was taken up: the offers, with their verdicts, and their average gain."""
    averaged: Flags


def watch_growing(ranked: Ranked, settings: Settings, workers: Workers) -> Watched:
    steps = ranked.cases.n_rows * len(ranked.attributes) * STEPS_PER_VALUE
    seen: dict[int, tuple[Records, float]] = {}
    with ThreadTeam(workers.threads_for(steps / 2)) as team:
        job = Job.of(ranked, settings._replace(thorough=True), team, workers, steps)
        grower = Grower.at_root(job, ranked.arena.copy())
        while grower.growth.state[0]["n_pending"]:
            grower.make_room()
            grower.run_stage(TAKE_UP)
            grower.run_stage(OFFER)
            node, offers = int(grower.growth.current[0]["node"]), grower.growth.offers
            average = float(average_gain(offers, job.table.averaged))
            grower.run_stage(SPLIT)
            # A test with very many branches is taken up again for each wave of its children.
            seen.setdefault(node, (offers.copy(), average))
            grower.run_stage(PARTITION)
    nodes = grower.nodes()
    order = tidy(ranked, nodes.tests, nodes.counts)[0].tolist()
    uncollapsed = finished_draft(ranked, nodes, settings._replace(id3=True), workers)
    by_node = {node: seen[old] for node, old in enumerate(order) if old in seen}
    return Watched(uncollapsed.to_tree(), by_node, job.table.averaged)


_VERDICTS = {
    verdicts.OFFERED: Verdict.BEATEN,
    verdicts.SPENT: Verdict.SMALL_BRANCHES,
    verdicts.NO_CUT: Verdict.NO_CUT,
    verdicts.COST_EXCEEDS_GAIN: Verdict.CUT_COST,
    verdicts.NO_GROUPING: Verdict.NO_GROUPING,
    verdicts.BELOW_AVERAGE: Verdict.BELOW_AVERAGE,
    verdicts.TINY_SPLIT: Verdict.TINY_SPLIT,
    verdicts.NO_AVERAGE: Verdict.NO_AVERAGE,
}
_WITHOUT_FIGURES = (verdicts.SPENT, verdicts.NO_CUT, verdicts.NO_GROUPING)


def subset_of(schema: Schema, conditions: Sequence[Condition], counts: Floats) -> Subset:
    held = {c: weight for c, weight in zip(schema.classes, counts.tolist(), strict=True) if weight}
    entropy = max(0.0, info((counts[counts > 0] / sum(held.values())).tolist()))
    return Subset(tuple(condition_text(schema, c) for c in conditions), held, entropy)


class Part(NamedTuple):
    """A node's cases."""

    cases: Cases
    rows: Longs | slice
    classes: np.ndarray
    weights: Floats

    @classmethod
    def whole(cls, cases: Cases) -> "Part":
        classes = cases.classes.astype(np.min_scalar_type(-len(cases.schema.classes)))
        return cls(cases, slice(None), classes, cases.weights)

    def column(self, attribute: int) -> np.ndarray:
        return self.cases.column(attribute)[self.rows]

    def counts(self, branch: np.ndarray, n_branches: int) -> Floats:
        """By branch, then class. The first row is for branch -1, the cases that lack the value."""
        n_classes = len(self.cases.schema.classes)
        counts = np.zeros((n_branches + 1, n_classes))
        # Narrow numbers, since fresh pages for wide ones would cost more than the counting.
        cells = np.multiply(branch, n_classes, dtype=np.min_scalar_type(-counts.size - 1))
        cells += self.classes
        cells += n_classes
        np.add.at(counts.reshape(-1), cells, self.weights)
        return counts

    def branches(self, conditions: Sequence[Condition]) -> np.ndarray:
        """The branch that each case takes at a test, or -1 if it lacks the value."""
        attribute, threshold = conditions[0].attribute, conditions[0].up_to
        column = self.column(attribute)
        if threshold is not None:
            return (column > threshold).view(np.int8) - np.isnan(column)
        by_value = np.full(len(self.cases.schema.attributes[attribute].values) + 1, -1)
        for branch, condition in enumerate(conditions):
            by_value[list(condition.values or ())] = branch
        return by_value[column]

    def divided(
        self, conditions: Sequence[Condition], children: range, wanted: Sequence[bool]
    ) -> Iterator[tuple[int, "Part"]]:
        if not any(wanted):
            return
        branches, rows = self.branches(conditions), self.rows
        sizes, unknown = self.counts(branches, len(conditions))[1:].sum(axis=1), branches < 0
        for branch in np.flatnonzero(wanted).tolist():
            taken = np.flatnonzero((branches == branch) | unknown)
            weights = self.weights[taken] * np.where(unknown[taken], sizes[branch] / sizes.sum(), 1)
            own = taken if isinstance(rows, slice) else rows[taken]
            yield children[branch], Part(self.cases, own, self.classes[taken], weights)


class Examiner:
    def __init__(self, ranked: Ranked, options: Options, workers: Workers) -> None:
        self.ranked, self.schema, self.workers = ranked, ranked.cases.schema, workers
        self._options, self._settings = options, settings_for(ranked, options)
        self._distinct = cache(ranked.distinct_values)

    def candidates(
        self, part: Part, watched: Watched, node: int, path: Sequence[Condition]
    ) -> tuple[dict[str, Candidate], float | None]:
        """Every attribute's, by name, and the average gain if one is used."""
        (offers, average), attributes = watched.offers[node], self.ranked.attributes
        by_ratio, winner = self._settings.by_ratio, int(watched.tree.tests.attribute[node])
        above = {c.attribute for c in path if c.values is not None and not c.grouped}

        def examine(place: int) -> Candidate:
            if attributes[place] in above:
                name = self.schema.attributes[attributes[place]].name
                return Candidate(name, Verdict.TESTED_ABOVE)
            candidate = self._candidate(part, place, offers[place])
            return replace(candidate, many_valued=by_ratio and not watched.averaged[place])

        steps = len(part.weights) * len(attributes)
        found = self.workers.map(examine, range(len(attributes)), steps)
        if not watched.tree.is_leaf(node):
            worth = [(c.gain_ratio if by_ratio else c.gain) or 0.0 for c in found]
            best = attributes.index(winner)
            for place, candidate in enumerate(found):
                if candidate.verdict is Verdict.BEATEN and worth[place] >= worth[best] - TIE:
                    verdict = Verdict.CHOSEN if place == best else Verdict.TIED
                    found[place] = replace(candidate, verdict=verdict)
        used = by_ratio and not math.isnan(average)
        return {candidate.attribute: candidate for candidate in found}, average if used else None

    def _candidate(self, part: Part, place: int, offer: Record) -> Candidate:
        index, verdict = self.ranked.attributes[place], int(offer["verdict"])
        attribute = self.schema.attributes[index]
        candidate = Candidate(attribute.name, _VERDICTS[verdict])
        if attribute.is_continuous:
            if verdict in _WITHOUT_FIGURES:
                return replace(candidate, verdict=_why_no_cut(part.column(index)))
            threshold, n_cuts = self._threshold(place, offer), int(offer["n_cuts"])
            conditions = [Condition(index, up_to=threshold), Condition(index, above=threshold)]
            counts = part.counts(part.branches(conditions), 2)
            unknown, counts = counts[0], counts[1:]
            cost = cut_cost(n_cuts, self._settings) / float(part.weights.sum())
            candidate = replace(candidate, threshold=threshold, n_cuts=n_cuts, cut_cost=cost)
        else:
            counts = part.counts(part.column(index), len(attribute.values))
            held = np.flatnonzero(counts[1:].any(axis=1)).tolist()
            if len(held) < 2:
                return replace(
                    candidate, verdict=Verdict.ONE_VALUE if held else Verdict.ALL_UNKNOWN
                )
            groups: list[tuple[int, ...]] = [(value,) for value in held]
            grouped = self._settings.grouping and len(attribute.values) > 2
            if grouped and verdict not in _WITHOUT_FIGURES:
                groups = self._groups(index, counts)
            conditions = [Condition(index, values=group) for group in groups]
            unknown, counts = counts[0], counts[1:]
            counts = np.array([counts[list(group)].sum(axis=0) for group in groups])
        if verdict in _WITHOUT_FIGURES:  # the grower did not trouble to work them out
            gain = information_gain(counts, unknown=float(unknown.sum()))
            split = split_information(counts, unknown=float(unknown.sum()))
        else:
            gain, split = float(offer["gain"]), float(offer["split_info"])
        branches = [subset_of(self.schema, [c], n) for c, n in zip(conditions, counts, strict=True)]
        known = subset_of(self.schema, [Condition(index)], counts.sum(axis=0))
        gain = 0.0 if abs(gain) <= TIE else gain
        return replace(
            candidate,
            branches=tuple(branches),
            known=known if unknown.any() else None,
            conditional_entropy=sum(b.cases * b.entropy for b in branches) / known.cases,
            gain=gain,
            split_information=split,
            gain_ratio=gain / split if split > TIE else 0.0,
        )

    def _threshold(self, place: int, offer: Record) -> float:
        distinct = self._distinct(place)
        limit = threshold_limit(distinct[offer["low"]], distinct[offer["high"]])
        return float(distinct[distinct.searchsorted(limit, "right") - 1])

    def _groups(self, index: int, counts: Floats) -> list[tuple[int, ...]]:
        """The grower keeps only the winner's groups, so it is shown this attribute alone."""
        slots, classes = np.nonzero(counts)
        schema = replace(self.schema, attributes=(self.schema.attributes[index],))
        cases = Cases(
            schema, [slots - 1], len(slots), classes.astype(np.int32), counts[slots, classes]
        )
        ranked = rank(cases, Workers(1))
        settings = settings_for(ranked, replace(self._options, max_depth=1))
        stump = watch_growing(ranked, settings, Workers(1)).tree
        held = counts[1:].sum(axis=1) > 0
        if stump.is_leaf(0):
            return [(value,) for value in np.flatnonzero(held).tolist()]
        groups = [tuple(v for v in c.values or () if held[v]) for c in stump.conditions(0)]
        return [group for group in groups if group]


def _why_no_cut(column: Floats) -> Verdict:
    known = column[~np.isnan(column)]
    if not len(known):
        return Verdict.ALL_UNKNOWN
    return Verdict.ONE_VALUE if known.min() == known.max() else Verdict.NO_CUT
