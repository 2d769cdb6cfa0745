"""Counts, values and conditions in the user's own words and units."""

import math
from datetime import datetime, timedelta

from gainratio.model.conditions import Condition
from gainratio.model.schema import Attribute, Kind, Label, Schema

EPOCH = datetime(1970, 1, 1)


def label_text(label: Label) -> str:
    """A class or a categorical value."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def number_text(number: float) -> str:
    """As `%g`, with more digits where they are needed to read back exactly."""
    for digits in range(6, 17):
        text = f"{number:.{digits}g}"
        if float(text) == number:
            return text
    return f"{number:.17g}"


def amount(weight: float) -> str:
    """A count of rows, which weights may make fractional."""
    return f"{weight:.2g}" if 0 < weight < 1 else f"{weight:,.1f}".removesuffix(".0")


def counted(count: float, one: str, many: str = "") -> str:
    return f"{amount(count)} {one if count == 1 else many or f'{one}s'}"


def value_text(attribute: Attribute, value: float) -> str:
    """A known, encoded value or a threshold."""
    if attribute.is_categorical:
        return label_text(attribute.values[int(value)])
    if math.isinf(value):
        return number_text(value)
    if attribute.kind is Kind.DATE:
        return (EPOCH + timedelta(days=value)).date().isoformat()
    if attribute.kind is Kind.TIMESTAMP:
        return (EPOCH + timedelta(microseconds=round(value))).isoformat(" ")
    return number_text(value)


def condition_text(schema: Schema, condition: Condition) -> str:
    """Such as `outlook = sunny`, `30 < age <= 45` or `region in {north, east} or unknown`."""
    attribute = schema.attributes[condition.attribute]
    name, above, up_to = attribute.name, condition.above, condition.up_to
    if condition.values is not None:
        labels = [value_text(attribute, code) for code in condition.values]
        if not labels and condition.or_unknown:
            return f"{name} is unknown"
        text = f"{name} = {labels[0]}" if len(labels) == 1 else f"{name} in {{{', '.join(labels)}}}"
    elif above == math.inf:
        return f"{name} is unknown"
    elif up_to is None or up_to == math.inf:
        text = f"{name} is known" if above is None else f"{name} > {value_text(attribute, above)}"
    else:
        text = f"{name} <= {value_text(attribute, up_to)}"
        if above is not None:
            text = f"{value_text(attribute, above)} < {text}"
    return f"{text} or unknown" if condition.or_unknown else text
