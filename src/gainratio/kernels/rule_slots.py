"""Slots: the stretches of an attribute's values that no condition tells apart."""

import math

from gainratio.kernels.jit import kernel, unsigned
from gainratio.model.arrays import Floats, Ints


@kernel
def find_slots(values: Floats, thresholds: Floats, n_slots: int, slots: Ints) -> None:
    """The last slot if a value is unknown, else the thresholds below it or, if none, its code."""
    size, are_codes = len(thresholds) + 1, len(thresholds) == 0 and n_slots > 1
    for row in range(len(values)):
        slots[row] = int(values[row]) if are_codes and not math.isnan(values[row]) else 0
    while size > 1:  # a binary search for all the rows at once, which has no branch to guess
        half = size >> 1
        for row in range(len(values)):
            slots[row] += half * (thresholds[unsigned(slots[row] + half - 1)] < values[row])
        size -= half
    for row in range(len(values)):
        slots[row] = n_slots - 1 if math.isnan(values[row]) else slots[row]
