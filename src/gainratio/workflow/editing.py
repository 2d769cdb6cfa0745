"""From a model and a file to an open editor."""

from dataclasses import replace
from pathlib import Path

from gainratio._runtime.threads import Workers
from gainratio.errors import GainratioError
from gainratio.io.formats import whole_table
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.labelled import cases_by_schema, cases_to_learn
from gainratio.io.reading import Reading
from gainratio.io.source import opened
from gainratio.io.table import Table
from gainratio.learn.editing import TreeEditor
from gainratio.learn.editing.recovery import (
    completed_schema,
    editable_tree,
    is_bare,
    unknown_spellings,
)
from gainratio.model.fitted import Model
from gainratio.model.schema import Kind, Schema
from gainratio.model.wording import label_text


def open_editor(
    model: Model, path: Path, reading: Reading, workers: Workers
) -> tuple[TreeEditor, list[str]]:
    """The editor, and the notices about the file."""
    editable_tree(model)
    schema = model.learned_schema
    with opened(path, reading.encoding, schema) as source:
        table = SchemaReader(schema, reading).by_name(whole_table(source, reading, schema))
    # This also refuses a file without the model's classes, in the words that `evaluate` has.
    classes = cases_by_schema(table, schema, reading, (), new_classes=True)[0].schema.classes
    if new := classes[len(schema.classes) :]:
        cause = f"the class {label_text(new[0])!r} is not one that the model was trained on"
        raise GainratioError(f"{table.file}: {cause}")
    as_trained = replace(reading, unknown=(*unknown_spellings(model), *reading.unknown))
    fresh, _ = cases_to_learn(table, _for_bare_columns(table, schema, as_trained), model.options)
    spelled = {table.find(it.name): it.name for it in schema.attributes}
    renamed = tuple(
        replace(it, name=spelled.get(it.name, it.name)) for it in fresh.schema.attributes
    )
    fresh = replace(fresh, schema=replace(fresh.schema, attributes=renamed))
    cases, notices, about_values = cases_by_schema(
        table, completed_schema(model, fresh), reading, None
    )
    if fresh.n_rows == cases.n_rows:
        cases = replace(cases, groups=fresh.groups, times=fresh.times)
    editor = TreeEditor(model, cases, workers)
    return editor, [*notices, *(notice for _, notice in about_values), *editor.notices]


def _for_bare_columns(table: Table, schema: Schema, reading: Reading) -> Reading:
    """How to read, as training did, only the columns of which the model keeps name and kind."""
    bare = {
        table.column_named(attribute.name, "for the model to read"): attribute
        for attribute in filter(is_bare, schema.attributes)
    }
    target = reading.target or table.find(schema.target.name) or table.target
    kept = {*bare, table.find(target or "")}
    chosen = {name: attribute.kind for name, attribute in bare.items() if attribute.is_chosen}
    return replace(
        reading,
        target=target,
        ignore=tuple(name for name in table.frame.columns if name not in kept),
        categorical=tuple(name for name, kind in chosen.items() if kind is Kind.CATEGORY),
        numeric=(*reading.numeric, *(name for name, kind in chosen.items() if kind is Kind.NUMBER)),
    )
