"""Information, in bits times weight, and the choice of the best class."""

import math

import numpy as np

from gainratio.kernels.jit import inline_kernel, kernel
from gainratio.model.arrays import Floats

TABULATED = 4096
_WHOLE = np.arange(TABULATED, dtype=np.float64)
_N_LOG_N = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


@inline_kernel
def n_log_n(n: float) -> float:
    if n <= 0:
        return 0.0
    if n < TABULATED and n == int(n):
        return _N_LOG_N[int(n) & (TABULATED - 1)]
    return n * math.log2(n)


@kernel
def info(counts: Floats) -> float:
    """The entropy of some counts, times their sum."""
    total = parts = 0.0
    for count in counts:
        total += count
        parts += n_log_n(count)
    return n_log_n(total) - parts


@inline_kernel
def first_best(scores: Floats, tie: float) -> int:
    best = 0
    for place in range(1, len(scores)):
        if scores[place] > scores[best] + tie:
            best = place
    return best
