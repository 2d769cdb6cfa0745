"""Rows of a file as its reader found them, before anything is inferred about their columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from gainratio.errors import GainratioError, Setting, did_you_mean
from gainratio.io.source import BLOCK_CHARACTERS, MAX_LINE_CHARACTERS
from gainratio.model.numeric import Floats, Longs
from gainratio.model.schema import Attribute
from gainratio.model.wording import shown
from gainratio.parsing.folding import folded

BATCH_CELLS = 1 << 19
LEAST_BATCH_ROWS = 500
"""Each column of a batch has a cost, which a wide table must not pay for every few rows."""


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    frame: pl.DataFrame
    """Text, except where the format gives a column its type."""
    numbers: Longs
    """Where in the file each row is, counted in `unit`s."""
    unit: str = "row"
    declared: Mapping[str, Attribute] = field(default_factory=dict)
    """What an ARFF or names file says of the columns."""
    target: str | None = None
    """The class column, if the format names one."""
    repeats: Floats | None = None
    """The weights of an ARFF file's rows."""
    points_in_doubt: bool = False
    """Whether 1.234 may well be above a thousand, as in a file with semicolons."""
    is_untyped: bool = False
    """Whether the file is text that says nothing of its columns' types."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """How a header row writes each name that it gives, before its spaces were tidied."""
    padded: Mapping[str, Longs] = field(default_factory=dict)
    """By column, the `numbers` of the rows in which a sheet's 1.234 is held as the text 1.2340."""
    sheet_rows: Sequence[Sequence[object]] = ()
    """All of a sheet's rows, with each cell in its own type."""
    with_errors: Mapping[int, pl.Series] = field(default_factory=dict)
    """By position, as text, all of each sheet's column in which cells such as #N/A became gaps."""
    index: tuple[str, ...] = ()
    """The columns that were a data frame's index, which are never the default target."""
    lost_orders: tuple[str, ...] = ()
    """The columns that a data frame had as ordered, where their order cannot be read."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The columns that the file itself shows are not to be learned from, each with the reason."""
    layout: Mapping[str, str] = field(default_factory=dict)
    """How the file was read, for a model to remember."""
    notices: tuple[str, ...] = ()
    tallies: Mapping[str, Mapping[str | None, int]] = field(default_factory=dict)
    """If the rows only stand in for a larger table: its rows with each text, by column."""

    def where(self, keep: pl.Series) -> "Table":
        if keep.all():
            return self
        mask = keep.to_numpy()
        repeats = None if self.repeats is None else self.repeats[mask]
        frame, numbers = self.frame.filter(keep), self.numbers[mask]
        return replace(self, frame=frame, numbers=numbers, repeats=repeats)

    def part(self, start: int, length: int) -> "Table":
        rows = slice(start, start + length)
        repeats = None if self.repeats is None else self.repeats[rows]
        return replace(self, frame=self.frame[rows], numbers=self.numbers[rows], repeats=repeats)

    def as_written(self) -> pl.DataFrame:
        """The frame, without the zeros that were `padded` on."""
        return self.frame.with_columns(
            pl.when(pl.Series(np.isin(self.numbers, rows)))
            .then(self.frame[name].str.head(-1))
            .otherwise(self.frame[name])
            for name, rows in self.padded.items()
        )

    def with_error_cells(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A frame of these rows, with the sheet's errors in place of their gaps."""
        return frame.with_columns(
            texts.gather(self.numbers - 1).alias(frame.columns[at])
            for at, texts in self.with_errors.items()
        )

    def as_in_sheet(self) -> pl.DataFrame:
        """The frame, with each cell in the type that it had in its sheet."""
        rows = [self.sheet_rows[number - 1] for number in self.numbers]
        return pl.DataFrame(
            pl.Series(name, [row[at] for row in rows], pl.Object)
            for at, name in enumerate(self.frame.columns)
        )

    def fault(self, column: str, faulty: pl.Series, *cause: str | Setting) -> GainratioError:
        """Make an error that shows the first faulty cell, followed by the cause."""
        row = faulty.arg_true()[0]
        cell = self.frame[column][row]
        return GainratioError(
            f"{self.file}, {self.unit} {self.numbers[row]}, column {shown(column)}: "
            f"{'an empty cell' if cell is None else shown(cell)} ",
            *cause,
        )

    def find(self, name: str) -> str | None:
        """Find the column of this name, or else the only one like it but for case or spaces."""
        if self.frame.get_column(name, default=None) is not None:
            return name
        return self._by_folded_name.get(folded(name))

    @cached_property
    def _by_folded_name(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.frame.columns:
            found[folded(name)] = None if folded(name) in found else name
        return found

    def column_named(self, name: str, *purpose: str | Setting) -> str:
        if (found := self.find(name)) is None:
            hint = hint_among(name, self.frame.columns)
            raise GainratioError(f"{self.file} has no column {shown(name)} ", *purpose, hint)
        return found


def require_plain_names(file: str, names: Iterable[str]) -> None:
    """Refuse a name that Polars would take for a pattern that selects other columns."""
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise GainratioError(f"{file}: no column can be named ^...$, so rename {shown(name)}")


def batch_rows(n_columns: int) -> int:
    return max(LEAST_BATCH_ROWS, BATCH_CELLS // max(1, n_columns))


def block_characters(n_columns: int) -> int:
    """Choose how much text to read for a batch, allowing eight characters for a cell."""
    return min(max(BLOCK_CHARACTERS, 8 * n_columns * LEAST_BATCH_ROWS), MAX_LINE_CHARACTERS)


def hint_among(name: str, choices: Sequence[str]) -> str:
    """The end of a message about a name that is not found: the closest, or else the choices."""
    return did_you_mean(name, choices, shown) or f"; it has {listed(choices, 12)}"


def listed(texts: Iterable[object], most: int = 4) -> str:
    texts = list(texts)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shown, texts[:most])) + more
