"""The rule by which `train` and `cv` learn a risk tree in place of C4.5, if neither is named."""

from typing import TYPE_CHECKING

import numpy as np

from gainratio.errors import Message
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import OptionSetting
from gainratio.model.wording import class_names, percent

if TYPE_CHECKING:
    from gainratio.learn.train import Training

RARE_SHARE, LEAST_RARE_CASES = 0.2, 50


def has_rare_class(class_weights: Floats) -> bool:
    """Whether the cases outside the commonest class are few among all, yet enough to learn from."""
    rest = class_weights.sum() - class_weights.max()
    return bool(LEAST_RARE_CASES <= rest <= RARE_SHARE * class_weights.sum() * (1 + TIE))


def choose(c45: "Training", risk: "Training") -> tuple["Training", list[str]]:
    """The training to go on with, and the notice that is due if it is the risk tree's."""
    weights = c45.cases.class_weights()
    if has_rare_class(weights):
        commonest = class_names(c45.cases.schema)[int(weights.argmax())]
        reason = f"{percent(weights.max() / weights.sum())} of rows are {commonest}"
    elif np.count_nonzero(weights) > 1 and c45.learned.n_leaves == 1 < risk.learned.n_leaves:
        reason = "C4.5 ends as a lone leaf"
    else:
        return c45, []
    instead = OptionSetting("algorithm", c45.options.algorithm)
    return risk, [Message(f"{reason}, so a risk tree is used (", instead, " keeps C4.5)")]
