"""Ranking and sorting the training cases, once for any number of trees."""

import math
from dataclasses import dataclass

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.kernels.jit import read_only
from gainratio.kernels.layout import FIRST_LIST, WEIGHTS, WORDS, Packing, Table
from gainratio.kernels.ranking import TOO_MANY, fill_slots, pack_keys, rank_few, rank_sorted
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Floats, Longs
from gainratio.model.ties import TIE, weight_tie

MOST_COUNTED_VALUES = 4095
MOST_COUNTED_CELLS = 1 << 15
CASES_PER_COUNTED_VALUE = 8
MANY_VALUES_FRACTION = 0.3
MOST_TOTAL_WEIGHT = 1e15
_BATCH_ROWS = 1 << 16
_MIDPOINT_SLACK = 1e-9


@dataclass(frozen=True)
class Ticks:
    """The unit of weight: as small as lets the whole training weight fit in 61 bits."""

    shift: int
    total_weight: float

    @classmethod
    def for_total(cls, total_weight: float) -> "Ticks":
        if not 1 / MOST_TOTAL_WEIGHT <= total_weight <= MOST_TOTAL_WEIGHT:
            raise GainratioError(
                f"the weights sum to {total_weight:g}; "
                f"the limits are {1 / MOST_TOTAL_WEIGHT:g} and {MOST_TOTAL_WEIGHT:g}"
            )
        # The margin keeps a sum of 1, give or take rounding, from straddling a power of two.
        return cls(61 - math.frexp(total_weight * 1.001)[1], total_weight)

    @property
    def tick(self) -> float:
        return 2.0**-self.shift

    @property
    def tie(self) -> int:
        return self.of(weight_tie(self.total_weight))

    def of(self, weight: float) -> int:
        return int(min(weight / self.tick, 2.0**61))

    def of_each(self, weights: Floats) -> Longs:
        return np.ceil(weights / self.tick).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Ranked:
    """Cases as the kernels read them. Kernels number only the attributes that are in use."""

    cases: Cases
    attributes: list[int]
    """Each of the kernels' attributes' place in the schema."""
    table: Table
    arena: Longs
    """The root's lines, by line and then case."""
    ticks: Ticks
    has_unknown: bool

    def arena_for(self, weights: Floats) -> Longs:
        """A copy of the root's lines with other weights, without the cases of weight 0.

        The weights must not sum to more than the cases' own.
        """
        kept = weights > 0
        if kept.all():
            arena = self.arena.copy()
        else:
            rows = self.arena[FIRST_LIST:] & ((1 << self.table.packing.class_shift) - 1)
            arena = np.empty((len(self.arena), np.count_nonzero(kept)), np.int64)
            arena[WORDS] = self.arena[WORDS][kept]
            arena[FIRST_LIST:] = self.arena[FIRST_LIST:][kept[rows]].reshape(-1, arena.shape[1])
        arena[WEIGHTS] = self.ticks.of_each(weights[kept])
        return arena

    def column(self, attribute: int) -> Floats:
        return self.cases.column(self.attributes[attribute])

    def distinct_values(self, attribute: int) -> Floats:
        """A continuous attribute's values by rank. Keeping them all would double the table."""
        values = np.empty(self.table.n_values[attribute] + 1)
        values[self.table.codes[attribute]] = self.column(attribute)
        return values[:-1] + 0.0


def threshold_limit(low: Floats, high: Floats) -> Floats:
    """A cut's threshold is the greatest training value that is at most this."""
    with np.errstate(invalid="ignore", over="ignore"):
        middle = low / 2 + high / 2 + 2 * _MIDPOINT_SLACK * (high / 2 - low / 2)
    return np.minimum(np.fmax(middle, low), np.nextafter(high, -np.inf))


def has_negative_zero(column: Floats) -> bool:
    """A threshold of zero is then spelt -0, whatever the order of the rows."""
    return bool(np.signbit(column[column == 0]).any())


def case_words(cases: Cases) -> tuple[Longs, Packing]:
    row_bits = cases.n_rows.bit_length()
    packing = Packing(row_bits, row_bits + len(cases.schema.classes).bit_length())
    if packing.rank_shift + row_bits > 63:
        limit = 2 ** ((63 - packing.rank_shift + row_bits) // 2) - 1
        raise GainratioError(f"with this many classes one machine takes at most {limit:,} rows")
    return cases.classes.astype(np.int64) << row_bits | np.arange(cases.n_rows), packing


def rank(cases: Cases, workers: Workers) -> Ranked:
    declared = cases.schema.attributes
    attributes = [a for a, it in enumerate(declared) if it.is_continuous or it.is_categorical]
    continuous = np.array([declared[a].is_continuous for a in attributes], np.bool_)
    n_rows, steps = cases.n_rows, cases.n_rows * len(attributes)
    ticks = Ticks.for_total(float(cases.weights.sum()))
    words, packing = case_words(cases)
    codes = np.empty((len(attributes), n_rows), np.int32)
    most = min(MOST_COUNTED_VALUES, MOST_COUNTED_CELLS // len(cases.schema.classes))
    most_continuous = min(most, max(16, n_rows // CASES_PER_COUNTED_VALUE))
    hash_ranks = rank_few.for_steps(steps)

    def encode(attribute: int) -> int:
        column = cases.column(attributes[attribute])
        if not continuous[attribute]:
            codes[attribute] = column
            return len(declared[attributes[attribute]].values)
        distinct, order = np.empty(most_continuous), np.empty(most_continuous, np.int64)
        buckets = np.zeros(4 << most_continuous.bit_length(), np.int32)
        return hash_ranks(read_only(column), codes[attribute], distinct, buckets, order)

    n_values = np.array(workers.map(encode, range(len(attributes)), steps), np.int64)
    listed = (n_values == TOO_MANY) | (n_values > most)
    line = np.where(listed, FIRST_LIST + np.cumsum(listed), np.cumsum(~listed)) - 1
    arena = np.empty((FIRST_LIST + np.count_nonzero(listed), n_rows), np.int64)
    arena[WORDS], arena[WEIGHTS] = words, ticks.of_each(cases.weights)

    def sort(attribute: int) -> None:
        keys = arena[line[attribute]]
        if not continuous[attribute]:
            keys[:] = np.sort((codes[attribute] + np.int64(1)) << packing.rank_shift | words)
            return
        values = read_only(cases.column(attributes[attribute]))
        pack_keys.for_steps(steps)(values, words, packing, keys)
        keys.sort()
        n_values[attribute] = rank_sorted.for_steps(steps)(values, keys, packing, codes[attribute])

    workers.map(sort, np.flatnonzero(listed).tolist(), steps)
    n_slots = np.where(listed, 0, n_values + 1)
    many_valued = ~continuous & (n_values >= MANY_VALUES_FRACTION * ticks.total_weight - TIE)
    table = Table(
        codes=codes,
        slots=_slots(codes, np.flatnonzero(~listed), workers),
        n_values=n_values,
        continuous=continuous,
        listed=listed,
        line=line,
        first_slot=np.concatenate(([0], np.cumsum(n_slots))),
        averaged=~many_valued | many_valued.all(),
        packing=packing,
    )
    return Ranked(cases, attributes, table, arena, ticks, bool(codes.min(initial=0) < 0))


def _slots(codes: np.ndarray, counted: Longs, workers: Workers) -> np.ndarray:
    slots = np.empty((codes.shape[1], len(counted)), np.uint16)
    if len(counted):
        fill = fill_slots.for_steps(slots.size)
        workers.map(
            lambda start: fill(codes, counted, start, slots[start : start + _BATCH_ROWS]),
            range(0, len(slots), _BATCH_ROWS),
            slots.size,
        )
    return slots
