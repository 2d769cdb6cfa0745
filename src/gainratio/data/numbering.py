"""Finding the distinct values of a long column without making a Python object for each row."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.jit import EntryPoint, read_only
from gainratio.data import distinct
from gainratio.model.numeric import Longs

LONG_COLUMN = 6000
"""From this many rows, the learner and the router are compiled anyway."""
_FEW_VALUES = 2048
"""Room for this many is tried first, since it stays in the processor's cache."""


class Numbered(NamedTuple):
    codes: Longs
    first_rows: Longs
    """Where each code first occurs."""


class Fetched(Sequence[Any]):
    """Values that are fetched only if they are looked at, which those of an id never are."""

    def __init__(self, count: int, fetch: Callable[[], list[Any]]) -> None:
        self._count, self._fetch = count, fetch

    @cached_property
    def _values(self) -> list[Any]:
        return self._fetch()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> Any:
        return self._values[place]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)


def by_words(words: NDArray[Any]) -> Numbered:
    """Number an array of any eight-byte type by its bits."""
    return _numbered(distinct.number_words, read_only(words).view(np.uint64), len(words), 1)


def by_identity(objects: NDArray[np.object_]) -> Numbered:
    """Readers make one string for all the cells that spell it, so few addresses differ."""
    layout = objects.__array_interface__ | {"typestr": np.dtype(np.uintp).str, "descr": None}
    addresses = np.asarray(SimpleNamespace(__array_interface__=layout))
    return by_words(addresses.astype(np.uint64, copy=False))


def by_bytes(data: Any, offsets: NDArray[Any], valid: Any = b"", first_bit: int = 0) -> Numbered:
    """Number the runs of a buffer between its offsets. A row whose bit is off gets -1."""
    if len(data) < 2 * distinct.WORD_BYTES:
        data = bytes(data).ljust(2 * distinct.WORD_BYTES)
    words = np.ndarray(len(data) - distinct.WORD_BYTES + 1, "<u8", data, strides=(1,))
    words.flags.writeable = False
    offsets = read_only(offsets.astype(np.int64, copy=False))
    texts = distinct.Texts(words, offsets, read_only(np.frombuffer(valid, np.uint8)), first_bit)
    return _numbered(distinct.number_texts, texts, len(offsets) - 1, distinct.KEY_WORDS)


def _numbered(entry: EntryPoint[..., int], column: Any, n_rows: int, key_words: int) -> Numbered:
    number, codes = entry.for_steps(math.inf), np.empty(n_rows, np.int64)
    for room in (_FEW_VALUES, n_rows):
        buckets = np.zeros(2 << room.bit_length(), np.int32)
        keys, first_rows = np.empty((room, key_words), np.uint64), np.empty(room, np.int64)
        found = number(column, distinct.Seen(buckets, keys, first_rows), codes)
        if found != distinct.FULL:
            break
    return Numbered(codes, first_rows[:found])
