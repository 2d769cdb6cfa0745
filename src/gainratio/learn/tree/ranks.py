"""Ranking and sorting the training cases, once for any number of trees."""

import math
from dataclasses import dataclass

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Column
from gainratio.errors import GainratioError
from gainratio.learn.limits import check_cells
from gainratio.learn.tree.layout import FIRST_LIST, WEIGHTS, WORDS, Packing, RankTable, SlotMatrix
from gainratio.learn.tree.rank_kernels import (
    TOO_MANY,
    fill_slots,
    pack_keys,
    put_by_rank,
    rank_few,
    rank_sorted,
)
from gainratio.model.numeric import TIE, Flags, Floats, Longs, weight_tie

MOST_COUNTED_VALUES = 4095
MOST_COUNTED_CELLS = 1 << 15
CASES_PER_COUNTED_VALUE = 8
MANY_VALUES_FRACTION = 0.3
"""With this many values for each case, an attribute is many-valued (C4.5 Release 8)."""
MOST_TOTAL_WEIGHT = 1e15
_BATCH_ROWS = 1 << 15
_VALUES_PER_STEP = 8
"""Copying a value is so cheap that threads pay later than they do for other work."""


@dataclass(frozen=True)
class Ticks:
    """The unit of weight: as small as lets the whole training weight fit in 61 bits."""

    shift: int
    total_weight: float
    lightest: float
    """The least weight of a whole case."""

    @classmethod
    def for_total(cls, total_weight: float, lightest: float = 1) -> "Ticks":
        if not 1 / MOST_TOTAL_WEIGHT <= total_weight <= MOST_TOTAL_WEIGHT:
            raise GainratioError(
                f"the weights sum to {total_weight:g}; "
                f"the limits are {1 / MOST_TOTAL_WEIGHT:g} and {MOST_TOTAL_WEIGHT:g}"
            )
        # The margin keeps a sum of 1, give or take rounding, from straddling a power of two.
        return cls(61 - math.frexp(total_weight * 1.001)[1], total_weight, lightest)

    @property
    def tick(self) -> float:
        return 2.0**-self.shift

    @property
    def tie(self) -> int:
        return self.of(weight_tie(self.total_weight))

    def of(self, weight: float) -> int:
        return int(min(weight / self.tick, 2.0**61))

    def of_each(self, weights: Floats) -> Longs:
        if weights.dtype.kind == "i":  # a part's are ticks already: floats would round them
            return weights.astype(np.int64, copy=False)
        ticks = weights * 2.0**self.shift
        return np.ceil(ticks, out=ticks).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Ranked:
    """Cases as the kernels read them. Kernels number only the attributes that are in use."""

    cases: Cases
    attributes: list[int]
    """Each of the kernels' attributes' index in the schema."""
    table: RankTable
    arena: Longs
    """The root's lines, by line and then case."""
    ticks: Ticks
    has_unknown: bool
    is_part: bool
    """Whether the training set has other cases, so a threshold is left at its limit."""
    counted_values: dict[int, Floats]

    def arena_for(self, weights: Floats) -> Longs:
        """A copy of the root's lines with other weights, without the cases of weight 0.

        The weights must not sum to more than the cases' own.
        """
        kept = weights > 0
        if kept.all():
            arena = self.arena.copy()
        else:
            row_bits = (1 << self.table.packing.class_shift) - 1
            arena = np.empty((len(self.arena), np.count_nonzero(kept)), np.int64)
            arena[WORDS] = self.arena[WORDS][kept]
            # A line at a time stays in the cache, and `compress` is faster than a mask as an index.
            for words, line in zip(self.arena[FIRST_LIST:], arena[FIRST_LIST:], strict=True):
                line[:] = words.compress(kept.take(words & row_bits))
        arena[WEIGHTS] = self.ticks.of_each(weights[kept])
        return arena

    def column(self, attribute: int) -> Floats:
        return self.cases.column(self.attributes[attribute])

    def distinct_values(self, attribute: int) -> Floats:
        """A continuous attribute's values by rank. Keeping them all would double the table."""
        if attribute in self.counted_values:
            return self.counted_values[attribute]
        values = np.empty(self.table.n_values[attribute] + 1)
        ranks = self.table.ranks[self.table.line[attribute] - FIRST_LIST]
        put = put_by_rank.for_steps(self.table.ranks.size)
        put(read_only(self.column(attribute)), ranks, values)
        return values[1:]


def has_negative_zero(column: Floats) -> bool:
    """Whether -0 occurs. A threshold of zero is then spelt so, whatever the order of the rows."""
    return bool(np.signbit(column[column == 0]).any())


def case_words(cases: Cases) -> tuple[Longs, Packing]:
    row_bits = cases.n_rows.bit_length()
    packing = Packing(row_bits, row_bits + len(cases.schema.classes).bit_length())
    if packing.rank_shift + row_bits > 63:
        limit = 2 ** ((63 - packing.rank_shift + row_bits) // 2) - 1
        raise GainratioError(f"with this many classes one machine takes at most {limit:,} rows")
    words = np.left_shift(cases.classes, row_bits, dtype=np.int64)
    words |= np.arange(cases.n_rows)
    return words, packing


def rank(cases: Cases, workers: Workers, whole: Ticks | None = None) -> Ranked:
    """Rank and sort the cases. With `whole`, the unit of a larger set, weights are in ticks."""
    declared = cases.schema.attributes
    attributes = [a for a, it in enumerate(declared) if it.is_continuous or it.is_categorical]
    continuous = np.array([declared[a].is_continuous for a in attributes], np.bool_)
    columns = [cases.column(attribute) for attribute in attributes]
    n_values = np.array([len(declared[a].values) for a in attributes], np.int64)
    check_cells(cases.schema)
    ticks = whole or Ticks.for_total(float(cases.weights.sum()), float(cases.weights.min()))
    many_valued = ~continuous & (n_values >= MANY_VALUES_FRACTION * ticks.total_weight - TIE)
    slots, listed, distinct = _count_few(cases, columns, continuous, n_values, workers)
    line = np.where(listed, FIRST_LIST + listed.cumsum(), (~listed).cumsum()) - 1
    words, packing = case_words(cases)
    arena = np.empty((FIRST_LIST + np.count_nonzero(listed), cases.n_rows), np.int64)
    arena[WORDS], arena[WEIGHTS] = words, ticks.of_each(cases.weights)
    words = arena[WORDS]
    ranks = np.empty((len(arena) - FIRST_LIST, cases.n_rows), np.int32)

    def sort(attribute: int) -> None:
        keys, own = arena[line[attribute]], ranks[line[attribute] - FIRST_LIST]
        if continuous[attribute]:
            values = read_only(columns[attribute])
            pack_keys.for_steps(ranks.size)(values, words, packing, keys)
            keys.sort()
            n_values[attribute] = rank_sorted.for_steps(ranks.size)(values, keys, packing, own)
        else:
            np.add(columns[attribute], 1, out=own, dtype=np.int32)
            keys[:] = np.sort(own.astype(np.int64) << packing.rank_shift | words)

    workers.map(sort, np.flatnonzero(listed).tolist(), ranks.size)
    table = RankTable(
        ranks=ranks,
        slots=slots,
        n_values=n_values,
        continuous=continuous,
        listed=listed,
        line=line,
        first_slot=np.concatenate(([0], np.where(listed, 0, n_values + 1).cumsum())),
        many_valued=many_valued & ~many_valued.all(),
        direction=np.array([declared[a].direction for a in attributes], np.int64),
        packing=packing,
    )
    least_ranks = (arena[FIRST_LIST:, 0] >> packing.rank_shift).tolist()
    has_unknown = 0 in least_ranks or not slots.min(initial=1)
    return Ranked(cases, attributes, table, arena, ticks, has_unknown, whole is not None, distinct)


def _count_few(
    cases: Cases, columns: list[Column], continuous: Flags, n_values: Longs, workers: Workers
) -> tuple[SlotMatrix, Flags, dict[int, Floats]]:
    """The counted attributes' slots, which attributes are listed, and the counted values by rank.

    Fills in `n_values` for the continuous ones.
    """
    most = min(MOST_COUNTED_VALUES, MOST_COUNTED_CELLS // len(cases.schema.classes))
    room = min(most, max(16, cases.n_rows // CASES_PER_COUNTED_VALUE))
    by_column = np.empty((len(columns), cases.n_rows), np.uint16)
    distinct, steps = {}, by_column.size

    def encode(attribute: int) -> None:
        own = by_column[attribute]
        if continuous[attribute]:
            values, order = np.empty(room), np.empty(room, np.int64)
            buckets = np.zeros(4 << room.bit_length(), np.int32)
            count = rank_few.for_steps(steps)(
                read_only(columns[attribute]), own, values, buckets, order
            )
            n_values[attribute] = count
            if count != TOO_MANY:
                distinct[attribute] = values[order[:count]]
        elif n_values[attribute] <= most:
            own[:] = columns[attribute]  # unknown, which is -1, wraps round to 0
            own += 1

    workers.map(encode, range(len(columns)), steps / _VALUES_PER_STEP)
    listed = (n_values == TOO_MANY) | (n_values > most)
    counted = np.flatnonzero(~listed)
    slots = np.empty((cases.n_rows, len(counted)), np.uint16)
    if len(counted):
        fill = fill_slots.for_steps(steps)
        workers.map(
            lambda start: fill(by_column, counted, start, slots[start : start + _BATCH_ROWS]),
            range(0, len(slots), _BATCH_ROWS),
            slots.size / _VALUES_PER_STEP,
        )
    return slots, listed, distinct
