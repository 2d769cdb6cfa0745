"""From a table to cases: its target, its weights, and the rows that have no class."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.data.encode import training_cases
from gainratio.data.identifiers import KEPT_BY
from gainratio.data.infer import UnsuitableTarget
from gainratio.data.orders import Orders, with_orders
from gainratio.data.weights import case_weights, repeats_or_relative
from gainratio.errors import GainratioError, Message, Setting
from gainratio.io.bulk import reading_workers
from gainratio.io.grouping import FoldColumns, about_repeated_ids
from gainratio.io.inference import Typed, with_remedy
from gainratio.io.inference.by_schema import ContinuousReader, SchemaReader
from gainratio.io.inference.kinds import typed_columns
from gainratio.io.reading import Reading, split_names
from gainratio.io.table import Table, listed
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.wording import counted, shown
from gainratio.parsing import missing
from gainratio.parsing.cells import distinct
from gainratio.parsing.folding import folded
from gainratio.parsing.quantities import any_of

MOST_LIKELY_CLASSES = 20
MANY_CLASSES, FEW_ROWS_PER_CLASS = 50, 20
_FEW_ROWS = 20
_TARGET_WORDS = ("class", "label", "target", "outcome", "result", "churn", "surviv", "diagnos")


def cases_to_learn(
    table: Table, reading: Reading, options: Options | None = None
) -> tuple[Cases, list[str]]:
    weighing, orders = weighing_columns(table, reading), declared_orders(table, reading)
    for_folds = FoldColumns.of(table, options)
    passed_over = replace(reading, ignore=(*reading.ignore, *for_folds.names))
    target = target_column(table, passed_over, list(weighing.values()))
    reading = for_folds.reading(table, reading, target)
    asked_to_order = [name for name in orders if name != target]
    reading = replace(reading, categorical=(*reading.categorical, *asked_to_order))
    whole, n_rows, notices = table, table.frame.height, list(table.notices)
    # Notes and totals below a table have no class either, and must not decide a column's kind.
    has_class = marks_labelled(table, target, reading)
    reading = replace(reading, ignore=(*reading.ignore, *weighing.values()))
    while True:
        if not has_class.any():
            raise _unsuitable(whole, target, f"the target {target!r} is unknown in every row")
        table = table.where(has_class)
        n_labelled = table.frame.height
        weights = _weights(table, reading, weighing)
        counting = table if weights is None else table.where(pl.Series(weights > 0))
        typed = typed_columns(counting, reading, target)
        if not typed[target].values.has_nulls():
            break
        table, has_class = counting, typed[target].values.is_not_null()
    notices += about_unlabelled(table, n_rows - n_labelled, target)
    for option, name in weighing.items():
        typed[name] = replace(typed[name], notes=(Message("it is the ", Setting(option)),))
    chosen = {table.find(name) for name in (*reading.numeric, *reading.categorical)}
    chosen.add(for_folds.time)  # row numbers are a fair order in time
    for_folds.check(counting, typed)
    try:
        cases = _encoded(typed, target, chosen, None if weights is None else weights[weights > 0])
    except UnsuitableTarget as error:
        raise _unsuitable(whole, target, error.message) from None
    cases = with_orders(for_folds.applied(counting, cases), orders)
    notices += [
        Message(
            f"{table.file}: pandas had {shown(each.name)} as ordered, but the order cannot be "
            "read from Parquet; give its values with ",
            Setting("ordered"),
        )
        for each in cases.schema.attributes
        if each.name in table.lost_orders and each.is_categorical and not each.is_ordered
    ]
    if options and options.group is None:
        others = {name: it for name, it in typed.items() if name not in (target, for_folds.time)}
        notices += about_repeated_ids(others)
    if reading.target is None and table.target is None:
        notices += _about_default_target(whole, cases, table.frame.height)
    return replace(cases, schema=replace(cases.schema, layout=table.layout)), notices


def declared_orders(table: Table, reading: Reading) -> Orders:
    """The orders that the file declares, and those that the user gives as `size=S,M,L`."""
    orders: dict[str, list[str]] = {
        name: [] for name, it in table.declared.items() if it.is_ordered
    }
    for text in reading.ordered:
        name, _, values = (text, "", "") if table.find(text) else text.partition("=")
        column = table.column_named(name.strip(), "for ", Setting("ordered"))
        if column in map(table.find, reading.numeric):
            cause = f"{shown(column)} cannot be given to both "
            raise GainratioError(cause, Setting("ordered"), " and ", Setting("numeric"))
        listed_values = split_names(values) if values else []
        if len(listed_values) == 1:  # no order has one value, so these commas had spaces after them
            listed_values = values.split(",")
        orders[column] = [value.strip() for value in listed_values]
    return orders


def _about_default_target(table: Table, cases: Cases, n_labelled: int) -> list[str]:
    """Refuse or remark on a last column that looks like remarks, places or amounts."""
    name, n_classes = cases.schema.target.name, len(cases.schema.classes)
    is_listed = name in table.declared and bool(table.declared[name].values)
    doubt, n_rows = "", table.frame.height
    is_nameless = bool(table.headings) and name not in table.headings
    if n_classes > max(MANY_CLASSES, cases.n_rows / FEW_ROWS_PER_CLASS):
        doubt = f"has {n_classes:,} values in {cases.n_rows:,} rows"
    elif n_rows > max(2 * n_labelled, 0 if is_nameless else _FEW_ROWS):
        doubt = f"is filled in only {n_labelled:,} of {n_rows:,} rows"
    if doubt and not is_listed:
        cause = f"the last column, {shown(name)}, {doubt}, so it is the target only with "
        raise _unsuitable(table, name, cause, Setting("target", name))
    if n_classes == 1:
        finding = f"{table.file}: the last column has only one class; "
        return [Message(finding, Setting("target"), " names another column")]
    return []


def with_keeping_option(attribute: Attribute) -> Attribute:
    """If the column is left out as an id, add to its note the flag that keeps it."""
    if attribute.note not in KEPT_BY:
        return attribute
    note = with_remedy(attribute.note, KEPT_BY[attribute.note], attribute.name, "keeps it")
    return replace(attribute, note=note.spelled())


def _encoded(
    typed: dict[str, Typed], target: str, chosen: Collection[str | None], weights: Floats | None
) -> Cases:
    labels = typed.pop(target)
    declared = {}
    if labels.is_categorical and isinstance(labels.values.dtype, pl.Enum):
        classes = tuple(labels.values.dtype.categories)
        declared[target] = Attribute(target, Kind.CATEGORY, classes)
    elif labels.values.dtype.is_nested():
        raise UnsuitableTarget(f"the target {target!r} holds lists or records, not classes")
    cases = training_cases(
        pl.DataFrame([column.values for column in typed.values()]),
        labels.values,
        weights,
        categorical=[name for name, column in typed.items() if column.is_categorical],
        numeric=[name for name in typed.keys() & chosen if not typed[name].is_categorical],
        ignored=[name for name, column in typed.items() if column.is_left_out],
        declared=declared,
        target_name=target,
        workers=reading_workers(),
    )
    described = (typed[each.name].described(each) for each in cases.schema.attributes)
    # What the file itself declares is no choice of the user's.
    attributes = tuple(
        replace(with_keeping_option(each), is_chosen=each.name in chosen) for each in described
    )
    if labels.is_left_out:
        labels = Typed(labels.values)
    return replace(cases, schema=Schema(attributes, labels.described(cases.schema.target)))


def cases_by_schema(
    table: Table,
    schema: Schema,
    reading: Reading,
    attributes: Sequence[int] | None,
    *,
    new_classes: bool = False,
) -> tuple[Cases, list[str], list[tuple[str, str]]]:
    """The cases, the notices about the file, and those about each attribute's values.

    Rows of a class that the schema lacks are left out or, with `new_classes`, get one added to it.
    """
    reader = SchemaReader(schema, reading)
    table, notices = reader.by_name(table), list(table.notices)
    wanted = reading.target or table.find(schema.target.name) or table.target or schema.target.name
    target = table.column_named(wanted, "with the true classes (", Setting("target"), " names it)")
    classes, new = reader.classes(table, target)
    has_class, is_new = classes != UNKNOWN_CODE, classes >= len(schema.classes)
    notices += about_unlabelled(table, int((~has_class).sum()), target)
    if new:
        outcome = "counted as errors" if new_classes else "left out"
        rows = counted(int(is_new.sum()), "row")
        notices.append(
            f"{table.file}: {rows} of a class never seen in training ({listed(new)}), {outcome}"
        )
        if new_classes:
            schema = schema.with_classes(new)
        else:
            has_class &= ~is_new
    if not has_class.any():
        raise GainratioError(f"{table.file}: the target {target!r} is unknown in every row")
    table, classes = table.where(pl.Series(has_class)), classes[has_class]

    # A test file need not have the column that weighed the training rows.
    left_out = {folded(each.name) for each in schema.attributes if each.kind is Kind.IGNORED}
    for option in ("count", "weight"):
        if (name := getattr(reading, option)) and folded(name) in left_out and not table.find(name):
            reading = replace(reading, **{option: None})  # type: ignore[arg-type]
            notices.append(f"{table.file} has no column {shown(name)}, so each row counts once")
    weights = _weights(table, reading, weighing_columns(table, reading))

    usable = [at for at, each in enumerate(schema.attributes) if each.kind is not Kind.IGNORED]
    columns = reader.rows(table, usable if attributes is None else attributes).columns
    cases = Cases(schema, columns, len(classes), classes, case_weights(weights, len(classes)))
    if not cases.weights.all():
        cases = cases.take(cases.weights > 0)
    return cases, notices, reader.notices_by_attribute()


def weighing_columns(table: Table, reading: Reading) -> dict[str, str]:
    given = {"count": reading.count, "weight": reading.weight}
    return {
        key: table.column_named(name, "for ", Setting(key)) for key, name in given.items() if name
    }


def target_column(table: Table, reading: Reading, weighing: Sequence[str]) -> str:
    names = table.frame.columns
    if len(names) - len(set(weighing)) < 2:
        raise GainratioError(
            f"{table.file} has only {listed(names)}, and training needs a target and another "
            "column; if it has more, give the ",
            Setting("separator"),
            ", such as ",
            Setting("separator", "space"),
        )
    if reading.target is not None:
        target = table.column_named(reading.target, "for ", Setting("target"))
        if target in weighing:
            raise GainratioError(f"{shown(target)} cannot be both the target and the weights")
        return target
    taken = {*weighing, *map(table.find, reading.ignore), *table.index, *table.left_out}
    target = table.target or next(
        (name for name in reversed(names) if name not in taken), names[-1]
    )
    declared = table.declared.get(target)
    if declared and declared.is_continuous:
        kind = "number" if declared.kind is Kind.NUMBER else "date"
        raise _unsuitable(table, target, f"the last column, {target!r}, is declared a {kind}")
    return target


def marks_labelled(table: Table, target: str, reading: Reading) -> pl.Series:
    labels = table.frame[target]
    if labels.dtype != pl.String or (target in table.declared and table.declared[target].values):
        return missing.without(labels, reading.unknown).is_not_null()
    cells = distinct(labels)
    is_known = ~cells.texts.str.strip_chars().is_in(
        list(missing.in_text(reading.unknown, reading.known))
    )
    return labels.is_not_null() if is_known.all() else cells.spread(is_known).fill_null(False)


def about_unlabelled(table: Table, count: int, target: str) -> list[str]:
    notice = f"{table.file}: left out {counted(count, 'row')} without a class in {shown(target)}"
    return [notice] if count else []


def weight_factors(table: Table, reading: Reading, option: str, name: str) -> Floats:
    column = table.frame[name], Attribute(name, Kind.NUMBER)
    (factors,) = ContinuousReader(reading).read(table, [column])
    if not (usable := np.isfinite(factors) & (factors >= 0)).all():
        cause = Message("is no ", Setting(option), ": it must be 0 or more")
        raise table.fault(name, pl.Series(~usable), cause)
    return factors


def _weights(table: Table, reading: Reading, weighing: dict[str, str]) -> Floats | None:
    """The product of the file's own weights, the counts, and the relative weights."""
    weights = None if table.repeats is None else repeats_or_relative(table.repeats)
    for option, name in weighing.items():
        factors = weight_factors(table, reading, option, name)
        if option == "weight" and factors.any():
            factors = factors / factors.max()
            repeats = np.ones(len(factors)) if weights is None else weights
            # Rows of weight 0 are absent, and so no part of the mean.
            total = factors @ repeats
            factors = factors * (repeats[factors > 0].sum() / total if total else 0)
        weights = factors if weights is None else weights * factors
    if weights is not None and not weights.any():
        raise GainratioError(f"{table.file}: every row has a weight of 0")
    return weights


def _unsuitable(table: Table, target: str, *cause: str | Setting) -> UnsuitableTarget:
    """An error that suggests the columns with few values, those named like a class first."""
    likely = []
    for column in reversed(table.frame.get_columns()):
        if column.name == target or column.dtype.is_nested() or column.dtype.is_temporal():
            continue
        values = column.drop_nulls().unique()
        if 2 <= len(values) <= min(MOST_LIKELY_CLASSES, 0.8 * column.count()):
            is_named = any(word in folded(column.name) for word in _TARGET_WORDS)
            declared = table.declared.get(column.name)
            is_number = bool(declared and declared.is_continuous)
            likely.append((not is_named, is_number, len(values), column.name))
    likely.sort(key=lambda ranking: ranking[:3])
    choices = any_of("target", [name for *_, name in likely[:3]])
    advice = Message("try ", choices) if likely else "no other column looks like classes to learn"
    return UnsuitableTarget(f"{table.file}: ", *cause, "; ", advice)
