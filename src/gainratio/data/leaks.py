"""Finding a column that gives the class away, as one that was filled in after the outcome does."""

from dataclasses import replace

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases, Column
from gainratio.model.numeric import Ints, Longs
from gainratio.model.schema import Attribute

LEAK_NOTE = "it alone decides the class of every row; leave it out if it is known only afterwards"
_LEAST_ROWS, _ROWS_PER_VALUE = 20, 4
"""With fewer, a column may well decide the class by chance."""
_SAMPLE_ROWS = 50


def with_leak_notes(cases: Cases) -> Cases:
    """Note each named column that decides the class perfectly, unless there is no other column."""
    usable = [at for at, column in enumerate(cases.columns) if column is not None]
    if cases.n_rows < _LEAST_ROWS or len(usable) < 2 or not cases.schema.named:
        return cases
    attributes, sample = list(cases.schema.attributes), _sample(cases.classes)
    sampled_classes = cases.classes[sample]
    for at in usable:
        attribute, column = attributes[at], cases.column(at)
        if not _divides_classes(attribute, column[sample], sampled_classes):
            continue
        known = column != UNKNOWN_CODE if attribute.is_categorical else ~np.isnan(column)
        classes = cases.classes[known]
        n_groups = max(len(attribute.values), len(cases.schema.classes))
        is_telling = len(classes) >= max(_LEAST_ROWS, _ROWS_PER_VALUE * n_groups, cases.n_rows / 2)
        if is_telling and np.ptp(classes) and _divides_classes(attribute, column, cases.classes):
            note = "; ".join(filter(None, (attribute.note, LEAK_NOTE)))
            attributes[at] = replace(attribute, note=note)
    return replace(cases, schema=replace(cases.schema, attributes=tuple(attributes)))


def _sample(classes: Ints) -> Longs:
    """A few rows of the first class and of the others, which acquit most columns."""
    is_first = classes == classes[0]
    sides = is_first.nonzero()[0], (~is_first).nonzero()[0]
    return np.concatenate([rows[:: len(rows) // _SAMPLE_ROWS + 1] for rows in sides])


def _divides_classes(attribute: Attribute, column: Column, classes: Ints) -> bool:
    """Whether each value has one class or, on a scale, each class has a range to itself."""
    if attribute.is_categorical:
        class_of = np.empty(len(attribute.values) + 1, classes.dtype)
        class_of[column] = classes
        return bool(((class_of[column] == classes) | (column == UNKNOWN_CODE)).all())
    least, greatest = np.full((2, classes.max() + 1), np.nan)
    np.fmin.at(least, classes, column)
    np.fmax.at(greatest, classes, column)
    order = least.argsort()
    return not (greatest[order[:-1]] >= least[order[1:]]).any()
