"""One view of a table of any library. A library is imported only when its table arrives."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from gainratio.data.columns import Coded, Raw, as_coded, from_array, from_list
from gainratio.errors import GainratioError

_ADAPTERS = {"pandas": "from_pandas", "polars": "from_polars", "pyarrow": "from_arrow"}
_FEW_ROWS = 16


class Table(NamedTuple):
    n_rows: int
    n_columns: int
    column_at: Callable[[int], Any]
    """A column in its library's own type."""
    names: list[str] | None = None
    named: bool = False
    """False also for a frame whose columns are just numbered from 0."""

    def read(self, place: int) -> Raw:
        return read_column(self.column_at(place))

    def read_to_match(self, place: int) -> Coded:
        """For looking values up, where a few rows must not pay for a long list of categories."""
        column = self.column_at(place)
        if self.n_rows <= _FEW_ROWS and (adapter := _adapter(column)):
            return Coded(np.arange(self.n_rows), adapter.cells(column))
        return as_coded(read_column(column))


def default_name(place: int) -> str:
    return f"x{place}"


def as_table(table: Any) -> Table:
    if isinstance(table, Table):
        return table
    if isinstance(table, np.ndarray):
        return _of_array(table)
    if adapter := _adapter(table):
        if type(table).__name__ == "LazyFrame":
            table = table.collect()
        if len(getattr(table, "shape", ())) != 2:
            raise _not_a_table("one column")
        return _of_frame(adapter.names(table), len(table), partial(adapter.column_at, table))
    if isinstance(table, Mapping):
        return _of_columns(table)
    if isinstance(table, list | tuple):
        return _of_rows(table)
    if hasattr(table, "toarray"):
        raise GainratioError("sparse matrices are not supported: pass X.toarray()")
    if hasattr(table, "__arrow_c_stream__"):
        return as_table(import_module("polars").DataFrame(table))
    if hasattr(table, "__array__") and not hasattr(table, "columns"):
        return _of_array(np.asarray(table))
    raise GainratioError(
        f"expected a pandas, Polars or Arrow table, an array or lists, not {type(table).__name__}"
    )


def read_column(column: Any) -> Raw:
    if isinstance(column, list | tuple | range):
        return from_list(column)
    if len(shape := getattr(column, "shape", ())) > 1:
        raise GainratioError(f"must be one column, not of shape {shape}")
    if adapter := _adapter(column):
        return adapter.read(column)
    array = np.asanyarray(column)
    if array.ndim != 1:
        raise GainratioError(f"must be one column of values, not {type(column).__name__}")
    return from_array(array)


def _adapter(thing: object) -> Any:
    kind: type = type(thing)
    return _adapter_of(kind)


@cache
def _adapter_of(kind: type) -> Any:
    for base in kind.__mro__:
        if name := _ADAPTERS.get(base.__module__.partition(".")[0]):
            return import_module(f"gainratio.data.{name}")
    return None


def _of_frame(labels: list[Any], n_rows: int, column_at: Callable[[int], Any]) -> Table:
    if set(map(type, labels)) <= {str}:
        return Table(n_rows, len(labels), column_at, labels, named=True)
    names = [default_name(label) if type(label) is int else str(label) for label in labels]
    return Table(n_rows, len(names), column_at, names, labels != list(range(len(labels))))


def _of_array(array: Any) -> Table:
    if array.dtype.names:
        return _of_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise _not_a_table(f"an array of shape {array.shape}")
    by_column = (np.asarray(array) if isinstance(array, np.matrix) else array).T
    return Table(len(array), len(by_column), by_column.__getitem__)


def _of_columns(by_name: Mapping[Any, Any]) -> Table:
    columns = list(by_name.values())
    if not all(map(_is_series, columns)):
        raise GainratioError("a dict must hold a list for each column; give one row as [{...}]")
    lengths = sorted(set(map(len, columns))) or [0]
    if len(lengths) > 1:
        raise GainratioError(f"the columns differ in length, from {lengths[0]} to {lengths[-1]}")
    return _of_frame(list(by_name), lengths[0], columns.__getitem__)


def _of_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return _of_frame(keys, len(rows), lambda place: [row.get(keys[place]) for row in rows])
    if not all(map(_is_series, rows)):
        raise _not_a_table("a flat list")
    widths = sorted(set(map(len, rows))) or [0]
    if len(widths) > 1:
        raise GainratioError(f"the rows differ in length, from {widths[0]} to {widths[-1]}")
    return Table(len(rows), widths[0], list(zip(*rows, strict=True)).__getitem__)


def _is_series(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping)


def _not_a_table(given: str) -> GainratioError:
    return GainratioError(
        f"expected a table, not {given}. Reshape your data into rows and columns: "
        "[row] for one row, or frame[[name]] for one column"
    )
