"""The compact tree estimator."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.model_selection import check_cv

from gainratio.data.tables import as_table
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.estimators.trees import TreeClassifier
from gainratio.model.arrays import Flags

if TYPE_CHECKING:
    from gainratio.learn.compact import Fold


class CompactTreeClassifier(TreeClassifier):
    """A small, accurate tree with nothing to tune.

    Every test has two branches, and where a column's gaps say something about the class, they get
    a branch. The tree is grown in full, and pruned as hard as cross-validation says it can be.

    Parameters
    ----------
    max_leaves : int, default=None
        Asks for the most accurate tree with at most this many leaves. By default a tree is larger
        only where that makes it clearly more accurate.
    max_depth : int, default=None
        The most tests on a path.
    cv : int, cross-validation splitter or list of (train, test), default=None
        The inner folds that judge each size. By default 5, or one fifth of the rows above 10,000.
    costs, categorical_features, class_weight, n_jobs
        As for `C45Classifier`.
    random_state : int, RandomState or None, default=0
        The seed of the inner folds.

    Attributes
    ----------
    size_curve_ : dict
        The cross-validated error for each number of leaves that was tried.
    classes_, feature_importances_, n_features_in_, feature_names_in_, model_
        As for `C45Classifier`.
    """

    _algorithm = "compact"
    cv: Any

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        cv: Any = None,
        costs: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @property
    def size_curve_(self) -> dict[int, float]:
        return dict(self._fitted().size_curve)

    def _inner_folds(
        self, X: Any, y: Any, sample_weight: Any, counted: Flags
    ) -> "int | list[Fold] | None":
        from gainratio.learn.compact import Fold

        if self.cv is None or (isinstance(self.cv, Integral) and int(self.cv) >= 2):
            return self.cv and int(self.cv)
        n_rows = as_table(X).n_rows
        kept = np.flatnonzero(case_weights(sample_weight, n_rows))[counted]

        def marks(rows: Any) -> Any:
            marked = np.zeros(n_rows)
            marked[rows] = 1
            return marked[kept]

        try:
            splits = check_cv(self.cv).split(np.empty((n_rows, 0)), np.ravel(y))
            folds = [Fold(marks(train), marks(test)) for train, test in splits]
        except (ValueError, TypeError, IndexError) as error:
            raise GainratioError(f"cv cannot divide these rows: {error}") from None
        if not (usable := [fold for fold in folds if fold.grown.any() and fold.held_out.any()]):
            raise GainratioError("cv has no fold with rows both to learn from and to judge by")
        return usable
