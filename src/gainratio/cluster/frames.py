"""Dask frames and arrays, for the estimators: cases to learn from, and lazy predictions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import is_dask_collection
from numpy.typing import NDArray

from gainratio.cluster.connection import require_room
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.summaries import ColumnSummary, TableSummary, without_row_numbers
from gainratio.cluster.tasks import Lazy, each, shared
from gainratio.data.cases import Cases
from gainratio.data.columns import as_coded, length, take
from gainratio.data.continuous import as_floats
from gainratio.data.encode import about, encode_cases, training_cases
from gainratio.data.orders import Orders, orders_of, with_orders
from gainratio.data.tables import TableView, as_table, chosen_indices, default_name, read_column
from gainratio.data.times import read_local
from gainratio.data.weights import are_whole, case_weights, with_mean_of_one
from gainratio.errors import GainratioError
from gainratio.io.text_columns import read_as_in_file
from gainratio.model.schema import Kind, Schema

_Partition = tuple[Any, Any, Any]
"""One partition of the table, the labels and the weights."""
_Predict = Callable[[Any], NDArray[Any]]
_TOGETHER = "take them from one Dask frame"


def training_partitions(
    X: Any, y: Any, weights: Any, categorical: Any, numeric: Any, ordered: Any, target_name: str
) -> Partitions:
    """Encode the partitions as `training_cases` would encode the whole table."""
    parts, header = _aligned(X, y, weights), _header(X)
    names = header.names or [default_name(index) for index in range(header.n_columns)]
    orders = orders_of(ordered, names)
    as_categories = chosen_indices(categorical, names) | chosen_indices(orders, names)
    summary = TableSummary.of(_summary, parts, names, as_categories, target_name)
    schema = _schema(summary, header, sorted(as_categories), numeric, orders, target_name)
    require_room(sum(summary.sizes), len(names))
    filled = [part for part, size in zip(parts, summary.sizes, strict=True) if size]
    mean = summary.totals["weight"] / sum(summary.sizes) if summary.totals["fractional"] else None
    return Partitions.of(each(_encoded, filled, schema, mean))


def _header(X: Any) -> TableView:
    """The table without its rows."""
    return as_table(X._meta if hasattr(X, "dtypes") else np.empty((0, *X.shape[1:]), X.dtype))


def _aligned(X: Any, y: Any, weights: Any) -> list[Lazy]:
    """Pair the partitions of the table, labels and weights by position, as on one machine."""
    given = {"X": X, "y": y}
    if not (weights is None or isinstance(weights, Real)):
        given["sample_weight"] = weights
    for name, item in given.items():
        if not is_dask_collection(item):
            raise GainratioError(f"X is on Dask, so {name} must be too: {_TOGETHER}")
    items = [item if hasattr(item, "iloc") else _by_rows(item) for item in given.values()]
    for name, item in zip(given, items, strict=True):
        if item.npartitions != items[0].npartitions:
            raise GainratioError(
                f"X has {items[0].npartitions:,} partitions and {name} has {item.npartitions:,}: "
                f"{_TOGETHER}"
            )
    scalar = () if "sample_weight" in given else (weights,)
    # Dask's full optimisation joins small files by the columns read, differently for X and y.
    if all(isinstance(item, dd.DataFrame | dd.Series) for item in items):
        # As one expression they share every step, so a shuffle orders their rows alike.
        together = dd.map_partitions(
            _together,
            *items,
            *scalar,
            meta=pd.Series(dtype=object),
            enforce_metadata=False,
            align_dataframes=False,
        )
        return together.simplify().to_delayed(optimize_graph=False)
    by_item = [np.ravel(item.to_delayed(optimize_graph=False)) for item in items]
    return each(tuple, ([*part, *scalar] for part in zip(*by_item, strict=True)))


def _together(*items: Any) -> tuple[Any, ...]:
    return items


def _by_rows(item: Any) -> Any:
    """An array with whole rows in each chunk."""
    return item.rechunk({1: -1}) if item.ndim > 1 and item.numblocks[1] > 1 else item


def _summary(
    part: _Partition, names: list[str], as_categories: set[int], target_name: str
) -> TableSummary:
    """Summarise one partition, with its labels as the last column."""
    table, target = as_table(part[0]), f"the target {target_name!r}"
    labels = about(target, read_column, part[1])
    if length(labels) != table.n_rows:
        raise GainratioError(
            f"a partition has {length(labels):,} labels for {table.n_rows:,} rows: {_TOGETHER}"
        )
    totals = {"rows": table.n_rows, "weight": 0.0, "fractional": 0}
    if not table.n_rows:  # its types may be placeholders
        return TableSummary([0], [ColumnSummary()] * (len(names) + 1), totals)
    weights = about("the weight", _weights, part[2], table.n_rows)
    totals |= {"weight": float(weights.sum()), "fractional": not are_whole(weights)}
    counts = weights > 0
    kept = None if counts.all() else counts

    def summarise(index: int) -> ColumnSummary:
        if index in as_categories:
            return ColumnSummary.of(as_coded(take(table.read(index), kept)))
        return ColumnSummary.of(take(read_local(table.column_at(index)), kept))

    columns = [about(f"column {name!r}", summarise, index) for index, name in enumerate(names)]
    classes = about(target, ColumnSummary.of, as_coded(take(labels, kept)))
    return TableSummary([int(counts.sum())], [*columns, classes], totals)


def _weights(weights: Any, n_rows: int) -> NDArray[np.float64]:
    """Each row's weight. Unlike a table, a partition need have none above 0."""
    if not (weights is None or isinstance(weights, Real)):
        weights = as_floats(Kind.NUMBER, read_column(weights))
        if len(weights) == n_rows and not weights.any():
            return weights
    return case_weights(weights, n_rows)


def _schema(
    summary: TableSummary,
    header: TableView,
    categorical: list[int],
    numeric: Any,
    orders: Orders,
    target_name: str,
) -> Schema:
    n_cases, target = sum(summary.sizes), f"the target {target_name!r}"
    if not summary.totals["rows"]:
        raise GainratioError("the table has no rows")
    if not n_cases:
        raise GainratioError("the weight is zero for every row")
    *columns, labels = summary.stand_in(-1, target)
    if n_unknown := n_cases - summary.columns[-1].n_known:
        raise GainratioError(
            f"{target} is unknown in {n_unknown:,} of {n_cases:,} rows: drop them or fill them in"
        )
    table = TableView(length(labels), len(columns), columns.__getitem__, header.names, header.named)
    cases = training_cases(
        table,
        labels,
        categorical=categorical,
        numeric=numeric,
        target_name=target_name,
        read_text=read_as_in_file,
    )
    schema = without_row_numbers(with_orders(cases, orders).schema, summary.columns[:-1])
    for column, attribute in zip(summary.columns[:-1], schema.attributes, strict=True):
        column.require_settled(attribute, f"column {attribute.name!r}")
    return schema


def _encoded(part: _Partition, schema: Schema, mean: float | None) -> Cases:
    """`mean` is that of all the partitions' weights, if they are relative."""
    cases = encode_cases(schema, *part)
    return cases if mean is None else replace(cases, weights=with_mean_of_one(cases.weights, mean))


def lazy_classes(X: Any, predict: _Predict, classes: NDArray[Any]) -> Any:
    """A series or an array with the partitions of `X`."""
    blank = predict(_header(X))  # a missing column is refused now, not at `compute`
    if not isinstance(X, dd.DataFrame):
        return _by_rows(X).map_blocks(_answers, shared(predict), drop_axis=1, meta=blank)
    dtype = pd.Series(classes).dtype  # else each partition's own answers would decide it
    return _by_partition(X, predict, blank, pd.Series, dtype=dtype, name="prediction")


def lazy_probabilities(X: Any, predict: _Predict, classes: NDArray[Any]) -> Any:
    """A frame or an array with the partitions of `X`, and a column for each class."""
    blank = predict(_header(X))
    if not isinstance(X, dd.DataFrame):
        chunks = X.chunks[0], (len(classes),)
        return _by_rows(X).map_blocks(_answers, shared(predict), chunks=chunks, meta=blank)
    return _by_partition(X, predict, blank, pd.DataFrame, columns=classes.tolist())


def _by_partition(X: Any, predict: _Predict, blank: NDArray[Any], kind: Any, **form: Any) -> Any:
    meta = kind(blank, X._meta.index, **form)
    return X.map_partitions(_indexed, shared(predict), shared(partial(kind, **form)), meta=meta)


def _answers(chunk: Any, predict: _Predict) -> NDArray[Any]:
    return predict(chunk)


def _indexed(frame: Any, predict: _Predict, wrap: Callable[..., Any]) -> Any:
    return wrap(predict(frame), frame.index)
