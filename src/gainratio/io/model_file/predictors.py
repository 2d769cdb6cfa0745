"""Trees and rules in a model file. Kernels check no bounds, so reading checks all they rely on."""

import math
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from gainratio.errors import GainratioError
from gainratio.io.model_file.records import (
    NUMBER,
    JsonBlock,
    Lines,
    Record,
    amounts,
    field,
    items,
    looked_up,
    numbers,
    require,
    require_types,
    sparse_by_class,
    whole_numbers,
    written,
    written_rows,
)
from gainratio.io.model_file.schema import indices_of, label_record, on_scale, read_labels
from gainratio.model.by_class import ByClass, ClassRow
from gainratio.model.conditions import Condition
from gainratio.model.numeric import Flags, Floats, Ints, Longs, weight_tie
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Kind, Schema
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.edit import build_tests, with_groups
from gainratio.model.tree.groups import MOST_LISTED_IN_FULL, exceptions, listing

MOST_NODES = 2**31
WEIGHT_SLACK = 1e-6
"""How far, as a part of its weight, a test's branches may be from adding up to it."""


def tree_record(schema: Schema, tree: Tree) -> JsonBlock:
    # An empty leaf with its parent's class says nothing, and a test may have thousands.
    is_implied = (tree.weight == 0) & (tree.label == tree.label[tree.parent]) & (tree.errors == 0)
    listed = np.flatnonzero(~is_implied | (tree.tests.attribute != NONE))
    attribute, first, branches, threshold, unknown, start = (
        array.tolist() for array in tree.tests.take(listed)[:-1]
    )
    counts, labels = written_rows(tree.counts.take(listed)), tree.label[listed].tolist()
    classes, nodes = schema.classes, Lines()
    for at, (node, errors) in enumerate(
        zip(listed.tolist(), tree.errors[listed].tolist(), strict=True)
    ):
        record: Record = {"node": node}
        if attribute[at] != NONE:
            tested = schema.attributes[attribute[at]]
            record["test"] = tested.name
            if tested.is_continuous:
                record["threshold"] = written(threshold[at])
            if tree.soft_bounds is not None and not math.isnan(tree.soft_bounds[node, 0]):
                record["soft_bounds"] = [written(bound) for bound in tree.soft_bounds[node]]
            if start[at] != NONE:
                record["groups"] = _groups_record(tree.tests.group_table(node))
            if unknown[at] != NONE:
                record["unknown_branch"] = unknown[at]
            record["first_child"], record["branches"] = first[at], branches[at]
        record["class"], record["counts"] = classes[labels[at]], counts[at]
        if errors:
            record["errors"] = written(errors)
        nodes.append(record)
    block = JsonBlock(soft=tree.soft_bounds is not None, skips_empty=tree.skips_empty)
    if tree.smoothing:
        block["smoothing"] = written(tree.smoothing)
    return JsonBlock(block, nodes=nodes)


def _groups_record(branches: Ints) -> Any:
    if len(branches) <= MOST_LISTED_IN_FULL:
        return branches.tolist()
    values, others = exceptions(branches)
    return {"values": values.tolist(), "branches": branches[values].tolist(), "others": others}


def read_tree(schema: Schema, record: Record, training_weight: float) -> Tree:
    listed = items(record, "nodes", dict)
    require(listed, "a tree has no nodes")
    nodes, line = _with_empty_leaves(schema, listed)
    tests = _read_tests(schema, nodes)
    _check_shape(tests, whole_numbers(_each(nodes, "first_child", NONE), "first_child"))
    labels = np.array(
        looked_up(_each(listed, "class"), "class", indices_of(schema.classes)), np.int32
    )
    counts = sparse_by_class(_each(listed, "counts"), "counts", len(schema.classes))
    tree = Tree(
        tests,
        counts.take(line).only(line != NONE),
        labels[np.where(line == NONE, line[tests.parents()], line)],
        numbers(_each(nodes, "errors", 0), "errors"),
        _read_soft_bounds(nodes) if field(record, "soft", bool, default=False) else None,
        field(record, "skips_empty", bool, default=False),
        amounts([field(record, "smoothing", *NUMBER, default=0)], "smoothing").item(),
    )
    _check_thresholds(schema, tree)
    _check_weights(tree, training_weight)
    return tree


def _with_empty_leaves(schema: Schema, listed: list[Record]) -> tuple[list[Record], Longs]:
    """A record for every node, and each one's index in `listed`, or NONE if it was left out."""
    number = whole_numbers(_each(listed, "node"), "node")
    _require_all((np.diff(number, prepend=NONE) > 0) & (number[0] == 0), "is out of order")
    n_branches = whole_numbers(_each(listed, "branches", 0), "branches")
    widest = max(2, *(len(attribute.values) + 1 for attribute in schema.attributes), 0)
    _require_all((n_branches >= 0) & (n_branches <= widest), "has the wrong number of branches")
    size = 1 + int(n_branches.sum(dtype=np.int64))
    require(number[-1] < size, f"the tests need {size} nodes, but there are {number[-1] + 1}")
    require(size < MOST_NODES, f"the tests need {size} nodes, which is too many")
    line = np.full(size, NONE)
    line[number] = np.arange(len(listed))
    return list(map([*listed, {}].__getitem__, line.tolist())), line


def _each(nodes: list[Record], key: str, default: Any = None) -> list[Any]:
    return [node.get(key, default) for node in nodes]


def _require_all(holds: Flags, fault: str) -> None:
    if not holds.all():
        raise GainratioError(f"node {holds.argmin()} {fault}")


def _read_tests(schema: Schema, nodes: list[Record]) -> Tests:
    names = indices_of(attribute.name for attribute in schema.attributes) | {None: NONE}
    attribute = np.array(looked_up(_each(nodes, "test"), "test", names), np.int32)
    n_branches = whole_numbers(_each(nodes, "branches", 0), "branches")
    n_values = np.array([*(len(a.values) for a in schema.attributes), 0])[attribute]
    categorical = np.array([*(a.is_categorical for a in schema.attributes), False])[attribute]
    tables = {
        node: _read_groups(node, groups, int(n_values[node] * categorical[node]), n_branches[node])
        for node, groups in enumerate(_each(nodes, "groups"))
        if groups is not None
    }
    is_grouped = np.isin(np.arange(len(nodes)), list(tables))
    usual = np.where(categorical, n_values, 2 * (attribute != NONE))
    fitting = ((n_branches == usual) | is_grouped) & ((n_branches > 0) | (attribute < 0))
    _require_all(fitting, "has the wrong number of branches")
    unknown_branch = whole_numbers(_each(nodes, "unknown_branch", NONE), "unknown_branch")
    _require_all(unknown_branch < n_branches, "sends unknown values down a branch that it lacks")
    threshold = numbers(_each(nodes, "threshold"), "threshold")
    tests = build_tests(attribute, n_branches, threshold, unknown_branch)
    return with_groups(tests, tables.items())


def _read_groups(node: int, groups: Any, n_values: int, n_branches: int) -> Ints:
    """Read a list of every value's branch, or an object that lists only some."""
    require_types([groups], "groups", dict, list)
    if isinstance(groups, list):
        fits = len(groups) == n_values > 0
        groups = {"values": list(range(len(groups))), "branches": groups, "others": NONE}
    else:
        fits = n_values > 0
    values, branches = (
        whole_numbers(field(groups, key, list), "groups") for key in ("values", "branches")
    )
    [others] = whole_numbers([field(groups, "others", int)], "groups")
    rise = bool((np.diff(values, prepend=NONE, append=n_values) > 0).all())
    fits = fits and rise and len(values) == len(branches)
    require(fits, f"node {node} needs a group for each value that it tests")
    require(branches.max(initial=others) < n_branches, "a group has no branch")
    return listing(values, branches, others, n_values)


def _read_soft_bounds(nodes: list[Record]) -> Floats:
    pairs = _each(nodes, "soft_bounds", [None, None])
    require_types(pairs, "soft_bounds", list)
    require(set(map(len, pairs)) == {2}, "'soft_bounds' needs a lower and an upper bound")
    return numbers(list(chain.from_iterable(pairs)), "soft_bounds").reshape(-1, 2)


def _check_shape(tests: Tests, first_child: Ints) -> None:
    """Numbered breadth first, the children follow on from each other, so there is no cycle."""
    leaf = tests.attribute == NONE
    onwards = first_child > np.arange(len(leaf))
    _require_all(leaf | onwards, "leads back to an earlier node, which makes a cycle")
    _require_all(leaf | (first_child == tests.first_child), "has the wrong children")


def _check_thresholds(schema: Schema, tree: Tree) -> None:
    threshold = tree.tests.threshold

    def suit(points: Floats) -> Flags:
        fitting = np.isnan(points)
        for kind in Kind:
            if kind not in (Kind.CATEGORY, Kind.BOOLEAN):
                of_kind = np.array([*(a.kind is kind for a in schema.attributes), False])
                fitting = np.where(of_kind[tree.tests.attribute], on_scale(kind, points), fitting)
        return fitting

    _require_all(suit(threshold), "has a test that does not suit its attribute")
    if tree.soft_bounds is not None:
        lower, upper = tree.soft_bounds.T
        around = (lower <= threshold) & (threshold <= upper) & suit(lower) & suit(upper)
        hard = np.isnan(lower) & np.isnan(upper)
        _require_all(around | hard, "has soft bounds that are not around its threshold")


def _check_weights(tree: Tree, training_weight: float) -> None:
    leaf, weight = tree.tests.attribute == NONE, tree.weight
    require(weight[0] > 0, "a tree has no cases")
    _require_all(leaf | (weight > 0), "is a test without cases")
    # Divided cases are rounded to a unit that follows from all the weight, however light a node.
    slack = WEIGHT_SLACK * np.maximum(weight, WEIGHT_SLACK * training_weight)
    adds_up = (tree.weight_below > 0) & (abs(tree.weight_below - weight) <= slack)
    _require_all(leaf | adds_up, "has branches whose cases do not add up to its own")
    # Predictions come from the counts, so another class would be printed and never predicted.
    behind = tree.counts.maxima() - tree.counts[np.arange(tree.size), tree.label]
    is_led = behind <= WEIGHT_SLACK * weight + 2 * weight_tie(training_weight)
    _require_all(~leaf | is_led, "has a class that is not the one with most of its 'counts'")
    _require_all(np.isfinite(tree.errors) & (tree.errors >= -WEIGHT_SLACK), "has impossible errors")


def rules_record(schema: Schema, rule_set: RuleSet) -> JsonBlock:
    rules = rule_set.with_default
    tables = ByClass.of_rows([rule.counts for rule in rules]), rule_set.distribution
    *records, default = map(partial(_rule_record, schema), rules, *map(written_rows, tables))
    return JsonBlock(rules=Lines(records), default=default)


def read_rules(schema: Schema, record: Record, *, has_costs: bool) -> RuleSet:
    records = [*items(record, "rules", dict), field(record, "default", dict)]
    rows = (
        sparse_by_class(
            [field(it, key, dict, list) for it in records], key, len(schema.classes)
        ).rows()
        for key in ("counts", "probabilities")
    )
    *rules, default = map(_RuleReader(schema).rule, records, *rows)
    require(not default.conditions, "the default rule has conditions")
    # With costs, a rule may rightly name a class that is less probable.
    for rule in () if has_costs else (*rules, default):
        is_led = math.isclose(
            rule.probabilities[rule.label], max(rule.probabilities.values), rel_tol=1e-6
        )
        require(is_led, f"the class of rule {rule.number} is not its most probable")
    return RuleSet(tuple(rules), default)


def _rule_record(schema: Schema, rule: Rule, counts: Any, probabilities: Any) -> Record:
    return {
        "rule": int(rule.number),
        "if": [_condition_record(schema, condition) for condition in rule.conditions],
        "class": schema.classes[rule.label],
        "error": written(rule.error),
        "counts": counts,
        "probabilities": probabilities,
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
        self.classes = indices_of(schema.classes)
        self.names = indices_of(attribute.name for attribute in schema.attributes)
        self.codes = [indices_of(attribute.values) for attribute in schema.attributes]

    def rule(self, record: Record, counts: ClassRow, probabilities: ClassRow) -> Rule:
        number, error = field(record, "rule", int), field(record, "error", *NUMBER)
        require(0 <= number < 2**31, "'rule' is out of range")
        require(0 <= error < math.inf, f"rule {number} has an impossible error")
        sums_to_one = math.isclose(sum(probabilities.values), 1, rel_tol=1e-6)
        require(sums_to_one, f"the probabilities of rule {number} do not sum to 1")
        conditions = tuple(map(self.condition, items(record, "if", dict)))
        [label] = looked_up([record.get("class")], "class", self.classes)
        return Rule(number, conditions, label, float(error), counts, probabilities)

    def condition(self, record: Record) -> Condition:
        [index] = looked_up([record.get("test")], "test", self.names)
        attribute, values = self.attributes[index], field(record, "values", list, default=None)
        given = {key: record[key] for key in ("above", "up_to") if record.get(key) is not None}
        bounds = numbers(list(given.values()), "above and up_to")
        if values is None:
            suits = attribute.is_continuous and all(on_scale(attribute.kind, bounds))
        else:
            suits = attribute.is_categorical and not given
            values = tuple(looked_up(read_labels(values, "values"), "values", self.codes[index]))
        require(suits, f"a condition does not suit the attribute {attribute.name!r}")
        limits = dict(zip(given, bounds.tolist(), strict=True))
        return Condition(
            index,
            limits.get("above"),
            limits.get("up_to"),
            values,
            field(record, "grouped", bool, default=False),
            field(record, "or_unknown", bool, default=False),
        )
