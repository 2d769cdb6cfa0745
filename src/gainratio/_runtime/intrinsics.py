"""Bit counts and the logarithm. The compiler replaces each by a few machine instructions."""

import math
from typing import SupportsInt

import numpy as np

WORD_MASK = 2**64 - 1


def count_bits(word: SupportsInt) -> int:
    return (int(word) & WORD_MASK).bit_count()


def lowest_bit(word: SupportsInt) -> int:
    """The place of the lowest bit that is set in a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


_CELL_BITS = 9
_CELL_START = 1 + np.arange(1 << _CELL_BITS) / (1 << _CELL_BITS)
_CELLS = np.stack((1 / _CELL_START, np.log2(_CELL_START)), axis=1)
LOG2_E = math.log2(math.e)


def log2(x: float) -> float:
    """Finite at zero, so that `0 * log2(0)` is 0. The compiler puts `inline_log2` in its place."""
    return math.log2(x) if x > 0 else 0.0


def inline_log2(x: float) -> float:
    """Within 1e-14 of `log2`, with no branch or call: a table, then four terms of the series."""
    bits = np.float64(x).view(np.int64)
    cell = (bits >> (52 - _CELL_BITS)) & ((1 << _CELL_BITS) - 1)
    mantissa = np.int64(bits & ((1 << 52) - 1) | (1023 << 52)).view(np.float64)
    r = mantissa * _CELLS[cell, 0] - 1
    square = r * r
    series = r * LOG2_E + square * (r * (LOG2_E / 3) - LOG2_E / 2 - square * (LOG2_E / 4))
    return float(((bits >> 52) & 2047) - 1023 + _CELLS[cell, 1] + series)
