"""What a column holds over all its partitions, and a short column that would be read the same way.

The rules that decide a column's kind then run once, unchanged, on the short one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import looks_like_id
from gainratio.data.cells import plain
from gainratio.data.columns import Coded, Raw
from gainratio.data.infer import ID_NOTE, UnsuitableTarget
from gainratio.errors import GainratioError
from gainratio.model.schema import Attribute

MOST_CATEGORIES = 200_000
SAMPLE_VALUES = 10_000
FEW_VALUES = 32
STAND_IN_ROWS = 20_000
KEPT_HASHES = 1 << 16
"""The smallest hashes tell the number of distinct values, with a standard error of 0.4%."""
HASH_MARGIN = 0.03


@dataclass(frozen=True, eq=False)
class Census:
    n_known: int = 0
    rows: dict[Any, int] = field(default_factory=dict)
    """By value, in order of first appearance. Only a sample, if there are `hashes`."""
    extremes: NDArray[Any] | None = None
    """Of a column that came as an array of numbers or dates: enough values to tell its kind."""
    declared: bool = False
    hashes: NDArray[np.uint64] | None = None

    @classmethod
    def of(cls, raw: Raw) -> "Census":
        if not isinstance(raw, Coded):
            return cls(extremes=_extremes(raw))
        counts = np.bincount(raw.codes + np.intp(1), minlength=len(raw.values) + 1)[1:].tolist()
        if raw.texts and raw.all_occur:
            return cls(sum(counts), dict(zip(raw.values, counts, strict=True)))._bounded()
        rows = Counter[Any]()
        for value, count in zip(raw.values, counts, strict=True):
            if (count or raw.declared) and (cell := plain(value)) is not None:
                rows[cell] += count
        return cls(rows.total(), rows, None, raw.declared)._bounded()

    @classmethod
    def merged(cls, parts: Sequence["Census"]) -> "Census":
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
        )
        if all(part.hashes is None for part in parts):
            return whole._bounded()
        return whole._sampled(np.concatenate([part._hashed() for part in parts]))

    def _bounded(self) -> "Census":
        return self if len(self.rows) <= MOST_CATEGORIES else self._sampled(self._hashed())

    def _hashed(self) -> NDArray[np.uint64]:
        if self.hashes is not None:
            return self.hashes
        texts = [str(value) for value, count in self.rows.items() if count]
        return hash_array(np.array(texts, object), categorize=False)

    def _sampled(self, hashes: NDArray[np.uint64]) -> "Census":
        """The commonest values, among which are any spellings of unknown."""
        sample = dict(Counter(self.rows).most_common(SAMPLE_VALUES))
        return replace(self, rows=sample, hashes=smallest(hashes))

    def stand_in(self) -> Raw:
        """The known values, about as often as in the column: enough to tell an id from others."""
        if not self.rows and self.extremes is not None:
            return self.extremes
        rows = self.rows if self.hashes is None else dict.fromkeys(self.rows, 1)
        if self.extremes is not None:
            rows = {**dict.fromkeys(map(plain, self.extremes), 1), **rows}
        counts = np.array(list(rows.values()), np.int64)
        scale = min(1, max(STAND_IN_ROWS, 2 * len(counts)) / max(1, counts.sum()))
        repeats = np.maximum(np.ceil(counts * scale).astype(np.int64), np.minimum(counts, 3))
        codes = np.repeat(np.arange(len(counts), dtype=np.int32), repeats)
        return Coded(codes, list(rows), all_occur=False, declared=self.declared)

    def require_settled(self, attribute: Attribute, subject: str) -> None:
        """Refuse a column that was judged by a sample, unless the whole bears that out."""
        if self.hashes is None or not (attribute.values or ID_NOTE in attribute.note):
            return
        if attribute.values or not looks_like_id(distinct_range(self.hashes)[0], self.n_known):
            raise GainratioError(
                f"{subject} has more than {MOST_CATEGORIES:,} categories, the limit on a cluster: "
                "leave it out"
            )

    def require_classes(self, subject: str) -> None:
        if self.hashes is not None:
            raise UnsuitableTarget(
                f"{subject} has more than {MOST_CATEGORIES:,} distinct values, "
                "so it is an id or continuous, not classes"
            )


def smallest(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.unique(hashes)[:KEPT_HASHES].copy()


def distinct_range(hashes: NDArray[np.uint64]) -> tuple[int, int]:
    """Bounds on the number of distinct values, from the smallest of their hashes."""
    if len(hashes) < KEPT_HASHES:
        return len(hashes), len(hashes)
    estimate = KEPT_HASHES * 2.0**64 / float(hashes[-1])
    return int(estimate * (1 - HASH_MARGIN)), int(estimate * (1 + HASH_MARGIN))


def padded(raw: Raw, n_rows: int) -> Raw:
    """A stand-in made longer, to no effect on its kind."""
    if isinstance(raw, Coded):
        gaps = np.full(n_rows - len(raw.codes), UNKNOWN_CODE, np.int32)
        return raw._replace(codes=np.concatenate((raw.codes, gaps)))
    if not len(raw):
        return np.full(n_rows, "NaT" if raw.dtype.kind == "M" else 0, raw.dtype)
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
