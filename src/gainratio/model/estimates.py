"""Pessimistic error estimates, for pruning trees and rules (Quinlan 1993, ch. 4).

The constants are those of C4.5 Release 8, on whose results the estimates must agree.
"""

import math
from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.model.numeric import TIE

_LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
"""The normal deviate at each confidence level. Those in between are interpolated."""
NO_ERRORS = 1e-6
ONE_ERROR = 0.9999
"""Between these two, the estimate is interpolated between no error and one."""
ALL_WRONG_FACTOR = 0.67
"""The part of the remaining weight that is added where nearly every case is wrong."""


class Confidence(NamedTuple):
    log_level: float
    z_squared: float


def confidence_at(level: float) -> Confidence:
    return Confidence(math.log(level), float(np.interp(level, _LEVELS, _DEVIATES)) ** 2)


@kernel
def extra_errors(n: float, errors: float, confidence: Confidence) -> float:
    """What to add to the errors among `n` cases to reach their upper confidence limit."""
    if n <= 0:
        return 0.0
    if errors >= ONE_ERROR:
        return _extra_by_normal_limit(n, errors, confidence.z_squared)
    without_errors = n * (1 - math.exp(confidence.log_level / n))
    if errors < NO_ERRORS:
        return without_errors
    with_one = _extra_by_normal_limit(n, 1.0, confidence.z_squared)
    return without_errors + errors * (with_one - without_errors)


@inline_kernel
def _extra_by_normal_limit(n: float, errors: float, z_squared: float) -> float:
    h = errors + 0.5
    if h >= n - TIE:
        return ALL_WRONG_FACTOR * (n - errors)
    spread = math.sqrt(z_squared * (h * (1 - h / n) + z_squared / 4))
    return n * (h + z_squared / 2 + spread) / (n + z_squared) - errors
