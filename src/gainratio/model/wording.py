"""Counts, shares, names, values and conditions in the user's own words and units."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.schema import Attribute, Kind, Label, Schema

EPOCH = datetime(1970, 1, 1)


def label_text(label: Label) -> str:
    """A class or a categorical value."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def number_text(number: float) -> str:
    """Write a number as `%g` does, with more digits where needed to read back exactly."""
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
    if attribute.is_categorical or attribute.is_ordered:
        return label_text(attribute.values[int(value)])
    if math.isinf(value):
        return number_text(value)
    if attribute.kind is Kind.DATE:
        return (EPOCH + timedelta(days=value)).date().isoformat()
    if attribute.kind is Kind.TIMESTAMP:
        return (EPOCH + timedelta(microseconds=round(value))).isoformat(" ")
    if attribute.kind is Kind.DURATION:
        return duration_text(value)
    if attribute.kind is Kind.TIME:
        hours, rest = duration_text(value).removesuffix(":00").split(":", 1)
        return f"{hours:0>2}:{rest}"
    return number_text(value)


def duration_text(microseconds: float) -> str:
    """Hours, minutes and seconds, as in 24:58:00 or -0:00:01.5."""
    seconds, fraction = divmod(abs(round(microseconds)), 1_000_000)
    sign = "-" if microseconds < 0 else ""
    text = f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:06}".rstrip("0") if fraction else text


def as_cut(attribute: Attribute, condition: Condition) -> Condition:
    """A condition on a stretch of an ordered category's values as bounds; any other as it is."""
    codes = condition.values
    if not (attribute.is_ordered and codes and max(codes) - min(codes) < len(codes)):
        return condition
    above = min(codes) - 1 if min(codes) else None
    up_to = max(codes) if max(codes) < len(attribute.values) - 1 else None
    if len(codes) == 1 and None not in (above, up_to):
        return condition
    return Condition(condition.attribute, above, up_to, or_unknown=condition.or_unknown)


def condition_text(schema: Schema, condition: Condition) -> str:
    """A condition in words, such as `30 < age <= 45` or `region in {north, east} or unknown`."""
    attribute = schema.attributes[condition.attribute]
    condition = as_cut(attribute, condition)
    name, above, up_to = attribute.name, condition.above, condition.up_to
    if condition.values is not None:
        labels = [value_text(attribute, code) for code in condition.values]
        if not labels and condition.or_unknown:
            return f"{name} is unknown"
        text = f"{name} = {labels[0]}" if len(labels) == 1 else f"{name} in {{{', '.join(labels)}}}"
    elif above == math.inf:
        return f"{name} is unknown"
    elif attribute.is_yes_no and condition.holds(0) != condition.holds(1):
        text = f"{name} = {'yes' if condition.holds(1) else 'no'}"
    elif up_to is None or up_to == math.inf:
        text = f"{name} is known" if above is None else f"{name} > {value_text(attribute, above)}"
    else:
        text = f"{name} <= {value_text(attribute, up_to)}"
        if above is not None:
            text = f"{value_text(attribute, above)} < {text}"
    return f"{text} or unknown" if condition.or_unknown else text


def conditions_text(schema: Schema, conditions: Iterable[Condition]) -> str:
    """The conditions that lead to a node, with one for each attribute."""
    return " and ".join(condition_text(schema, condition) for condition in merged(conditions))


def percent(share: float) -> str:
    """A share as a percentage, but never 0.0% for some or 100.0% for not quite all."""
    if math.isnan(share):
        return "-"
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 1e-12 < 1 - share < 0.0005 else f"{share:.1%}"


def score(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def shown(text: object) -> str:
    """Quote a cell or a name, and cut it short enough for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Sequence[str], room: int = 60) -> str:
    """Join as many names as fit, and always the first."""
    n_shown, length = 0, 0
    while n_shown < len(names) and (length := length + len(names[n_shown]) + 2) <= room + 2:
        n_shown += 1
    rest = len(names) - max(n_shown, 1)
    return ", ".join(names[: max(n_shown, 1)]) + (f" and {rest:,} more" if rest > 0 else "")


def class_names(schema: Schema) -> list[str]:
    return [label_text(label) for label in schema.classes]


def cutoff_text(model: Model) -> str:
    """How a model's cut-off chooses its class; empty if it has none."""
    if model.cutoff is None:
        return ""
    name = label_text(model.schema.classes[model.cutoff.label])
    against = " against its likeliest rival" if len(model.schema.classes) > 2 else ""
    probability = f"{model.cutoff.probability * 100:.3g}%"
    return f"{name} is predicted above a probability of {probability}{against}"


def constraint_texts(model: Model) -> list[str]:
    """What a model's monotone constraints guarantee, in a sentence for each direction."""
    options, classes = model.options, model.learned_schema.classes
    new = class_names(model.schema)[len(classes) :]
    scope = f", among rows that reach no leaf of {' or '.join(new)}" if new else ""
    signs = options.monotonic_cst if isinstance(options.monotonic_cst, Mapping) else {}
    last = max(classes, key=lambda label: (isinstance(label, str), label))
    by_direction = (
        (classes[model.positive], "falls", options.increasing),
        (classes[model.positive], "rises", options.decreasing),
        (last, "falls", [name for name, sign in signs.items() if sign > 0]),
        (last, "rises", [name for name, sign in signs.items() if sign < 0]),
    )
    return [
        f"The probability of {label_text(label)} never {moves} with higher values of "
        f"{', '.join(map(str, names))}{scope}."
        for label, moves, names in by_direction
        if names
    ]


def folded_by(options: Options) -> str:
    """Completes "cross-validation" with the columns that the folds obey, such as ` by patient`."""
    columns = [str(column) for column in (options.group, options.time) if column is not None]
    return f" by {' and '.join(columns)}" if columns else ""


def file_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else path.name


def output_names(classes: Sequence[Label], taken: Collection[str]) -> list[str]:
    """The columns that a prediction adds: `prediction`, `probability`, then one for each class."""
    by_class = [f"probability_{label_text(label)}" for label in classes]
    return free_names(["prediction", "probability", *by_class], taken)


def free_names(wanted: Iterable[str], taken: Collection[str]) -> list[str]:
    """The wanted names, with `_2`, `_3`... after any that is in use.

    Case does not tell names apart, as it does not for most databases and spreadsheets.
    """
    in_use = {name.casefold() for name in taken}
    names = []
    for stem in wanted:
        name, number = stem, 1
        while name.casefold() in in_use:
            number += 1
            name = f"{stem}_{number}"
        in_use.add(name.casefold())
        names.append(name)
    return names
