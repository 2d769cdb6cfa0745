"""What a fitted estimator can show, explain and export. Each writer is imported on first use."""

import html
import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import get_config

from gainratio._runtime.threads import Workers
from gainratio.data.categories import class_named
from gainratio.data.encode import about, encode_cases
from gainratio.data.mismatches import Mismatches
from gainratio.data.weights import are_whole, case_weights
from gainratio.errors import GainratioError
from gainratio.estimators import notices
from gainratio.estimators.base import Learner
from gainratio.export.registry import FORMATS, SQL_DIALECTS
from gainratio.io.text_columns import with_classes_alike
from gainratio.model.fitted import Ensemble
from gainratio.model.frequencies import DRIFT_THRESHOLD
from gainratio.model.numeric import Floats, Longs
from gainratio.model.tree import Tree

if TYPE_CHECKING:
    import polars as pl

    from gainratio.estimators.editor import Editor
    from gainratio.export.drift import Drift
    from gainratio.export.explanation import Explanations
    from gainratio.model.evaluation import Evaluation


class Classifier(Learner):
    """The public methods that every gainratio estimator has beside scikit-learn's."""

    def get_n_leaves(self) -> int:
        """The leaves that hold cases; for a rule set, its rules."""
        return self._fitted().n_leaves

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, positive: Any = None
    ) -> "Evaluation":
        """Errors, precision, recall, AUC and log loss; and segments, gains and calibration.

        The last three are for the class `positive`: by default the model's own, or the rarest.
        """
        from gainratio.export.segments import with_conditions

        found = self._evaluation(X, y, sample_weight, positive, new_classes=True)
        found = replace(found, segments=with_conditions(self.model_, found.segments))
        return found if self._sorting is None else found.reordered(self._sorting)

    @property
    def cutoff_(self) -> float | None:
        """With `min_recall`, the probability above which the class of interest is predicted."""
        cutoff = self._fitted().cutoff
        return cutoff.probability if cutoff else None

    def _evaluation(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        positive: Any = None,
        *,
        new_classes: bool = False,
    ) -> "Evaluation":
        from gainratio.predict.evaluation import evaluate

        model, workers = self._fitted(), Workers(self.n_jobs)
        used = model.predictor.used_attributes
        mismatches = Mismatches()
        cases = encode_cases(
            about(f"the target {model.schema.target.name!r}", with_classes_alike, model.schema, y),
            X,
            y,
            sample_weight,
            attributes=used,
            workers=workers,
            mismatches=mismatches,
            new_classes=new_classes,
        )
        notices.about_values(mismatches)
        label = None if positive is None else class_named(model.schema, positive)
        return evaluate(model, cases, workers, label)

    def explain(self, X: Any) -> "Explanations":
        """Why each row gets its class: print it, index it, or call `to_frame` or `to_dicts`."""
        from gainratio.export.explanation import Explanations

        return Explanations(self._fitted(), self._rows(X), Workers(self.n_jobs))

    def contributions(self, X: Any) -> Floats:
        """Exact Shapley values, by row, then column, then class in the order of `classes_`.

        A row's sum over the columns is its `predict_proba` less `baseline()`.
        """
        from gainratio.predict.contributions import contributions

        found = contributions(self._fitted(), self._rows(X), Workers(self.n_jobs))
        return found if self._sorting is None else found[:, :, self._sorting]

    def baseline(self) -> Floats:
        """The class probabilities before any column is looked at, where contributions start."""
        from gainratio.predict.contributions import baseline

        found = baseline(self._fitted())
        return found if self._sorting is None else found[self._sorting]

    def apply(self, X: Any) -> Longs:
        """The number of each row's leaf or rule; of a divided row's heaviest leaf.

        A boosted model gives a column for each tree.
        """
        from gainratio.predict.explain import ends

        return ends(self._fitted(), self._rows(X), Workers(self.n_jobs))

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of the part of each row that reaches each node: 1 unless it is divided.

        A boosted model gives its trees' matrices side by side, and the column where each starts.
        """
        from scipy.sparse import hstack

        from gainratio.predict.explain import node_weights, trees_of

        model, rows, workers = self._fitted(), self._rows(X), Workers(self.n_jobs)
        trees = trees_of(model, "decision paths")
        paths = [node_weights(tree, rows, workers) for tree in trees]
        if not isinstance(model.predictor, Ensemble):
            return paths[0]
        return hstack(paths, format="csr"), np.cumsum([0, *(tree.size for tree in trees)])

    def drift(
        self, X: Any, sample_weight: Any = None, *, threshold: float = DRIFT_THRESHOLD
    ) -> "Drift":
        """Compare rows with training, without labels, and name the columns that moved.

        Something has moved if its stability index is above `threshold` and beyond chance.
        """
        from gainratio.export.drift import Drift
        from gainratio.predict.drift import DriftCheck
        from gainratio.predict.drift.counting import Sample

        model, mismatches = self._fitted(), Mismatches()
        rows, sample = self._matched(X, mismatches), Sample(model)
        weights = about("the weight", case_weights, sample_weight, rows.n_rows)
        repeats, relative = (
            (weights, None) if are_whole(weights) else (np.ones(len(weights)), weights)
        )
        sample.add(rows, repeats, relative, Workers(self.n_jobs))
        sample.unseen = mismatches.unseen()
        return Drift.of(DriftCheck(model, sample, threshold))

    def edit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Editor":
        """Open an editor on a copy of this tree. Give it the table as `fit` got it."""
        from gainratio.estimators.editor import Editor

        return Editor(self, X, y, sample_weight, groups)

    def to_text(self, *, max_depth: int | None = None, numbers: bool = False) -> str:
        """The model as C4.5 prints it. With `numbers`, a single tree shows its node numbers."""
        from gainratio.export.text import model_text

        return model_text(self._fitted(), max_depth=max_depth, numbers=numbers)

    def to_statement(self, class_name: Any) -> str:
        """The exact condition for one class, as an OR of ANDs."""
        from gainratio.export.statements import class_statement

        return class_statement(self._fitted(), class_name)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each leaf or rule: its conditions in words, cases, class rate and lift."""
        frame: pl.DataFrame = FORMATS["xlsx"].write(self._fitted())
        return frame

    def to_sql(self, table: str, dialect: str = SQL_DIALECTS[0], *, prefix: str = "") -> str:
        """One SELECT that adds the predictions to a table, with `prefix` before their names.

        The dialects are duckdb, sqlite, postgresql, ansi, mysql, sqlserver, snowflake, bigquery
        and spark.
        """
        return self._export("sql", table=table, dialect=dialect, prefix=prefix)

    def to_python(self) -> str:
        """The source of a module that predicts as this model does and needs no library."""
        return self._export("python")

    def to_onnx(self) -> bytes:
        """An ONNX file's content: an input for each tested column, then label and probabilities."""
        return bytes(FORMATS["onnx"].write(self._fitted()))

    def to_svg(self, *, max_depth: int | None = None, node: int = 0) -> str:
        """A picture of the tree from `node` down. A large tree is folded to a readable depth."""
        return self._export("svg", max_depth=max_depth, node=node)

    def to_dot(self, *, max_depth: int | None = None, node: int = 0) -> str:
        """The tree from `node` down, for Graphviz."""
        return self._export("dot", max_depth=max_depth, node=node)

    def _export(self, name: str, **options: Any) -> str:
        return str(FORMATS[name].write(self._fitted(), **options))

    def to_html(self, X: Any = None, y: Any = None, *, title: str | None = None) -> str:
        """A self-contained report. With `X` and `y`, it shows the evaluation on those rows."""
        from gainratio.export.report import to_html

        if (X is None) != (y is None):
            raise GainratioError("to_html needs both X and y to show an evaluation")
        evaluation = None if X is None else self._evaluation(X, y, new_classes=True)
        return to_html(self._fitted(), evaluation, title=title)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `gainratio.load` and the `gainratio` command."""
        from gainratio.io.model_file import save_model

        save_model(self._fitted(), path)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self._shows_itself():
            return super()._repr_html_
        return lambda: self._repr_mimebundle_()["text/html"]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self._shows_itself():
            return super()._repr_mimebundle_(**options)
        bundle = {"text/plain": repr(self)}
        if isinstance(self.model_.predictor, Tree):
            shown = bundle["image/svg+xml"] = self.to_svg()
        else:
            shown = f"<pre>{html.escape(self.to_text())}</pre>"
        return bundle | {"text/html": f'<div style="overflow:auto;max-height:48em">{shown}</div>'}

    def _shows_itself(self) -> bool:
        """Whether a notebook shows the model, and not scikit-learn's diagram of the estimator."""
        return (
            self.__sklearn_is_fitted__()
            and not isinstance(self.model_.predictor, Ensemble)
            and get_config()["display"] == "diagram"
        )
