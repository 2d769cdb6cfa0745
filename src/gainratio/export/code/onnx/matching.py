"""Finding the first rule that holds, as `predict` does: with a bit for each rule.

A value falls in one of its attribute's slots, and a table gives the rules that accept each slot.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from gainratio.export.code.onnx.graph import BOOL, DOUBLE, INT32, Graph
from gainratio.export.code.onnx.inputs import FIRST_CODE, Features
from gainratio.export.code.onnx.routing import Choice, Search
from gainratio.export.code.plan import Step
from gainratio.model.conditions import Condition
from gainratio.model.numeric import Longs
from gainratio.predict.rules import accepting_rules, rule_bits

RULES_PER_BLOCK = 1024
"""A table grows with the square of its rules, so a long list gets several."""


def deciding_rules(graph: Graph, features: Features, rules: Sequence[Step]) -> str:
    """Each row's index in the rules, of which the last has no conditions."""
    found = []
    for start in range(0, len(rules) - 1, RULES_PER_BLOCK):
        first = _first_holding(graph, features, rules[start : start + RULES_PER_BLOCK], len(rules))
        found.append(graph("Add", first, start))
    return graph("Min", *found, len(rules) - 1)


def _first_holding(graph: Graph, features: Features, rules: Sequence[Step], none: int) -> str:
    asked: dict[int, dict[int, Condition]] = defaultdict(dict)
    for index, rule in enumerate(rules):
        for condition in rule.conditions:
            asked[condition.attribute][index] = condition
    every_rule = rule_bits(len(rules))
    words = graph.constant(every_rule.T)
    for attribute, by_rule in asked.items():
        words = graph(
            "BitwiseAnd", _accepting(graph, features, attribute, by_rule, every_rule), words
        )
    is_set = graph("Cast", graph("Cast", words, to=BOOL), to=INT32)
    at = graph("ArgMax", is_set, axis=1)
    word = graph("Reshape", graph("GatherElements", words, at, axis=1), [-1])
    lowest = graph("BitwiseAnd", word, graph("Neg", word))
    bits = {float(np.int64(1) << bit): bit for bit in range(64)}
    bit = graph.looked_up(graph("Cast", lowest, to=DOUBLE), bits, none)
    return graph("Add", graph("Mul", graph("Reshape", at, [-1]), 64), bit)


def _accepting(
    graph: Graph,
    features: Features,
    attribute: int,
    by_rule: Mapping[int, Condition],
    every_rule: Longs,
) -> str:
    """For each row, the words of the rules that accept its value of one attribute."""
    twins = features.twins.get(attribute, {})
    cuts, table = accepting_rules(features.attributes[attribute], dict(by_rule), every_rule, twins)
    distinct, entries = np.unique(table.T, axis=0, return_inverse=True)
    *known, unknown = entries.ravel().tolist()
    column = features.columns[features.of_attribute[attribute]]
    if cuts:
        search = Search(Choice(0, [*cuts, math.inf], [*known, unknown], len(known)))
        entry = search.applied(graph, graph("Unsqueeze", column, [1]), search.stops)
    else:
        listed = {code: entry for code, entry in enumerate(known, FIRST_CODE) if entry != unknown}
        entry = graph.looked_up(column, listed, unknown)
    return graph("Gather", distinct, entry)
