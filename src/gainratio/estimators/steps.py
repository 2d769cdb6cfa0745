"""`gainratio.steps`: the working of a tree estimator, as data."""

from dataclasses import asdict
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

from gainratio.errors import GainratioError
from gainratio.estimators.algorithms import C45Classifier, ID3Classifier
from gainratio.estimators.on_dask import is_on_dask
from gainratio.export.trace import path_text, trace_text, verdict_text
from gainratio.learn.trace import readable_depth
from gainratio.model.trace import Trace

if TYPE_CHECKING:
    import polars as pl

_FIGURES = (
    "conditional_entropy",
    "gain",
    "split_information",
    "gain_ratio",
    "threshold",
    "cut_cost",
)


class Steps(Trace):
    """The working. Print it, read its `nodes` and `pruning`, or call `to_frame` or `to_dict`."""

    def __repr__(self) -> str:
        return trace_text(self)

    def to_dict(self) -> dict[str, Any]:
        """The nodes and the pruning decisions as plain values, fit for JSON."""
        return {
            "nodes": [asdict(node) for node in self.nodes],
            "pruning": [asdict(step) for step in self.pruning],
        }

    def to_frame(self) -> "pl.DataFrame":
        """A row for each attribute at each node: its figures, and why it won or lost."""
        import polars as pl

        rows = [
            (
                *(path_text(node.conditions), node.depth, node.cases, node.entropy),
                candidate.attribute,
                *(getattr(candidate, figure) for figure in _FIGURES),
                candidate.verdict.value,
                verdict_text(candidate, node, self.model.options),
            )
            for node in self.nodes
            for candidate in node.candidates.values()
        ]
        schema = {"node": str, "depth": int, "cases": float, "entropy": float, "attribute": str}
        schema |= dict.fromkeys(_FIGURES, float) | {"verdict": str, "reason": str}
        return pl.DataFrame(rows, schema, orient="row")


def steps(
    X: Any,
    y: Any,
    estimator: C45Classifier | ID3Classifier | None = None,
    *,
    depth: int | Literal["auto"] | None = "auto",
    sample_weight: Any = None,
    validation: tuple[Any, ...] | None = None,
) -> Steps:
    """The figures behind each choice that an estimator makes in `fit`, by default C4.5's.

    `depth` is how many levels of tests to show: None for all, and "auto" for all up to 100 rows,
    else two. The estimator itself is left as it is.
    """
    if not isinstance(estimator, C45Classifier | ID3Classifier | None):
        raise GainratioError(
            f"steps follows a C45Classifier or an ID3Classifier, not a {type(estimator).__name__}"
        )
    if depth not in ("auto", None) and not (isinstance(depth, Integral) and int(depth) >= 1):
        raise GainratioError(f"depth must be a whole number from 1 up or None, not {depth!r}")
    if is_on_dask(X):
        raise GainratioError("steps needs the table in memory: compute it, or a sample of it")
    training = (estimator or C45Classifier())._training(X, y, sample_weight, validation)
    if training.options.windowing:
        raise GainratioError("steps follows one tree, so it takes no windowing")
    levels = readable_depth(training.cases.n_rows) if depth == "auto" else depth and int(depth)
    return Steps(**vars(training.trace(levels)))
