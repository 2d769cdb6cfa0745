"""pandas columns."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from gainratio.data.columns import Coded, Raw, from_array

_LABELLED = (pd.Series, pd.Index)
_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def names(frame: Any) -> list[Any]:
    return _labels(frame.columns)


def _labels(index: Any) -> list[Any]:
    return cells(index.array if isinstance(index.dtype, pd.StringDtype) else index)


def column_at(frame: Any, place: int) -> Any:
    # Making a Series takes twenty times as long, which is most of a one-row prediction.
    if hasattr(frame, "_get_column_array"):
        return frame._get_column_array(place)
    return frame.iloc[:, place]


def first_cells(frame: Any, places: Sequence[int]) -> list[Any]:
    return [_first(column_at(frame, place)) for place in places]


def _first(column: Any) -> Any:
    if type(column) is np.ndarray:
        return column.item(0) if column.dtype.kind in "fiub" else column[0]
    return cells(column)[0]


def cells(column: Any) -> list[Any]:
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return column.__arrow_array__().to_pylist()
    return column.tolist()


def read(column: Any) -> Raw:
    if isinstance(column, np.ndarray):
        return from_array(column)
    array = column.array if isinstance(column, _LABELLED) else column
    if isinstance(array, pd.Categorical):
        return Coded(array.codes, _labels(array.categories), all_occur=False, declared=True)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _from_arrow().read(array.__arrow_array__())
    if isinstance(array, _MASKED):
        stored = array.dtype.numpy_dtype
        return from_array(array.to_numpy(stored, na_value=stored.type(0)), array.isna())
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        array = array.tz_convert(None)
    return from_array(np.asarray(array))


@cache
def _from_arrow() -> Any:
    """pandas runs without PyArrow too."""
    return import_module("gainratio.data.from_arrow")
