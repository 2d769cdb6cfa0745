"""The columns that a model was trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

Label = str | int | float | bool


class Kind(StrEnum):
    """What a column holds, and so how it is encoded."""

    NUMBER = "number"
    DATE = "date"  # whole days since 1970-01-01; a time of day is dropped
    TIMESTAMP = "timestamp"  # whole microseconds since 1970-01-01; zoned times are in UTC
    TIME = "time"  # whole microseconds since midnight
    DURATION = "duration"  # whole microseconds
    CATEGORY = "category"
    BOOLEAN = "boolean"  # the values are (False, True)
    IGNORED = "ignored"


DATE_KINDS = (Kind.DATE, Kind.TIMESTAMP)
CLOCK_KINDS = (Kind.TIME, Kind.DURATION)
_CONTINUOUS_KINDS = frozenset((Kind.NUMBER, *DATE_KINDS, *CLOCK_KINDS))
_CATEGORICAL_KINDS = frozenset((Kind.CATEGORY, Kind.BOOLEAN))
OLD_DATES = "old_dates"
"""A key of `reading` in models saved by 0.1.0: days are those of UTC, and the year 35 is 2035."""


@dataclass(frozen=True)
class Attribute:
    """One column. A categorical value's code is its index in `values`."""

    name: str
    kind: Kind
    values: tuple[Label, ...] = ()
    aliases: Mapping[str, int] = field(default_factory=dict)
    """Other spellings of the values, each with the code that it stands for."""
    reading: Mapping[str, str | list[str]] = field(default_factory=dict)
    """How the file reader parsed this column's text, so that it can do the same again."""
    note: str = ""
    """What the user should know about this column, such as why it is ignored."""
    is_chosen: bool = field(default=False, compare=False)
    """Whether the user chose its kind, which learning again from the same table must repeat."""
    is_float32: bool = field(default=False, compare=False)
    """Whether training got 32-bit floats. It is not saved, as prediction does not depend on it."""
    is_yes_no: bool = False
    """Whether it held only 0 and 1, and a test on it is to read as no and yes."""
    is_ordered: bool = False
    """Whether its values rise in their order, so that it is cut as a number is."""
    direction: int = field(default=0, compare=False)
    """For learners alone: 1 or -1 if it may only raise, or only lower, the second class's share."""

    @property
    def needs_choosing(self) -> bool:
        """Whether a table alone would not give the column this kind again."""
        are_codes = self.kind is Kind.CATEGORY and not all(isinstance(v, str) for v in self.values)
        return self.is_chosen or are_codes

    def with_note(self, note: str) -> "Attribute":
        """The attribute with this after any note that it has."""
        return replace(self, note=f"{self.note}; {note}" if self.note else note)

    def without_values(self) -> "Attribute":
        """Its name and kind, and nothing that could quote a cell, such as a person's name."""
        if self.is_ordered:  # its values were declared, and learning again needs them
            return replace(self, aliases={}, reading={}, note="")
        values = self.values if self.kind is Kind.BOOLEAN else ()
        note = self.note if self.kind is Kind.IGNORED else ""
        return Attribute(self.name, self.kind, values, note=note, is_chosen=self.needs_choosing)

    @property
    def is_continuous(self) -> bool:
        return self.kind in _CONTINUOUS_KINDS

    @property
    def has_old_dates(self) -> bool:
        return OLD_DATES in self.reading

    @property
    def takes_local_day(self) -> bool:
        """Whether a zoned time counts by the day on its own clock."""
        return self.kind is Kind.DATE and not self.has_old_dates

    @property
    def is_categorical(self) -> bool:
        return self.kind in _CATEGORICAL_KINDS


@dataclass(frozen=True)
class Schema:
    """The attributes in their declared order, and the target, whose values are the classes."""

    attributes: tuple[Attribute, ...]
    target: Attribute
    named: bool = True
    """False if the table had no column names, so that columns match by position."""
    has_twins: bool = True
    """Whether thresholds have 32-bit twins, which those of release 0.1.0 do not."""
    layout: Mapping[str, str] = field(default_factory=dict, compare=False)
    """How the training file was read: its code page, separator and header."""

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.values

    def with_classes(self, new: Iterable[Label]) -> "Schema":
        """The schema of cases that have further classes, after these."""
        return replace(self, target=replace(self.target, values=(*self.classes, *new)))
