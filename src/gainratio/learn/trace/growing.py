"""The steps of growing: each node, with every attribute's candidate split and its branch counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from gainratio._runtime.threads import ThreadTeam, Workers
from gainratio.data.cases import Cases
from gainratio.learn.tree.examining import is_grouped
from gainratio.learn.tree.grower import STEPS_PER_VALUE, Grower, GrowingJob, draft_of, least_split
from gainratio.learn.tree.layout import Record, Records, Settings
from gainratio.learn.tree.partition import DIVIDED, outcomes_at
from gainratio.learn.tree.rank_kernels import threshold_limit
from gainratio.learn.tree.ranks import Ranked
from gainratio.learn.tree.splits import candidates as verdicts
from gainratio.learn.tree.splits.candidates import average_gain, is_averaged, score_of
from gainratio.learn.tree.splits.cuts import cut_cost
from gainratio.measures import information_gain, split_information
from gainratio.model.conditions import Condition, merged
from gainratio.model.information import info
from gainratio.model.numeric import TIE, Floats, Ints, weight_tie
from gainratio.model.options import Options
from gainratio.model.schema import Schema
from gainratio.model.trace import Candidate, NodeStep, Stop, Subset, Verdict
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import stump_tests
from gainratio.model.wording import condition_text

VERDICTS = {
    verdicts.ELIGIBLE: Verdict.BEATEN,
    verdicts.EXHAUSTED: Verdict.SMALL_BRANCHES,
    verdicts.NO_CUT: Verdict.NO_CUT,
    verdicts.COST_EXCEEDS_GAIN: Verdict.CUT_COST,
    verdicts.NO_GROUPING: Verdict.NO_GROUPING,
    verdicts.BELOW_AVERAGE: Verdict.BELOW_AVERAGE,
    verdicts.TINY_SPLIT: Verdict.TINY_SPLIT,
    verdicts.NO_AVERAGE: Verdict.NO_AVERAGE,
}
WITHOUT_FIGURES = (verdicts.EXHAUSTED, verdicts.NO_CUT, verdicts.NO_GROUPING)


def _subset(schema: Schema, conditions: Sequence[Condition], counts: Floats) -> Subset:
    held = {c: weight for c, weight in zip(schema.classes, counts.tolist(), strict=True) if weight}
    entropy = max(0.0, info((counts[counts > 0] / sum(held.values())).tolist()))
    return Subset(tuple(condition_text(schema, c) for c in conditions), held, entropy)


class GrowthTrace:
    """Runs the grower a node at a time, keeps its candidates, and describes them."""

    def __init__(self, ranked: Ranked, settings: Settings, workers: Workers) -> None:
        self._ranked, self._settings, self._workers = ranked, settings, workers
        self._schema, self._distinct = ranked.cases.schema, cache(ranked.distinct_values)
        steps = ranked.cases.n_rows * len(ranked.attributes) * STEPS_PER_VALUE
        seen: dict[int, tuple[Records, float]] = {}
        with ThreadTeam(workers.threads_for(steps / 2)) as team:
            job = GrowingJob(ranked, settings._replace(thorough=True), team, workers, steps)
            grower = Grower.at_root(job, ranked.arena.copy())
            while grower.growth.state[0]["n_pending"]:
                records = grower.examine()
                average = float(average_gain(records, ranked.table, settings))
                grower.split()
                # A test with very many branches is started again for each wave of its children.
                seen.setdefault(int(grower.growth.current[0]["node"]), (records.copy(), average))
        order, uncollapsed = draft_of(ranked, grower.nodes(), workers)
        self._tree = uncollapsed.to_tree()
        self._examined = {node: seen[old] for node, old in enumerate(order.tolist()) if old in seen}

    def steps(self, collapsed: Tree, options: Options) -> Iterator[NodeStep]:
        """A step for each node as it was grown, depth first."""
        schema, tree, cases_at = self._schema, self._tree, {0: self._ranked.cases}
        in_collapsed = {0: 0}  # each node's number in the collapsed tree, if it is still there
        for node, *_, depth in tree.walk():
            path, cases = merged(tree.path(node)), cases_at.pop(node, None)
            step = NodeStep(
                **vars(_subset(schema, path, tree.counts[node])),
                depth=depth,
                label=schema.classes[tree.label[node]],
                stop=_stop(tree, node, depth, options, least_split(self._ranked.ticks, options)),
            )
            if step.stop is None and cases is not None:
                average = self._examined[node][1]
                step = replace(
                    step,
                    candidates={c.attribute: c for c in self._candidates(cases, node, path)},
                    average_gain=average
                    if self._settings.by_ratio and not math.isnan(average)
                    else None,
                    stop=Stop.NO_TEST,
                )
            if cases is not None and not tree.is_leaf(node):
                cases_at.update(self._divided(cases, node))
                kept = collapsed.children(in_collapsed[node]) if node in in_collapsed else ()
                in_collapsed.update(zip(tree.children(node), kept, strict=False))
                test = schema.attributes[tree.tests.attribute[node]].name
                step = replace(step, test=test, stop=None, collapsed=not kept)
            yield step

    def _divided(self, cases: Cases, node: int) -> Iterator[tuple[int, Cases]]:
        """The cases of each child that the grower examined."""
        tests, children = self._tree.tests, self._tree.children(node)
        if not any(child in self._examined for child in children):
            return
        [values] = cases.values([int(tests.attribute[node])], 0, cases.n_rows)
        outcomes = outcomes_at(tests, node, values, cases.n_rows)
        known, divided = (
            _counts(cases, outcomes, len(children))[1:].sum(axis=1),
            outcomes == DIVIDED,
        )
        for branch, child in enumerate(children):
            if child in self._examined:
                rows = np.flatnonzero((outcomes == branch + 1) | divided)
                shares = np.where(divided[rows], known[branch] / known.sum(), 1)
                yield child, replace(cases.take(rows), weights=cases.weights[rows] * shares)

    def _candidates(self, cases: Cases, node: int, path: Sequence[Condition]) -> list[Candidate]:
        settings, attributes = self._settings, self._ranked.attributes
        records, winner = self._examined[node][0], int(self._tree.tests.attribute[node])
        above = {c.attribute for c in path if c.values is not None and not c.grouped}

        def describe(index: int) -> Candidate:
            attribute, record = attributes[index], records[index]
            if attribute in above:
                return Candidate(self._schema.attributes[attribute].name, Verdict.TESTED_ABOVE)
            candidate = self._candidate(cases, index, record)
            if candidate.verdict is Verdict.BEATEN and winner != NONE:
                best = score_of(records[attributes.index(winner)], settings)
                if score_of(record, settings) >= best - TIE:
                    verdict = Verdict.CHOSEN if attribute == winner else Verdict.TIED
                    candidate = replace(candidate, verdict=verdict)
            left_out = settings.by_ratio and not is_averaged(index, self._ranked.table, settings)
            return replace(candidate, many_valued=left_out)

        return self._workers.map(describe, range(len(attributes)), cases.n_rows * len(attributes))

    def _candidate(self, cases: Cases, index: int, record: Record) -> Candidate:
        """Describe the candidate of the attribute that the kernels number `index`."""
        attribute, verdict = self._ranked.attributes[index], int(record["verdict"])
        declared, column = self._schema.attributes[attribute], cases.column(attribute)
        candidate = Candidate(declared.name, VERDICTS[verdict])
        if declared.is_continuous:
            if verdict in WITHOUT_FIGURES:
                return replace(candidate, verdict=_why_no_cut(column))
            threshold, n_cuts = self._threshold(index, record), int(record["n_cuts"])
            conditions = [
                Condition(attribute, up_to=threshold),
                Condition(attribute, above=threshold),
            ]
            stump = stump_tests(attribute, 2, threshold)
            counts = _counts(cases, outcomes_at(stump, 0, column, cases.n_rows), 2)
            by_branch = counts[1:]
            cost = cut_cost(n_cuts, self._settings) / float(cases.weights.sum())
            candidate = replace(candidate, threshold=threshold, n_cuts=n_cuts, cut_cost=cost)
        else:
            counts = _counts(cases, column + np.int32(1), len(declared.values))
            held = np.flatnonzero(counts[1:].any(axis=1)).tolist()
            if len(held) < 2:
                return replace(
                    candidate, verdict=Verdict.ONE_VALUE if held else Verdict.ALL_UNKNOWN
                )
            groups: list[tuple[int, ...]] = [(value,) for value in held]
            if (
                is_grouped(self._ranked.table, self._settings, index)
                and verdict not in WITHOUT_FIGURES
            ):
                groups = self._groups(index, counts, held) or groups
            conditions = [Condition(attribute, values=group) for group in groups]
            by_branch = np.array([counts[1:][list(group)].sum(axis=0) for group in groups])
        unknown = float(counts[DIVIDED].sum())
        if verdict in WITHOUT_FIGURES:  # the grower did not trouble to work them out
            gain = information_gain(by_branch, unknown=unknown)
            split = split_information(by_branch, unknown=unknown)
        else:
            gain, split = float(record["gain"]), float(record["split_info"])
        pairs = zip(conditions, by_branch, strict=True)
        branches = tuple(_subset(self._schema, [condition], own) for condition, own in pairs)
        known = _subset(self._schema, [Condition(attribute)], by_branch.sum(axis=0))
        gain = 0.0 if abs(gain) <= TIE else gain
        return replace(
            candidate,
            branches=branches,
            known=known if unknown else None,
            conditional_entropy=sum(b.cases * b.entropy for b in branches) / known.cases,
            gain=gain,
            split_information=split,
            gain_ratio=gain / split if split > TIE else 0.0,
        )

    def _threshold(self, index: int, record: Record) -> float:
        distinct = self._distinct(index)
        limit = threshold_limit(distinct[record["low"]], distinct[record["high"]])
        return float(distinct[distinct.searchsorted(limit, "right") - 1])

    def _groups(self, index: int, counts: Floats, held: list[int]) -> list[tuple[int, ...]]:
        """Group the held values again, as the grower keeps only the winner's groups."""
        codes, ticks = np.arange(len(counts) - 1.0), self._ranked.ticks.of_each(counts)
        grower = Grower.on_counts(self._ranked, index, codes, ticks, self._settings)
        grower.examine()
        tests = grower.split()
        branches = range(tests.n_branches[0])
        table = tests.group_table(0)
        groups = [tuple(v for v in held if table[v] == b) for b in branches]
        return [group for group in groups if group]


def _counts(cases: Cases, outcomes: Ints, n_branches: int) -> Floats:
    """The cases' weight by outcome, then class."""
    n_classes = len(cases.schema.classes)
    cells = np.multiply(outcomes, n_classes, dtype=np.int64)
    cells += cases.classes
    counts = np.bincount(cells, cases.weights, (n_branches + 1) * n_classes)
    return counts.astype(np.float64).reshape(-1, n_classes)


def _why_no_cut(column: Floats) -> Verdict:
    known = column[~np.isnan(column)]
    if not len(known):
        return Verdict.ALL_UNKNOWN
    return Verdict.ONE_VALUE if known.min() == known.max() else Verdict.NO_CUT


def _stop(tree: Tree, node: int, depth: int, options: Options, least: float) -> Stop | None:
    weight, tie = tree.weight[node], weight_tie(tree.weight[0])
    if not weight:
        return Stop.EMPTY
    if weight - tree.counts[node].max() <= tie:
        return Stop.PURE
    if options.algorithm != "id3" and weight < 2 * options.min_cases - tie:
        return Stop.FEW_CASES
    if weight < least - tie:
        return Stop.FRACTIONS
    return Stop.MAX_DEPTH if depth == options.max_depth else None
