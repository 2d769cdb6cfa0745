"""The bounds of a soft threshold."""

import math

from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.model.arrays import Floats


@EntryPoint
def find_bounds(
    values: Floats, weights: Floats, wrong: Floats, threshold: float, tie: float
) -> tuple[float, float]:
    """From cases in rising order, with the weight that each subtree gets wrong."""
    errors = at_threshold = total = 0.0
    for case in range(len(values)):
        total += weights[case]
        errors += wrong[1, case]
        at_threshold += wrong[0 if values[case] <= threshold else 1, case]
    limit = at_threshold + math.sqrt(
        (at_threshold + 0.5) * (total - at_threshold + 0.5) / (total + 1)
    )
    lower, upper = min(threshold, values[0]), max(threshold, values[-1])
    previous, errors_before, has_lower = math.nan, math.nan, False
    for case in range(len(values)):
        value = values[case]
        errors += wrong[0, case] - wrong[1, case]
        if case + 1 < len(values) and values[case + 1] == value:
            continue
        if value <= threshold and not has_lower and errors_before > limit + tie >= errors:
            lower, has_lower = _crossing(previous, errors_before, value, errors, limit), True
        elif value > threshold and errors_before <= limit + tie < errors:
            upper = max(threshold, _crossing(previous, errors_before, value, errors, limit))
        previous, errors_before = value, errors
    return lower, upper


@inline_kernel
def _crossing(a: float, at_a: float, b: float, at_b: float, limit: float) -> float:
    return min(b, a + (b - a) * (limit - at_a) / (at_b - at_a))
