"""Categorical columns: finding their values, and matching values by label."""

import weakref
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Column
from gainratio.data.columns import Coded, as_label, is_period
from gainratio.errors import GainratioError, did_you_mean
from gainratio.model.schema import Attribute, Label, Schema
from gainratio.model.wording import class_names, label_text, listed

ID_LEAST_ROWS = 30
"""In a smaller table, distinct values are no sign of an id."""
ID_DISTINCT_SHARE = 0.6
"""Real names and ticket numbers repeat now and then, and still crowd out better tests."""

_lookups: dict[int, dict[Label, int]] = {}


def looks_like_id(n_distinct: int, n_known: int) -> bool:
    """Whether there are too few rows for each value to learn anything from it."""
    return n_known >= ID_LEAST_ROWS and n_distinct >= ID_DISTINCT_SHARE * n_known


def in_order(labels: Iterable[Label | None]) -> tuple[Label, ...]:
    """The distinct known labels, sorted, with numbers before text."""
    known = {label for label in labels if label is not None}
    texts = sorted(label for label in known if isinstance(label, str))
    return (*sorted(known.difference(texts)), *texts)


def codes_of(attribute: Attribute, values: Sequence[Any]) -> list[int]:
    """The code of each value, or UNKNOWN_CODE."""
    lookup = lookup_of(attribute)
    return [
        lookup.get(value, UNKNOWN_CODE) if type(value) is str else code_of(lookup, value)
        for value in values
    ]


def class_named(schema: Schema, name: Any) -> int:
    """The class that a user means, in any letter case that leaves no doubt."""
    if (code := codes_of(schema.target, [name])[0]) != UNKNOWN_CODE:
        return code
    spellings, folded = lookup_of(schema.target).items(), str(name).casefold()
    alike = {code for text, code in spellings if str(text).casefold() == folded}
    if len(alike) == 1:
        return alike.pop()
    names = class_names(schema)
    hint = did_you_mean(str(name), names)
    raise GainratioError(f"there is no class {name!r}: they are {listed(names, room=200)}{hint}")


def recode(attribute: Attribute, coded: Coded) -> Column:
    """A column in the attribute's codes. It is not copied if it has them already."""
    codes = codes_of(attribute, coded.values)
    if coded.codes.itemsize <= 2 and codes == list(range(len(codes))):
        return coded.codes
    return _translated(attribute, codes, coded)


def in_own_order(attribute: Attribute, coded: Coded) -> Column:
    """Do as `recode`, faster, for the column of texts that the attribute's values came from."""
    indices = dict(zip(attribute.values, count(), strict=False))
    return _translated(attribute, map(indices.__getitem__, coded.values), coded)


def _translated(attribute: Attribute, codes: Iterable[int], coded: Coded) -> Column:
    narrowest = np.min_scalar_type(-1 - len(attribute.values))
    return np.array([*codes, UNKNOWN_CODE], narrowest).take(coded.codes)


def unseen_rows(attribute: Attribute, coded: Coded) -> Column:
    """Marks the rows whose value is known, but is none of the attribute's."""
    pairs = zip(codes_of(attribute, coded.values), coded.values, strict=True)
    unseen = [code == UNKNOWN_CODE and as_label(value) is not None for code, value in pairs]
    return np.array([*unseen, False]).take(coded.codes)


def code_of(lookup: dict[Label, int], value: Any) -> int:
    if is_period(value) and str(value) in lookup:  # as release 0.1.0 learned it
        return lookup[str(value)]
    label = as_label(value)
    if label is None:
        return UNKNOWN_CODE
    return next((lookup[key] for key in _spellings(label) if key in lookup), UNKNOWN_CODE)


def _spellings(label: Label) -> tuple[Label, ...]:
    """Spell a label as a number and as text, which are one value since files and frames differ."""
    return (label,) if isinstance(label, str) else (label, label_text(label), str(label))


def lookup_of(attribute: Attribute) -> dict[Label, int]:
    """Map each label to its code. The map is cached by `id`, as an attribute is not hashable."""
    lookup = _lookups.get(id(attribute))
    if lookup is None:
        exact = {label: code for code, label in enumerate(attribute.values)}
        others = [(label, code) for label, code in exact.items() if not isinstance(label, str)]
        spelled = {key: code for label, code in others for key in _spellings(label)}
        lookup = spelled | {**attribute.aliases} | exact
        _lookups[id(attribute)] = lookup
        weakref.finalize(attribute, _lookups.pop, id(attribute), None)
    return lookup
