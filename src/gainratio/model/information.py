"""Information, in bits times weight, and the choice of the best class."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.intrinsics import log2
from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel
from gainratio.model.numeric import Floats, Ints

TABULATED = 4096
_WHOLE = np.arange(TABULATED, dtype=np.float64)
_N_LOG_N = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


class Scale(NamedTuple):
    """How to read a node's weights, which are whole numbers of ticks."""

    tick: float
    shift: int
    """A weight of 1 is `1 << shift` ticks."""
    tabulated: bool
    """Whether every count at the node is a whole weight below TABULATED."""


@inline_kernel
def n_log_n(n: float) -> float:
    return n * log2(n)


@inline_kernel
def ticks_log(ticks: int, scale: Scale) -> float:
    """`n_log_n` of a weight given in ticks."""
    if scale.tabulated:
        return _N_LOG_N[(ticks >> scale.shift) & (TABULATED - 1)]
    return n_log_n(ticks * scale.tick)


@kernel
def info(counts: Floats) -> float:
    """The entropy of some counts, times their sum."""
    total = parts = 0.0
    for count in counts:
        total += count
        parts += n_log_n(count)
    return n_log_n(total) - parts


@inline_kernel
def ticks_info(counts: NDArray[Any], n_classes: int, scale: Scale) -> float:
    """`info` of the first few counts, given in ticks."""
    total, parts = 0, 0.0
    for label in range(n_classes):
        total += counts[label]
        parts += ticks_log(counts[label], scale)
    return ticks_log(total, scale) - parts


@inline_kernel
def first_best(scores: NDArray[Any], tie: float) -> int:
    best = 0
    for index in range(1, len(scores)):
        if scores[index] > scores[best] + tie:
            best = index
    return best


@EntryPoint
def first_best_by_row(scores: Floats, tie: float, best: Ints) -> None:
    for row in range(len(scores)):
        # A clear winner is found with no branch to mispredict.
        own, top, n_close, close = scores[row], scores[row, 0], 0, 0
        for index in range(len(own)):
            top = max(top, own[index])
        for index in range(len(own)):
            is_close = int(own[index] + tie >= top)
            n_close += is_close
            close += is_close * index
        best[row] = close if n_close == 1 else first_best(own, tie)
