"""The few shapes of Dask graph that the learner needs. Dask runs them, and redoes what is lost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import getitem
from typing import Any, TypeVar

from dask.base import compute, persist
from dask.delayed import delayed

T = TypeVar("T")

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
    splits: Sequence[Lazy], gather: Callable[..., Any], jobs: Sequence[object], *arguments: object
) -> list[Any]:
    """Each split has a piece for each job. Computes each `gather(pieces, job, *arguments)`."""
    given, call = [shared(argument) for argument in arguments], delayed(gather, pure=False)
    return computed(
        [call([split[at] for split in splits], shared(job), *given) for at, job in enumerate(jobs)]
    )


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
