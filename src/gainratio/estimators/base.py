"""Fitting and predicting, as all the estimators do it."""

import warnings
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import check_random_state

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Rows
from gainratio.data.categories import codes_of, in_order
from gainratio.data.costs import cost_matrix
from gainratio.data.encode import encode_cases, rows_to_predict, training_cases
from gainratio.data.tables import as_table
from gainratio.data.weights import with_class_weight
from gainratio.errors import GainratioError
from gainratio.estimators import notices, on_dask
from gainratio.model.fitted import Model
from gainratio.model.numeric import Flags, Floats
from gainratio.model.options import Algorithm, Options
from gainratio.predict.importance import importances
from gainratio.predict.probabilities import decide, probabilities

_OPTION_NAMES = frozenset(setting.name for setting in fields(Options))


class Learner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its algorithm, and each parameter named as in `Options` is passed on."""

    _algorithm: ClassVar[Algorithm]
    _fixed_options: ClassVar[dict[str, Any]] = {}

    categorical_features: Any
    class_weight: Any = None
    costs: Any = None
    n_jobs: int | None
    random_state: Any

    model_: Model
    classes_: NDArray[Any]
    n_features_in_: int
    feature_names_in_: NDArray[Any]

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, ...] | None = None
    ) -> Self:
        """Learn from a table as it is: text, categories, booleans, dates and gaps.

        A weight counts as that many repeats of its row. `validation` is `(X, y)` or
        `(X, y, sample_weight)`, the rows that `pruning="reduced_error"` judges subtrees by.
        """
        options, workers, y = self._options(), Workers(self.n_jobs), _one_column(y)
        name = getattr(y, "name", None)
        name = name if isinstance(name, str) and name else "class"
        categorical = () if self.categorical_features is None else self.categorical_features
        if on_dask.is_on_dask(X):
            table = X, y, sample_weight
            model, n_rows = on_dask.learn(self, options, table, validation, categorical, name)
            notices.about_columns(model.schema, X, self.categorical_features)
            notices.about_weights(model, n_rows)
            return self._adopt(model, y.dtype)
        cases = training_cases(
            X, y, sample_weight, categorical=categorical, target_name=name, workers=workers
        )
        notices.about_columns(cases.schema, X, self.categorical_features)
        classes, cases = cases.classes, with_class_weight(cases, self.class_weight)
        cv = self._inner_folds(X, y, sample_weight, (cases.class_weights() > 0)[classes])
        held_out = None if validation is None else self._held_out(cases, options, validation)
        model = self._learn(cases, options, workers, held_out, cv)
        notices.about_weights(model, cases.n_rows)
        return self._adopt(model, getattr(y, "dtype", None))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, in the labels' own type. Columns are matched by name."""
        model = self._fitted()
        if on_dask.is_on_dask(X):
            return on_dask.predict(self, X, probabilities=False)
        answers = probabilities(model.predictor, self._rows(X), Workers(self.n_jobs))
        return self._labels.take(decide(answers, model.costs))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's class probabilities, in the order of `classes_`."""
        model = self._fitted()
        if on_dask.is_on_dask(X):
            return on_dask.predict(self, X, probabilities=True)
        answers = probabilities(model.predictor, self._rows(X), Workers(self.n_jobs))
        return answers if self._sorting is None else answers[:, self._sorting]

    @property
    def feature_importances_(self) -> Floats:
        """One for each column. They sum to 1, or are all 0 if the model tests nothing."""
        return importances(self._fitted())

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _options(self) -> Options:
        settings = {name: value for name, value in vars(self).items() if name in _OPTION_NAMES}
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        return Options(self._algorithm, **self._fixed_options, **settings)

    def _inner_folds(self, X: Any, y: Any, sample_weight: Any, counted: Flags) -> Any:
        """`counted` marks, among the rows with a weight, those whose class has one too."""
        return None

    def _learn(
        self, cases: Cases, options: Options, workers: Workers, validation: Cases | None, cv: Any
    ) -> Model:
        from gainratio.learn.train import train

        costs = cost_matrix(cases.schema, self.costs)
        return train(cases, options, workers, validation=validation, costs=costs, cv=cv)

    def _held_out(self, cases: Cases, options: Options, validation: Any) -> Cases:
        if options.pruning != "reduced_error":
            raise GainratioError("validation is used only with pruning='reduced_error'")
        if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
            raise GainratioError("validation must be (X, y) or (X, y, sample_weight)")
        table, labels, *weights = validation
        held_out = encode_cases(cases.schema, table, _one_column(labels), *weights)
        return with_class_weight(held_out, self.class_weight)

    def _adopt(self, model: Model, label_type: Any = None) -> Self:
        """Become fitted, with this model."""
        schema = model.schema
        if not (isinstance(label_type, np.dtype) and label_type.kind in "biufU"):
            exact = all(not isinstance(c, str) and abs(c) < 2**63 for c in schema.classes)
            label_type = None if exact else object
        self.model_ = model
        # A names file declares classes in any order, but scorers assume that they are sorted.
        classes = in_order(schema.classes)
        self.classes_ = np.array(classes, label_type)
        self._labels = np.array(schema.classes, label_type)
        self._sorting = None if classes == schema.classes else codes_of(schema.target, classes)
        self.n_features_in_ = len(schema.attributes)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array([a.name for a in schema.attributes], object)
        return self

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.model_

    def _rows(self, X: Any) -> Rows:
        model, table = self._fitted(), as_table(X)
        used = model.predictor.used_attributes
        rows = rows_to_predict(model.schema, table, used, Workers(self.n_jobs))
        notices.about_matching(model.schema, table)
        notices.about_values(rows, table, used)
        return rows


def _one_column(labels: Any) -> Any:
    if labels is None:
        raise GainratioError("fit requires y to be passed, but the target y is None")
    if getattr(labels, "shape", ())[1:] != (1,) or on_dask.is_on_dask(labels):
        return labels
    message = "A column-vector y was passed when a 1d array was expected; its one column is used"
    warnings.warn(message, DataConversionWarning, stacklevel=3)
    return as_table(labels).column_at(0)
