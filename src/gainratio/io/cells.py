"""A column of text as its distinct cells, so that each spelling is looked at only once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from gainratio.data.cases import Column
from gainratio.model.arrays import Longs


@dataclass(frozen=True)
class Cells:
    texts: pl.Series
    """In order of first appearance."""
    places: Column
    """Each row's place in `texts`, or one past the end for a null."""

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.places, minlength=len(self.texts) + 1)[:-1]

    def spread(self, values: pl.Series) -> pl.Series:
        """The column in which each text is replaced by its value."""
        return values.clone().extend_constant(None, 1).rechunk().gather(self.places)


def distinct(column: pl.Series) -> Cells:
    # Most columns show all their values early, and a look-up is faster than collecting them.
    texts = column.head(2000).drop_nulls().unique(maintain_order=True)
    places = column.cast(pl.Enum(texts), strict=False)
    if places.null_count() > column.null_count():
        later = column.filter(places.is_null()).drop_nulls().unique(maintain_order=True)
        texts = pl.concat([texts, later])
        places = column.cast(pl.Enum(texts))
    return Cells(texts, places.to_physical().cast(pl.UInt32).fill_null(len(texts)).to_numpy())
