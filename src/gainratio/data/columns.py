"""The two forms that every library's columns are read into."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.cells import plain
from gainratio.data.numbering import LONG_COLUMN, Numbered, by_bytes, by_identity, by_words
from gainratio.model.numeric import Flags

LARGEST_EXACT = 2**53
"""A float holds every whole number up to this."""
FLAGS = (False, True)


class Coded(NamedTuple):
    """A column as places in a list of values, which may repeat or stand for unknown."""

    codes: NDArray[Any]
    """Signed, with UNKNOWN_CODE for a gap."""
    values: Sequence[Any]
    all_occur: bool = True
    declared: bool = False
    """Whether the column's type lists its values, and so their order."""
    texts: bool = False
    """Whether the values are sure to be distinct strings, so that none needs a look."""

    def occurring(self) -> list[int]:
        """The codes that some row has."""
        if self.all_occur:
            return list(range(len(self.values)))
        seen = np.zeros(len(self.values) + 1, bool)
        seen[self.codes] = True
        return np.flatnonzero(seen[:-1]).tolist()


Raw = Coded | NDArray[Any]
"""An array holds floats, integers or datetime64."""


def length(raw: Raw) -> int:
    return len(raw.codes if isinstance(raw, Coded) else raw)


def take(raw: Raw, rows: Flags | None) -> Raw:
    if rows is None:
        return raw
    if isinstance(raw, Coded):
        return raw._replace(codes=raw.codes[rows], all_occur=False)
    return raw[rows]


def from_array(array: NDArray[Any], gaps: Flags | None = None) -> Raw:
    """`gaps` marks the rows that are unknown, whatever the array holds there."""
    kind = array.dtype.kind
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        return from_array(array.data, np.ma.getmaskarray(array))
    if gaps is not None and gaps.any():
        if kind == "f" or (kind in "iu" and fits_floats(array)):
            return np.where(gaps, np.nan, array)
        coded = as_coded(from_array(array))
        return Coded(np.where(gaps, UNKNOWN_CODE, coded.codes), coded.values, all_occur=False)
    if kind in "fiuM":
        return array
    if kind == "b":
        return Coded(array.view(np.int8), FLAGS, all_occur=False)
    if kind in "OUS" and array.itemsize and len(array) >= LONG_COLUMN:
        return _of_long_array(array)
    return from_list((array.astype("m8[us]") if kind == "m" else array).tolist())


def from_list(values: Sequence[Any]) -> Raw:
    if values and not isinstance(values[0], str):
        types = set(map(type, values))
        if bool in types and int in types:  # as keys, True and 1 would hide each other
            return Coded(np.arange(len(values)), values)
        if types <= {float, NoneType}:
            return np.array(values, np.float64)
        if types == {int}:
            with suppress(OverflowError):
                return np.array(values, np.int64)
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(places.__getitem__, values), np.int64, len(values))
    except TypeError:  # something cannot be hashed, and `plain` says what
        return from_list([plain(value) for value in values])
    texts = set(map(type, places)) <= {str, NoneType}
    if texts and None in places:
        codes = without_code(codes, places.pop(None), len(places) + 1)
    return Coded(codes, list(places), texts=texts)


def without_code(codes: NDArray[Any], gap: int, n_values: int) -> NDArray[Any]:
    """The codes once the value that stands for unknown has left their list."""
    new_codes = np.arange(-1, n_values - 1)
    new_codes[:gap] += 1
    new_codes[gap] = UNKNOWN_CODE
    return new_codes.take(codes)


def _spread(distinct: Raw, numbered: Numbered) -> Raw:
    """A whole column from the reading of its first rows."""
    if isinstance(distinct, Coded):
        if np.array_equal(distinct.codes, np.arange(len(distinct.codes))):
            return distinct._replace(codes=numbered.codes)
        return distinct._replace(codes=distinct.codes.take(numbered.codes))
    return distinct.take(numbered.codes)


def _of_long_array(array: NDArray[Any]) -> Raw:
    if array.dtype.kind == "O":
        numbered = by_identity(array)
    else:
        data = np.ascontiguousarray(array).view(np.uint8)
        numbered = by_bytes(data, np.arange(len(array) + 1) * array.itemsize)
    return _spread(from_list(array.take(numbered.first_rows).tolist()), numbered)


def as_coded(raw: Raw) -> Coded:
    if isinstance(raw, Coded):
        return raw
    if raw.dtype.kind in "iu" and len(raw):
        least, greatest = int(raw.min()), int(raw.max())
        if greatest - least < min(len(raw), 1 << 16) and greatest < LARGEST_EXACT:
            codes = np.subtract(raw, least, dtype=np.int64)
            return Coded(codes, range(least, greatest + 1), all_occur=False)
    if len(raw) >= LONG_COLUMN and raw.itemsize == 8:
        codes, first_rows = by_words(raw)
        distinct = raw.take(first_rows)
    else:
        distinct = np.unique(raw)
        codes = np.searchsorted(distinct, raw)
    return Coded(codes, list(distinct) if raw.dtype.kind == "M" else distinct.tolist())


def fits_floats(whole: NDArray[Any]) -> bool:
    if whole.itemsize < 8 or not len(whole):
        return True
    return max(int(whole.max()), -int(whole.min())) <= LARGEST_EXACT
