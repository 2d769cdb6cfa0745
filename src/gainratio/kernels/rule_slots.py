"""Slots: the stretches of an attribute's values that no condition tells apart."""

import math

from gainratio.kernels.jit import inline_kernel, unsigned
from gainratio.model.arrays import Floats


@inline_kernel
def slot_of(value: float, thresholds: Floats, n_slots: int) -> int:
    """The last slot if the value is unknown, else the thresholds below it or, if none, its code."""
    if math.isnan(value):
        return n_slots - 1
    if not len(thresholds):
        return int(value)
    low, size = 0, len(thresholds)
    while size > 1:  # the steps do not depend on the value, so the processor never guesses wrong
        half = size >> 1
        low += half * (thresholds[unsigned(low + half - 1)] < value)
        size -= half
    return low + (thresholds[unsigned(low)] < value)
