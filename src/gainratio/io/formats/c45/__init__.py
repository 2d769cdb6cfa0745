"""A stem's names, data and test files, read strictly, as the classic commands do."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.io.formats.c45.data import Parser
from gainratio.io.formats.c45.names import Names, parse_names
from gainratio.io.source import Source, shown
from gainratio.model.schema import Kind, Schema


def stem_file(stem: str | Path, suffix: str, encoding: str | None = None) -> Source:
    """`stem.suffix` or, failing that, the same in capitals or with `.gz`."""
    paths = [Path(f"{stem}{ending}") for ending in (suffix, f"{suffix}.gz", suffix.upper())]
    path = next(filter(Path.exists, paths), paths[0])
    return Source(path, str(path), encoding)


def read_cases(stem: str | Path, suffix: str = ".data", schema: Schema | None = None) -> Cases:
    """With the `schema` of training, a new value of a `discrete n` attribute is unknown."""
    declarations = stem_file(stem, ".names")
    names = parse_names(declarations)
    if schema is not None:
        names = _as_trained(names, schema, declarations.name)
    source = stem_file(stem, suffix)
    parser = Parser(source, names, needs_class=True)
    batches = list(parser.batches())
    if not any(len(batch[0]) for batch in batches):
        raise GainratioError(f"{source.name} has no cases")
    columns = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    classes = columns.pop(names.target)
    schema = schema or replace(names, columns=parser.attributes()).schema
    used = [
        None if attribute.kind is Kind.IGNORED else column
        for attribute, column in zip(schema.attributes, columns, strict=True)
    ]
    return Cases(schema, used, len(classes), classes, np.ones(len(classes)))


def _as_trained(names: Names, schema: Schema, file: str) -> Names:
    columns = list(schema.attributes)
    columns.insert(names.target, schema.target)
    if len(columns) != len(names.columns):
        raise GainratioError(
            f"{file} declares {len(names.columns) - 1} attributes, "
            f"but the model was trained on {len(columns) - 1}"
        )
    for declared, trained in zip(names.columns, columns, strict=True):
        same_kind = trained.kind in (declared.kind, Kind.IGNORED)
        if not same_kind or (trained is not schema.target and declared.name != trained.name):
            raise GainratioError(
                f"{file} does not declare {shown(trained.name)} as it did for training"
            )
    return Names(tuple(columns), names.target, dict.fromkeys(names.limits, 0))
