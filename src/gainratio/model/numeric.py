"""Short names for the array types, and when two computed quantities count as equal."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]


TIE = 1e-9


def weight_tie(total_weight: float) -> float:
    """The tolerance for sums of weights, which must stay above their rounding error."""
    return TIE * max(1.0, total_weight / 1e6)
