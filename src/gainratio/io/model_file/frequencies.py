"""The training frequencies in a model file."""

import numpy as np

from gainratio.io.model_file.records import (
    JsonBlock,
    Lines,
    Record,
    amounts,
    field,
    items,
    numbers,
    require,
    written,
    written_amounts,
)
from gainratio.io.model_file.schema import on_scale
from gainratio.model.fitted import Model
from gainratio.model.frequencies import Frequencies, Histogram
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Schema
from gainratio.model.tree import Tree


def frequencies_record(schema: Schema, frequencies: Frequencies) -> JsonBlock:
    columns = Lines(
        {
            "name": schema.attributes[at].name,
            **({"cuts": list(map(written, cuts.tolist()))} if len(cuts) else {}),
            "known": written_amounts(weights[:-1]),
            "unknown": written(float(weights[-1])),
        }
        for at, (cuts, weights) in frequencies.columns.items()
    )
    lists = {"predicted": frequencies.predicted, "segments": frequencies.segments}
    given = {key: written_amounts(weights) for key, weights in lists.items() if len(weights)}
    return JsonBlock(columns=columns, **given)


def read_frequencies(model: Model, record: Record) -> Frequencies:
    used, attributes = model.predictor.used_attributes, model.schema.attributes
    records = items(record, "columns", dict)
    names = [each.get("name") for each in records]
    require(names == [attributes[at].name for at in used], "'frequencies' needs the tested columns")
    columns = {at: _histogram(attributes[at], it) for at, it in zip(used, records, strict=True)}
    first = model.voters[0].predictor
    sizes = {
        "predicted": len(model.schema.classes),
        "segments": first.size + 1 if isinstance(first, RuleSet) else first.size,
    }
    lists = {key: amounts(field(record, key, list, default=[]), key) for key in sizes}
    for key, weights in lists.items():
        is_optional = isinstance(model.predictor, Tree) and not len(weights)
        require(is_optional or len(weights) == sizes[key], f"{key!r} needs {sizes[key]} numbers")
    return Frequencies(columns, **lists)


def _histogram(attribute: Attribute, record: Record) -> Histogram:
    cuts = numbers(field(record, "cuts", list, default=[]), "cuts")
    weights = amounts([*field(record, "known", list), record.get("unknown")], "known")
    n_bins = len(attribute.values) if attribute.is_categorical else len(cuts) + 1
    are_cuts = on_scale(attribute.kind, cuts).all() and (cuts[1:] > cuts[:-1]).all()
    require(
        are_cuts and len(weights) == n_bins + 1 and np.any(weights),
        f"the frequencies of {attribute.name!r} do not fit it",
    )
    return Histogram(cuts, weights)
