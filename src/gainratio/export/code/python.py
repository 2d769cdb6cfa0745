"""A model as a Python module without dependencies, which gives what `predict` gives."""

import math
from importlib.resources import files
from typing import Any

from gainratio.export.code.plan import (
    CodeLimits,
    CodePlan,
    Step,
    TestEntry,
    dates_text,
    make_plan,
    spellings,
    title,
)
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE
from gainratio.model.schema import CLOCK_KINDS, Attribute, Kind, Label, Schema
from gainratio.parsing.clock import PYTHON_CLOCK
from gainratio.parsing.missing import gap_numbers

LIMITS = CodeLimits(levels=16)
"""Python allows 100 levels of indentation, but nobody could read them."""
LINE_WIDTH = 100
INDENT = "    "


def to_python(model: Model) -> str:
    """The source of a module with `predict(row)` and `predict_proba(row)`."""
    from jinja2 import Environment, StrictUndefined

    schema, plan, costs = model.schema, make_plan(model, LIMITS), model.decision_costs
    used = [schema.attributes[attribute] for attribute in model.predictor.used_attributes]
    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters.update(literal=_literal, wrapped=_wrapped)
    template = files(__package__).joinpath("python_module.py.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        title=title(model),
        classes=schema.classes,
        columns=tuple(attribute.name for attribute in schema.attributes),
        costs=None if costs is None else tuple(map(tuple, costs.tolist())),
        tie=TIE,
        votes=[voter.vote for voter in plan.voters],
        bodies=["\n".join(_lines(schema, plan, step) for step in v.steps) for v in plan.voters],
        leaves=plan.leaves,
        tests={node: _test_record(schema, test) for node, test in plan.tests.items()},
        soft_bounds={node: t.soft_bounds for node, t in plan.tests.items() if t.soft_bounds},
        readers={attribute.name: _reader(attribute) for attribute in used},
        twins={schema.attributes[at].name: twins for at, twins in sorted(model.twins.items())},
        kinds=set(map(_reader_name, used)),
        clock_pattern=PYTHON_CLOCK,
        has_gap_numbers=any(a.kind is Kind.NUMBER and gap_numbers(a) for a in used),
    )


def _literal(value: Any) -> str:
    if isinstance(value, tuple):
        items = ", ".join(map(_literal, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(k)}: {_literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    if isinstance(value, float) and math.isinf(value):
        return "-math.inf" if value < 0 else "math.inf"
    return repr(value)


def _wrapped(values: tuple[Any, ...], level: int = 0) -> str:
    """A tuple, over several lines if it is long."""
    short, margin = _literal(values), INDENT * level
    if len(margin + short) <= LINE_WIDTH - 30:
        return short
    lines = [margin + INDENT[1:]]
    for item in map(_literal, values):
        if len(lines[-1] + item) + 2 > LINE_WIDTH and not lines[-1].isspace():
            lines.append(margin + INDENT[1:])
        lines[-1] += f" {item},"
    return "\n".join(["(", *lines, f"{margin})"])


def _reader_name(attribute: Attribute) -> str:
    if attribute.kind in CLOCK_KINDS:
        return "minutes" if "short_times" in attribute.reading else "clock"
    if attribute.kind is Kind.DATE and attribute.has_old_dates:
        return "utc_date"
    return "category" if attribute.is_categorical else attribute.kind.value


def _reader(attribute: Attribute) -> str:
    if attribute.kind is Kind.NUMBER and (gaps := gap_numbers(attribute)):
        return f"_number_but({', '.join(map(_literal, gaps))})"
    if attribute.is_continuous:
        return f"_{_reader_name(attribute)}"
    others = {key: value for key, value in spellings(attribute).items() if key != value}
    values = _wrapped(attribute.values, 1)
    return f"_category({values}, {_literal(others)})" if others else f"_category({values})"


def _test_record(schema: Schema, test: TestEntry) -> tuple[Any, ...]:
    return schema.attributes[test.attribute].name, test.threshold, test.children, test.shares


def _lines(schema: Schema, plan: CodePlan, step: Step) -> str:
    margin = INDENT * (step.level + 1)
    stop = f"return {step.node}  # {plan.remark(step)}"
    if not step.conditions:
        return margin + stop
    asked = [
        _condition(schema.attributes[c.attribute], c, step.level + 1, negated=step.negated)
        for c in step.conditions
    ]
    test, dates = " and ".join(asked), dates_text(schema, step)
    if len(asked) > 1 and len(f"{margin}if {test}:") > LINE_WIDTH:
        test = f"(\n{margin}{INDENT}" + f"\n{margin}{INDENT}and ".join(asked) + f"\n{margin})"
    line = f"{margin}if {test}:  # {dates}" if dates else f"{margin}if {test}:"
    return line if step.node is None else f"{line}\n{margin}{INDENT}{stop}"


def _condition(attribute: Attribute, condition: Condition, level: int, *, negated: bool) -> str:
    value, above, up_to = f"x[{_literal(attribute.name)}]", condition.above, condition.up_to
    negation = "not " if negated else ""
    if condition.values is not None:
        labels: list[Label | None] = [attribute.values[code] for code in condition.values]
        if condition.or_unknown:
            labels.append(None)
        if len(labels) != 1:
            return f"{value} {negation}in {_wrapped(tuple(labels), level)}"
        signs = ("is", "is not") if isinstance(labels[0], bool | None) else ("==", "!=")
        return f"{value} {signs[negated]} {_literal(labels[0])}"
    if above is None and up_to is None:
        test = f"math.isnan({value})" if negated else f"not math.isnan({value})"
        return "True" if condition.or_unknown else test
    if up_to is None:
        known = f"{value} > {_literal(above)}"
    elif above is None:
        known = f"{value} <= {_literal(up_to)}"
    else:
        known = f"{_literal(above)} < {value} <= {_literal(up_to)}"
    return negation + (f"({known} or math.isnan({value}))" if condition.or_unknown else known)
