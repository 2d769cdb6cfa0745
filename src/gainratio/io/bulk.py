"""Blocks of text through Polars' parser, on all its threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

import polars as pl

from gainratio._runtime.threads import Workers

T = TypeVar("T")
R = TypeVar("R")

Types = Mapping[str, type[pl.DataType]]
_MOST_AHEAD = 4


def read_block(block: bytes, types: Types, separator: str, **options: Any) -> pl.DataFrame | None:
    """A row for each line, padded with nulls if it is short. None if Polars refuses the block."""
    # Polars takes a first x for the start of zlib data, and counts the columns in the first line.
    lead = int(block.startswith((b"x", b"\n")))
    if lead:
        block = (separator * (len(types) - 1) + "\n").encode() + block
    try:
        frame = pl.read_csv(block, has_header=False, schema=types, separator=separator, **options)
    except pl.exceptions.PolarsError:
        return None
    return frame[lead:] if lead else frame


def ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result, in order, while threads work on the next few."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from ((item, function(item)) for item in first)
        return
    from concurrent.futures import ThreadPoolExecutor

    threads = min(pl.thread_pool_size(), _MOST_AHEAD)
    with ThreadPoolExecutor(threads) as pool:
        started = deque((item, pool.submit(function, item)) for item in first)
        del first
        while started:
            for item in islice(items, threads + 1 - len(started)):
                started.append((item, pool.submit(function, item)))
            item, future = started.popleft()
            yield item, future.result()


def reading_workers() -> Workers:
    """As many as Polars has, so that POLARS_MAX_THREADS limits all reading."""
    return Workers(pl.thread_pool_size())
