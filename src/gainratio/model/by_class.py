"""Tables with a column for each class, which store only the cells that are not zero."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gainratio._runtime.jit import read_only
from gainratio.model.numeric import Flags, Ints, Longs

DENSE_CELLS = 1 << 20
"""Work that needs a table with its zeros takes it in parts of about this many cells."""


def parts_of(size: int, width: int) -> Iterator[slice]:
    """Divide `size` rows or columns, of `width` cells each, into parts that fit DENSE_CELLS."""
    step = max(8, DENSE_CELLS // max(1, width))
    return (slice(start, min(size, start + step)) for start in range(0, max(1, size), step))


def stretches(starts: NDArray[Any], sizes: NDArray[Any]) -> Longs:
    """The indices in some stretches of an array, end to end."""
    shifts = (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return shifts + np.arange(len(shifts))


@dataclass(frozen=True)
class ClassRow(Sequence[float]):
    """A number for each class, of which only those that are not zero are stored."""

    labels: tuple[int, ...]
    values: tuple[float, ...]
    n_classes: int

    @classmethod
    def of(cls, row: "ClassRow | ArrayLike") -> "ClassRow":
        if isinstance(row, ClassRow):
            return row
        dense = np.asarray(row, np.float64)
        labels = np.flatnonzero(dense)
        return cls(tuple(labels.tolist()), tuple(dense[labels].tolist()), len(dense))

    def __len__(self) -> int:
        return self.n_classes

    def __getitem__(self, label: Any) -> Any:
        label = range(self.n_classes)[label]
        return self.values[self.labels.index(label)] if label in self.labels else 0.0

    def __iter__(self) -> Iterator[float]:
        return iter(np.asarray(self).tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        dense = np.zeros(self.n_classes, dtype)
        dense[list(self.labels)] = self.values
        return dense


@dataclass(frozen=True, eq=False)
class ByClass:
    """A read-only sparse table, such as a tree's weights by node and class.

    It is indexed like an array, and what comes out has its zeros: `table[row]`, `table[rows]`,
    `table[row, label]` and `table[rows, labels]`.
    """

    start: Longs
    """Where each row's cells start, with the end after the last."""
    label: Ints
    """Each cell's class. They rise within a row."""
    value: NDArray[Any]
    n_classes: int

    def __post_init__(self) -> None:
        for name in "start", "label", "value":
            object.__setattr__(self, name, read_only(getattr(self, name)))

    def __reduce__(self) -> tuple[Any, ...]:
        return ByClass, (self.start, self.label, self.value, self.n_classes)

    @classmethod
    def of(cls, table: "ByClass | ArrayLike") -> "ByClass":
        if isinstance(table, ByClass):
            return table
        dense = np.asarray(table)
        if dense.size and dense.all():
            return cls.full(dense)
        return cls.of_parts(len(dense), dense.shape[1], lambda labels: dense[:, labels])

    @classmethod
    def full(cls, dense: NDArray[Any]) -> "ByClass":
        """With every cell stored, even a zero."""
        n_rows, n_classes = dense.shape
        label = np.empty(dense.shape, np.int32)
        label[:] = np.arange(n_classes)
        return cls(np.arange(n_rows + 1) * n_classes, label.ravel(), dense.ravel(), n_classes)

    @classmethod
    def of_parts(
        cls, n_rows: int, n_classes: int, columns_of: Callable[[slice], NDArray[Any]]
    ) -> "ByClass":
        """From a function that makes the dense columns of some classes."""
        found = []
        for labels in parts_of(n_classes, n_rows):
            columns = columns_of(labels)
            cells = np.flatnonzero(columns != 0)
            rows, within = np.divmod(cells, columns.shape[1])
            found.append((rows, within + labels.start, columns.take(cells)))
        row, label, value = map(np.concatenate, zip(*found, strict=True))
        return cls.of_cells(row, label, value, (n_rows, n_classes))

    @classmethod
    def of_cells(
        cls, row: NDArray[Any], label: NDArray[Any], value: NDArray[Any], shape: tuple[int, int]
    ) -> "ByClass":
        """From distinct cells in any order."""
        order = (row * np.int64(shape[1]) + label).argsort(kind="stable")
        start = _starts(np.bincount(row, minlength=shape[0]))
        return cls(start, label[order].astype(np.int32), value[order], shape[1])

    @classmethod
    def gathered(
        cls, starts: Longs, sizes: Longs, label: Ints, value: NDArray[Any], n_classes: int
    ) -> "ByClass":
        """From rows that lie anywhere in two arrays."""
        cells = stretches(starts, sizes)
        return cls(_starts(sizes), label.take(cells), value.take(cells), n_classes)

    @classmethod
    def joined(cls, tables: Sequence["ByClass"]) -> "ByClass":
        """The rows of one table after another's."""
        fields = ((table.sizes, table.label, table.value) for table in tables)
        sizes, label, value = map(np.concatenate, zip(*fields, strict=True))
        return cls(_starts(sizes), label, value, tables[0].n_classes)

    @classmethod
    def of_rows(cls, rows: Sequence[ClassRow]) -> "ByClass":
        label = np.array([label for row in rows for label in row.labels], np.int32)
        value = np.array([value for row in rows for value in row.values], np.float64)
        return cls(_starts(np.array([len(row.labels) for row in rows])), label, value, len(rows[0]))

    def rows(self) -> list[ClassRow]:
        labels, values = tuple(self.label.tolist()), tuple(self.value.tolist())
        ends = pairwise(self.start.tolist())
        return [ClassRow(labels[a:b], values[a:b], self.n_classes) for a, b in ends]

    def __len__(self) -> int:
        return len(self.start) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_classes

    @cached_property
    def sizes(self) -> Longs:
        """The number of cells in each row."""
        return self.start[1:] - self.start[:-1]

    @cached_property
    def row(self) -> Longs:
        """Each cell's row."""
        return np.arange(len(self)).repeat(self.sizes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return self._cells(*index)
        if not isinstance(index, int | np.integer):
            return np.asarray(self.take(index))
        row, dense = range(len(self))[index], np.zeros(self.n_classes, self.value.dtype)
        cells = slice(self.start[row], self.start[row + 1])
        dense[self.label[cells]] = self.value[cells]
        return dense

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        dense = np.zeros(self.shape, dtype or self.value.dtype)
        dense[self.row, self.label] = self.value
        return dense

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ByClass):
            return NotImplemented
        pairs = (self._keys, other._keys), (self.value, other.value)
        return self.shape == other.shape and all(np.array_equal(*pair) for pair in pairs)

    def dense(self, rows: Ints) -> NDArray[Any]:
        """The rows at some indices, which may repeat many times."""
        return np.asarray(self).take(rows, axis=0) if len(self) < len(rows) else self[rows]

    def columns(self, labels: slice) -> NDArray[Any]:
        """The dense columns of a range of classes."""
        dense = np.zeros((len(self), labels.stop - labels.start), self.value.dtype)
        cells = np.flatnonzero((self.label >= labels.start) & (self.label < labels.stop))
        dense[self.row[cells], self.label[cells] - labels.start] = self.value[cells]
        return dense

    def take(self, rows: Any) -> "ByClass":
        """The rows in a slice, at some indices or under a mask."""
        starts, sizes = self.start[:-1][rows], self.sizes[rows]
        return ByClass.gathered(starts, sizes, self.label, self.value, self.n_classes)

    def only(self, kept: Flags) -> "ByClass":
        """The table with all but some rows emptied."""
        return ByClass.gathered(
            self.start[:-1], self.sizes * kept, self.label, self.value, self.n_classes
        )

    def with_values(self, value: NDArray[Any]) -> "ByClass":
        """The table with other values in its stored cells."""
        return ByClass(self.start, self.label, value, self.n_classes)

    def sums(self, value: NDArray[Any] | None = None) -> NDArray[Any]:
        """Each row's sum of its cells, or of these values for them."""
        return self._by_row(np.add, self.value if value is None else value)

    def maxima(self) -> NDArray[Any]:
        """Each row's greatest value. None may be negative."""
        return self._by_row(np.maximum, self.value)

    def _by_row(self, combine: np.ufunc, value: NDArray[Any]) -> NDArray[Any]:
        results = np.zeros(len(self), value.dtype)
        combine.at(results, self.row, value)
        return results

    @cached_property
    def _keys(self) -> Longs:
        return self.row * self.n_classes + self.label

    def _cells(self, rows: Any, labels: Any) -> Any:
        keys = rows * np.int64(self.n_classes) + labels
        if not len(self.value):
            return np.zeros_like(keys, self.value.dtype)[()]
        cells = self._keys[:-1].searchsorted(keys)
        return self.value[cells] * (self._keys[cells] == keys)


def _starts(sizes: NDArray[Any]) -> Longs:
    start = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=start[1:])
    return start
