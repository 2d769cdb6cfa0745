"""The `cv` parameter of the estimators that cross-validate as they learn."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from gainratio.data.tables import as_table
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.estimators.classifier import Classifier
from gainratio.model.arrays import Flags

if TYPE_CHECKING:
    from gainratio.learn.inner_folds import Cv


class FoldingClassifier(Classifier):
    cv: Any

    def _inner_folds(self, X: Any, y: Any, sample_weight: Any, counted: Flags) -> "Cv":
        if self.cv is None or (isinstance(self.cv, Integral) and int(self.cv) >= 2):
            return None if self.cv is None else int(self.cv)
        from sklearn.model_selection import check_cv

        from gainratio.learn.inner_folds import Fold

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
