"""Pessimistic pruning: runs the kernel in short slices and keeps every thread fed."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gainratio._runtime.threads import ThreadTeam, Workers
from gainratio.learn.prune import pessimistic_kernels as pruning
from gainratio.learn.prune.pessimistic_kernels import (
    JOB,
    PRUNE,
    STATE,
    TRY,
    TRY_MORE,
    WAIT,
    PrunedTree,
    Pruner,
    PruningWork,
)
from gainratio.learn.tree.draft import Draft
from gainratio.learn.tree.layout import Record, Records, enlarged, longs
from gainratio.learn.tree.node_counts import as_table, new_node_counts, store_counts, with_room
from gainratio.learn.tree.partition import new_tally
from gainratio.learn.tree.ranks import Ranked, case_words
from gainratio.model.estimates import confidence_at
from gainratio.model.numeric import Floats, Longs
from gainratio.model.options import Options
from gainratio.model.tree import Tests

SLICE_CASES = 60_000
LEAST_HANDED_CASES = 3_000
STEPS_PER_CASE = 40
THREAD_STEPS_PER_CASE = 2
"""Less, as the path of largest branches is one thread's work."""
MOST_SHARED_CELLS, MOST_SHARED_CLASSES = 1 << 23, 32
"""Threads need room for every class at every node from the start. Past both, one does it all."""


def pruner_for(ranked: Ranked, options: Options) -> Pruner:
    table, ticks, confidence = ranked.table, ranked.ticks, confidence_at(options.confidence)
    return Pruner(table, confidence, ticks.tick, ticks.tie, options.subtree_raising)


def prune_pessimistically(
    draft: Draft, weights: Floats, options: Options, workers: Workers, log: Longs | None = None
) -> Draft:
    """Prune on the ranked cases with these weights. `log` is as in `PrunedTree`."""
    ranked, ticks, size = draft.ranked, draft.ranked.ticks, draft.size
    words, ticked = case_words(ranked.cases)[0], ticks.of_each(weights)
    if not ticked.all():
        words, ticked = words[ticked > 0], ticked[ticked > 0]
    n_classes, n_outcomes = draft.counts.n_classes, int(draft.tests.n_branches.max()) + 1
    has_full_room = n_classes <= MOST_SHARED_CLASSES or size * n_classes <= MOST_SHARED_CELLS
    tree = PrunedTree(
        tests=Tests._make(field.copy() for field in draft.tests),
        origin=np.arange(size, dtype=np.int32),
        counts=new_node_counts(size, n_classes if has_full_room else 0, n_outcomes * n_classes),
        weight=longs(size),
        estimate=longs(size),
        undivided=np.empty(size, np.bool_),
        log=longs(0, pruning.LOG_COLUMNS) if log is None else log,
    )
    at_root = np.zeros(n_classes, np.int64)
    np.add.at(at_root, words >> ranked.table.packing.class_shift, ticked)
    store_counts(tree.counts, 0, at_root)
    tree.weight[0] = at_root.sum()
    pruner = pruner_for(ranked, options)
    if size == 1:
        tree.estimate[0] = pruning.leaf_estimate(at_root, pruner)
    else:
        prune = pruning.prune.for_steps(len(words) * STEPS_PER_CASE + size * n_classes)
        root = np.zeros(1, JOB)
        root["size"] = root["top"] = len(words)
        threads = workers.threads_for(len(words) * THREAD_STEPS_PER_CASE)
        with ThreadTeam(threads if log is None and has_full_room else 1) as team:
            shared = _Shared(tree, pruner, n_outcomes, n_classes, team, workers, prune)
            _Worker(shared, root, words, ticked).run()
        tree = shared.tree
    pruned = replace(draft, counts=as_table(tree.counts, size, n_classes), estimate=tree.estimate)
    return pruned.reshaped(tree.tests, tree.origin)


@dataclass
class _Shared:
    tree: PrunedTree
    pruner: Pruner
    n_outcomes: int
    n_classes: int
    team: ThreadTeam
    workers: Workers
    prune: Callable[..., None]
    finished: float = 0


class _Worker:
    def __init__(self, shared: _Shared, jobs: Records, words: Longs, weights: Longs) -> None:
        state = np.zeros(1, STATE)
        state["n_jobs"] = len(jobs)
        size = len(words)
        tally = new_tally(size, shared.n_outcomes, shared.n_classes)
        self._shared = shared
        jobs = enlarged(jobs, len(jobs) + shared.n_outcomes + 64, len(jobs))
        self._work = PruningWork(
            state, jobs, words, weights, tally, longs(shared.n_outcomes), longs(2, size)
        )
        self._handed_over: dict[int, Future[int]] = {}

    def run(self) -> int:
        """Do all the jobs, and return the estimates that were tried."""
        shared, state = self._shared, self._work.state[0]
        while n_jobs := int(state["n_jobs"]):
            job = self._work.jobs[n_jobs - 1]
            if job["kind"] == WAIT:
                if future := self._handed_over.pop(n_jobs - 1, None):
                    state["tried"] += shared.team.join(future)
                state["n_jobs"] -= 1
            elif not (shared.team.idle() and self._hand_over(n_jobs)):
                self._make_room(n_jobs, job)
                shared.prune(shared.tree, shared.pruner, self._work, SLICE_CASES)
                shared.finished += state["finished"] / shared.tree.weight[0]
                state["finished"] = 0
                shared.workers.report("Pruning", min(1.0, shared.finished))
        return int(state["tried"])

    def _make_room(self, n_jobs: int, job: Record) -> None:
        work, tree = self._work, self._shared.tree
        if (n_cells := pruning.cells_needed(tree, work)) > len(tree.counts.label):
            self._shared.tree = tree._replace(counts=with_room(tree.counts, n_cells))
        jobs, cases = pruning.room_needed(work)
        if jobs <= len(work.jobs) and cases <= len(work.words):
            return
        self._work = work._replace(
            jobs=enlarged(work.jobs, jobs + 32, n_jobs),
            words=enlarged(work.words, cases, job["top"]),
            weights=enlarged(work.weights, cases, job["top"]),
        )

    def _hand_over(self, n_jobs: int) -> bool:
        """Hand the largest waiting job, with up to half of its siblings, to an idle thread."""
        work, jobs = self._work, self._work.jobs[:n_jobs]
        kind = jobs["kind"]
        is_free = (kind == PRUNE) | (kind == TRY) | (kind == TRY_MORE)
        sizes = (jobs["size"] + jobs["shared_size"]) * is_free
        if not sizes[:-1].any():
            return False
        largest = int(sizes[:-1].argmax())
        for mark in (~is_free).cumsum(), jobs["shared_start"], jobs["shared_size"]:
            sizes *= mark == mark[largest]
        given = (sizes > 0) & (2 * sizes.cumsum() <= sizes.sum())
        given[largest] = True
        if sizes[given].sum() < LEAST_HANDED_CASES:
            return False
        future = self._shared.team.fork(partial(_run_handed_over, self._shared, jobs[given], work))
        self._handed_over[int(given.argmax())], kind[given] = future, WAIT
        return True


def _run_handed_over(shared: _Shared, jobs: Records, owner: PruningWork) -> int:
    """Do siblings' jobs on a copy of their cases, which the owner leaves alone while it waits."""
    stretches = [jobs[0][["shared_start", "shared_size"]], *jobs[["start", "size"]].tolist()]
    words, weights = (
        np.concatenate([line[start : start + size] for start, size in stretches])
        for line in (owner.words, owner.weights)
    )
    jobs["start"] = jobs["shared_size"] + jobs["size"].cumsum() - jobs["size"]
    jobs["shared_start"], jobs["top"] = 0, len(words)
    return _Worker(shared, jobs, words, weights).run()
