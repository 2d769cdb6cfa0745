"""One view of a table of any library, and how its columns are found by name or position."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import chain
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.threads import Workers
from gainratio.data.columns import Coded, Raw, as_coded, from_array, from_list
from gainratio.data.frames import cells_at, library_of
from gainratio.errors import GainratioError, closest
from gainratio.model.schema import Schema

MOST_SPARSE_CELLS = 500_000_000
"""A sparse matrix is made dense, which at this size takes 4 GB."""
_MOST_LISTED = 5
_FEW_ROWS = 16
_BLOCK_VALUES, _BLOCKS_PER_TASK = 1 << 15, 32
_MOST_COPIED_BYTES = 1 << 29
"""Beyond this, memory matters more than the time that a copy saves."""


class TableView(NamedTuple):
    """A user's table of any library, whose columns are read on demand."""

    n_rows: int
    n_columns: int
    column_at: Callable[[int], Any]
    """A column in its library's own type."""
    names: list[str] | None = None
    named: bool = False
    """False also for a frame whose columns are just numbered from 0."""
    first_cells: Callable[[Sequence[int]], list[Any]] | None = None
    """The first row's values at some indices, if there is a quick way to them."""
    matrix: NDArray[Any] | None = None
    """The whole table, if it is a plain array of numbers."""

    def read(self, index: int) -> Raw:
        return read_column(self.column_at(index))

    def read_to_match(self, index: int) -> Coded:
        """Read a column to look its values up. A few rows do not pay for a long category list."""
        column = self.column_at(index)
        if self.n_rows <= _FEW_ROWS and (library := library_of(column.__class__)):
            return Coded(np.arange(self.n_rows), library.cells(column))
        return as_coded(read_column(column))


def default_name(index: int) -> str:
    return f"x{index}"


def as_table(table: Any) -> TableView:
    if isinstance(table, TableView):
        return table
    if isinstance(table, np.ndarray):
        return _of_array(table)
    if library := library_of(table.__class__):
        if type(table).__name__ == "LazyFrame":
            table = table.collect()
        shape: tuple[int, ...] = getattr(table, "shape", ())
        if len(shape) != 2:
            raise _not_a_table("one column")
        names, first_cells = library.names(table), partial(library.first_cells, table)
        return _of_frame(names, shape[0], library.columns(table, names), first_cells)
    if hasattr(table, "toarray"):
        if math.prod(table.shape) > MOST_SPARSE_CELLS:
            raise GainratioError(
                f"the sparse matrix has more than {MOST_SPARSE_CELLS:,} cells, the limit: "
                "pass categories as they are, without one-hot encoding"
            )
        return _of_array(table.toarray(order="F"))
    if isinstance(table, Mapping):
        return _of_columns(table)
    if isinstance(table, list | tuple):
        return _of_rows(table)
    if hasattr(table, "__arrow_c_stream__"):
        return as_table(import_module("polars").DataFrame(table))
    if hasattr(table, "__array__") and not hasattr(table, "columns"):
        return _of_array(np.asarray(table))
    if type(table).__module__.startswith("dask."):
        raise GainratioError(
            "only fit, predict and predict_proba take a Dask frame: call compute() on it first"
        )
    advice = "; gainratio.read_table reads a file" if isinstance(table, str | PathLike) else ""
    raise GainratioError(
        "expected a pandas, Polars or Arrow table, an array or lists, "
        f"not {type(table).__name__}{advice}"
    )


def read_column(column: Any) -> Raw:
    if isinstance(column, Coded):
        return column
    if isinstance(column, list | tuple | range):
        return from_list(column)
    if len(shape := getattr(column, "shape", ())) > 1:
        raise GainratioError(f"must be one column, not of shape {shape}")
    if library := library_of(column.__class__):
        return library.read(column)
    array = np.asanyarray(column)
    if array.ndim != 1:
        raise GainratioError(f"must be one column of values, not {type(column).__name__}")
    return from_array(array)


def _of_frame(
    labels: list[Any], n_rows: int, column_at: Callable[[int], Any], first_cells: Any = None
) -> TableView:
    if set(map(type, labels)) <= {str}:
        return TableView(n_rows, len(labels), column_at, labels, True, first_cells)
    names = [default_name(label) if type(label) is int else str(label) for label in labels]
    named = labels != list(range(len(labels)))
    return TableView(n_rows, len(names), column_at, names, named, first_cells)


def _of_array(array: Any) -> TableView:
    if array.dtype.names:
        return _of_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise _not_a_table(f"an array of shape {array.shape}")
    n_rows, n_columns = array.shape
    if type(array) is not np.ndarray:
        if isinstance(array, np.ma.MaskedArray):
            return TableView(n_rows, n_columns, array.T.__getitem__)
        array = np.asarray(array)
    kind = array.dtype.kind

    def first_cells(indices: Sequence[int]) -> list[Any]:
        return cells_at(array[0].tolist(), indices)

    return TableView(
        n_rows,
        n_columns,
        array.T.__getitem__,
        first_cells=first_cells if kind in "fiubOU" else None,
        matrix=array if kind in "fiu" else None,
    )


def by_columns(matrix: NDArray[Any], workers: Workers) -> TableView:
    """View a matrix, copied if its columns are scattered, as each would cost a whole pass."""
    scattered = abs(matrix.strides[0]) > matrix.itemsize and matrix.size > _BLOCK_VALUES
    if not scattered or (matrix.dtype == np.float64 and matrix.nbytes > _MOST_COPIED_BYTES):
        return _of_array(matrix)
    columns = np.empty(matrix.shape[::-1], np.float64 if matrix.dtype.kind == "f" else matrix.dtype)
    block = max(64, _BLOCK_VALUES // matrix.shape[1])

    def copy(start: int) -> None:
        for at in range(start, min(start + _BLOCKS_PER_TASK * block, len(matrix)), block):
            columns[:, at : at + block] = matrix[at : at + block].T

    workers.map(copy, range(0, len(matrix), _BLOCKS_PER_TASK * block), matrix.size / 4)
    return _of_array(columns.T)


def _of_columns(by_name: Mapping[Any, Any]) -> TableView:
    columns = list(by_name.values())
    if columns and not any(map(_is_series, columns)):
        return _of_rows([by_name])
    if not all(map(_is_series, columns)):
        raise GainratioError("a dict must hold a list for each column, or a value for each")
    lengths = sorted(set(map(len, columns))) or [0]
    if len(lengths) > 1:
        raise GainratioError(f"the columns differ in length, from {lengths[0]} to {lengths[-1]}")
    return _of_frame(list(by_name), lengths[0], columns.__getitem__)


def _of_rows(rows: Sequence[Any]) -> TableView:
    if rows and _names_in(rows[0]) and all(names := list(map(_names_in, rows))):
        rows = [dict(zip(*pair, strict=True)) for pair in zip(names, rows, strict=True)]
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        return _of_frame(
            keys,
            len(rows),
            lambda index: [row.get(keys[index]) for row in rows],
            lambda indices: [rows[0].get(keys[index]) for index in indices],
        )
    if not all(map(_is_series, rows)):
        raise _not_a_table("a flat list")
    widths = sorted(set(map(len, rows))) or [0]
    if len(widths) > 1:
        raise GainratioError(f"the rows differ in length, from {widths[0]} to {widths[-1]}")
    columns = list(zip(*rows, strict=True))
    return TableView(
        len(rows),
        len(columns),
        columns.__getitem__,
        first_cells=lambda indices: [columns[index][0] for index in indices],
    )


def _names_in(row: Any) -> Sequence[Any]:
    """The column names of a pandas or database row, or of a named tuple that renamed none."""
    if isinstance(row, tuple):
        names = getattr(row, "_fields", ())
        return () if any(name.startswith("_") for name in names) else names
    return list(row.keys()) if hasattr(row, "keys") and not isinstance(row, Mapping) else ()


def _is_series(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping)


def _not_a_table(given: str) -> GainratioError:
    return GainratioError(
        f"expected a table, not {given}. Reshape your data into rows and columns: "
        "[row] for one row, or frame[[name]] for one column"
    )


def matches_by_name(schema: Schema, table: TableView) -> bool:
    if table.names is None:
        return False
    if schema.named and table.named:
        return True
    return {attribute.name for attribute in schema.attributes}.issubset(table.names)


def column_indices(schema: Schema, table: TableView, attributes: Sequence[int]) -> Sequence[int]:
    """The index of each of these attributes among the table's columns."""
    if table.names is not None and matches_by_name(schema, table):
        return _find([schema.attributes[a].name for a in attributes], table.names)
    if table.n_columns != len(schema.attributes):
        raise GainratioError(
            f"X has {table.n_columns} features, but gainratio is expecting "
            f"{len(schema.attributes)} features as input, matched by position"
        )
    return attributes


def chosen_indices(chosen: Any, names: list[str]) -> set[int]:
    """The columns that a user picked: by names, by positions or with a flag for each."""
    if chosen is None:
        return set()
    items = (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise GainratioError(f"there are {len(items)} flags for {len(names)} columns")
        return set(np.flatnonzero(items).tolist())
    indices = {int(item) for item in items if isinstance(item, Integral)}
    for index in indices:
        if not 0 <= index < len(names):
            raise GainratioError(f"there is no column {index}: they are 0 to {len(names) - 1}")
    return indices.union(_find([str(i) for i in items if not isinstance(i, Integral)], names))


def require_distinct(wanted: Iterable[str], names: list[str]) -> None:
    counts = Counter(names)
    for name in wanted:
        if counts[name] > 1:
            raise GainratioError(f"{counts[name]} columns are named {name!r}: rename or drop one")


def _find(wanted: list[str], names: list[str]) -> list[int]:
    indices = dict(zip(names, range(len(names)), strict=True))
    if len(indices) < len(names):
        require_distinct(wanted, names)
    missing = [name for name in wanted if name not in indices]
    if missing:
        text = ", ".join(map(repr, missing[:_MOST_LISTED]))
        if len(missing) > _MOST_LISTED:
            text += f" and {len(missing) - _MOST_LISTED} more"
        close = closest(missing[0], sorted(indices.keys() - wanted))
        hint = f" (it has {close!r})" if close else ""
        raise GainratioError(f"the table has no column {text}{hint}")
    return [indices[name] for name in wanted]
