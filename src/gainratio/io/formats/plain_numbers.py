"""The columns of a text file that can be parsed as they are read, which is far faster.

The first rows suggest them. A column that then holds anything else is read again as text, so
the result is the one that inference on the text would give.
"""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate

import polars as pl

from gainratio.io import gaps
from gainratio.io.bulk import Types
from gainratio.io.formats.layout import Layout
from gainratio.io.reading import Reading
from gainratio.io.source import count_of
from gainratio.io.table import Parsed, folded

_DIGITS = 15
_WHOLE = rf"-?(?:0|[1-9][0-9]{{0,{_DIGITS - 1}}})"
# Each matches the cells of a column, with a line feed after every one.
_ALL_WHOLE = re.compile(rf"(?:{_WHOLE}\n)+")
_ALL_FRACTIONS, _ALL_MAYBE_THOUSANDS = (
    {
        mark: re.compile(pattern.replace("MARK", sign))
        for mark, sign in (("point", r"\."), ("comma", ","))
    }
    for pattern in (
        rf"(?:(?:{_WHOLE}|-?)(?:MARK[0-9]+|(?<=[0-9]))(?:[eE][-+]?[0-9]+)?\n)+",
        rf"(?:(?:-?[1-9][0-9]{{0,2}}MARK[0-9]{{3}}|{_WHOLE}(?:[eE].*)?)\n)+",
    )
)


class NotAllNumbers(Exception):
    """Some columns that began with plain numbers hold something else further down."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names


class PlainNumbers:
    def __init__(
        self,
        names: Sequence[str],
        sample: Sequence[Sequence[str]],
        reading: Reading,
        as_text: Collection[str],
    ) -> None:
        self.unknown, self.mark = reading.unknown, reading.decimal
        self.types: dict[str, type[pl.DataType]] = dict.fromkeys(names, pl.String)
        self.null_values: dict[str, str] = {}
        self._gap_spellings: dict[str, set[str]] = {}
        asked = {folded(name) for name in (*reading.categorical, *reading.ignore)}
        asked.add(folded(reading.target or names[-1]))
        columns = zip(*(row for row in sample if len(row) == len(names)), strict=True)
        for name, cells in zip(names, columns, strict=False):
            if name not in as_text and folded(name) not in asked:
                self._consider(name, set(cells))

    def _consider(self, name: str, cells: set[str]) -> None:
        marks = {
            cell
            for cell in cells
            if not cell[-1:].isdigit() and gaps.is_gap_among_quantities(cell, self.unknown)
        }
        cells -= marks
        text = "\n".join(cells) + "\n"
        if _ALL_WHOLE.fullmatch(text):
            self.types[name] = pl.Int64
        else:
            mark = self.mark or ("comma" if "," in text else "point")
            if mark == "comma" and any("," in spelling for spelling in self.unknown):
                return  # such as -999,0, which only the text can be matched with
            if not _ALL_FRACTIONS[mark].fullmatch(text) or _ALL_MAYBE_THOUSANDS[mark].fullmatch(
                text
            ):
                return
            self.types[name], self.mark = pl.Float64, mark
        self._gap_spellings[name] = marks
        if marks := marks - {""}:
            self.null_values[name] = min(marks)

    @property
    def parsed(self) -> dict[str, Parsed]:
        """What the rows so far have shown."""
        return {
            name: Parsed(
                self.mark if self.types[name] == pl.Float64 else None,
                frozenset(map(str.strip, spellings)) - gaps.ALWAYS,
            )
            for name, spellings in self._gap_spellings.items()
        }

    @property
    def text_types(self) -> Types:
        return dict.fromkeys(self.types, pl.String)

    def is_sound(self, frame: pl.DataFrame, block: bytes, layout: Layout) -> bool:
        """Whether Polars has lost nothing by parsing these columns: it reads 007 as 7."""
        if pl.Int64 in self.types.values() and (n_padded := layout.count_zero_padded()):
            texts = frame.select(pl.col(pl.String))
            # Most often one column of codes or dates accounts for them all.
            likely = sorted(texts, key=lambda text: not layout.count_zero_padded_in(text.head(50)))
            if n_padded not in accumulate(map(layout.count_zero_padded_in, likely)):
                return False
        # Told of a decimal comma, it still takes the point in 1.234 for a decimal mark.
        if self.mark != "comma" or not (n_points := count_of(block, ".")):
            return True
        in_text = frame.select(pl.col(pl.String).str.count_matches(".", literal=True).sum())
        return n_points == sum(in_text.row(0) if in_text.width else ())

    def completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With these columns as numbers, whether Polars has read them as numbers or as text."""
        others = set()
        if self._gap_spellings and all(dtype == pl.String for dtype in frame.dtypes):
            places = [at for at, name in enumerate(self.types) if name in self._gap_spellings]
            texts = frame.select(pl.nth(places).str.strip_chars())
            numbers = texts
            if self.mark == "comma":
                numbers = texts.select(pl.all().str.replace_many([".", ","], ["!", "."]))
            numbers = numbers.cast({name: self.types[name] for name in texts.columns}, strict=False)
            for text, number in zip(texts, numbers, strict=True):
                if number.dtype == pl.Int64 and _has_leading_zeros(text):
                    others.add(text.name)
                elif number.null_count() > text.null_count():
                    odd = text.filter(number.is_null()).drop_nulls().unique()
                    if gaps.among_quantities(odd, self.unknown).all():
                        self._gap_spellings[text.name].update(odd)
                    else:
                        others.add(text.name)
            frame = frame.with_columns(numbers)
        for column in frame.select(pl.col(pl.Int64)):
            if column.count() and max(-column.min(), column.max()) >= 10**_DIGITS:  # type: ignore[operator, type-var]
                others.add(column.name)
        if others:
            raise NotAllNumbers(others)
        return frame


def _has_leading_zeros(digits: pl.Series) -> bool:
    return bool((digits.str.starts_with("0") & (digits.str.len_bytes() > 1)).any())
