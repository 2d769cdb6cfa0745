"""Writing an ONNX graph an operator at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
OPSETS = {"": 18, ML_DOMAIN: 5}
"""Version 5 has the first tree operator that answers in doubles."""

BOOL, DOUBLE = TensorProto.BOOL, TensorProto.DOUBLE
INT32, INT64 = TensorProto.INT32, TensorProto.INT64
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")


def tensor(values: ArrayLike, name: str | None = None) -> TensorProto:
    array = np.asarray(values)
    if array.dtype == object:
        texts = [text.encode() for text in array.tolist()]
        return TensorProto(
            name=name, data_type=TensorProto.STRING, dims=array.shape, string_data=texts
        )
    return numpy_helper.from_array(array, name)


class Graph:
    """A graph's operators and constants. A value in it is known by its name."""

    def __init__(self, names: Iterator[str]) -> None:
        self.names = names
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    @classmethod
    def avoiding(cls, taken: Sequence[str]) -> "Graph":
        """An empty graph whose values get none of these names."""
        avoided = set(taken)
        return cls(name for number in count() if (name := f"v{number}") not in avoided)

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Apply an operator to values, which are names or else constants."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, n_outputs: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = [next(self.names) for _ in range(n_outputs)]
        domain = ML_DOMAIN if operator in _ML_OPERATORS else None
        self.nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def constant(self, values: ArrayLike) -> str:
        self.constants.append(tensor(values, next(self.names)))
        return self.constants[-1].name

    def take(self, vector: Any, indices: str) -> str:
        """Index one vector by another. `Gather` would copy element by element, more slowly."""
        return self("GatherElements", vector, indices)

    def filled(self, shape: str, value: float) -> str:
        return self("ConstantOfShape", shape, value=tensor([value]))

    def positions(self, flags: str) -> str:
        """Where a vector is true."""
        return self("Squeeze", self("NonZero", flags), [0])

    def has_any(self, vector: str) -> str:
        """Whether a vector has any element."""
        return self("Greater", self("Size", vector), 0)

    def looked_up(self, keys: str, table: Mapping[Any, float], default: float) -> str:
        """Each key's value in a table of texts or doubles. It has the type of `default`."""
        table = table or {0.0: default}  # the operator needs a key
        is_text = isinstance(next(iter(table)), str)
        return self(
            "LabelEncoder",
            keys,
            keys_tensor=tensor(np.array(list(table), object if is_text else float)),
            values_tensor=tensor(np.array(list(table.values()), type(default))),
            default_tensor=tensor([default]),
        )

    def proto(
        self, name: str, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
    ) -> GraphProto:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants)

    def block(
        self,
        write: Callable[..., Sequence[str]],
        inputs: Sequence[tuple[int, int]],
        outputs: Sequence[tuple[int, int]],
    ) -> GraphProto:
        """A branch of an `If` or the body of a `Loop`. Each input and output is a type and a rank.

        `write` gets the inner graph, which may read this one's values, and its inputs' names.
        """
        inner, given = Graph(self.names), [next(self.names) for _ in inputs]
        # An output must be a value of the inner graph, and no other output's.
        results = [inner("Identity", result) for result in write(inner, *given)]
        return inner.proto(next(self.names), _typed(given, inputs), _typed(results, outputs))


def _typed(names: Sequence[str], types: Sequence[tuple[int, int]]) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, kind, [None] * rank)
        for name, (kind, rank) in zip(names, types, strict=True)
    ]
