"""Giving a categorical column the order that a user declares."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.data.categories import codes_of
from gainratio.data.columns import as_label
from gainratio.data.tables import chosen_indices
from gainratio.errors import GainratioError
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.model.wording import label_text, listed

Orders = Mapping[str, Sequence[Any]]
"""By column: its values from the lowest up, or none to keep the order that they have."""
UNDECLARED_NOTE = "read as unknown, as its order lacks them"


def orders_of(given: Any, names: list[str]) -> Orders:
    """Read `ordered_features`: columns as for `categorical_features`, or a dict of their values."""
    if not isinstance(given, Mapping):
        return {names[index]: () for index in chosen_indices(given, names)}
    orders = {}
    for column, values in given.items():
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise GainratioError(f"the order of {column!r} must be a list, not {values!r}")
        [index] = chosen_indices([column], names)
        orders[names[index]] = list(values)
    return orders


def with_orders(cases: Cases, orders: Orders) -> Cases:
    """The cases with these categorical columns ordered. A value that an order lacks is unknown."""
    if not orders:
        return cases
    attributes, columns = list(cases.schema.attributes), list(cases.columns)
    for at, old in enumerate(attributes):
        if old.name in orders and old.is_categorical:
            attributes[at] = _ordered(old, orders[old.name] or old.values)
            codes = np.array([*codes_of(attributes[at], old.values), UNKNOWN_CODE], np.int32)
            columns[at] = codes.take(cases.column(at))
    return replace(
        cases, schema=replace(cases.schema, attributes=tuple(attributes)), columns=columns
    )


def _ordered(attribute: Attribute, declared: Sequence[Any]) -> Attribute:
    subject, values = f"the order of {attribute.name!r}", _labels(attribute, declared)
    codes = {value: code for code, value in enumerate(values)}
    if len(codes) < len(values):
        twice = next(value for code, value in enumerate(values) if codes[value] != code)
        raise GainratioError(f"{subject} has {label_text(twice)!r} twice")
    lacking = [label_text(it) for it in attribute.values if it not in codes]
    if len(lacking) == len(attribute.values):
        raise GainratioError(
            f"{subject} has none of the column's values, such as {listed(lacking)}"
        )
    if lacking:
        attribute = attribute.with_note(f"{listed(lacking)} {UNDECLARED_NOTE}")
    meant = {spelling: attribute.values[code] for spelling, code in attribute.aliases.items()}
    aliases = {spelling: codes[value] for spelling, value in meant.items() if value in codes}
    return replace(attribute, kind=Kind.CATEGORY, values=values, aliases=aliases, is_ordered=True)


def _labels(attribute: Attribute, declared: Sequence[Any]) -> tuple[Label, ...]:
    """The declared values as the column spells them, whatever their letter case or type."""
    known = attribute.values
    named = dict(zip(declared, codes_of(attribute, declared), strict=True))
    taken = set(named.values())
    folded = {label_text(it).casefold(): it for code, it in enumerate(known) if code not in taken}
    are_numbers = not any(isinstance(value, str) for value in known)

    def label_of(value: Any) -> Label:
        if named[value] != UNKNOWN_CODE:
            return known[named[value]]
        if are_numbers and isinstance(value, str):
            with suppress(ValueError):
                value = float(value)
        if (label := as_label(value)) is None:
            raise GainratioError(f"the order of {attribute.name!r} has an unknown value in it")
        return folded.get(label_text(label).casefold(), label)

    return tuple(map(label_of, declared))
