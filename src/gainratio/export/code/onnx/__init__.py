"""A model as an ONNX graph of standard operators, which gives what `predict` gives."""

from importlib.util import find_spec

import numpy as np

from gainratio.errors import GainratioError
from gainratio.export.code.plan import CodeLimits, make_plan, require_distinct_texts
from gainratio.model.fitted import Model
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.groups import N_LISTED, N_VALUES, OTHERS

MOST_NODES = 2_000_000
MOST_NUMBERS = 40_000_000
"""With the nodes, this keeps a file under the 2 GB that the format allows."""


def to_onnx(model: Model) -> bytes:
    """The content of an ONNX file, with an input for each tested column."""
    if find_spec("onnx") is None:
        raise GainratioError("ONNX export needs the onnx package: pip install 'gainratio[onnx]'")
    from gainratio.export.code.onnx.scoring import model_proto

    _check_size(model)
    _check_columns(model)
    plan = make_plan(model, CodeLimits(levels=1, branches=0))  # a tree comes as tables alone
    try:
        return bytes(model_proto(model, plan).SerializeToString())
    except UnicodeEncodeError as error:
        raise GainratioError(f"ONNX holds only valid Unicode, not {error.object!r}") from None


def _check_size(model: Model) -> None:
    _check_limit(model.predictor.size, MOST_NODES, "nodes or rules")
    n_numbers = 0
    if model.costs is not None or model.cutoff is not None:
        n_numbers = len(model.schema.classes) ** 2
    for voter in model.voters:
        tree = voter.predictor
        if isinstance(tree, Tree):
            n_numbers += _grouped_values(tree.tests)
        is_dense = isinstance(tree, Tree) and tree.smoothing
        n_rows, n_classes = tree.distribution.shape
        n_numbers += n_rows * n_classes if is_dense else len(tree.distribution.value)
    _check_limit(n_numbers, MOST_NUMBERS, "probabilities, costs and grouped values")


def _grouped_values(tests: Tests) -> int:
    """How many values have a branch, over all group tests."""
    starts, tables = tests.group_start[tests.group_start != NONE], tests.group_branch
    counted = np.where(tables[starts + OTHERS] == NONE, N_LISTED, N_VALUES)
    return int(tables[starts + counted].sum())


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GainratioError(
            f"ONNX export takes at most {limit:,} {what}, and this model has {count:,}; "
            "export it as Python"
        )


def _check_columns(model: Model) -> None:
    for number in model.predictor.used_attributes:
        attribute = model.schema.attributes[number]
        if not attribute.name:
            raise GainratioError(f"column {number + 1} has no name, which an ONNX input needs")
        require_distinct_texts(attribute, "ONNX input")
