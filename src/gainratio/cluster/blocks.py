"""The training cases as the workers keep them, and what every task knows of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.threads import Workers
from gainratio.cluster.tasks import Lazy
from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.learn.tree.layout import Settings
from gainratio.learn.tree.ranks import Ranked, has_negative_zero, rank
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.options import Options

MOST_LANDMARKS = 4096


class Spread(NamedTuple):
    """A continuous column's distinct values or, if it has too many, evenly spaced ones."""

    values: Floats
    n_rows: Longs
    """The rows above the previous value and up to this one."""
    is_complete: bool
    has_negative_zero: bool

    @classmethod
    def of(cls, column: Floats) -> "Spread":
        values, n_rows = np.unique(column[~np.isnan(column)], return_counts=True)
        return cls(values, n_rows, True, has_negative_zero(column)).thinned(MOST_LANDMARKS)

    @classmethod
    def merged(cls, parts: Sequence["Spread"]) -> "Spread":
        values, indices = np.unique(np.concatenate([p.values for p in parts]), return_inverse=True)
        n_rows = np.zeros(len(values), np.int64)
        np.add.at(n_rows, indices, np.concatenate([part.n_rows for part in parts]))
        is_complete = all(part.is_complete for part in parts)
        is_signed = any(part.has_negative_zero for part in parts)
        return cls(values, n_rows, is_complete, is_signed).thinned(MOST_LANDMARKS)

    def thinned(self, most: int) -> "Spread":
        """Keep evenly spaced values. A very common one always stays, so no open slot is crowded."""
        if len(self.values) <= most:
            return self
        up_to = self.n_rows.cumsum()
        kept = np.unique(up_to.searchsorted(np.linspace(0, up_to[-1], most + 1)[1:]))
        n_rows = np.diff(up_to[kept], prepend=0)
        return self._replace(values=self.values[kept], n_rows=n_rows, is_complete=False)


class Slots(NamedTuple):
    value: Floats
    """Each slot's value or code; NaN for the unknown slot and the open ones."""
    is_wide: bool
    zero: float = 0.0
    """How a threshold of zero is spelt."""

    @classmethod
    def for_categories(cls, n_values: int) -> "Slots":
        return cls(np.array([np.nan, *range(n_values)]), False)

    @classmethod
    def for_numbers(cls, spread: Spread, most_values: int, n_landmarks: int) -> "Slots":
        zero = -0.0 if spread.has_negative_zero else 0.0
        if spread.is_complete and len(spread.values) <= most_values:
            return cls(np.concatenate(([np.nan], spread.values)), False, zero)
        landmarks = spread.thinned(n_landmarks).values
        value = np.full(2 * len(landmarks) + 2, np.nan)
        value[2::2] = landmarks
        return cls(value, True, zero)

    def find(self, column: Column) -> NDArray[Any]:
        """Each row's slot."""
        narrowest = np.min_scalar_type(len(self.value) - 1)
        if column.dtype.kind == "i":
            return (column + np.int32(1)).astype(narrowest)
        if self.is_wide:
            landmarks = self.value[2::2]
            above = landmarks.searchsorted(column)
            slots = 2 * above + 1 + (landmarks.take(above, mode="clip") == column)
        else:
            slots = self.value[1:].searchsorted(column) + 1
        slots[np.isnan(column)] = 0
        return slots.astype(narrowest)


HANDOFFS_PER_BLOCK = 2
"""A pass over a block takes about half the memory that growing a tree from it would."""
Indices = NDArray[np.intp] | slice


@dataclass(frozen=True, eq=False)
class TrainingContext:
    """What every task knows of the whole training set. Only attributes in use are numbered."""

    ranked: Ranked
    """One blank case, which carries the schema, the ticks and the kernels' view of both."""
    slots: list[Slots]
    options: Options
    settings: Settings

    @property
    def n_classes(self) -> int:
        return len(self.ranked.cases.schema.classes)

    def rank_part(self, block: "CaseBlock", workers: Workers) -> Ranked:
        """The block's cases, ready for the local engine."""
        schema = self.ranked.cases.schema
        columns: list[Column | None] = [None] * len(schema.attributes)
        for attribute, index in enumerate(self.ranked.attributes):
            columns[index] = (
                block.values(attribute, slice(None), self)
                if schema.attributes[index].is_continuous
                else block.slots[attribute].astype(np.int32) + UNKNOWN_CODE
            )
        classes = block.classes.astype(np.int32)
        cases = Cases(schema, columns, len(classes), classes, block.ticks)  # type: ignore[arg-type]
        return rank(cases, workers, self.ranked.ticks)


@dataclass(frozen=True, eq=False)
class CaseBlock:
    """Some of the training cases, in the compact form that a worker keeps."""

    slots: list[NDArray[Any]]
    wide: dict[int, Floats]
    """The values of the attributes whose slots do not tell them."""
    classes: NDArray[Any]
    ticks: Longs

    @classmethod
    def of(cls, cases: Cases, context: TrainingContext) -> "CaseBlock":
        columns = [cases.column(index) for index in context.ranked.attributes]
        return cls(
            [slots.find(column) for slots, column in zip(context.slots, columns, strict=True)],
            {at: columns[at] for at, slots in enumerate(context.slots) if slots.is_wide},
            cases.classes.astype(np.min_scalar_type(context.n_classes)),
            context.ranked.ticks.of_each(cases.weights),
        )

    @classmethod
    def joined(cls, blocks: Sequence["CaseBlock"]) -> "CaseBlock":
        return cls(
            [np.concatenate(parts) for parts in zip(*(b.slots for b in blocks), strict=True)],
            {at: np.concatenate([block.wide[at] for block in blocks]) for at in blocks[0].wide},
            np.concatenate([block.classes for block in blocks]),
            np.concatenate([block.ticks for block in blocks]),
        )

    def take(self, rows: Indices, ticks: Longs) -> "CaseBlock":
        """Some of the cases, with these weights."""
        wide = {at: values[rows] for at, values in self.wide.items()}
        return CaseBlock([slots[rows] for slots in self.slots], wide, self.classes[rows], ticks)

    def values(self, attribute: int, rows: Indices, context: TrainingContext) -> Floats:
        """Values or codes, with NaN for unknown."""
        if attribute in self.wide:
            return self.wide[attribute][rows]
        return context.slots[attribute].value.take(self.slots[attribute][rows])

    def labels(self, rows: Indices) -> Ints:
        return self.classes[rows].astype(np.int32)

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to put on disk."""
        arrays = (*self.slots, *self.wide.values(), self.classes, self.ticks)
        return sum(array.nbytes for array in arrays)


@dataclass(frozen=True, eq=False)
class Store:
    """The training set, as the process that steers the learning sees it."""

    blocks: list[Lazy]
    context: TrainingContext
    n_rows: int
    handoff_rows: int
    """The most cases that one task gathers."""
    workers: Workers
    """The threads of each task that grows a subtree, and the progress to report."""

    @property
    def wave_rows(self) -> int:
        """The most cases in one pass. Divided ones can outnumber the table many times over."""
        return 2 * self.n_rows
