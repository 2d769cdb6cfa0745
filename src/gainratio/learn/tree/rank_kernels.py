"""From a continuous column to the rank of each value, and from ranks back to thresholds."""

import math

import numpy as np

from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel, prefetch, unsigned
from gainratio.learn.tree.layout import LOOK_AHEAD, Packing, SlotMatrix, row_ahead, row_of
from gainratio.model.numeric import Floats, Ints, Longs


@kernel
def sort_by_key(words: Longs, keys: Floats, mask: int) -> None:
    """Shell sort by `keys[word & mask]`."""
    gap = len(words)
    while gap > 1:
        gap = max(1, gap * 5 // 11) | 1
        for end in range(gap, len(words)):
            word, index = words[end], end
            while index >= gap and keys[words[index - gap] & mask] > keys[word & mask]:
                words[index] = words[index - gap]
                index -= gap
            words[index] = word


TOO_MANY = -1
_SIGN = -(1 << 63)
_GOLDEN = 0x61C8864680B583EB
_TRANSPOSED_ROWS = 256


@EntryPoint
def rank_few(
    values: Floats, slots: SlotMatrix, distinct: Floats, buckets: Ints, order: Longs
) -> int:
    """Rank by hashing, and count the values; TOO_MANY as soon as they overflow `distinct`."""
    count, mask = 0, len(buckets) - 1
    for row in range(len(values)):
        value = values[row] + 0.0  # makes -0 equal to 0 in its bits too
        if math.isnan(value):
            slots[row] = 0
            continue
        bits = np.float64(value).view(np.int64)
        bucket = int((bits ^ (bits >> 32)) * _GOLDEN >> 44) & mask
        found = buckets[unsigned(bucket)]
        while found and distinct[unsigned(found - 1)] != value:
            bucket = (bucket + 1) & mask
            found = buckets[unsigned(bucket)]
        if not found:
            if count == len(distinct):
                return TOO_MANY
            distinct[count], order[count] = value, count
            count += 1
            buckets[bucket] = found = count
        slots[row] = found
    sort_by_key(order[:count], distinct, -1)
    buckets[0] = 0
    for rank in range(count):
        buckets[order[rank] + 1] = rank + 1
    for row in range(len(values)):
        slots[row] = buckets[slots[row]]
    return count


@EntryPoint
def pack_keys(values: Floats, cases: Longs, packing: Packing, words: Longs) -> None:
    """Put each value's leading bits where its rank will be: plain integers sort fastest."""
    keep = -1 << packing.rank_shift
    for row in range(len(values)):
        bits = np.float64(values[row] + 0.0).view(np.int64)
        key = bits ^ ((bits >> 63) & ~_SIGN)
        words[row] = (_SIGN if math.isnan(values[row]) else key & keep) | cases[row]


@EntryPoint
def rank_sorted(values: Floats, words: Longs, packing: Packing, ranks: Ints) -> int:
    """Replace the sorted keys by ranks, and count the values."""
    shift, rank, start = packing.rank_shift, 0, 0
    while start < len(words):
        prefetch(ranks, row_ahead(words, start, packing))
        stop = start + 1
        while stop < len(words) and words[stop] >> shift == words[start] >> shift:
            stop += 1
        if stop == start + 1 and words[start] >> shift != _SIGN >> shift:
            rank += 1
            _set_rank(words, start, rank, packing, ranks)
        else:
            rank = _rank_tied(values, words[start:stop], packing, ranks, rank)
        start = stop
    return rank


@kernel
def _rank_tied(values: Floats, words: Longs, packing: Packing, ranks: Ints, rank: int) -> int:
    """Rank cases whose keys are equal, though their values may not be."""
    first = values[row_of(words[0], packing)]
    alike, unknown = True, math.isnan(first)
    for word in words:
        value = values[row_of(word, packing)]
        alike &= value == first or (unknown and math.isnan(value))
    if alike:
        for index in range(len(words)):
            _set_rank(words, index, 0 if unknown else rank + 1, packing, ranks)
        return rank if unknown else rank + 1
    sort_by_key(words, values, (1 << packing.class_shift) - 1)
    previous = math.nan
    for index in range(len(words)):
        value = values[row_of(words[index], packing)]
        rank += 1 if value != previous else 0
        _set_rank(words, index, rank, packing, ranks)
        previous = value
    return rank


@inline_kernel
def _set_rank(words: Longs, index: int, rank: int, packing: Packing, ranks: Ints) -> None:
    case = words[unsigned(index)] & ((1 << packing.rank_shift) - 1)
    words[unsigned(index)] = rank << packing.rank_shift | case
    ranks[row_of(case, packing)] = rank


@EntryPoint
def put_by_rank(values: Floats, ranks: Ints, by_rank: Floats) -> None:
    for row in range(len(values)):
        prefetch(by_rank, ranks[unsigned(min(row + LOOK_AHEAD, len(values) - 1))])
        by_rank[unsigned(ranks[row])] = values[row] + 0.0


@EntryPoint
def fill_slots(columns: SlotMatrix, counted: Longs, start: int, slots: SlotMatrix) -> None:
    """Transpose the counted attributes' columns, from row `start` on, a cacheful at a time."""
    for first in range(0, len(slots), _TRANSPOSED_ROWS):
        tile = slots[first : first + _TRANSPOSED_ROWS]
        for column in range(len(counted)):
            source = columns[counted[column]][start + first :]
            for row in range(len(tile)):
                tile[row, column] = source[row]


_MIDPOINT_SLACK = 1e-9


@inline_kernel
def threshold_limit(low: float, high: float) -> float:
    """A cut's threshold is the greatest training value that is at most this."""
    half_low, half_high = float(low) / 2, float(high) / 2  # their sum cannot overflow
    middle = half_low + half_high + 2 * _MIDPOINT_SLACK * (half_high - half_low)
    return min(middle if middle > low else low, math.nextafter(high, -math.inf))


@EntryPoint
def find_thresholds(
    distinct: Floats, nodes: Longs, rank_above: Ints, to_limit: bool, ranks: Floats, values: Floats
) -> bool:
    """Raise the nodes' ranks and fill in their values. Returns whether any value is zero."""
    has_zero = False
    for node in nodes:
        rank, above = int(ranks[node]), int(rank_above[node])
        limit = threshold_limit(distinct[rank], distinct[above])
        while rank + 1 < above:
            middle = (rank + above) >> 1
            rank, above = (middle, above) if distinct[middle] <= limit else (rank, middle)
        ranks[node], values[node] = rank, limit if to_limit else distinct[rank]
        has_zero |= values[node] == 0
    return has_zero
