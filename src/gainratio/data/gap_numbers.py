"""Numbers that stand for an unknown value."""

import math
from contextlib import suppress

from gainratio.model.schema import Attribute


def gap_numbers(attribute: Attribute) -> list[float]:
    """Those that the user named when the column was read for training, such as -999."""
    numbers = set()
    for spelling in attribute.reading.get("unknown", ()):
        with suppress(ValueError):
            numbers.add(float(spelling))
    return sorted(number for number in numbers if not math.isnan(number))
