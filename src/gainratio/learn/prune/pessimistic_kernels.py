"""Pessimistic pruning with subtree raising (Quinlan 1993, ch. 4), as a stack of jobs.

A job's cases are two stretches of the arena: its own, and divided ones that it gets a share of.
"""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import EntryPoint, inline_kernel
from gainratio.learn.tree.layout import RankTable, Record, Records, record_of_longs
from gainratio.learn.tree.node_counts import NodeCounts, add_counts, store_counts, weights_at
from gainratio.learn.tree.partition import (
    DIVIDED,
    Tally,
    errors_of,
    order_by_outcome,
    part_of,
    share_out,
    tally_cases,
    total_of,
)
from gainratio.model.estimates import Confidence, extra_errors
from gainratio.model.numeric import Flags, Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.edit import copy_test

SIMPLER_SLACK = 0.1
"""The simpler tree wins unless it has this many more estimated errors (C4.5 Release 8)."""
(
    PRUNE,  # send the cases down, then COMPARE
    COMPARE,  # the subtrees are pruned: TRY the largest on all the cases, then SETTLE
    SETTLE,
    TRY,  # add up the estimates that the subtree would have with these cases
    TRY_MORE,  # the same, with these cases besides the ones that it has
    WAIT,  # another thread has this job
) = range(6)
JOB = np.dtype(
    [
        ("kind", np.int64),
        ("node", np.int64),
        ("start", np.int64),
        ("size", np.int64),
        ("shared_start", np.int64),
        ("shared_size", np.int64),
        ("share", np.float64),
        ("top", np.int64),  # where the free part of the arena starts
        ("before_largest", np.int64),  # once the cases are in order of outcome
        ("in_largest", np.int64),
    ],
    align=True,
)
STATE = record_of_longs("n_jobs", "tried", "finished", "n_settled")
MADE_LEAF, RAISED, KEPT = range(3)
LOG_COLUMNS = 8
JOB_STEPS = 16


class PrunedTree(NamedTuple):
    """The tree, which pruning changes in place. Threads share it, each in its own subtrees."""

    tests: Tests
    origin: Ints
    """The node that each node's test came from."""
    counts: NodeCounts
    weight: Longs
    estimate: Longs
    """Each pruned subtree's estimated errors, in ticks."""
    undivided: Flags
    """Whether no case is divided in the subtree, so that more cases would not move the others."""
    log: Longs
    """While there is room, and on one thread only, a line for each decision in turn: the node,
    its largest child, the decision, its weight and errors, and its leaf, tree and branch estimates.
    """


class Pruner(NamedTuple):
    table: RankTable
    confidence: Confidence
    tick: float
    tie: int
    raising: bool


class PruningWork(NamedTuple):
    state: Records
    jobs: Records
    words: Longs
    weights: Longs
    tally: Tally
    cursor: Longs
    spare: Longs
    """Two lines to partition into."""


@EntryPoint
def prune(tree: PrunedTree, pruner: Pruner, work: PruningWork, budget: int) -> None:
    """Do jobs until the budget of cases or the room runs out, or the next job is to WAIT."""
    state = work.state[0]
    while state["n_jobs"] and budget > 0:
        job = work.jobs[state["n_jobs"] - 1]
        jobs, cases = room_needed(work)
        if job["kind"] == WAIT or jobs > len(work.jobs) or cases > len(work.words):
            return
        if cells_needed(tree, work) > len(tree.counts.label):
            return
        budget -= JOB_STEPS
        if job["kind"] == COMPARE:
            _compare(tree, pruner, work, job)
        elif job["kind"] == SETTLE:
            _settle(tree, pruner, work, job)
        else:
            _gather(work, job)
            budget -= (
                job["size"] + tree.tests.n_branches[job["node"]] * work.tally.counts.shape[1] // 4
            )
            _send_down(tree, pruner, work, job)


@inline_kernel
def room_needed(work: PruningWork) -> tuple[int, int]:
    """The jobs and the cases that the next job could need room for."""
    n_jobs = work.state[0]["n_jobs"]
    job = work.jobs[n_jobs - 1]
    return n_jobs + len(work.cursor), job["top"] + job["size"] + job["shared_size"]


@inline_kernel
def cells_needed(tree: PrunedTree, work: PruningWork) -> int:
    """The class counts that the tree could need room for after the next job."""
    return int(tree.counts.used[0] + work.tally.counts.size)


@inline_kernel
def leaf_estimate(counts: Longs, pruner: Pruner) -> int:
    errors = errors_of(counts)
    extra = extra_errors(total_of(counts) * pruner.tick, errors * pruner.tick, pruner.confidence)
    return errors + int(extra / pruner.tick)


@inline_kernel
def _gather(work: PruningWork, job: Record) -> None:
    """Give a job that has a share of divided cases one stretch of its own, at the top."""
    size, n_shared, top = job["size"], job["shared_size"], job["top"]
    if not n_shared:
        return
    words, weights = work.words[top:], work.weights[top:]
    _copy(work.words[job["start"] :], words[:size])
    _copy(work.weights[job["start"] :], weights[:size])
    _copy(work.words[job["shared_start"] :], words[size : size + n_shared])
    whole, parts, share = work.weights[job["shared_start"] :], weights[size:], job["share"]
    for case in range(n_shared):
        parts[case] = part_of(whole[case], share)
    job["start"], job["size"], job["shared_size"] = top, size + n_shared, 0
    job["top"] = top + size + n_shared


@inline_kernel
def _copy(source: Longs, target: Longs) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@inline_kernel
def _send_down(tree: PrunedTree, pruner: Pruner, work: PruningWork, job: Record) -> None:
    """Deal with the children that are leaves at once, and make a job of each of the others."""
    tests, tally, state = tree.tests, work.tally, work.state[0]
    kind, node, start, size, top = job["kind"], job["node"], job["start"], job["size"], job["top"]
    words, weights = work.words[start : start + size], work.weights[start : start + size]
    first, n_branches = tests.first_child[node], tests.n_branches[node]
    tally_cases(tests, node, pruner.table, words, weights, tally)
    n_divided = tally.size[DIVIDED]
    if kind == TRY_MORE:
        for branch in range(n_branches):
            add_counts(tree.counts, first + branch, tally.counts[branch + 1])
    share_out(n_branches, tally)
    if kind == PRUNE:
        job["kind"], tree.undivided[node] = COMPARE, n_divided == 0
    else:
        state["n_jobs"] -= 1
    index, goes_on = n_divided, False
    work.cursor[DIVIDED] = 0
    for outcome in range(1, n_branches + 1):
        child, counts = first + outcome - 1, tally.counts[outcome]
        work.cursor[outcome] = index
        if kind == PRUNE:
            store_counts(tree.counts, child, counts)
            tree.weight[child] = total_of(counts)
        if kind == TRY_MORE and tally.size[outcome] + n_divided == 0:
            state["tried"] += tree.estimate[child]
        elif tests.attribute[child] != NONE:
            pushed = work.jobs[state["n_jobs"]]
            state["n_jobs"] += 1
            pushed["kind"], pushed["node"], pushed["top"] = kind, child, top
            pushed["start"], pushed["size"] = start + index, tally.size[outcome]
            pushed["shared_start"], pushed["shared_size"] = start, n_divided
            pushed["share"] = tally.share[outcome]
            goes_on = True
        elif kind == PRUNE:
            tree.estimate[child], tree.undivided[child] = leaf_estimate(counts, pruner), True
            state["finished"] += total_of(counts)
        else:
            state["tried"] += leaf_estimate(counts, pruner)
        index += tally.size[outcome]
    if kind == PRUNE:
        largest = largest_branch(tests, tree.weight, node, pruner.tie) + 1
        job["before_largest"], job["in_largest"] = work.cursor[largest], tally.size[largest]
    if goes_on:
        order_by_outcome(words, weights, tally, work.cursor, work.spare[0], work.spare[1])
        _copy(work.spare[0], words)
        _copy(work.spare[1], weights)


@inline_kernel
def largest_branch(tests: Tests, weights: Longs, node: int, tie: int) -> int:
    """The branch with the most weight, and the last among equals."""
    largest, most = 0, 0
    for branch in range(tests.n_branches[node]):
        weight = weights[tests.first_child[node] + branch]
        if weight and weight >= most - tie:
            largest, most = branch, weight
    return largest


@inline_kernel
def _compare(tree: PrunedTree, pruner: Pruner, work: PruningWork, job: Record) -> None:
    tests, state, node = tree.tests, work.state[0], job["node"]
    largest = tests.first_child[node] + largest_branch(tests, tree.weight, node, pruner.tie)
    job["kind"], state["tried"] = SETTLE, 0
    if not pruner.raising or tests.attribute[largest] == NONE:
        state["tried"] = leaf_estimate(weights_at(tree.counts, node), pruner)
        return
    trial = work.jobs[state["n_jobs"]]
    state["n_jobs"] += 1
    trial["kind"], trial["node"], trial["top"] = TRY, largest, job["top"]
    trial["start"], trial["size"], trial["shared_size"] = job["start"], job["size"], 0
    if tree.undivided[node] and tree.undivided[largest]:
        before, own = job["before_largest"], job["in_largest"]
        trial["kind"], trial["size"], trial["share"] = TRY_MORE, before, 1.0
        trial["shared_start"] = job["start"] + before + own
        trial["shared_size"] = job["size"] - before - own


@inline_kernel
def decide_pruning(as_leaf: int, as_tree: int, as_branch: int, pruner: Pruner) -> int:
    slack = int(min(SIMPLER_SLACK / pruner.tick, 2.0**61)) + pruner.tie
    if as_leaf <= as_branch + slack and as_leaf <= as_tree + slack:
        return MADE_LEAF
    return RAISED if as_branch <= as_tree + slack else KEPT


@inline_kernel
def _settle(tree: PrunedTree, pruner: Pruner, work: PruningWork, job: Record) -> None:
    tests, node = tree.tests, job["node"]
    first, n_branches = tests.first_child[node], tests.n_branches[node]
    as_leaf, as_branch = (
        leaf_estimate(weights_at(tree.counts, node), pruner),
        work.state[0]["tried"],
    )
    as_tree = total_of(tree.estimate[first : first + n_branches])
    largest = first + largest_branch(tests, tree.weight, node, pruner.tie)
    decision = decide_pruning(as_leaf, as_tree, as_branch, pruner)
    if work.state[0]["n_settled"] < len(tree.log):
        line = tree.log[work.state[0]["n_settled"]]
        work.state[0]["n_settled"] += 1
        line[0], line[1], line[2] = node, largest, decision
        line[3], line[4] = tree.weight[node], errors_of(weights_at(tree.counts, node))
        line[5], line[6], line[7] = as_leaf, as_tree, as_branch
    if decision == MADE_LEAF:
        tests.attribute[node] = NONE
        tree.estimate[node], tree.undivided[node] = as_leaf, True
    elif decision == RAISED:
        copy_test(tests, largest, tests, node)
        tree.origin[node] = tree.origin[largest]
        job["kind"] = PRUNE
        return
    else:
        tree.estimate[node] = as_tree
        for child in range(first, first + n_branches):
            tree.undivided[node] &= tree.undivided[child]
    work.state[0]["n_jobs"] -= 1
