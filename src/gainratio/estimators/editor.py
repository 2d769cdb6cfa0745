"""`model.edit(X, y)`: steering a fitted tree by hand."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from gainratio._runtime.threads import Workers
from gainratio.data.encode import about, encode_cases
from gainratio.data.mismatches import Mismatches
from gainratio.errors import GainratioError
from gainratio.estimators import notices
from gainratio.estimators.on_dask import is_on_dask
from gainratio.export.registry import FORMATS
from gainratio.export.text import model_text
from gainratio.io.text_columns import with_classes_alike
from gainratio.learn.editing import TreeEditor
from gainratio.learn.editing.recovery import completed_schema, editable_tree

if TYPE_CHECKING:
    from gainratio.estimators.classifier import Classifier


class Editor:
    """Edits a copy of a fitted tree. Print it to see the tree and its node numbers.

    Each edit takes the numbers of the tree as it then is, and returns the editor.
    """

    def __init__(
        self, estimator: "Classifier", X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> None:
        model, workers = estimator._fitted(), Workers(estimator.n_jobs)
        editable_tree(model)
        if is_on_dask(X):
            raise GainratioError("editing needs the table in memory: compute it, or a sample of it")
        fresh = estimator._cases(model.options, X, y, sample_weight, groups)
        schema, mismatches = completed_schema(model, fresh), Mismatches()
        alike = about(f"the target {schema.target.name!r}", with_classes_alike, schema, y)
        read = encode_cases(alike, X, y, sample_weight, workers=workers, mismatches=mismatches)
        notices.about_values(mismatches)
        cases = replace(fresh, schema=schema, columns=read.columns, classes=read.classes)
        self._estimator, self._editor = copy.copy(estimator), TreeEditor(model, cases, workers)
        for notice in self._editor.notices:
            notices.warn(notice)

    def candidates(self, node: int) -> pl.DataFrame:
        """Each column's best test at a node, with its gain. The learner's own choice is first."""
        rows = [(*row[:-1], row.verdict.value) for row in self._editor.candidates(node)]
        schema = {"column": str, "test": str, "gain": float, "gain_ratio": float, "verdict": str}
        return pl.DataFrame(rows, schema, orient="row")

    def split(self, node: int, column: str | int, at: Any = None, groups: Any = None) -> Self:
        """Test a column at a node, in place of all that was below it.

        `at` is the highest value of the first branch. `groups` has a list of values for each
        branch, and any others get one more. With neither, the learner finds the best.
        """
        self._editor.split(node, column, at, groups)
        return self

    def prune(self, node: int) -> Self:
        """Make a node a leaf, with the class that its cases give."""
        self._editor.prune(node)
        return self

    def grow(self, node: int) -> Self:
        """Let the learner grow and prune a new subtree at a node. The tests above it stay."""
        self._editor.grow(node)
        return self

    def set_class(self, node: int, label: Any) -> Self:
        """Make a leaf answer with certainty of a class, which need not be one in the data."""
        self._editor.set_class(node, label)
        return self

    def undo(self) -> Self:
        """Take back the last edit."""
        self._editor.undo()
        return self

    def finish(self) -> "Classifier":
        """A new fitted estimator with the edited tree. The editor can go on."""
        model, first = self._editor.finish(), self._estimator
        has_same_classes = model.schema.classes == first.model_.schema.classes
        return copy.copy(first)._adopt(model, first.classes_.dtype if has_same_classes else None)

    def __repr__(self) -> str:
        return model_text(self._editor.shown, numbers=True)

    def _repr_svg_(self) -> str:
        return str(FORMATS["svg"].write(self._editor.shown, numbers=True))
