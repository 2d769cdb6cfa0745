"""A rule set in a model file."""

import math

from gainratio.io.model_json import (
    NUMBER,
    Block,
    Lines,
    Record,
    by_class,
    field,
    items,
    looked_up,
    numbers,
    require,
    written,
)
from gainratio.io.model_schema import label_record, on_scale, places, read_labels
from gainratio.model.conditions import Condition
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Schema


def rules_record(schema: Schema, rule_set: RuleSet) -> Block:
    return Block(
        rules=Lines(_rule_record(schema, rule) for rule in rule_set.rules),
        default=_rule_record(schema, rule_set.default),
    )


def read_rules(schema: Schema, record: Record, *, has_costs: bool) -> RuleSet:
    reader = _RuleReader(schema)
    default = reader.rule(field(record, "default", dict))
    require(not default.conditions, "the default rule has conditions")
    rules = tuple(map(reader.rule, items(record, "rules", dict)))
    # With costs, a rule may rightly name a class that is less probable.
    for rule in () if has_costs else (*rules, default):
        is_led = math.isclose(rule.probabilities[rule.label], max(rule.probabilities), rel_tol=1e-6)
        require(is_led, f"the class of rule {rule.number} is not its most probable")
    return RuleSet(rules, default)


def _rule_record(schema: Schema, rule: Rule) -> Record:
    return {
        "rule": int(rule.number),
        "if": [_condition_record(schema, condition) for condition in rule.conditions],
        "class": schema.classes[rule.label],
        "error": written(rule.error),
        "counts": list(map(written, rule.counts)),
        "probabilities": list(map(written, rule.probabilities)),
    }


def _condition_record(schema: Schema, condition: Condition) -> Record:
    attribute = schema.attributes[condition.attribute]
    record: Record = {"test": attribute.name}
    if condition.values is not None:
        record["values"] = [label_record(attribute.values[code]) for code in condition.values]
    for key in ("above", "up_to"):
        if (bound := getattr(condition, key)) is not None:
            record[key] = written(bound)
    return record | {key: True for key in ("grouped", "or_unknown") if getattr(condition, key)}


class _RuleReader:
    def __init__(self, schema: Schema) -> None:
        self.attributes = schema.attributes
        self.classes = places(schema.classes)
        self.names = places(attribute.name for attribute in schema.attributes)
        self.codes = [places(attribute.values) for attribute in schema.attributes]

    def rule(self, record: Record) -> Rule:
        number, error = field(record, "rule", int), field(record, "error", *NUMBER)
        require(0 <= number < 2**31, "'rule' is out of range")
        require(0 <= error < math.inf, f"rule {number} has an impossible error")
        counts, probabilities = (
            tuple(by_class([field(record, key, list)], key, len(self.classes))[0].tolist())
            for key in ("counts", "probabilities")
        )
        sums_to_one = math.isclose(sum(probabilities), 1, rel_tol=1e-6)
        require(sums_to_one, f"the probabilities of rule {number} do not sum to 1")
        conditions = tuple(map(self.condition, items(record, "if", dict)))
        [label] = looked_up([record.get("class")], "class", self.classes)
        return Rule(number, conditions, label, float(error), counts, probabilities)

    def condition(self, record: Record) -> Condition:
        [place] = looked_up([record.get("test")], "test", self.names)
        attribute, values = self.attributes[place], field(record, "values", list, default=None)
        given = {key: record[key] for key in ("above", "up_to") if record.get(key) is not None}
        bounds = numbers(list(given.values()), "above and up_to")
        if values is None:
            suits = attribute.is_continuous and all(on_scale(attribute.kind, bounds))
        else:
            suits = attribute.is_categorical and not given
            values = tuple(looked_up(read_labels(values, "values"), "values", self.codes[place]))
        require(suits, f"a condition does not suit the attribute {attribute.name!r}")
        limits = dict(zip(given, bounds.tolist(), strict=True))
        return Condition(
            place,
            limits.get("above"),
            limits.get("up_to"),
            values,
            field(record, "grouped", bool, default=False),
            field(record, "or_unknown", bool, default=False),
        )
