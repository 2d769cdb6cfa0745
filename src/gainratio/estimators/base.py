"""Fitting and predicting, as all the estimators do it."""

import re
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import check_random_state

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Rows
from gainratio.data.categories import codes_of, in_order
from gainratio.data.columns import Coded, as_label
from gainratio.data.costs import cost_matrix
from gainratio.data.encode import encode_cases, rows_to_predict, training_cases
from gainratio.data.groups import group_codes, set_apart
from gainratio.data.infer import BYTES_LABELS
from gainratio.data.leaks import with_leak_notes
from gainratio.data.mismatches import Mismatches
from gainratio.data.orders import Orders, orders_of, with_orders
from gainratio.data.tables import as_table, chosen_indices, default_name
from gainratio.data.weights import case_weights, repeats_or_relative
from gainratio.errors import GainratioError
from gainratio.estimators import notices, on_dask
from gainratio.io.text_columns import read_as_in_file
from gainratio.model.fitted import Model
from gainratio.model.numeric import Flags, Floats
from gainratio.model.options import OPTIONS, Options

if TYPE_CHECKING:
    from gainratio.learn.folds import Fold
    from gainratio.learn.train import Training
from gainratio.predict.importance import importances
from gainratio.predict.probabilities import predicted_classes, probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters of every estimator. Each one that is named as an option is passed on."""

    _algorithm: ClassVar[str]

    # Asked for by default, since folds that quietly ignored a search's groups would leak.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    max_depth: int | None = None
    positive: Any = None
    min_recall: float | None = None
    group: str | int | None = None
    time: str | int | None = None
    costs: Any = None
    categorical_features: Any = None
    numeric_features: Any = None
    ordered_features: Any = None
    n_jobs: int | None = None
    random_state: Any = Options.random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        validation: tuple[Any, ...] | None = None,
        groups: Any = None,
    ) -> Self:
        """Learn from a table as it is: text, categories, booleans, dates and gaps.

        Whole weights count as repeats, and any others are scaled to a mean of 1. `validation` is
        `(X, y)` or `(X, y, sample_weight)`, the rows that `pruning="reduced_error"` judges by.
        `groups` has a label for each row, such as its patient, and no inner fold divides a group.
        """
        y = _one_column(y)
        if on_dask.is_on_dask(X):  # a cluster makes no folds, so it needs no groups
            model = on_dask.learn(self, (X, y, sample_weight), validation, _name_of(y))
            notices.about_columns(model.schema)
        else:
            model = self._training(X, y, sample_weight, validation, groups).model()
        return self._adopt(model, getattr(y, "dtype", None))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, in the labels' own type. Columns are matched by name."""
        model = self._fitted()
        if on_dask.is_on_dask(X):
            return on_dask.predict(self, X, probabilities=False)
        return self._labels.take(predicted_classes(model, self._rows(X), Workers(self.n_jobs)))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's class probabilities, in the order of `classes_`."""
        model = self._fitted()
        if on_dask.is_on_dask(X):
            return on_dask.predict(self, X, probabilities=True)
        answers = probabilities(model, self._rows(X), Workers(self.n_jobs))
        return answers if self._sorting is None else answers[:, self._sorting]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted, by their weights."""
        if self._fitted().schema.target.reading != BYTES_LABELS:
            return float(super().score(X, y, sample_weight))
        from sklearn.metrics import accuracy_score  # which refuses bytes

        true, predicted = (list(map(as_label, np.ravel(it))) for it in (y, self.predict(X)))
        return float(accuracy_score(true, predicted, sample_weight=sample_weight))

    @property
    def feature_importances_(self) -> Floats:
        """One for each column. They sum to 1, or are all 0 if the model tests nothing."""
        return importances(self._fitted())

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _options(self) -> Options:
        given = {name: value for name, value in vars(self).items() if name in OPTIONS}
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            given["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        if self._has_own_folds():
            del given["cv"]
        return Options.of(self._algorithm, **given)

    def _has_own_folds(self) -> bool:
        return not isinstance(getattr(self, "cv", None), Integral | None)

    def _training(
        self, X: Any, y: Any, sample_weight: Any, validation: Any, groups: Any = None
    ) -> "Training":
        """The arguments of `fit` and the parameters, as the training pipeline takes them."""
        from gainratio.learn.train import Training

        options, workers, y = self._options(), Workers(self.n_jobs), _one_column(y)
        cases = with_leak_notes(self._cases(options, X, y, sample_weight, groups))
        notices.about_columns(cases.schema)
        held_out = None if validation is None else _held_out(cases, options, validation)
        folds = None
        if self._has_own_folds():
            folds = _folds(vars(self)["cv"], cases, _kept_rows(X, sample_weight), y)
        costs = cost_matrix(cases.schema, self.costs)
        return Training(cases, options, workers, held_out, costs, folds)

    def _cases(self, options: Options, X: Any, y: Any, sample_weight: Any, groups: Any) -> Cases:
        """The rows of a training table, with the schema that its columns suggest."""
        categorical, numeric = self.categorical_features, self.numeric_features
        orders: Orders = {}
        if self.ordered_features is not None:
            orders = orders_of(self.ordered_features, _column_names(X))
            categorical = [*chosen_indices(categorical, _column_names(X)), *orders]
        if apart := _columns_set_apart(options, X):  # neither may be left out as an id
            names, table = _column_names(X), as_table(X)
            if "group" in apart:
                categorical = [*chosen_indices(categorical, names), apart["group"]]
            if "time" in apart and not isinstance(table.read(names.index(apart["time"])), Coded):
                numeric = [*chosen_indices(numeric, names), apart["time"]]
        cases = training_cases(
            X,
            _one_column(y),
            sample_weight,
            categorical=categorical,
            numeric=numeric,
            target_name=_name_of(y),
            workers=Workers(self.n_jobs),
            read_text=read_as_in_file,
        )
        for option, name in apart.items():
            cases = set_apart(cases, option, name)
        cases = with_orders(cases, orders)
        if sample_weight is not None:
            cases = _weighed(cases)
        if groups is not None and cases.groups is None:
            kept = _kept_rows(X, sample_weight)
            cases = replace(cases, groups=group_codes(groups, len(kept))[kept])
        return cases

    def _adopt(self, model: Model, label_type: Any = None) -> Self:
        """Become fitted, with this model."""
        schema = model.schema
        if not (isinstance(label_type, np.dtype) and label_type.kind in "biufUS"):
            exact = all(not isinstance(c, str) and abs(c) < 2**63 for c in schema.classes)
            label_type = None if exact else object
        self.model_: Model = model
        # A names file declares classes in any order, but scorers assume that they are sorted.
        classes = in_order(schema.classes)
        own = _as_bytes if schema.target.reading == BYTES_LABELS else tuple
        self.classes_ = np.array(own(classes), label_type)
        self._labels = np.array(own(schema.classes), label_type)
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
        rows = self._matched(X, mismatches := Mismatches())
        notices.about_values(mismatches)
        return rows

    def _matched(self, X: Any, mismatches: Mismatches) -> Rows:
        model, table = self._fitted(), as_table(X)
        used = model.predictor.used_attributes
        rows = rows_to_predict(model.schema, table, used, Workers(self.n_jobs), mismatches)
        notices.about_matching(model.schema, table)
        return rows


def _as_bytes(labels: tuple[Any, ...]) -> tuple[bytes, ...]:
    """Turn labels back into bytes. Those that were not UTF-8 are held as escapes."""
    escape = re.compile(rb"\\x([89a-f][0-9a-f])")
    return tuple(escape.sub(lambda it: bytes([int(it[1], 16)]), each.encode()) for each in labels)


def _name_of(labels: Any) -> str:
    name = getattr(labels, "name", None)
    return name if isinstance(name, str) and name else "class"


def _held_out(cases: Cases, options: Options, validation: Any) -> Cases:
    if options.pruning != "reduced_error":
        raise GainratioError("validation is used only with pruning='reduced_error'")
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise GainratioError("validation must be (X, y) or (X, y, sample_weight)")
    table, labels, *weights = validation
    return _weighed(encode_cases(cases.schema, table, _one_column(labels), *weights))


def _weighed(cases: Cases) -> Cases:
    return replace(cases, weights=repeats_or_relative(cases.weights))


def _column_names(X: Any) -> list[str]:
    table = as_table(X)
    return table.names or [default_name(index) for index in range(table.n_columns)]


def _columns_set_apart(options: Options, X: Any) -> dict[str, str]:
    """The name of the column that each of `group` and `time` stands for, if it is given."""
    found = {}
    for option in "group", "time":
        if (column := getattr(options, option)) is not None:
            names = _column_names(X)
            [index] = chosen_indices([column], names)
            found[option] = names[index]
    return found


def _kept_rows(X: Any, sample_weight: Any) -> Flags:
    return case_weights(sample_weight, as_table(X).n_rows) > 0


def _folds(cv: Any, cases: Cases, kept: Flags, y: Any) -> list["Fold"]:
    """The splits of a scikit-learn splitter, among the rows that have a weight."""
    from sklearn.model_selection import check_cv

    from gainratio.learn.folds import Fold

    n_rows, groups = len(kept), None
    if cases.groups is not None:
        groups = np.full(n_rows, cases.groups[0])
        groups[kept] = cases.groups

    def marks(rows: Any) -> Floats:
        marked = np.zeros(n_rows)
        marked[rows] = 1
        return marked[kept]

    try:
        splits = check_cv(cv).split(np.empty((n_rows, 0)), np.ravel(y), groups)
        return [Fold(marks(train), marks(test)) for train, test in splits]
    except (ValueError, TypeError, IndexError) as error:
        hint = ""
        if groups is None and "groups" in str(error):
            hint = (
                " Give fit the groups. A search hands them on only with metadata routing, "
                "so without it, name their column with `group`."
            )
        raise GainratioError(f"cv cannot divide these rows: {error}{hint}") from None


def _one_column(labels: Any) -> Any:
    if labels is None:
        raise GainratioError("fit requires y to be passed, but the target y is None")
    if getattr(labels, "shape", ())[1:] != (1,) or on_dask.is_on_dask(labels):
        return labels
    message = "A column-vector y was passed when a 1d array was expected; its one column is used"
    notices.warn(message, DataConversionWarning)
    return as_table(labels).column_at(0)
