"""Growing the nodes that are too large for one worker, a level at a time.

The local engine judges each attribute from its counts, which it takes for weighted cases.
"""

from dataclasses import replace

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import ONE_THREAD, ThreadTeam
from gainratio.cluster.blocks import Facts, Store
from gainratio.cluster.counting import Counted, Runs, count_nodes, table_cells
from gainratio.cluster.kernels import ENTERED, HELD
from gainratio.cluster.outline import Outline
from gainratio.cluster.tasks import batches
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.learn.tree import grower_kernels as growing
from gainratio.learn.tree.draft_kernels import threshold_limit
from gainratio.learn.tree.grower import STEPS_PER_VALUE, Grower, Job
from gainratio.learn.tree.grower_kernels import hopeless_errors, is_final
from gainratio.learn.tree.growth import NEVER
from gainratio.learn.tree.layout import Records
from gainratio.learn.tree.partition import find_ways
from gainratio.learn.tree.ranks import rank
from gainratio.learn.tree.splits.candidates import (
    COST_EXCEEDS_GAIN,
    OFFER,
    OFFERED,
    SPENT,
    average_gain,
    choose,
)
from gainratio.learn.tree.splits.cuts import cut_cost
from gainratio.model.numeric import TIE, Longs
from gainratio.model.tree import NONE, Tests

LEAST_CELLS = 1 << 20
"""A pass may always fill this many cells of count tables, however small the hand-off size."""


def grow_large_nodes(store: Store) -> Outline:
    """The top of the tree. Its pending nodes fit a worker."""
    facts = store.facts
    outline = Outline.leaf(facts.n_classes)
    outline.n_cases[0], outline.pending[0] = store.n_rows, True
    most_cells = max(LEAST_CELLS, store.handoff_rows * len(facts.slots) // 4)
    least_size, depth = store.wave_rows * table_cells(facts) / most_cells, 0
    while (is_large := outline.pending & (outline.n_cases > store.handoff_rows)).any():
        large, stumps = np.flatnonzero(is_large).tolist(), {}
        store.workers.report(f"Growing level {depth + 1}", _done(outline, store))
        sizes = np.maximum(outline.n_cases[large], least_size)
        for nodes in batches(large, sizes, store.wave_rows):
            routes = outline.routes_to(nodes, facts.ranked)
            for node, counted in zip(nodes, count_nodes(store, routes), strict=True):
                stumps[node] = _stump(counted, depth, facts)
                keep_own_counts(outline, node, counted.figures[:-1], facts)
        outline, depth = outline.grafted(stumps, facts.ranked), depth + 1
    return outline


def keep_own_counts(outline: Outline, node: int, counts: Longs, facts: Facts) -> None:
    """Growing sums a node's rounded cases, and pruning rounds its parent's sums: ticks apart."""
    if node == 0 or facts.options.pruning != "pessimistic":
        outline.counts[node] = counts


def _done(outline: Outline, store: Store) -> float:
    """How far the cases are on the way from the whole table to the size of a hand-off."""
    largest = outline.n_cases[outline.pending].max()
    return float(np.log(store.n_rows / largest) / np.log(store.n_rows / store.handoff_rows))


def _stump(counted: Counted, depth: int, facts: Facts) -> Outline:
    """The node as a leaf, or with its test and its children."""
    settings, table, counts = facts.settings, facts.ranked.table, counted.figures[:-1]
    if is_final(counts, depth, 0, settings):
        return Outline.leaf(facts.n_classes)
    offers = np.zeros(len(counted.runs), OFFER)
    for attribute, runs in enumerate(counted.runs):
        offers[attribute] = _offer(_examined(runs, attribute, counts, facts), runs, counts, facts)
    averaged = table.averaged | settings.grouping
    winner = choose(offers, average_gain(offers, averaged), settings.by_ratio)
    if winner == NONE:
        return Outline.leaf(facts.n_classes)

    runs = counted.runs[winner]
    stump = Outline.blank(_test(runs, winner, counts, facts), facts.n_classes)
    children = np.empty(len(runs.greatest), np.int32)
    find_ways.for_steps(len(children))(stump.tests, 0, read_only(runs.greatest), children)
    met = np.zeros((len(stump.pending), 2, len(counted.figures)), np.int64)
    np.add.at(met[:, ENTERED], children, runs.figures)
    met[0, HELD] = counted.figures - met[1:, ENTERED].sum(axis=0)
    stump.count(met, facts)

    is_spent = offers["verdict"] == SPENT
    is_spent[winner] = not table.continuous[winner] and stump.tests.group_start[0] == NONE
    hopeless = hopeless_errors(np.where(is_spent, depth, NEVER), table, settings)
    stump.pending[1:] = [not is_final(c, depth + 1, hopeless, settings) for c in stump.counts[1:]]
    return stump


def _examined(runs: Runs, attribute: int, counts: Longs, facts: Facts) -> Grower:
    """A grower that has examined a table of this attribute alone, with a case for each count."""
    schema, whole = facts.ranked.cases.schema, facts.ranked.ticks
    declared = schema.attributes[facts.ranked.attributes[attribute]]
    known = runs.figures[:, :-1]
    weights = np.vstack((known, counts - known.sum(axis=0)))
    run, classes = np.nonzero(weights)
    if declared.is_continuous:
        column = np.append(runs.greatest, np.nan)[run]
    else:
        column = np.append(runs.greatest, UNKNOWN_CODE).astype(np.int32)[run]
    alone = replace(schema, attributes=(declared,))
    cases = Cases(alone, [column], len(run), classes.astype(np.int32), weights[run, classes])
    ranked = rank(cases, ONE_THREAD, whole)
    job = Job.of(ranked, facts.settings, ThreadTeam(1), ONE_THREAD, len(run) * STEPS_PER_VALUE)
    grower = Grower.at_root(job, ranked.arena)
    grower.make_room()
    grower.run_stage(growing.TAKE_UP)
    grower.run_stage(growing.OFFER)
    return grower


def _offer(grower: Grower, runs: Runs, counts: Longs, facts: Facts) -> Records:
    """A cut also pays for the cuts that its runs hide."""
    offer, settings = grower.growth.offers[0], facts.settings
    if runs.n_cuts is not None and offer["verdict"] == OFFERED and not settings.id3:
        unpaid = cut_cost(runs.n_cuts, settings) - cut_cost(offer["n_cuts"], settings)
        offer["gain"] -= unpaid / (counts.sum() * settings.tick)
        offer["verdict"] = OFFERED if offer["gain"] > TIE else COST_EXCEEDS_GAIN
    return offer


def _test(runs: Runs, attribute: int, counts: Longs, facts: Facts) -> Tests:
    grower = _examined(runs, attribute, counts, facts)
    low, high = grower.growth.offers[0]["low"], grower.growth.offers[0]["high"]
    grower.run_stage(growing.SPLIT)
    tests = grower.nodes().tests
    tests.attribute[0] = attribute
    if facts.ranked.table.continuous[attribute]:
        tests.threshold[0] = threshold_limit(runs.greatest[low], runs.least[high])
    return tests
