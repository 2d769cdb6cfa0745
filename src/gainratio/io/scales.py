"""Numbers and dates in a file that is read for a model, a batch at a time."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import polars as pl

from gainratio.data.continuous import as_floats
from gainratio.data.from_polars import read
from gainratio.io import gaps
from gainratio.io.quantities import (
    Quantity,
    ambiguous_number,
    as_dates,
    as_numbers,
    in_century,
    require_read,
    settled,
)
from gainratio.io.reading import Reading
from gainratio.io.table import Table, folded
from gainratio.model.arrays import Floats
from gainratio.model.schema import Attribute, Kind

_TEXT = (pl.String, pl.Categorical, pl.Enum, pl.Null)


def unknown_in(attribute: Attribute, reading: Reading) -> list[str]:
    return [*attribute.reading.get("unknown", ()), *reading.unknown]


class ScaleReader:
    """Dates keep the order of training. So does the decimal mark, unless the file shows another."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._styles: dict[str, str] = {}
        """What a column's earlier batches were read in, which the later ones must keep to."""

    def read(self, table: Table, columns: Iterable[tuple[pl.Series, Attribute]]) -> list[Floats]:
        pairs = list(columns)
        quantities = {
            attribute.name: self._quantity(table, column.cast(pl.String), attribute)
            for column, attribute in pairs
            if column.dtype in _TEXT
        }
        for name, quantity in quantities.items():
            if quantity.proven_style:
                self._styles[name] = quantity.proven_style
        floats = []
        for column, attribute in pairs:
            if attribute.name in quantities:
                column = self._settled(table, quantities[attribute.name], attribute)
            floats.append(self._floats(table, column, attribute))
        return floats

    def _quantity(self, table: Table, text: pl.Series, attribute: Attribute) -> Quantity:
        unknown, style = unknown_in(attribute, self.reading), self._styles.get(attribute.name)
        if attribute.kind is not Kind.NUMBER:
            trained = str(attribute.reading.get("date_order", "")) or None
            style = self.reading.date_order or trained or style
            quantity = as_dates(text, unknown, style)
            require_read(table, quantity, style)
            return quantity
        style = self.reading.decimal or ("point" if table.declared else style)
        unit = str(attribute.reading.get("unit", "")) or None
        quantity = as_numbers(text, unknown, style, unit)
        # A currency sign only dresses a number. Any other new unit may change its scale.
        if not unit and quantity.unit and unicodedata.category(quantity.unit[0]) != "Sc":
            quantity = as_numbers(text, unknown, style, "")
        asked = folded(attribute.name) in map(folded, self.reading.numeric)
        if not (asked or "others" in attribute.reading):
            require_read(table, quantity, style)
        return quantity

    def _settled(self, table: Table, quantity: Quantity, attribute: Attribute) -> pl.Series:
        proven = set(self._styles.values())
        trained = attribute.reading.get("decimal")
        if trained and proven.isdisjoint(quantity.readings) and quantity.doubtful.any():
            # Without the semicolons or commas that training saw, the file may be in another style.
            is_plain = not (table.points_in_doubt or quantity.has_commas)
            if trained == "comma" and is_plain and "thousands" not in attribute.reading:
                raise ambiguous_number(table, quantity)
            proven = {str(trained)}
        quantity = settled(table, quantity, proven)
        if quantity.proven_style:
            self._styles[attribute.name] = quantity.proven_style
        if attribute.kind is Kind.NUMBER:
            return quantity.values
        trained_year = int(str(attribute.reading.get("first_year", 0)))
        return in_century(table, quantity, self.reading.first_year or trained_year or None)

    def _floats(self, table: Table, column: pl.Series, attribute: Attribute) -> Floats:
        if attribute.kind is Kind.NUMBER and column.dtype.is_numeric():
            column = gaps.without(column.cast(pl.Float64), unknown_in(attribute, self.reading))
        elif attribute.kind is Kind.NUMBER or column.dtype not in (pl.Date, pl.Datetime):
            if column.count():
                raise table.fault(column.name, column.is_not_null(), f"is not a {attribute.kind}")
            return np.full(len(column), np.nan)
        return as_floats(attribute.kind, read(column))
