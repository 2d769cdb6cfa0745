"""Finding a column that gives the class away, as one that was filled in after the outcome does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.schema import Attribute, Schema

LEAK_NOTE = "it alone decides the class of every row; leave it out if it is known only afterwards"
_LEAST_ROWS, _ROWS_PER_GROUP = 20, 4
"""With fewer, a column may well decide the class by chance."""
_SAMPLE_ROWS = 16


class Ranges(NamedTuple):
    """The range of a continuous column in each class, or of the class for each category."""

    n_known: int
    least: Floats
    greatest: Floats

    @classmethod
    def of(cls, attribute: Attribute, column: Column, classes: Ints, n_classes: int) -> "Ranges":
        if attribute.is_categorical:
            known = column != UNKNOWN_CODE
            groups, values = column[known], classes[known].astype(np.float64)
        else:
            known = column == column
            groups, values = classes, column
        least, greatest = np.full((2, len(attribute.values) or n_classes), np.nan)
        np.fmin.at(least, groups, values)
        np.fmax.at(greatest, groups, values)
        return cls(int(np.count_nonzero(known)), least, greatest)

    def part_classes(self, attribute: Attribute) -> bool:
        """Whether each category has one class, or each class has a range to itself."""
        if attribute.is_categorical:
            return not (self.least < self.greatest).any()
        order = self.least.argsort()
        return not (self.greatest[order[:-1]] >= self.least[order[1:]]).any()


Suspects = dict[int, Ranges]
"""By attribute, for those that a few rows have not cleared."""


def with_leak_notes(cases: Cases) -> Cases:
    """Note each named column that decides the class perfectly, unless it is the only column."""
    if not (suspects := suspects_in(cases)):
        return cases
    return replace(cases, schema=noted(cases.schema, suspects, cases.n_rows))


def suspects_in(cases: Cases) -> Suspects:
    usable = [at for at, column in enumerate(cases.columns) if column is not None]
    if len(usable) < 2 or not cases.schema.named:
        return {}
    is_first, suspects = cases.classes == cases.classes[0], {}
    of_first, of_others = _some_rows(is_first), _some_rows(~is_first)
    for at in usable:
        attribute, column = cases.schema.attributes[at], cases.column(at)
        if not _overlap(attribute, column[of_first].tolist(), column[of_others].tolist()):
            suspects[at] = Ranges.of(attribute, column, cases.classes, len(cases.schema.classes))
    return suspects


def merged_suspects(parts: Sequence[Suspects]) -> Suspects:
    """The suspects of a whole table, from those of its partitions."""
    merged = {}
    for at in set(parts[0]).intersection(*parts):
        n_known, least, greatest = zip(*(part[at] for part in parts), strict=True)
        merged[at] = Ranges(sum(n_known), np.fmin.reduce(least), np.fmax.reduce(greatest))
    return merged


def noted(schema: Schema, suspects: Suspects, n_rows: int) -> Schema:
    attributes = list(schema.attributes)
    for at, ranges in suspects.items():
        attribute, occurring = attributes[at], ranges.least[~np.isnan(ranges.least)]
        is_telling = ranges.n_known >= max(
            _LEAST_ROWS, _ROWS_PER_GROUP * len(occurring), n_rows / 2
        )
        if is_telling and occurring.min() < occurring.max() and ranges.part_classes(attribute):
            attributes[at] = attribute.with_note(LEAK_NOTE)
    return replace(schema, attributes=tuple(attributes))


def _some_rows(marked: Flags) -> Longs:
    rows = marked.nonzero()[0]
    return rows[:: len(rows) // _SAMPLE_ROWS + 1]


def _overlap(attribute: Attribute, of_class: list[float], of_others: list[float]) -> bool:
    """Whether another class has a value among those of one class, which clears a column."""
    if attribute.is_categorical:
        return bool(set(of_class).intersection(of_others) - {UNKNOWN_CODE})
    known = sorted(value for value in of_class if value == value)
    return bool(known) and any(known[0] <= value <= known[-1] for value in of_others)
