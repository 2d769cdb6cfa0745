"""The slots that an attribute's cases are counted in. Slot 0 is for unknown.

A category, or a number with few values, has a slot for each value. A *wide* attribute has a slot
for each of some landmark values, and an *open* slot for all that lie between two landmarks.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.data.cases import Column
from gainratio.learn.ranks import has_negative_zero
from gainratio.model.arrays import Floats, Longs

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
        values, places = np.unique(np.concatenate([p.values for p in parts]), return_inverse=True)
        n_rows = np.zeros(len(values), np.int64)
        np.add.at(n_rows, places, np.concatenate([part.n_rows for part in parts]))
        is_complete = all(part.is_complete for part in parts)
        is_signed = any(part.has_negative_zero for part in parts)
        return cls(values, n_rows, is_complete, is_signed).thinned(MOST_LANDMARKS)

    def thinned(self, most: int) -> "Spread":
        """A value that very many rows have is always kept, so no open slot is crowded."""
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
