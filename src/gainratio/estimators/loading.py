"""From a model file to a fitted estimator."""

import os
from dataclasses import asdict

from gainratio.data.costs import costs_by_name
from gainratio.estimators import algorithms
from gainratio.estimators.classifier import Classifier
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model
from gainratio.model.options import ALGORITHMS
from gainratio.model.schema import Kind


def load(path: str | os.PathLike[str]) -> Classifier:
    """Open a model that an estimator or a command saved. Nothing in the file is executed."""
    model = load_model(path)
    estimator = getattr(algorithms, ALGORITHMS[model.options.algorithm].estimator)()
    settings = asdict(model.options) | {"categorical_features": _coded_columns(model) or None}
    if model.costs is not None:
        settings["costs"] = costs_by_name(model.schema, model.costs)
    known = settings.keys() & estimator.get_params().keys()
    estimator.set_params(**{name: settings[name] for name in known})
    return estimator._adopt(model)


def _coded_columns(model: Model) -> list[str]:
    """The categories that a refit would otherwise take for numbers."""
    return [
        attribute.name
        for attribute in model.schema.attributes
        if attribute.kind is Kind.CATEGORY and not all(isinstance(v, str) for v in attribute.values)
    ]
