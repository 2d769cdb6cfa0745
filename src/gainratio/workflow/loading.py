"""From a file to cases. Polars is imported only once a file is read, to keep start-up short."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gainratio.data.cases import Cases, Rows
from gainratio.data.leaks import with_leak_notes
from gainratio.io.reading import Reading
from gainratio.io.source import opened
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.schema import Schema

__all__ = ["Loaded", "Reading", "load_labelled", "load_rows", "load_training"]


@dataclass(frozen=True, eq=False)
class Loaded:
    cases: Cases
    about_file: list[str]
    """What concerns one column of a training file is in its `note` instead."""
    about_values: Sequence[tuple[str, str]] = ()
    """Notices of what training never saw, each after the name of its attribute."""

    @property
    def notices(self) -> list[str]:
        return [*self.about_file, *(notice for _, notice in self.about_values)]

    def about_values_used_by(self, model: Model) -> list[str]:
        used = {model.schema.attributes[at].name for at in model.predictor.used_attributes}
        used.add(model.schema.target.name)
        return [notice for name, notice in self.about_values if name in used]


def load_training(path: str | Path, reading: Reading, options: Options | None = None) -> Loaded:
    """Read the rows that have a class, with the schema that its columns suggest.

    With `options`, their group and time columns are set apart.
    """
    from gainratio.io.formats import whole_table
    from gainratio.io.labelled import cases_to_learn

    with opened(path, reading.encoding) as source:
        cases, notices = cases_to_learn(whole_table(source, reading), reading, options)
    return Loaded(with_leak_notes(cases), notices)


def load_labelled(
    path: str | Path,
    schema: Schema,
    reading: Reading,
    attributes: Sequence[int] | None = None,
    *,
    new_classes: bool = False,
) -> Loaded:
    """Read the rows that have a class by a schema: only some `attributes`, if given."""
    from gainratio.io.formats import whole_table
    from gainratio.io.labelled import cases_by_schema

    with opened(path, reading.encoding, schema) as source:
        table = whole_table(source, reading, schema)
    return Loaded(*cases_by_schema(table, schema, reading, attributes, new_classes=new_classes))


def load_rows(path: str | Path, model: Model, reading: Reading) -> tuple[Rows, list[str]]:
    """Read every row that `score_file` would score, in the tested attributes, and the notices."""
    from gainratio.io.formats import batches, joined
    from gainratio.io.inference.by_schema import SchemaReader

    reader = SchemaReader(model.schema, reading)
    with opened(path, reading.encoding, model.schema) as source:
        table = joined(list(batches(source, reading, model.schema)))
    rows = reader.rows(reader.by_name(table), model.predictor.used_attributes)
    return rows, [*table.notices, *reader.notices()]
