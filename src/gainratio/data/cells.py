"""Single values of a table, whatever library they came from."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from gainratio.errors import GainratioError
from gainratio.model.schema import Label

Cell = Label | Decimal | datetime | time | timedelta | None
"""None is unknown. A datetime has no zone: it is in UTC if it had one."""

_PANDAS_GAPS = ("NAType", "NaTType")
_CONTAINERS = (dict, list, set, frozenset, tuple, np.ndarray)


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
