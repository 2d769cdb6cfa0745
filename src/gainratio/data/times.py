"""Times of any library as their own clocks show them: local days, times of day and durations."""

from datetime import datetime
from typing import Any

import numpy as np

from gainratio.data.columns import Coded, Raw
from gainratio.data.tables import read_column
from gainratio.model.numeric import Floats
from gainratio.model.schema import Kind

_POLARS_KINDS = {"Time": Kind.TIME, "Duration": Kind.DURATION}


def without_zone(value: Any) -> Any:
    return value.replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value


def read_local(column: Any) -> Raw:
    """Read a column of any library as `read_column` does, but leave zoned times out of UTC."""
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "time_zone", None):  # Polars
        column = column.dt.replace_time_zone(None)
    elif getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None):  # pandas
        column = getattr(column, "dt", column).tz_localize(None)
    elif dtype is None and getattr(getattr(column, "type", None), "tz", None):
        import pyarrow.compute

        column = pyarrow.compute.local_timestamp(column)
    raw = read_column(column)
    if isinstance(raw, Coded) and not raw.texts and any(map(_is_zoned, raw.values)):
        return raw._replace(values=[without_zone(value) for value in raw.values])
    return raw


def typed_clock(column: Any) -> tuple[Kind, Floats] | None:
    """A column's kind and microseconds, if its very type is times of day or durations."""
    dtype = getattr(column, "dtype", None)
    kind = _POLARS_KINDS.get(type(dtype).__name__)
    if kind:
        import polars as pl

        return kind, column.cast(pl.Duration("us")).to_physical().cast(float).to_numpy()
    if isinstance(dtype, np.dtype) and dtype.kind == "m" and not np.ma.isMaskedArray(column):
        return Kind.DURATION, np.asarray(column).astype("m8[us]") / np.timedelta64(1, "us")
    return None


def _is_zoned(value: Any) -> bool:
    return without_zone(value) is not value
