"""Saving and loading models as JSON. docs/model-file.md describes the format."""

import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from gainratio.data.columns import as_label
from gainratio.errors import GainratioError, GainratioWarning
from gainratio.io.atomic import replacing
from gainratio.io.model_file.by_hand import by_hand_record, read_by_hand
from gainratio.io.model_file.evaluations import evaluation_records, read_matrix, with_evaluations
from gainratio.io.model_file.frequencies import frequencies_record, read_frequencies
from gainratio.io.model_file.predictors import read_rules, read_tree, rules_record, tree_record
from gainratio.io.model_file.records import (
    NUMBER,
    JsonBlock,
    Lines,
    Record,
    amounts,
    by_class,
    field,
    items,
    lay_out,
    looked_up,
    require,
    whole_numbers,
    written,
    written_amounts,
)
from gainratio.io.model_file.schema import indices_of, read_schema, schema_record
from gainratio.model.fitted import Cutoff, Ensemble, Model, Predictor
from gainratio.model.options import ALGORITHMS, OPTIONS, Options
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Schema
from gainratio.model.tree import Tree
from gainratio.version import __version__

FORMAT = "gainratio model"
FORMAT_VERSION = 2

FilePath = str | os.PathLike[str]


def save_model(model: Model, path: FilePath) -> None:
    """Save one model, without the values of the columns that it never tests."""
    save_models([model.without_untested_values()], path)


def save_models(models: Sequence[Model], path: FilePath) -> None:
    """Several models in one file, with every declared value, as c4.5rules needs its trees."""
    records = Lines(map(_model_record, models))
    document = JsonBlock(format=FORMAT, version=FORMAT_VERSION, written_by=__version__)
    document.update(records[0] if len(records) == 1 else {"models": records})
    text = "".join(lay_out(document)) + "\n"
    with replacing(path) as temporary:
        # The escape of a stray surrogate is the same in Python and in JSON.
        temporary.write_bytes(text.encode(errors="backslashreplace"))


def load_model(path: FilePath) -> Model:
    models = load_models(path)
    require(len(models) == 1, f"{path} holds {len(models)} models, one for each trial, not one")
    return models[0]


def load_models(path: FilePath) -> list[Model]:
    document = _read_document(path)
    try:
        records = items(document, "models", dict, default=[document])
        require(records, "it holds no model")
        return [_read_model(record) for record in records]
    except (GainratioError, OverflowError) as error:
        raise GainratioError(f"{path} is a damaged model file: {error}") from None


def _read_document(path: FilePath) -> Record:
    try:
        with Path(path).open("rb") as file:
            start = file.read(1024)  # a large data file given by mistake is refused unread
            if not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                raise GainratioError(f"{path} is not a gainratio model: {_what_it_is(start)}")
            content = start + file.read()
    except OSError as error:
        raise GainratioError(f"cannot read {path}: {error.strerror}") from None
    try:
        document = json.loads(content.decode("utf-8-sig"), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        cause = "it nests too deeply" if isinstance(error, RecursionError) else error
        raise GainratioError(f"{path} is cut short or is not valid JSON: {cause}") from None
    require(document.get("format") == FORMAT, f"{path} is JSON, but not a gainratio model")
    version = document.get("version")
    require(type(version) is int and version >= 1, f"{path} has no valid format version")
    require(
        version <= FORMAT_VERSION,
        f"{path} is from a newer release: it has format {version}, and gainratio {__version__} "
        f"reads up to {FORMAT_VERSION}; upgrade gainratio",
    )
    return document


def _what_it_is(start: bytes) -> str:
    if b"\0" in start:
        return "it is binary, like the trees and rules of the 1995 C4.5; train the model again"
    return "it is not a JSON object" if start.strip() else "it is empty"


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it has a bare {name}")


def _model_record(model: Model) -> JsonBlock:
    record = JsonBlock(
        options=_options_record(model.options),
        schema=schema_record(model.schema),
        class_weights=list(map(written, model.class_weights)),
    )
    if model.class_factors:
        record["class_factors"] = list(map(written, model.class_factors))
    if model.costs is not None:
        record["costs"] = Lines(written_amounts(model.costs))
    if cutoff := model.cutoff:
        record["cutoff"] = {"class": model.schema.classes[cutoff.label], **cutoff.figures}
    if model.by_hand.edits:
        record["by_hand"] = by_hand_record(model.schema, model.by_hand)
    record.update(evaluation_records(model))
    if model.frequencies:
        record["frequencies"] = frequencies_record(model.schema, model.frequencies)
    if model.size_curve:
        record["size_curve"] = Lines(
            {"leaves": int(leaves), "error": written(error)} for leaves, error in model.size_curve
        )
    schema, predictor = model.schema, model.predictor
    if isinstance(predictor, Tree):
        record["tree"] = tree_record(schema, predictor)
    elif isinstance(predictor, RuleSet):
        record["rule_set"] = rules_record(schema, predictor)
    else:
        record["ensemble"] = Lines(
            JsonBlock(vote=written(vote), **tree_record(schema, tree))
            for tree, vote in zip(predictor.trees, predictor.votes, strict=True)
        )
    return record


def _options_record(options: Options) -> Record:
    record = asdict(options)
    if isinstance(options.class_weight, Mapping):  # a JSON object's keys could only be text
        pairs = options.class_weight.items()
        record["class_weight"] = [[as_label(label), float(factor)] for label, factor in pairs]
    return record


def _read_model(record: Record) -> Model:
    schema = read_schema(field(record, "schema", dict))
    n_classes = len(schema.classes)
    [class_weights] = by_class([field(record, "class_weights", list)], "class_weights", n_classes)
    require(class_weights.any(), "'class_weights' are all zero")
    curve = items(record, "size_curve", dict, default=[])
    leaves = whole_numbers([point.get("leaves") for point in curve], "leaves").tolist()
    errors = amounts([point.get("error") for point in curve], "error").tolist()
    predictor = _read_predictor(schema, record, float(class_weights.sum()))
    model = Model(
        schema,
        predictor,
        _read_options(field(record, "options", dict, default={}), predictor),
        tuple(class_weights.tolist()),
        None if record.get("costs") is None else read_matrix(record, "costs", n_classes),
        size_curve=tuple(zip(leaves, errors, strict=True)),
        class_factors=_read_class_factors(record, n_classes),
        cutoff=_read_cutoff(record, schema),
        by_hand=read_by_hand(schema, predictor, field(record, "by_hand", dict, default=None)),
    )
    if (frequencies := field(record, "frequencies", dict, default=None)) is not None:
        model = replace(model, frequencies=read_frequencies(model, frequencies))
    return with_evaluations(model, record)


def _read_class_factors(record: Record, n_classes: int) -> tuple[float, ...] | None:
    if (given := field(record, "class_factors", list, default=None)) is None:
        return None
    [factors] = by_class([given], "class_factors", n_classes)
    require(factors.min() > 1e-100 and factors.max() < 1e100, "'class_factors' must be above 0")
    return tuple(factors.tolist())


def _read_options(record: Record, predictor: Predictor) -> Options:
    """An option that the file lacks takes its default, and one from a later release is left out.

    Options only say how a model was learned. What changes its answers changes the format version.
    """
    known = {name: value for name, value in record.items() if _is_known(name, value)}
    if unknown := [f"{name}={value!r}" for name, value in record.items() if name not in known]:
        warnings.warn(
            f"the model was learned with {', '.join(unknown)}, which gainratio {__version__} does "
            "not know; it predicts as it was saved, but cannot be learned again in the same way",
            GainratioWarning,
            stacklevel=2,
        )
    if isinstance(pairs := known.get("class_weight"), list):
        require(all(map(_is_weighted_class, pairs)), "'class_weight' needs classes and factors")
        known["class_weight"] = dict(pairs)
    suited = [name for name, it in ALGORITHMS.items() if it.learns == type(predictor).__name__]
    if known.get("algorithm") not in suited:
        known["algorithm"] = suited[0]
    if "smoothing" not in known:  # as release 0.1.0 learned
        known["smoothing"] = False
        if known["algorithm"] == "compact":
            known["min_cases"] = 1
    try:
        return Options.of(**known)
    except GainratioError as error:
        raise GainratioError(str(error)) from None  # as text: these are no flags of the user's


def _is_known(name: str, value: object) -> bool:
    if name != "algorithm" and name not in OPTIONS:
        return False
    choices = tuple(ALGORITHMS) if name == "algorithm" else OPTIONS[name].domain.choices
    if isinstance(value, str) and choices:
        return value in choices
    return name != "algorithm"


def _is_weighted_class(pair: object) -> bool:
    match pair:
        case [str() | int() | float() | None, int() | float()]:
            return True
    return False


def _read_predictor(schema: Schema, record: Record, training_weight: float) -> Predictor:
    kinds = record.keys() & {"tree", "rule_set", "ensemble"}
    require(len(kinds) == 1, "it must hold one of 'tree', 'rule_set' and 'ensemble'")
    if "tree" in kinds:
        return read_tree(schema, field(record, "tree", dict), training_weight)
    if "rule_set" in kinds:
        has_costs = record.get("costs") is not None
        return read_rules(schema, field(record, "rule_set", dict), has_costs=has_costs)
    members = items(record, "ensemble", dict)
    votes = amounts([field(member, "vote", *NUMBER) for member in members], "vote")
    require(math.isclose(votes.sum(), 1, rel_tol=1e-6), "the votes do not sum to 1")
    trees = tuple(read_tree(schema, member, training_weight) for member in members)
    return Ensemble(trees, tuple(votes.tolist()))


def _read_cutoff(record: Record, schema: Schema) -> Cutoff | None:
    if (cutoff := field(record, "cutoff", dict, default=None)) is None:
        return None
    [label] = looked_up([cutoff.get("class")], "cutoff", indices_of(schema.classes))
    keys = Cutoff._fields[1:] if "recall" in cutoff else ("probability",)
    figures = amounts([field(cutoff, key, *NUMBER) for key in keys], "cutoff")
    require(0 < figures[0] < 1, "'cutoff' needs a probability between 0 and 1")
    return Cutoff(label, *figures.tolist())
