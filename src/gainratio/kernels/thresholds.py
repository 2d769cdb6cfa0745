"""From a cut between two values at a node to a threshold, which is a value of the training set."""

import math

from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.model.arrays import Floats, Ints, Longs

_MIDPOINT_SLACK = 1e-9


@inline_kernel
def threshold_limit(low: float, high: float) -> float:
    """A cut's threshold is the greatest training value that is at most this."""
    half_low, half_high = float(low) / 2, float(high) / 2  # their sum cannot overflow
    middle = half_low + half_high + 2 * _MIDPOINT_SLACK * (half_high - half_low)
    return min(middle if middle > low else low, math.nextafter(high, -math.inf))


@EntryPoint
def place_thresholds(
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
