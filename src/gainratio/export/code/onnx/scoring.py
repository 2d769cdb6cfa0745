"""The whole graph: from the inputs to each row's probabilities, and from those to its class."""

import json
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, helper

from gainratio.export.code.onnx.dividing import DividingTables, mixed_probabilities
from gainratio.export.code.onnx.graph import BOOL, DOUBLE, INT32, INT64, OPSETS, Graph, tensor
from gainratio.export.code.onnx.inputs import (
    ROWS,
    Features,
    declared,
    input_attributes,
    is_exact_double,
)
from gainratio.export.code.onnx.matching import deciding_rules
from gainratio.export.code.onnx.routing import LeafSearch
from gainratio.export.code.plan import CodePlan, title
from gainratio.model.by_class import DENSE_CELLS, ByClass
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE
from gainratio.model.schema import Label
from gainratio.model.wording import free_names, label_text
from gainratio.version import __version__

MOST_COMPARED_CLASSES = 4
"""Up to this many classes, it is quickest to compare each with the best so far."""
IR_VERSION_FOR_SETS = 12
"""ONNX Runtime before 1.24 refuses this, where it would take exponential time to load the sets."""

_ANSWERS = [(INT64, 1), (DOUBLE, 2)]


def model_proto(model: Model, plan: CodePlan) -> ModelProto:
    inputs = [declared(attribute) for attribute in input_attributes(model).values()]
    columns, classes = [each.name for each in inputs], model.schema.classes
    names = free_names(["label", "probabilities"], columns)
    graph, labels = Graph.avoiding(columns), _label_array(classes)
    best, chances = _answers(graph, model, plan)
    for name, value in zip(names, (graph.take(labels, best), chances), strict=True):
        graph.nodes.append(helper.make_node("Identity", [value], [name]))
    outputs = [
        helper.make_tensor_value_info(names[0], tensor(labels[:1]).data_type, [ROWS]),
        helper.make_tensor_value_info(names[1], DOUBLE, [ROWS, len(classes)]),
    ]
    proto = helper.make_model_gen_version(
        graph.proto("gainratio", inputs, outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        producer_name="gainratio",
        producer_version=__version__,
        doc_string=title(model),
    )
    if any(each.name == "membership_values" for node in graph.nodes for each in node.attribute):
        proto.ir_version = IR_VERSION_FOR_SETS
    helper.set_model_props(proto, {"classes": json.dumps(classes)})
    return proto


def _label_array(classes: Sequence[Label]) -> NDArray[Any]:
    """The classes in the one type that holds them all, or else as text."""
    are_whole = all(isinstance(each, int) and -(2**63) <= each < 2**63 for each in classes)
    if are_whole or all(map(is_exact_double, classes)):
        return np.array(classes)
    return np.array([label_text(each) for each in classes], object)


def _answers(graph: Graph, model: Model, plan: CodePlan) -> Sequence[str]:
    """The index of each row's class, and its probabilities."""
    features = Features(graph, model)
    places = {node: place for place, node in enumerate([*plan.leaves, *plan.tests])}
    answers, rules = _leaf_answers(plan), plan.voters[0].steps
    if len(rules) > 1:
        stops, last_stop = [deciding_rules(graph, features, rules)], len(rules) - 1
        matrix = features.matrix()
    else:
        routing = LeafSearch(plan, features)
        searches = [routing.search(voter.steps[0].node or 0) for voter in plan.voters]
        results = [[places[node] for node in search.stops] for search in searches]
        matrix, last_stop = features.matrix(), max(map(max, results))
        stops = [
            each.applied(graph, matrix, at) for each, at in zip(searches, results, strict=True)
        ]
    n_leaves, n_classes = answers.shape
    # A table with its zeros is quicker to read, but with many classes it would outgrow the model.
    n_tabled = n_leaves if n_leaves * n_classes <= DENSE_CELLS + 4 * len(answers.value) else 0
    table = np.pad(np.asarray(answers), ((0, 1), (0, 0))) if n_tabled else np.zeros((1, n_classes))
    leaves = [graph("Min", stop, n_tabled) for stop in stops]
    by_leaf = graph.constant(table)
    chances = reduce(partial(graph, "Add"), (graph("Gather", by_leaf, leaf) for leaf in leaves))
    if len(leaves) == 1:
        labels = [leaf.label for leaf in plan.leaves.values()]
        best = graph.take([*labels[:n_tabled], 0], leaves[0])
    else:
        best = _decided(graph, model, chances)
    if last_stop < n_tabled:
        return best, chances
    tables = DividingTables(plan, places, answers, features)
    rows = graph.positions(graph("Equal", graph("Max", *leaves), n_tabled))

    def with_mixed_rows(graph: Graph) -> Sequence[str]:
        by_tree = [graph("Unsqueeze", graph.take(stop, rows), [1]) for stop in stops]
        their_stops = graph("Concat", *by_tree, axis=1)
        mixed = mixed_probabilities(graph, tables, graph("Gather", matrix, rows), their_stops)
        return (
            graph("ScatterElements", best, rows, _decided(graph, model, mixed)),
            graph("ScatterND", chances, graph("Unsqueeze", rows, [1]), mixed),
        )

    return graph.several(
        2,
        "If",
        graph.has_any(rows),
        then_branch=graph.block(with_mixed_rows, [], _ANSWERS),
        else_branch=graph.block(lambda _: (best, chances), [], _ANSWERS),
    )


def _leaf_answers(plan: CodePlan) -> ByClass:
    """Each leaf's probabilities, times the vote of its tree."""
    answers = ByClass.of_rows([leaf.answer for leaf in plan.leaves.values()])
    voter = np.searchsorted([voter.root for voter in plan.voters], list(plan.leaves), "right") - 1
    votes = np.array([voter.vote for voter in plan.voters])[voter]
    return answers.with_values(answers.value * votes[answers.row])


def _decided(graph: Graph, model: Model, chances: str) -> str:
    """Each row's class, as `Model.decide` chooses: a later one wins only by more than TIE."""
    costs, n_classes = model.decision_costs, len(model.schema.classes)
    scores = chances if costs is None else graph("MatMul", chances, -costs.astype(float))
    if n_classes <= MOST_COMPARED_CLASSES:
        return _first_best(graph, scores, n_classes)
    # The first class that is tied with the highest wins, unless an earlier one comes close to it.
    highest = graph("ReduceMax", scores, [1])
    tied, close = (_first_within(graph, scores, highest, margin) for margin in (TIE, 3 * TIE))
    return graph(
        "If",
        graph.has_any(graph.positions(graph("Less", close, tied))),
        then_branch=graph.block(lambda g: [_first_best(g, scores, n_classes)], [], [(INT64, 1)]),
        else_branch=graph.block(lambda _: [tied], [], [(INT64, 1)]),
    )


def _first_within(graph: Graph, scores: str, highest: str, margin: float) -> str:
    is_within = graph("GreaterOrEqual", graph("Add", scores, margin), highest)
    return graph("ArgMax", graph("Cast", is_within, to=INT32), axis=1, keepdims=0)


def _first_best(graph: Graph, scores: str, n_classes: int) -> str:
    by_class = graph("Transpose", scores)

    def compare(graph: Graph, label: Any, goes_on: str, best: str, top: str) -> Sequence[str]:
        score = graph("Gather", by_class, label)
        wins = graph("Greater", score, graph("Add", top, TIE))
        return goes_on, graph("Where", wins, label, best), graph("Where", wins, score, top)

    best, top = graph.filled(graph("Shape", scores, end=1), 0), graph("Gather", by_class, 0)
    if n_classes > MOST_COMPARED_CLASSES:
        state = [(BOOL, 0), (INT64, 1), (DOUBLE, 1)]
        body = graph.block(compare, [(INT64, 0), *state], state)
        return graph.several(2, "Loop", n_classes, True, best, top, body=body)[0]
    for label in range(1, n_classes):
        _, best, top = compare(graph, label, "", best, top)
    return best
