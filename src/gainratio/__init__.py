"""Quinlan's ID3 and C4.5 for today's Python."""

from gainratio.errors import GainratioError, GainratioWarning
from gainratio.version import __version__

# Each name is imported when first used: scikit-learn alone takes seconds, and no command needs it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gainratio.estimators.algorithms import (
        BoostedC45Classifier,
        C45Classifier,
        C45RulesClassifier,
        CompactTreeClassifier,
        ID3Classifier,
        RiskTreeClassifier,
        load,
    )
    from gainratio.estimators.steps import steps
    from gainratio.io.read import read_table
    from gainratio.measures import (
        conditional_entropy,
        entropy,
        gain_ratio,
        information_gain,
        split_information,
    )
    from gainratio.predict.consult import Consultation

__all__ = [
    "BoostedC45Classifier",
    "C45Classifier",
    "C45RulesClassifier",
    "CompactTreeClassifier",
    "Consultation",
    "GainratioError",
    "GainratioWarning",
    "ID3Classifier",
    "RiskTreeClassifier",
    "__version__",
    "conditional_entropy",
    "entropy",
    "gain_ratio",
    "information_gain",
    "load",
    "read_table",
    "split_information",
    "steps",
]

_HOMES = {
    "BoostedC45Classifier": "estimators.algorithms",
    "C45Classifier": "estimators.algorithms",
    "C45RulesClassifier": "estimators.algorithms",
    "CompactTreeClassifier": "estimators.algorithms",
    "Consultation": "predict.consult",
    "ID3Classifier": "estimators.algorithms",
    "RiskTreeClassifier": "estimators.algorithms",
    "conditional_entropy": "measures",
    "entropy": "measures",
    "gain_ratio": "measures",
    "information_gain": "measures",
    "load": "estimators.algorithms",
    "read_table": "io.read",
    "split_information": "measures",
    "steps": "estimators.steps",
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one that this provides

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gainratio' has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = getattr(import_module(f"gainratio.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
