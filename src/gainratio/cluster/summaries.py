"""Summaries of a table over all its partitions, and a short table that is read the same way.

The rules that decide each column's kind then run once, unchanged, on that stand-in.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from gainratio.cluster.tasks import Lazy, each, merged
from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import looks_like_id
from gainratio.data.columns import Coded, Raw, as_coded, length, one_order, plain
from gainratio.data.encode import about
from gainratio.data.identifiers import (
    ID_NOTE,
    NUMBERING_NOTE,
    WholeNumbers,
    may_number_rows,
    numbers_the_rows,
)
from gainratio.data.infer import UnsuitableTarget
from gainratio.errors import GainratioError
from gainratio.model.schema import Attribute, Kind, Schema

MOST_CATEGORIES = 200_000
SAMPLE_VALUES = 10_000
FEW_VALUES = 32
STAND_IN_ROWS = 20_000
KEPT_HASHES = 1 << 16
"""The smallest hashes tell the number of distinct values, with a standard error of 0.4%."""
HASH_MARGIN = 0.03


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """The values of a column, in a bounded space, in a form that partitions can add up."""

    n_known: int = 0
    rows: dict[Any, int] = field(default_factory=dict)
    """By value, in order of first appearance. Only a sample, if there are `hashes`."""
    extremes: NDArray[Any] | None = None
    """Of a column that came as an array of numbers or dates: enough values to tell its kind."""
    declared: bool = False
    hashes: NDArray[np.uint64] | None = None
    n_numbers: int = 0
    """The known values of a column that came as an array of numbers."""
    number_hashes: NDArray[np.uint64] | None = None
    """The smallest of their hashes, as long as they may turn out to number the rows."""
    orders: frozenset[tuple[Any, ...]] = frozenset()
    """Those that its partitions declare, if it is ordered."""

    @classmethod
    def of(cls, raw: Raw) -> "ColumnSummary":
        if not isinstance(raw, Coded):
            return cls._of_array(raw)
        counts = np.bincount(raw.codes + np.intp(1), minlength=len(raw.values) + 1)[1:].tolist()
        if raw.texts and raw.all_occur:
            return cls(sum(counts), dict(zip(raw.values, counts, strict=True)))._bounded()
        rows = Counter[Any]()
        for value, count in zip(raw.values, counts, strict=True):
            if (count or raw.declared) and (cell := plain(value)) is not None:
                rows[cell] += count
        orders = frozenset([tuple(rows)] if raw.ordered else [])
        return cls(rows.total(), rows, None, raw.declared, orders=orders)._bounded()

    @classmethod
    def _of_array(cls, array: NDArray[Any]) -> "ColumnSummary":
        if array.dtype.kind == "M":
            return cls(extremes=_extremes(array))
        known = array[~np.isnan(array)].astype(np.float64, copy=False)
        may_be_id = may_number_rows(known) and (known == np.floor(known)).all()
        hashes = smallest(hash_array(known)) if may_be_id else None
        return cls(extremes=_extremes(array), n_numbers=len(known), number_hashes=hashes)

    @classmethod
    def merged(cls, parts: Sequence["ColumnSummary"]) -> "ColumnSummary":
        rows = Counter[Any]()
        for part in parts:
            rows.update(part.rows)
        arrays = [part.extremes for part in parts if part.extremes is not None]
        arrays = [array for array in arrays if len(array)] or arrays[:1]
        if len({array.dtype.kind == "M" for array in arrays}) > 1:
            rows.update(plain(value) for array in arrays for value in array)  # to be refused
            arrays = []
        whole = cls(
            sum(part.n_known for part in parts),
            rows,
            _extremes(np.concatenate(arrays)) if arrays else None,
            any(part.declared for part in parts),
            n_numbers=sum(part.n_numbers for part in parts),
            orders=frozenset().union(*(part.orders for part in parts)),
        )
        hashed = [part.number_hashes for part in parts if part.number_hashes is not None]
        if whole.n_numbers and not any(p.n_numbers and p.number_hashes is None for p in parts):
            whole = replace(whole, number_hashes=smallest(np.concatenate(hashed)))
        if all(part.hashes is None for part in parts):
            return whole._bounded()
        return whole._sampled(np.concatenate([part._hashed() for part in parts]))

    def _bounded(self) -> "ColumnSummary":
        return self if len(self.rows) <= MOST_CATEGORIES else self._sampled(self._hashed())

    def _hashed(self) -> NDArray[np.uint64]:
        if self.hashes is not None:
            return self.hashes
        texts = [str(value) for value, count in self.rows.items() if count]
        return hash_array(np.array(texts, object), categorize=False)

    def _sampled(self, hashes: NDArray[np.uint64]) -> "ColumnSummary":
        """Keep only the commonest values, among which are any spellings of unknown."""
        sample = dict(Counter(self.rows).most_common(SAMPLE_VALUES))
        return replace(self, rows=sample, hashes=smallest(hashes))

    def stand_in(self) -> Raw:
        """The known values, about as often as in the column: enough to tell an id from others."""
        if not self.rows and self.extremes is not None:
            return self.extremes
        rows = self.rows if self.hashes is None else dict.fromkeys(self.rows, 1)
        if self.extremes is not None:
            rows = {**dict.fromkeys(map(plain, self.extremes), 1), **rows}
        if self.orders:
            rows = dict.fromkeys(about("a column", one_order, list(self.orders)), 0) | rows
        counts = np.array(list(rows.values()), np.int64)
        scale = min(1, max(STAND_IN_ROWS, 2 * len(counts)) / max(1, counts.sum()))
        repeats = np.maximum(np.ceil(counts * scale).astype(np.int64), np.minimum(counts, 3))
        codes = np.repeat(np.arange(len(counts), dtype=np.int32), repeats)
        return Coded(
            codes, list(rows), all_occur=False, declared=self.declared, ordered=bool(self.orders)
        )

    def whole_numbers(self) -> WholeNumbers | None:
        if self.number_hashes is None or self.extremes is None or np.isinf(self.extremes).any():
            return None
        n_distinct = min(self.n_numbers, distinct_range(self.number_hashes)[1])
        return WholeNumbers(self.n_numbers, n_distinct, *map(float, self.extremes[[0, -1]]))

    def require_settled(self, attribute: Attribute, subject: str) -> None:
        """Refuse a column that was judged by a sample, unless the whole bears that out."""
        if self.hashes is None or not (attribute.values or ID_NOTE in attribute.note):
            return
        if attribute.values or not looks_like_id(distinct_range(self.hashes)[0], self.n_known):
            raise GainratioError(
                f"{subject} has more than {MOST_CATEGORIES:,} categories, the limit on a cluster: "
                "leave it out"
            )


@dataclass(frozen=True, eq=False)
class TableSummary:
    """The summaries of a table's columns, with what the training needs to know of its rows."""

    sizes: list[int]
    """Each partition's rows that have a weight above 0."""
    columns: list[ColumnSummary]
    totals: dict[str, float]
    """Any figures that add up over the partitions."""

    @classmethod
    def of(
        cls, summarise: Callable[..., "TableSummary"], parts: list[Lazy], *arguments: Any
    ) -> "TableSummary":
        """Summarise each partition on the cluster, and merge the results."""
        return merged(cls.merged, each(summarise, parts, *arguments))

    @classmethod
    def merged(cls, parts: Sequence["TableSummary"]) -> "TableSummary":
        by_column = zip(*(part.columns for part in parts), strict=True)
        return cls(
            [size for part in parts for size in part.sizes],
            [ColumnSummary.merged(column) for column in by_column],
            {name: sum(part.totals[name] for part in parts) for name in parts[0].totals},
        )

    def stand_in(self, target: int, subject: str) -> list[Raw]:
        """Short columns of one length. The one at `target`, named by `subject`, has no gaps."""
        if self.columns[target].hashes is not None:
            raise UnsuitableTarget(
                f"{subject} has more than {MOST_CATEGORIES:,} distinct values, "
                "so it is an id or continuous, not classes"
            )
        columns = [column.stand_in() for column in self.columns]
        height, labels = max(map(length, columns)), as_coded(columns[target])
        if length(labels):
            columns[target] = labels._replace(codes=np.resize(labels.codes, height))
        return [_padded(column, height) for column in columns]


def without_row_numbers(schema: Schema, columns: Sequence[ColumnSummary]) -> Schema:
    """Leave out the attributes that number the rows, which a stand-in is too short to show."""
    attributes, names = list(schema.attributes), [each.name for each in schema.attributes]
    for at, (attribute, column) in enumerate(zip(schema.attributes, columns, strict=True)):
        is_open = schema.named and attribute.kind is Kind.NUMBER and not attribute.is_chosen
        if is_open and (numbers := column.whole_numbers()) and numbers_the_rows(names, at, numbers):
            attributes[at] = Attribute(attribute.name, Kind.IGNORED, note=NUMBERING_NOTE)
    return replace(schema, attributes=tuple(attributes))


def smallest(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.unique(hashes)[:KEPT_HASHES].copy()


def distinct_range(hashes: NDArray[np.uint64]) -> tuple[int, int]:
    """Bound the number of distinct values, from the smallest of their hashes."""
    if len(hashes) < KEPT_HASHES:
        return len(hashes), len(hashes)
    estimate = KEPT_HASHES * 2.0**64 / float(hashes[-1])
    return int(estimate * (1 - HASH_MARGIN)), int(estimate * (1 + HASH_MARGIN))


def _padded(raw: Raw, n_rows: int) -> Raw:
    """Lengthen a column without changing its kind."""
    if isinstance(raw, Coded):
        gaps = np.full(n_rows - len(raw.codes), UNKNOWN_CODE, np.int32)
        return raw._replace(codes=np.concatenate((raw.codes, gaps)))
    if not len(raw):
        return (
            np.full(n_rows, "NaT", raw.dtype) if raw.dtype.kind == "M" else np.full(n_rows, np.nan)
        )
    return np.resize(raw, n_rows)


def _extremes(array: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest, a few others, and a time of day if there is one."""
    known = array[~np.isnan(array)]
    if not len(known):
        return known
    ends = np.union1d([known.min(), known.max()], np.unique(known[:SAMPLE_VALUES])[:FEW_VALUES])
    if known.dtype.kind != "M":
        return ends
    return np.union1d(ends, known[known != known.astype("M8[D]")][:1])
