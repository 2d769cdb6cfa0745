"""The few shapes of Dask graph that the learner needs. Dask runs them, and redoes what is lost."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import getitem
from typing import Any, TypeVar

from dask.base import annotate, compute, persist
from dask.delayed import delayed

T = TypeVar("T")
R = TypeVar("R")

Lazy = Any
"""A `Delayed`."""

FAN_IN = 8


def shared(value: object) -> Lazy:
    """One key in the graph for a value that many tasks read, which Dask does not look into."""
    return delayed(partial(getitem, [value], 0), pure=False, traverse=False)()


def each(function: Callable[..., Any], items: Iterable[Lazy], *arguments: object) -> list[Lazy]:
    """`function(item, *arguments)` for each item."""
    given, call = [shared(argument) for argument in arguments], delayed(function, pure=False)
    return [call(item, *given) for item in items]


def merged(merge: Callable[[list[Any]], Any], parts: Sequence[Lazy]) -> Any:
    """Compute the parts and merge them in order, a few at a time."""
    call = delayed(merge, pure=False)
    while len(parts) > 1:
        parts = [call(list(parts[at : at + FAN_IN])) for at in range(0, len(parts), FAN_IN)]
    return computed(parts)[0]


def exchanged(
    items: Iterable[Lazy],
    split: Callable[[Any], Iterable[T]],
    gather: Callable[[list[T], Any], R],
    jobs: Sequence[object],
) -> list[R]:
    """`split` cuts an item into a piece for each job. Computes each `gather(pieces, job)`."""
    splits, given = each(_packed, items, split), shared(gather)
    # Else Dask fetches one job's pieces at a time, and reads every split from disk for each job.
    with annotate(priority=1):
        by_job = [[whole[at] for whole in splits] for at in range(len(jobs))]
    call = delayed(_gathered, pure=False)
    return computed([call(own, given, shared(job)) for own, job in zip(by_job, jobs, strict=True)])


def _packed(item: object, split: Callable[[Any], Iterable[object]]) -> list[bytes]:
    """Dask weighs, stores and sends one string of bytes far faster than many small arrays."""
    return [pickle.dumps(piece, pickle.HIGHEST_PROTOCOL) for piece in split(item)]


def _gathered(pieces: list[bytes], gather: Callable[[list[Any], Any], R], job: object) -> R:
    return gather(list(map(pickle.loads, pieces)), job)


def computed(items: Sequence[Lazy]) -> list[Any]:
    return list(compute(*items, optimize_graph=False))


def kept(items: Sequence[Lazy]) -> list[Lazy]:
    """The workers hold these, in memory or on disk, for as long as the result lives."""
    return list(persist(*items, optimize_graph=False))


def batches(items: Iterable[T], sizes: Iterable[float], most: float) -> Iterator[list[T]]:
    """Neighbours whose sizes sum to at most `most`; a larger item is alone."""
    batch: list[T] = []
    total = 0.0
    for item, size in zip(items, sizes, strict=True):
        if batch and total + size > most:
            yield batch
            batch, total = [], 0.0
        batch.append(item)
        total += size
    if batch:
        yield batch
