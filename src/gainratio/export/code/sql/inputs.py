"""Reading a table's columns as the model reads them, with NULL for unknown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.categories import codes_of
from gainratio.data.columns import LARGEST_EXACT
from gainratio.errors import GainratioError
from gainratio.export.code.plan import require_distinct_texts, spellings
from gainratio.export.code.sql.dialects import SQL_SERVER, Dialect
from gainratio.export.code.sql.layout import Stage, case, one_of
from gainratio.model.fitted import Model
from gainratio.model.schema import Attribute, Kind
from gainratio.model.wording import free_names, label_text
from gainratio.parsing.missing import gap_numbers

SOURCE = "gainratio_row"
"""The alias of the user's table. No column may have this name."""

_OWN_NAMES = r"(leaf|known|s|p|score|best|class)\d*|\d.*|.*_row|"
_WANTED = {
    Kind.NUMBER: "a number",
    Kind.DATE: "an ISO 8601 date",
    Kind.TIMESTAMP: "an ISO 8601 date",
    Kind.TIME: "a time",
}
_UNITS = {
    Kind.DATE: "A date is in days since 1970.",
    Kind.TIMESTAMP: "A timestamp is in microseconds since 1970, in UTC.",
    Kind.TIME: "A time of day is in microseconds since midnight.",
    Kind.DURATION: "A duration is in microseconds.",
}


def working_names(model: Model) -> dict[int, str]:
    """For each tested attribute, a name that needs no quotes. All working names end in `_`."""
    attributes, used = model.schema.attributes, model.predictor.used_attributes
    stems = [re.sub(r"\W+|_+", "_", attributes[a].name, flags=re.A).strip("_")[:50] for a in used]
    stems = [f"x{stem}x" if re.fullmatch(_OWN_NAMES, stem, re.I) else stem for stem in stems]
    taken = [attribute.name[:-1] for attribute in attributes if attribute.name.endswith("_")]
    return {a: f"{stem}_" for a, stem in zip(used, free_names(stems, taken), strict=True)}


def inputs_stage(model: Model, dialect: Dialect, names: Mapping[int, str]) -> Stage:
    attributes, columns = model.schema.attributes, {}
    for number, name in names.items():
        attribute = attributes[number]
        column = f"{SOURCE}.{dialect.identifier(attribute.name)}"
        if attribute.is_categorical:
            columns[name] = _category(dialect, attribute, column)
        else:
            columns[name] = _continuous(dialect, attribute, column, model.twins.get(number, {}))
    kinds = {attributes[number].kind for number in names}
    remarks = ["The tested columns, with NULL for unknown."]
    remarks += [unit for kind, unit in _UNITS.items() if kind in kinds]
    if model.twins:
        remarks.append("A threshold that was rounded to 32 bits counts as that threshold.")
    texts = frozenset(name for number, name in names.items() if attributes[number].is_categorical)
    return Stage("inputs", "\n".join(remarks), columns, texts)


def _continuous(
    dialect: Dialect, attribute: Attribute, column: str, twins: Mapping[float, float]
) -> str:
    kind = attribute.kind if attribute.kind in dialect.reads else Kind.TIME
    value = dialect.reads[kind].format(column)
    if kind is Kind.DATE and attribute.has_old_dates:
        value = f"FLOOR(({dialect.reads[Kind.TIMESTAMP].format(column)}) / 86400e6)"
    if kind is Kind.NUMBER:
        replaced = {dialect.number(twin): dialect.number(cut) for cut, twin in twins.items()}
        replaced |= {dialect.number(number): "NULL" for number in gap_numbers(attribute)}
        value = _replacing(value, replaced)
    if kind not in dialect.checks:
        return value
    failure = dialect.failure.format(column, f"not {_WANTED[kind]}")
    is_wrong = f"{dialect.reads[Kind.CATEGORY].format(column)} NOT IN ('', '?')"
    is_right = dialect.checks[kind].format(column)
    return case([f"WHEN {is_right} THEN {value}", f"WHEN {is_wrong} THEN {failure}"])


def _replacing(value: str, replaced: Mapping[str, str]) -> str:
    clauses = [f"WHEN {old} THEN {new}" for old, new in replaced.items()]
    if len(clauses) > 8:  # engines look a list up at once, but try a CASE's clauses in turn
        among = one_of(value, list(replaced))
        return case([f"WHEN {among}\nTHEN {case(clauses, value)}", f"ELSE {value}"])
    return case([*clauses, f"ELSE {value}"], value) if clauses else value


def _category(dialect: Dialect, attribute: Attribute, column: str) -> str:
    """The value's text as the model spells it. A value never seen is left as it is."""
    _check_values(dialect, attribute)
    text = dialect.reads[Kind.CATEGORY].format(column)
    texts = {k: label_text(v) for k, v in spellings(attribute).items() if isinstance(k, str)}
    numbers, clauses = _numbers_among(attribute, texts), []

    def respell(others: Mapping[str, str], condition: str = "") -> None:
        by_value = defaultdict(list)
        for spelt, value in others.items():
            by_value[value].append(dialect.text(spelt))
        for value, spelt_so in by_value.items():
            clauses.append(f"WHEN {one_of(text, spelt_so)}{condition} THEN {dialect.text(value)}")

    def untaken(others: Mapping[str, str]) -> dict[str, str]:
        return {spelt: value for spelt, value in others.items() if spelt not in texts}

    if numbers and dialect.is_fraction:
        # PostgreSQL casts no boolean or enum to a number, even in a branch not taken.
        is_numeric = any(type(value) in (int, float) for value in attribute.values)
        number = dialect.reads[Kind.NUMBER].format(column if is_numeric else text)
        by_number = [f"WHEN {dialect.number(n)} THEN {dialect.text(v)}" for n, v in numbers.items()]
        matched = case([*by_number, f"ELSE {text}"], number)
        clauses.append(f"WHEN {dialect.is_fraction.format(column)} THEN {matched}")
    elif not dialect.is_text:
        whole = {n: value for n, value in numbers.items() if n % 1 == 0}
        respell(untaken({f"{n:.{places}f}": v for n, v in whole.items() for places in (1, 2)}))
    respell({spelt: value for spelt, value in texts.items() if spelt != value})
    flags = _known(attribute, {"false": False, "true": True})
    digits = _known(attribute, {"0": 0, "1": 1})
    if dialect.has_booleans:
        respell(untaken(flags))
    else:
        digits = _known(attribute, {"0": False, "1": True}) | digits
    respell(untaken(digits), dialect.is_text and f" AND NOT {dialect.is_text.format(column)}")
    if dialect.is_padded:
        trimmed = {spelt.rstrip(" "): value for spelt, value in texts.items()}
        respell(untaken(trimmed), f" AND {dialect.is_padded.format(column)}")
    return case([*clauses, f"ELSE {text}"]) if clauses else text


def _check_values(dialect: Dialect, attribute: Attribute) -> None:
    require_distinct_texts(attribute, "SQL column")
    texts = set(map(label_text, attribute.values))
    if dialect is SQL_SERVER and len({text.rstrip(" ") for text in texts}) < len(texts):
        raise GainratioError(
            f"column {attribute.name!r} has values that differ only in the spaces at their end, "
            "which SQL Server cannot tell apart"
        )


def _known(attribute: Attribute, cells: Mapping[str, int]) -> dict[str, str]:
    """For each cell that is one of the attribute's values: its text, with that value's."""
    codes = zip(cells, codes_of(attribute, list(cells.values())), strict=True)
    return {spelt: label_text(attribute.values[c]) for spelt, c in codes if c != UNKNOWN_CODE}


def _numbers_among(attribute: Attribute, texts: Iterable[str]) -> dict[float, str]:
    """The doubles that are read as one of a category's values. Longer codes match as text."""
    numbers = [0.0, 1.0]
    for text in texts:
        with suppress(ValueError):
            numbers.append(float(text))
    return {
        number: label_text(attribute.values[code])
        for number, code in zip(numbers, codes_of(attribute, numbers), strict=True)
        if code != UNKNOWN_CODE and not LARGEST_EXACT <= abs(number) < 1e38
    }
