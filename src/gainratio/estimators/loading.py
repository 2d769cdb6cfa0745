"""From a model file to a fitted estimator."""

import os
from dataclasses import asdict

from gainratio.data.costs import costs_by_name
from gainratio.estimators.classifier import Classifier
from gainratio.estimators.rules import C45RulesClassifier
from gainratio.estimators.trees import (
    BoostedC45Classifier,
    C45Classifier,
    CompactTreeClassifier,
    ID3Classifier,
)
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Kind
from gainratio.model.tree import Tree

_ESTIMATORS: dict[type, list[type[Classifier]]] = {
    Tree: [C45Classifier, ID3Classifier, CompactTreeClassifier],
    RuleSet: [C45RulesClassifier],
    Ensemble: [BoostedC45Classifier],
}
"""By the kind of predictor. The first takes a model whose algorithm none of them has."""


def load(path: str | os.PathLike[str]) -> Classifier:
    """Open a model that an estimator or a command saved. Nothing in the file is executed."""
    model = load_model(path)
    suited = _ESTIMATORS[type(model.predictor)]
    estimator = next((e for e in suited if e._algorithm == model.options.algorithm), suited[0])()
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
