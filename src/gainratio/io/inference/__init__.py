"""A column once its kind is known, with what the schema is to remember of its text."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from gainratio.data.columns import LARGEST_EXACT
from gainratio.errors import Message, Setting
from gainratio.io.table import Table
from gainratio.model.numeric import Flags, Floats
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.parsing.clock import clock_texts
from gainratio.parsing.quantities import CellError


@dataclass(frozen=True, eq=False)
class Typed:
    values: pl.Series
    """Numbers, dates, times, booleans or an `Enum`; as the file has them if left out.

    An unknown number is a null or NaN.
    """
    notes: tuple[str, ...] = ()
    reading: Mapping[str, str | list[str]] = field(default_factory=dict)
    aliases: Mapping[str, Label] = field(default_factory=dict)
    is_categorical: bool = False
    """Whether the user or the file said so, in which case its type does not decide."""
    is_left_out: bool = False
    is_changed: bool = False
    """Whether text was merged or taken as unknown, in a way that the values do not show."""

    def described(self, attribute: Attribute) -> Attribute:
        """The attribute that these values were encoded as, with how their text was read."""
        if attribute.kind is Kind.IGNORED and not self.is_left_out:
            return attribute
        if not (self.aliases or self.reading or self.notes or attribute.note):
            return attribute
        codes = {value: code for code, value in enumerate(attribute.values)}
        aliases = {text: codes[value] for text, value in self.aliases.items() if value in codes}
        note = "; ".join(Message(note).spelled() for note in self.notes)
        return replace(attribute, aliases=aliases, reading=self.reading, note=note)


def with_remedy(finding: str, option: str, value: str, effect: str) -> Message:
    """A note that ends with a setting and its effect, in brackets."""
    return Message(f"{finding} (", Setting(option, value), f" {effect})")


def as_text(column: pl.Series) -> pl.Series:
    is_clock = column.dtype in (pl.Time, pl.Duration)
    return clock_texts(column) if is_clock else column.cast(pl.String)


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    def are_whole(part: Floats) -> Flags:
        return (part == np.floor(part)) & (np.abs(part) <= LARGEST_EXACT)

    if not numbers.dtype.is_float():
        return numbers
    floats = numbers.to_numpy()
    head = floats[:100]
    is_whole = (are_whole(head) | np.isnan(head)).all() and are_whole(
        floats
    ).sum() == numbers.count()
    return numbers.cast(pl.Int64) if is_whole else numbers


@contextmanager
def locating_errors(table: Table) -> Iterator[None]:
    """Add the file, row and column to an error about a cell."""
    try:
        yield
    except CellError as error:
        raise table.fault(error.column, error.faulty, error.message) from None
