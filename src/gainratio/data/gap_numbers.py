"""Numbers that stand for an unknown value."""

import math
from collections.abc import Iterable
from contextlib import suppress

from gainratio.model.schema import Attribute


def gap_numbers(attribute: Attribute) -> list[float]:
    """Those that the user named when the column was read for training, such as -999."""
    return numbers_among(attribute.reading.get("unknown", ()))


def numbers_among(spellings: Iterable[str]) -> list[float]:
    """So that -999 stands for -999.0 too."""
    numbers = set()
    for spelling in spellings:
        with suppress(ValueError):
            numbers.add(float(spelling))
    return sorted(number for number in numbers if not math.isnan(number))
