"""Cases laid out as bits, with an index that gives the cases of any condition."""

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.rules.bitset_kernels import (
    BitLayout,
    Covers,
    SlotIndex,
    fill_checkpoints,
    find_stops,
    list_covers,
    number_depth_first,
    sort_by_slot,
    weigh_each,
)
from gainratio.learn.rules.table import Conditions, RuleTable
from gainratio.learn.tree.ranks import Ticks
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import STEPS_PER_ROW, batch_rows, router_for

STRETCHES = 64
"""Between an attribute's checkpoints. With this many, they take as much room as its values."""
CASES_PER_WEIGHT = 256
"""With this many cases for each distinct weight, giving each its own words wastes little."""
BATCH_WORDS = 1 << 19
LINE_WORDS = 8
"""A cache line. Passes over sets that are whole lines long and start on one are much faster."""


def blank_sets(n_sets: int, n_words: int) -> Longs:
    room = np.zeros(n_sets * n_words + LINE_WORDS, np.int64)
    start = -(room.ctypes.data // 8) % LINE_WORDS
    return room[start : start + n_sets * n_words].reshape(n_sets, n_words)


class CaseBits:
    """Cases that share a leaf of `tree` lie together, so that a rule's cases fill few words."""

    def __init__(self, cases: Cases, conditions: Conditions, tree: Tree, workers: Workers) -> None:
        self.workers = workers
        self.steps = cases.n_rows * (STEPS_PER_ROW + 5 * len(conditions.tested))
        """Added to each kernel's own, so that a large job interprets none of its small parts."""
        self.ticks = Ticks.for_total(float(cases.weights.sum()))
        weights = self.ticks.of_each(cases.weights)
        self.class_weights = np.zeros(len(cases.schema.classes), np.int64)
        np.add.at(self.class_weights, cases.classes, weights)
        self.layout, bit_of = _lay_out(cases, weights, self._stops(tree, cases))
        self.n_words = len(self.layout.present)
        labels = np.arange(len(self.class_weights), dtype=np.int32)
        self.word_class = labels.repeat(np.diff(self.layout.first_word))
        self.slot_index = self._slot_index(cases, conditions, bit_of)

    def depths_and_numbers(self, tree: Tree) -> tuple[Ints, Ints]:
        """Each node's depth, and its index in depth-first order."""
        depth, number = np.zeros((2, tree.size), np.int32)
        sizes = np.ones(tree.size, np.int32)
        number_depth_first.for_steps(self.steps + 10 * tree.size)(tree.parent, sizes, depth, number)
        return depth, number

    def covers(self, rules: RuleTable) -> Covers:
        """The cases that meet each rule's conditions."""
        first, conditions = rules.first, rules.conditions
        steps = self.steps + 4 * (len(conditions) + len(rules)) * self.n_words
        fill, batch = list_covers.for_steps(steps), max(1, BATCH_WORDS // self.n_words)

        def cover(start: int) -> Covers:
            some = first[start : start + batch + 1]
            room = (len(some) - 1) * self.n_words + 1
            found = Covers(np.zeros_like(some), np.empty(room, np.int32), np.empty(room, np.int64))
            fill(
                self.layout,
                self.slot_index,
                some,
                conditions,
                blank_sets(1, self.n_words)[0],
                found,
            )
            size = found.start[-1]
            return Covers(np.diff(found.start), found.word[:size].copy(), found.bits[:size].copy())

        parts = self.workers.map(cover, range(0, max(1, len(rules)), batch), steps / 32)
        sizes, words, bits = map(np.concatenate, zip(*parts, strict=True))
        return Covers(np.concatenate(([0], sizes.cumsum())), words, bits)

    def weigh(self, words: Ints, bits: Longs) -> Longs:
        """The weight of some bits of each of some words."""
        weights = np.empty(len(words), np.int64)
        weigh_each.for_steps(self.steps + 5 * len(words))(self.layout, words, bits, weights)
        return weights

    def counts(self, covers: Covers) -> ByClass:
        """The weight in each cover, by class."""
        shape = len(covers.start) - 1, len(self.class_weights)
        weights = self.weigh(covers.word, covers.bits)
        held = np.flatnonzero(weights)
        rule = np.arange(shape[0]).repeat(np.diff(covers.start))[held]
        label = self.word_class[covers.word[held]]
        first = np.flatnonzero(np.diff(rule * shape[1] + label, prepend=-1))
        sums = self.weights(np.add.reduceat(weights[held], first))
        return ByClass.of_cells(rule[first], label[first], sums, shape)

    def weights(self, ticks: Longs) -> Floats:
        return ticks.astype(np.float64) * self.ticks.tick

    def _slot_index(self, cases: Cases, conditions: Conditions, bit_of: Ints) -> SlotIndex:
        tested, n_rows = conditions.tested, cases.n_rows
        first_checkpoint = np.cumsum([0, *(min(it.n_slots, STRETCHES) + 1 for it in tested)])
        bits = np.empty((len(tested), n_rows), np.int32)
        checkpoint = np.empty(first_checkpoint[-1], np.int64)
        before = blank_sets(len(checkpoint), self.n_words)
        sort, fill = sort_by_slot.for_steps(self.steps), fill_checkpoints.for_steps(self.steps)

        def slot_starts(line: int) -> Longs:
            attribute, thresholds, n_slots = tested[line]
            values = read_only(cases.values([attribute], 0, n_rows)[0])
            first, own = np.zeros(n_slots + 1, np.int64), slice(*first_checkpoint[line : line + 2])
            sort(values, thresholds, bit_of, np.empty(n_rows, np.int32), first, bits[line])
            evenly = np.arange(STRETCHES + 1) * n_rows // STRETCHES
            checkpoint[own] = first if n_slots <= STRETCHES else evenly
            fill(bits[line], checkpoint[own], before[own])
            checkpoint[own] += line * n_rows
            return first[:-1] + line * n_rows

        slot_start = np.concatenate(
            [*self.workers.map(slot_starts, range(len(tested)), bits.size), [bits.size]]
        )
        numbers, starts, stops = conditions.failing_slots()
        starts, stops = slot_start[starts], slot_start[stops]
        # One attribute's last checkpoint is at the same case as the next one's first.
        at_or_before = checkpoint.searchsorted(starts, "right") - 1
        first = at_or_before + (checkpoint[at_or_before] < starts)
        at_or_after = checkpoint.searchsorted(stops)
        last = at_or_after - (checkpoint[at_or_after] > stops)
        first_span = numbers.searchsorted(np.arange(len(conditions.attribute) + 1))
        spans = np.stack((starts, stops, first, last), axis=1)
        return SlotIndex(bits.reshape(-1), checkpoint, before, first_span, spans)

    def _stops(self, tree: Tree, cases: Cases) -> Ints:
        """The depth-first number of the node where each case stops."""
        router, batch = router_for(tree), batch_rows(tree)
        stops_at, find = np.empty(cases.n_rows, np.int32), find_stops.for_steps(self.steps)

        def route(start: int) -> None:
            stop = min(start + batch, cases.n_rows)
            find(router, cases.values(tree.used_attributes, start, stop), stops_at[start:stop])

        self.workers.map(route, range(0, cases.n_rows, batch), cases.n_rows * STEPS_PER_ROW)
        return self.depths_and_numbers(tree)[1][stops_at]


def _lay_out(cases: Cases, weights: Longs, stops_at: Ints) -> tuple[BitLayout, Ints]:
    """The layout, and each case's bit. A band is a run of words of one class and weight."""
    n_classes, band = len(cases.schema.classes), cases.classes.astype(np.int64)
    band_weight = np.zeros(n_classes, np.int64)
    band_weight[band] = weights
    is_even = np.array_equal(band_weight[band], weights)
    distinct = band_weight if is_even else np.unique(weights)
    if not is_even and len(distinct) * n_classes * CASES_PER_WEIGHT <= cases.n_rows:
        band = band * len(distinct) + distinct.searchsorted(weights)
        band_weight, is_even = np.tile(distinct, n_classes), True
    sizes = np.bincount(band, minlength=len(band_weight))
    n_words = -(-sizes // 64)
    if n_words.sum() > LINE_WORDS**2:
        n_words[-1] += -n_words.sum() % LINE_WORDS
    first_word = np.concatenate(([0], n_words.cumsum()))
    padding = np.repeat(64 * first_word[:-1] - (sizes.cumsum() - sizes), sizes)
    bit_of = np.empty(cases.n_rows, np.int32)
    bit_of[np.argsort(band << 32 | stops_at)] = np.arange(cases.n_rows) + padding
    bit_weight = np.zeros(64 * first_word[-1], np.int64)
    bit_weight[bit_of] = weights
    layout = BitLayout(
        present=np.packbits(bit_weight > 0, bitorder="little").view("<i8"),
        first_word=first_word[:: len(band_weight) // n_classes].copy(),
        word_weight=np.repeat(band_weight, n_words),
        bit_weight=np.empty(0, np.int64) if is_even else bit_weight,
    )
    return layout, bit_of
