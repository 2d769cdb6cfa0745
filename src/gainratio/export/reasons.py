"""A row's reasons in words: the columns that pushed it toward its class, with its own values."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.errors import GainratioError, Setting
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats, Ints
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import NONE
from gainratio.model.wording import free_names, value_text
from gainratio.predict.contributions import strongest_contributions
from gainratio.predict.explain import trees_of

if TYPE_CHECKING:
    import polars as pl

MOST_REASONS = 100
_PLAIN_FROM, _PLAIN_BELOW = 1e-4, 1e6
"""Between these, Polars writes a number as `value_text` does, and many times as fast."""


def unknown_text(attribute: Attribute) -> str:
    return "unknown or new" if attribute.kind is Kind.CATEGORY else "unknown"


def reason_text(attribute: Attribute, value: float) -> str:
    if math.isnan(value):
        return f"{attribute.name} is {unknown_text(attribute)}"
    if attribute.is_yes_no and value in (0, 1):
        return f"{attribute.name} = {'yes' if value else 'no'}"
    return f"{attribute.name} = {value_text(attribute, value)}"


def require_reasons(model: Model, count: int) -> None:
    """Refuse, before any row is read, what `reason_columns` could not give."""
    trees_of(model, "ranked reasons")
    if count not in range(1, MOST_REASONS + 1):
        raise GainratioError(Setting("reasons"), f" must be from 1 to {MOST_REASONS}, not {count}")


def reason_columns(
    model: Model, rows: Rows, labels: Ints, count: int, taken: Collection[str], workers: Workers
) -> list["pl.Series"]:
    """Two columns for each of `count` reasons, which are empty where a row has fewer."""
    import polars as pl

    found, columns = strongest_contributions(model, rows, labels, count, workers), []
    for rank, attributes in enumerate(found.attribute.T):
        texts = pl.repeat(None, rows.n_rows, dtype=pl.String, eager=True)
        numbers = np.unique(attributes[attributes != NONE]).tolist()
        if places := [np.flatnonzero(attributes == at) for at in numbers]:
            worded = [
                _texts(model.schema.attributes[at], rows.values([at], 0, rows.n_rows)[0, own])
                for at, own in zip(numbers, places, strict=True)
            ]
            texts = texts.scatter(np.concatenate(places), pl.concat(worded))
        sizes = np.where(attributes == NONE, np.nan, found.contribution[:, rank])
        columns += [texts, pl.Series(sizes, nan_to_null=True)]
    wanted = [f"{stem}_{n}" for n in range(1, count + 1) for stem in ("reason", "contribution")]
    names = free_names(wanted, taken)
    return [column.alias(name) for column, name in zip(columns, names, strict=True)]


def _texts(attribute: Attribute, values: Floats) -> "pl.Series":
    import polars as pl

    distinct, places = np.unique(values, return_inverse=True)
    is_number = attribute.kind is Kind.NUMBER and not attribute.is_yes_no
    is_plain = is_number & (np.abs(distinct) >= _PLAIN_FROM) & (np.abs(distinct) < _PLAIN_BELOW)
    texts = f"{attribute.name} = " + pl.Series(distinct).cast(pl.String).str.strip_suffix(".0")
    others = np.flatnonzero(~is_plain)
    worded = [reason_text(attribute, value) for value in distinct[others].tolist()]
    return texts.scatter(others, pl.Series(worded, dtype=pl.String)).gather(places)
