"""Numbers, dates and timestamps as floats."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.data.columns import LARGEST_EXACT, Coded, Raw, as_label, fits_floats, plain
from gainratio.data.times import without_zone
from gainratio.errors import GainratioError
from gainratio.model.numeric import Floats
from gainratio.model.schema import CLOCK_KINDS, DATE_KINDS, Attribute, Kind
from gainratio.parsing.numbers import plain_number

_UNITS = {Kind.DATE: "M8[D]", Kind.TIMESTAMP: "M8[us]"}
_MICROSECOND = timedelta(microseconds=1)
FIRST_DAY, LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


class AmbiguousNumber(GainratioError):
    """Text such as 1,234, for which training left the decimal mark open."""


def as_floats(kind: Kind, raw: Raw, reading: Mapping[str, Any] | None = None) -> Floats:
    """A column in the units of its kind, with NaN for unknown. Doubles are not copied.

    Text is read as in a file, by the `reading` that the attribute remembers. Without one, as for
    weights, it must be a plain number or an ISO date.
    """
    if isinstance(raw, Coded):
        return _of_values(kind, raw, reading)
    if kind in CLOCK_KINDS or (raw.dtype.kind == "M") == (kind is Kind.NUMBER):
        known = raw[~np.isnan(raw)]
        if len(known):
            raise _wrong_kind(kind, known[0])
        return np.full(len(raw), np.nan)
    if kind is Kind.NUMBER:
        return raw.astype(np.float64, copy=False)
    floats = raw.astype(_UNITS[kind], copy=False).view(np.int64).astype(np.float64)
    floats[np.isnat(raw)] = np.nan
    return floats


def moment_kind(moments: NDArray[Any]) -> Kind:
    """DATE if all the known times are midnight."""
    known = moments[~np.isnat(moments)]
    days = known.astype("M8[D]")
    if len(days) and not FIRST_DAY <= days.min() <= days.max() <= LAST_DAY:
        raise GainratioError("has dates outside the years 1 to 9999")
    return Kind.DATE if (days == known).all() else Kind.TIMESTAMP


def require_exact(numbers: Raw) -> None:
    """Refuse numbers that floats would blur, since a threshold could not tell them apart."""
    if isinstance(numbers, Coded):
        cells: list[Any] = [plain(numbers.values[code]) for code in numbers.occurring()]
        decimals = {cell for cell in cells if isinstance(cell, Decimal)}
        exact = len(set(map(float, decimals))) == len(decimals) and all(
            -LARGEST_EXACT <= cell <= LARGEST_EXACT
            for cell in cells
            if isinstance(cell, int | Decimal)
        )
    else:
        exact = numbers.dtype.kind == "f" or fits_floats(numbers)
    if not exact:
        raise GainratioError(
            "has numbers too long for a 64-bit float to hold exactly: "
            "convert them to floats or dates, declare the column categorical, or leave it out"
        )


def _of_values(kind: Kind, coded: Coded, reading: Mapping[str, Any] | None) -> Floats:
    codes = coded.occurring()
    values = [coded.values[code] for code in codes]
    is_local = Attribute("", kind, reading=reading or {}).takes_local_day
    cells: list[Any] = list(map(plain, map(without_zone, values) if is_local else values))
    texts = [cell for cell in cells if type(cell) is str]
    parsed = iter(_parsed(kind, texts, reading, is_local=is_local) if texts else ())
    cells = [next(parsed) if type(cell) is str else _checked(kind, cell) for cell in cells]
    floats = np.full(len(coded.values) + 1, np.nan)
    if kind in CLOCK_KINDS:
        floats[codes] = list(map(_microseconds, cells))
    else:
        floats[codes] = as_floats(kind, np.array(cells, float if kind is Kind.NUMBER else "M8[us]"))
    return floats.take(coded.codes)


def _checked(kind: Kind, cell: Any) -> Any:
    """A cell that is not text, if it suits the kind. A number becomes a float."""
    if cell is None or (kind in DATE_KINDS and isinstance(cell, datetime)):
        return cell
    if kind in CLOCK_KINDS and isinstance(cell, time | timedelta):
        return cell
    if kind is not Kind.NUMBER or not isinstance(cell, int | float | Decimal):
        raise _wrong_kind(kind, cell)
    try:
        return float(cell)
    except OverflowError:
        return math.inf if cell > 0 else -math.inf


def _microseconds(cell: time | timedelta | None) -> float:
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell, None) - datetime.min
    return math.nan if cell is None else cell // _MICROSECOND


def _iso_time(text: str, is_local: bool) -> Any:
    try:
        moment = datetime.fromisoformat(text)
        return plain(without_zone(moment) if is_local else moment)
    except (ValueError, OverflowError):
        return None


def _parsed(
    kind: Kind, texts: list[str], reading: Mapping[str, Any] | None, *, is_local: bool
) -> list[Any]:
    """Each text's number or time, or None for a gap. Only plain ones are read without Polars."""
    values: list[Any] = [None] * len(texts)
    if kind is Kind.NUMBER:
        values = list(map(plain_number, texts))
    elif kind in DATE_KINDS:
        values = [_iso_time(text, is_local) for text in texts]
    if reading is None:
        if None in values:
            raise _wrong_kind(kind, texts[values.index(None)])
        return values
    has_style = reading.get("decimal") == "comma" or reading.get("unit") == "%"
    if not (has_style or None in values) and set(reading.get("unknown", ())).isdisjoint(texts):
        return values
    import polars as pl

    from gainratio.parsing.quantities import AmbiguousMark, CellError, TrainedReader

    reader = TrainedReader(Attribute("", kind, reading=reading))
    try:
        return reader.values(reader.parse(pl.Series(texts))).to_list()
    except AmbiguousMark as error:
        mark = "," if reading.get("decimal") == "comma" else "."
        whole, fraction = (re.sub("[.,]", new, error.cell) for new in ("", mark))
        raise AmbiguousNumber(
            f"has {error.cell!r}, which could be {whole} or {fraction}: give one of these"
        ) from None
    except CellError as error:
        raise _wrong_kind(kind, error.cell) from None


def _wrong_kind(kind: Kind, value: Any) -> GainratioError:
    is_written = isinstance(value, str) and any(map(str.isdecimal, value))
    advice = "; convert it, or read its file with gainratio.read_table" if is_written else ""
    return GainratioError(f"must hold {kind}s, but has {as_label(value)!r}{advice}")
