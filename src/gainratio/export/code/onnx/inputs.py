"""The graph's inputs, and the matrix of doubles that is made of them, with NaN for unknown."""

import math
from collections.abc import Mapping

from onnx import TensorProto, ValueInfoProto, helper

from gainratio.data.columns import LARGEST_EXACT
from gainratio.export.code.onnx.graph import DOUBLE, Graph
from gainratio.export.code.plan import spellings
from gainratio.model.fitted import Model
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.parsing.missing import gap_numbers

ROWS = "rows"
"""The name of the dimension that all inputs and outputs share."""
FIRST_CODE = 1
"""ONNX Runtime tests a set of codes by one mask only if none is 0."""

_UNITS = {
    Kind.DATE: "Days since 1970-01-01",
    Kind.TIMESTAMP: "Microseconds since 1970-01-01, in UTC",
    Kind.TIME: "Microseconds since midnight",
    Kind.DURATION: "Microseconds",
    Kind.BOOLEAN: "0 for false and 1 for true",
    Kind.CATEGORY: "A category's number",
}


def input_attributes(model: Model) -> dict[int, Attribute]:
    """The tested attributes. A model with no test takes one, only to count the rows."""
    attributes = model.schema.attributes
    if used := model.predictor.used_attributes:
        return {number: attributes[number] for number in used}
    first = min(attributes, key=lambda each: (not each.name, each.kind is Kind.IGNORED))
    return {attributes.index(first): first}


def is_exact_double(label: Label) -> bool:
    return isinstance(label, float) or (isinstance(label, int) and abs(label) <= LARGEST_EXACT)


def takes_text(attribute: Attribute) -> bool:
    if attribute.kind is not Kind.CATEGORY:
        return False
    are_numbers = attribute.values and all(map(is_exact_double, attribute.values))
    return bool(attribute.aliases) or not are_numbers


def declared(attribute: Attribute) -> ValueInfoProto:
    """An attribute's input, with a note on what it takes."""
    if takes_text(attribute):
        unknown = "Text that training never saw" if "" in attribute.values else "An empty string"
        note = f"A category. {unknown} is unknown."
        return helper.make_tensor_value_info(attribute.name, TensorProto.STRING, [ROWS], note)
    note = f"{_UNITS.get(attribute.kind, 'A number')}. NaN is unknown."
    return helper.make_tensor_value_info(attribute.name, DOUBLE, [ROWS], note)


class Features:
    """The columns that tests read: each input as the model encodes it, and some made of those."""

    def __init__(self, graph: Graph, model: Model) -> None:
        attributes = input_attributes(model)
        self.graph, self.attributes, self.twins = graph, attributes, model.twins
        self.of_attribute = {number: index for index, number in enumerate(attributes)}
        self.codes = {
            number: {value: code for code, value in enumerate(attribute.values, FIRST_CODE)}
            for number, attribute in attributes.items()
        }
        self.columns = [self._read(each, self.codes[at]) for at, each in attributes.items()]
        self._without_twins: dict[int, int] = {}
        self.groupings: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}

    def _read(self, attribute: Attribute, codes: Mapping[Label, int]) -> str:
        graph, column = self.graph, attribute.name
        if takes_text(attribute):
            spelt = spellings(attribute).items()
            table = {key: codes[value] for key, value in spelt if isinstance(key, str)}
            return graph.looked_up(column, table or {"": math.nan}, math.nan)
        if attribute.is_categorical:
            return graph.looked_up(column, codes, math.nan)
        if attribute.kind is not Kind.NUMBER:
            return graph("Floor", column)
        for gap in gap_numbers(attribute):
            column = graph("Where", graph("Equal", column, float(gap)), math.nan, column)
        return column

    def for_threshold(self, attribute: int, threshold: float) -> int:
        """The feature to compare with a threshold: one in which its 32-bit twin equals it."""
        graph, twins = self.graph, self.twins.get(attribute, {})
        if threshold not in twins:
            return self.of_attribute[attribute]
        if attribute not in self._without_twins:
            column = self.columns[self.of_attribute[attribute]]
            cut = graph.looked_up(column, {twin: cut for cut, twin in twins.items()}, math.inf)
            self._without_twins[attribute] = len(self.columns)
            self.columns.append(graph("Where", graph("Less", cut, column), cut, column))
        return self._without_twins[attribute]

    def grouped(self, attribute: int, groups: Mapping[int, int]) -> int:
        """The feature that holds each code's group, or NaN if it has none."""
        key = attribute, frozenset(groups.items())
        if key not in self.groupings:
            column = self.columns[self.of_attribute[attribute]]
            self.groupings[key] = len(self.columns)
            self.columns.append(self.graph.looked_up(column, groups, math.nan))
        return self.groupings[key]

    def matrix(self) -> str:
        """All features so far, by row."""
        graph, axis = self.graph, self.graph.constant([1])
        return graph("Concat", *(graph("Unsqueeze", each, axis) for each in self.columns), axis=1)
