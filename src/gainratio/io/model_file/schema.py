"""The schema in a model file."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np

from gainratio.io.model_file.records import (
    NUMBER,
    JsonBlock,
    Lines,
    Record,
    field,
    items,
    require,
    require_types,
    written,
)
from gainratio.model.numeric import Flags, Floats
from gainratio.model.schema import (
    CLOCK_KINDS,
    DATE_KINDS,
    OLD_DATES,
    Attribute,
    Kind,
    Label,
    Schema,
)
from gainratio.parsing import DateOrder, DecimalMark

T = TypeVar("T")

_FIRST_DAY, _END_DAY = -719_162, 2_932_897
"""The years 1 to 9999, which are those that can be printed."""
_UNITS_PER_DAY = {Kind.DATE: 1, Kind.TIMESTAMP: 86_400e6}
_SETTINGS = {
    "decimal": "|".join(get_args(DecimalMark)),
    "date_order": "|".join(get_args(DateOrder)),
    "first_year": "[0-9]{4}",
    "header_row": "[0-9]{1,9}",
    "separator": r'(?!["\r\n])[\x00-\x7f]',
    "short_times": "minutes",
}
_INFINITE_LABELS = [{"number": "inf"}, {"number": "-inf"}]


def schema_record(schema: Schema) -> JsonBlock:
    return JsonBlock(
        named=schema.named,
        **({"layout": dict(schema.layout)} if schema.layout else {}),
        **({"twins": True} if schema.has_twins else {}),
        target=_attribute_record(schema.target),
        attributes=Lines(map(_attribute_record, schema.attributes)),
    )


def read_schema(record: Record) -> Schema:
    attributes = tuple(map(_read_attribute, items(record, "attributes", dict)))
    require(len({a.name for a in attributes}) == len(attributes), "two attributes share a name")
    target = _read_attribute(field(record, "target", dict))
    require(target.is_categorical and target.values, "the target has no classes")
    named = field(record, "named", bool, default=True)
    twins = field(record, "twins", bool, default=False)
    layout = _read_layout(field(record, "layout", dict, default={}))
    return Schema(attributes, target, named, twins, layout)


def _read_layout(record: Record) -> dict[str, str]:
    for key in record:
        setting = field(record, key, str)
        is_usable = bool(re.fullmatch(_SETTINGS.get(key, ".*"), setting))
        if key == "encoding":
            try:
                "".encode(setting)
            except (LookupError, ValueError):
                is_usable = False
        require(is_usable, f"a file cannot be read with the {key} {setting!r}")
    return record


def indices_of(names: Iterable[T]) -> dict[T, int]:
    return {name: index for index, name in enumerate(names)}


def label_record(label: Label) -> Any:
    """A label as JSON, in which an infinite number stays apart from the text "inf"."""
    return {"number": written(label)} if isinstance(label, float) and math.isinf(label) else label


def read_labels(values: list[Any], key: str) -> list[Label]:
    labels = [float(v["number"]) if v in _INFINITE_LABELS else v for v in values]
    require_types(labels, key, bool, *NUMBER, str)
    return labels


def on_scale(kind: Kind, thresholds: Floats) -> Flags:
    """Which thresholds an attribute of this kind can have."""
    if kind in CLOCK_KINDS:
        return (np.abs(thresholds) < 2.0**63) | (thresholds == math.inf)
    if kind not in _UNITS_PER_DAY:
        return ~np.isnan(thresholds) & (kind is Kind.NUMBER)
    units = _UNITS_PER_DAY[kind]
    dated = (thresholds >= _FIRST_DAY * units) & (thresholds < _END_DAY * units)
    return dated | (thresholds == math.inf)  # which asks only whether the value is known


def _attribute_record(attribute: Attribute) -> Record:
    values = [label_record(value) for value in attribute.values]
    optional = {
        "values": values,
        "aliases": {spelling: values[code] for spelling, code in attribute.aliases.items()},
        "reading": {key: it for key, it in attribute.reading.items() if key != OLD_DATES},
        "local_dates": attribute.kind in DATE_KINDS and not attribute.has_old_dates,
        "chosen": attribute.is_chosen,
        "yes_no": attribute.is_yes_no,
        "ordered": attribute.is_ordered,
        "note": attribute.note,
    }
    given = {key: value for key, value in optional.items() if value}
    return {"name": attribute.name, "kind": attribute.kind.value, **given}


def _read_attribute(record: Record) -> Attribute:
    name, kind = field(record, "name", str), field(record, "kind", str)
    require(kind in list(Kind), f"{name!r} is of the unknown kind {kind!r}")
    values = tuple(read_labels(field(record, "values", list, default=[]), "values"))
    codes = indices_of(values)
    require(len(codes) == len(values), f"{name!r} has a value twice")
    require(kind != Kind.BOOLEAN or values == (False, True), f"{name!r} must be false or true")
    spelled = field(record, "aliases", dict, default={})
    meant = read_labels(list(spelled.values()), "aliases")
    require(codes.keys() >= set(meant), f"{name!r} has an alias of a value that it lacks")
    reading = field(record, "reading", dict, default={})
    require_types([reading.get("unknown", [])], "unknown", list)
    items(reading, "unknown", str, default=[])
    for key in reading.keys() - {"unknown"}:
        setting = field(reading, key, str)
        is_usable = re.fullmatch(_SETTINGS.get(key, ".*"), setting, re.DOTALL)
        require(is_usable, f"{name!r} cannot be read with the {key} {setting!r}")
    if kind in DATE_KINDS and not field(record, "local_dates", bool, default=False):
        reading = {**reading, OLD_DATES: "0.1"}
    aliases = {spelling: codes[value] for spelling, value in zip(spelled, meant, strict=True)}
    note = field(record, "note", str, default="")
    is_chosen = field(record, "chosen", bool, default=False)
    is_yes_no = field(record, "yes_no", bool, default=False)
    is_ordered = field(record, "ordered", bool, default=False)
    require(kind == Kind.CATEGORY or not is_ordered, f"{name!r} is ordered, but is no category")
    attribute = Attribute(name, Kind(kind), values, aliases, reading, note, is_chosen)
    return replace(attribute, is_yes_no=is_yes_no, is_ordered=is_ordered)
