"""The estimators' side of a table on Dask. Dask is imported only once such a table arrives."""

from copy import copy
from typing import TYPE_CHECKING, Any

from gainratio._runtime.threads import Workers
from gainratio.data.costs import cost_matrix
from gainratio.model.fitted import Model

if TYPE_CHECKING:
    from gainratio.estimators.base import Learner


def is_on_dask(table: object) -> bool:
    return type(table).__module__.startswith(("dask.dataframe", "dask.array"))


def learn(
    estimator: "Learner", table: tuple[Any, Any, Any], validation: object, target_name: str
) -> Model:
    """Learn on the current cluster. `table` is X, y and weights."""
    from gainratio.cluster.connection import on_current_cluster
    from gainratio.cluster.frames import training_partitions
    from gainratio.cluster.training import require_supported, train, unsupported

    options = estimator._options()
    require_supported(options)
    if not hasattr(table[1], "iloc"):  # an array's name is only its key in the graph
        target_name = "class"
    if validation is not None:
        raise unsupported("validation")
    with on_current_cluster():
        parts = training_partitions(
            *table,
            estimator.categorical_features,
            estimator.numeric_features,
            estimator.ordered_features,
            target_name,
        )
        costs = cost_matrix(parts.overview.schema, estimator.costs)
        return train(parts, options, Workers(estimator.n_jobs), costs)


def predict(estimator: "Learner", X: Any, *, probabilities: bool) -> Any:
    from gainratio.cluster.frames import lazy_classes, lazy_probabilities

    # A copy, lest a later fit change the answers; and Dask's own threads already fill the cores.
    fixed = copy(estimator)
    fixed.n_jobs = estimator.n_jobs or 1
    if probabilities:
        return lazy_probabilities(X, fixed.predict_proba, fixed.classes_)
    return lazy_classes(X, fixed.predict, fixed.classes_)
