"""pandas columns."""

from typing import Any

import numpy as np
import pandas as pd

from gainratio.data.columns import Coded, Raw, from_array

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def names(frame: Any) -> list[Any]:
    return frame.columns.tolist()


def column_at(frame: Any, place: int) -> Any:
    # Making a Series takes twenty times as long, which is most of a one-row prediction.
    if hasattr(frame, "_get_column_array"):
        return frame._get_column_array(place)
    return frame.iloc[:, place]


def cells(column: Any) -> list[Any]:
    return column.tolist()


def read(column: Any) -> Raw:
    if isinstance(column, np.ndarray):
        return from_array(column)
    array = column.array if isinstance(column, pd.Series | pd.Index) else column
    if isinstance(array, pd.Categorical):
        return Coded(array.codes, array.categories.tolist(), all_occur=False, declared=True)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        from gainratio.data import from_arrow

        return from_arrow.read(array.__arrow_array__())
    if isinstance(array, _MASKED):
        stored = array.dtype.numpy_dtype
        return from_array(array.to_numpy(stored, na_value=stored.type(0)), array.isna())
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        array = array.tz_convert(None)
    return from_array(np.asarray(array))
