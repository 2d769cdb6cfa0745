"""The groups and times of cases, which decide how they may be divided into folds."""

from dataclasses import replace
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.data.categories import recode
from gainratio.data.columns import as_coded, length
from gainratio.data.infer import categorical_attribute
from gainratio.data.tables import read_column
from gainratio.errors import GainratioError, Setting
from gainratio.model.schema import Attribute, Kind

NOTES = {"group": "its groups are kept whole in folds", "time": "it orders the folds in time"}


def set_apart(cases: Cases, option: str, name: str) -> Cases:
    """Make an attribute the cases' `group` or `time`, so that it is no longer learned from."""
    attributes, columns = list(cases.schema.attributes), list(cases.columns)
    at = [attribute.name for attribute in attributes].index(name)
    column, subject = columns[at], (f"column {name!r}, the ", Setting(option))
    if option == "time" and not attributes[at].is_continuous:
        raise GainratioError(*subject, ", must hold dates, times or numbers")
    if column is None or _has_unknown(column):
        raise GainratioError(*subject, ", must be known in every row")
    attributes[at], columns[at] = Attribute(name, Kind.IGNORED, note=NOTES[option]), None
    cases = replace(cases, schema=replace(cases.schema, attributes=tuple(attributes)))
    if option == "time":
        return replace(cases, columns=columns, times=column)
    return replace(cases, columns=columns, groups=column)


def group_codes(groups: Any, n_rows: int) -> Column:
    """A number for each row's group, from labels of any kind."""
    raw = read_column(groups)
    if length(raw) != n_rows:
        raise GainratioError(f"groups has {length(raw):,} values for {n_rows:,} rows")
    coded = as_coded(raw)
    codes = recode(categorical_attribute("groups", coded), coded)
    if _has_unknown(codes):
        raise GainratioError("groups must be known in every row")
    return codes


def _has_unknown(column: Column) -> bool:
    return bool((np.isnan(column) if column.dtype.kind == "f" else column == UNKNOWN_CODE).any())
