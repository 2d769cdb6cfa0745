"""What the estimators warn about. Each warning points at the user's own call."""

import inspect
import warnings

from gainratio.data.identifiers import KEPT_BY
from gainratio.data.leaks import LEAK_NOTE
from gainratio.data.mismatches import Mismatches
from gainratio.data.orders import UNDECLARED_NOTE
from gainratio.data.tables import TableView, matches_by_name
from gainratio.errors import GainratioWarning
from gainratio.model.schema import Schema
from gainratio.parsing.folding import class_form
from gainratio.parsing.missing import ALWAYS


def warn(message: str, category: type[Warning] = GainratioWarning) -> None:
    """Warn at the line outside this package that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("gainratio."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def about_columns(schema: Schema) -> None:
    _about_classes(schema)
    for attribute in schema.attributes:
        name, note = attribute.name, attribute.note
        if note in KEPT_BY:
            remedy = f"{KEPT_BY[note]}_features={[name]!r} keeps it"
            warn(f"column {name!r} is left out, as {note}; {remedy}")
        elif UNDECLARED_NOTE in note:
            warn(f"column {name!r}: {note}")
        elif LEAK_NOTE in note:
            warn(f"column {name!r}: {LEAK_NOTE}")
        for spelling, code in list(attribute.aliases.items())[:1]:
            finding = f"merged spellings, such as {spelling!r} as {attribute.values[code]!r}"
            warn(f"column {name!r}: {finding}; categorical_features={[name]!r} keeps them apart")


def _about_classes(schema: Schema) -> None:
    """Labels are never changed, since scikit-learn's scorers compare them with the predictions."""
    first: dict[str, str] = {}
    for label in (each for each in schema.classes if isinstance(each, str)):
        if label.strip() in ALWAYS:
            warn(f"{label!r} is learned as a class; if it marks a gap, drop its rows")
        elif (other := first.setdefault(class_form(label), label)) != label:
            warn(f"{other!r} and {label!r} are learned as two classes; if they are one, respell y")
            return


def about_matching(schema: Schema, table: TableView) -> None:
    if schema.named != table.named and not matches_by_name(schema, table):
        unnamed = "this table has" if schema.named else "the model was fitted with"
        warn(f"{unnamed} no column names, so the columns are matched by position")


def about_values(mismatches: Mismatches) -> None:
    for _, notice in sorted(mismatches.notices()):
        warn(f"column {notice}")
