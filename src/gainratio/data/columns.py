"""The values of any library as built-in ones, and the two forms that its columns are read into."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import count
from numbers import Real
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.errors import GainratioError
from gainratio.model.numeric import Flags, Longs
from gainratio.model.schema import Label

Cell = Label | Decimal | datetime | time | timedelta | None
"""None is unknown. A datetime has no zone: it is in UTC if it had one."""

_PANDAS_GAPS = ("NAType", "NaTType")
_CONTAINERS = (dict, list, set, frozenset, tuple, np.ndarray)

LARGEST_EXACT = 2**53
"""A float holds every whole number up to this."""
FLAGS = (False, True)
LONG_COLUMN = 6000
"""From this many rows, it pays not to make a Python object for each."""
_SLOTS = 16381
"""A prime, so that addresses and floats spread evenly over their remainders."""


class UnsupportedValue(GainratioError, TypeError):
    """A value that is neither a category nor on a scale. scikit-learn expects a TypeError."""


def plain(value: Any) -> Cell:
    """The built-in value that stands for one of any library. Other objects become their text."""
    if type(value) in (str, int, bool) or value is None:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):  # nanoseconds would come out as an int
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value).__name__ in _PANDAS_GAPS:
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return value if isinstance(value, bool) else int(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    if isinstance(value, Real):
        return None if math.isnan(value) else float(value)
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(moment.date(), moment.time())
    if is_period(value):
        return plain(value.start_time)
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, time):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, complex):
        raise UnsupportedValue(f"holds {value}: Complex data not supported")
    if isinstance(value, _CONTAINERS) or value.__hash__ is None:
        raise UnsupportedValue(
            f"holds a {type(value).__name__}, but each value in the argument must be "
            "a string, a number, a boolean or a date"
        )
    return str(value)


def is_period(value: Any) -> bool:
    """Whether it is a pandas month, quarter or the like, which stands for its start."""
    return type(value).__name__ == "Period"


def as_label(value: Any) -> Label | None:
    """A value as a category, so that 2 and 2.0 are one. None if it is unknown."""
    cell = plain(value)
    if cell is None or isinstance(cell, str | int):
        return cell
    if isinstance(cell, float | Decimal):
        if math.isfinite(cell) and cell == int(cell):
            return int(cell)
        # A decimal with more digits than a float holds must stay apart from its neighbours.
        exact = isinstance(cell, float) or Decimal(repr(float(cell))) == cell
        return float(cell) if exact else f"{cell:f}".rstrip("0")
    return str(cell).removesuffix(" 00:00:00")


def sort_of(cell: Cell) -> str:
    """What a known value is, as a message names it."""
    return _SORTS[type(cell)]


_SORTS = {
    str: "text",
    bool: "booleans",
    **dict.fromkeys([int, float, Decimal], "numbers"),
    datetime: "dates",
    time: "times of day",
    timedelta: "durations",
}


class LazyValues(Sequence[Any]):
    """Values that are fetched only if they are looked at, which those of an id never are."""

    def __init__(self, source: Any, as_list: Callable[[Any], list[Any]]) -> None:
        self._source, self._as_list = source, as_list

    @cached_property
    def _values(self) -> list[Any]:
        return self._as_list(self._source)

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: Any) -> Any:
        return self._as_list(self._source[index]) if type(index) is slice else self._values[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)


class Coded(NamedTuple):
    """A column as indices into a list of values, which may repeat or stand for unknown."""

    codes: NDArray[Any]
    """Signed, with UNKNOWN_CODE for a gap."""
    values: Sequence[Any]
    all_occur: bool = True
    declared: bool = False
    """Whether the column's type lists its values, and so their order."""
    texts: bool = False
    """Whether the values are sure to be distinct strings, so that none needs a look."""
    ordered: bool = False
    """Whether its type also says that the declared values rise."""

    def occurring(self) -> list[int]:
        """The codes that some row has."""
        if self.all_occur:
            return list(range(len(self.values)))
        seen = np.zeros(len(self.values) + 1, bool)
        seen[self.codes] = True
        return np.flatnonzero(seen[:-1]).tolist()


Raw = Coded | NDArray[Any]
"""An array holds floats, integers or datetime64."""


def one_order(parts: Sequence[Sequence[Any]]) -> list[Any]:
    """The order of a column whose parts each declare one: the longest, if the others follow it."""
    fullest = max(parts, key=len)
    longest = list(dict.fromkeys(fullest))
    for part in parts:
        later = iter(longest)
        if not all(value in later for value in dict.fromkeys(part)):
            raise GainratioError("is ordered, but its parts declare different orders")
    return longest


def length(raw: Raw) -> int:
    return len(raw.codes if isinstance(raw, Coded) else raw)


def holds_float32(raw: Raw) -> bool:
    if isinstance(raw, Coded):
        return not raw.texts and np.float32 in map(type, raw.values[:2])
    return bool(raw.dtype == np.float32)


def take(raw: Raw, rows: Flags | None) -> Raw:
    """The marked rows, or all of them for None."""
    if rows is None:
        return raw
    if isinstance(raw, Coded):
        return raw._replace(codes=raw.codes[rows], all_occur=False)
    return raw[rows]


def from_array(array: NDArray[Any], gaps: Flags | None = None) -> Raw:
    """Read an array. `gaps` marks the rows that are unknown, whatever it holds there."""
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
        rows, indices = _without_repeats(array)
        return _gathered(from_list(array.take(rows).tolist()), indices)
    return from_list((array.astype("m8[us]") if kind == "m" else array).tolist())


def from_list(values: Sequence[Any]) -> Raw:
    """Read Python values: as an array if they are plain numbers of one type, else as codes."""
    if values and not isinstance(values[0], str):
        types = set(map(type, values))
        if bool in types and int in types:  # as keys, True and 1 would hide each other
            return Coded(np.arange(len(values)), values)
        if types <= {float, NoneType}:
            return np.array(values, np.float64)
        if types == {int}:
            with suppress(OverflowError):
                return np.array(values, np.int64)
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, values), np.int64, len(values))
    except TypeError:  # something cannot be hashed, and `plain` says what
        return from_list([plain(value) for value in values])
    texts = set(map(type, code_of)) <= {str, NoneType}
    if texts and None in code_of:
        gap = code_of.pop(None)
        codes = np.insert(np.arange(len(code_of)), gap, UNKNOWN_CODE).take(codes)
    return Coded(codes, list(code_of), texts=texts)


def _without_repeats(array: NDArray[Any]) -> tuple[Longs, Longs]:
    """Find the rows that need reading, and for every row the index of an equal one among them.

    A row is skipped if it equals the first row with the same remainder. So some repeats stay, but
    no two values are ever confused. NumPy's `unique` takes ten times as long.
    """
    keys, n_rows = np.ascontiguousarray(array), len(array)
    if keys.dtype.kind in "US":
        letter_type: Any = np.uint32 if keys.dtype.kind == "U" else np.uint8
        letters = keys.view(letter_type).reshape(n_rows, -1)
        powers = np.cumprod(np.full(letters.shape[1], 31), dtype=np.uint32)
        numbers = (letters @ powers).astype(np.int64)
    else:
        # The buffer of objects holds their addresses, and readers make one string for each text.
        keys = numbers = np.frombuffer(keys, np.intp) if keys.dtype == object else keys.view("i8")
    slots = _remainders(numbers)
    first_rows = np.full(_SLOTS, n_rows, np.min_scalar_type(n_rows))
    first_rows[slots[::-1]] = np.arange(n_rows, dtype=first_rows.dtype)[::-1]
    used = np.flatnonzero(first_rows < n_rows)
    others = np.flatnonzero(keys.take(first_rows, mode="clip").take(slots) != keys)
    rows = np.sort(np.append(first_rows[used], others))
    index_of = np.zeros(_SLOTS, np.int64)
    index_of[used] = np.searchsorted(rows, first_rows[used])
    indices = index_of.take(slots)
    indices[others] = np.searchsorted(rows, others)
    return rows, indices


def _remainders(numbers: Longs) -> Longs:
    """`numbers % _SLOTS`, by the division that NumPy vectorises and with no temporary arrays."""
    multiples = numbers // _SLOTS
    multiples *= _SLOTS
    return np.subtract(numbers, multiples, out=multiples)


def _gathered(raw: Raw, indices: Longs) -> Raw:
    if not isinstance(raw, Coded):
        return raw.take(indices)
    is_identity = np.array_equal(raw.codes, np.arange(len(raw.codes)))
    return raw._replace(codes=indices if is_identity else raw.codes.take(indices))


def as_coded(raw: Raw) -> Coded:
    if isinstance(raw, Coded):
        return raw
    if raw.dtype.kind in "iu" and len(raw):
        least, greatest = int(raw.min()), int(raw.max())
        if greatest - least < min(len(raw), 1 << 16) and greatest < LARGEST_EXACT:
            codes = np.subtract(raw, least, dtype=np.int64)
            return Coded(codes, range(least, greatest + 1), all_occur=False)
    if len(raw) >= LONG_COLUMN and raw.itemsize == 8:
        rows, indices = _without_repeats(raw)
        distinct, codes = np.unique(raw.take(rows), return_inverse=True)
        codes = codes.take(indices)
    else:
        distinct = np.unique(raw)
        codes = np.searchsorted(distinct, raw)
    return Coded(codes, list(distinct) if raw.dtype.kind == "M" else distinct.tolist())


def fits_floats(whole: NDArray[Any]) -> bool:
    if whole.itemsize < 8 or not len(whole):
        return True
    return max(int(whole.max()), -int(whole.min())) <= LARGEST_EXACT
