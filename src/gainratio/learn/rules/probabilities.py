"""The class probabilities that a rule answers with."""

import numpy as np

from gainratio.model.arrays import Floats, Ints

PRIOR_CASES = 2
LEAD = 1e-3
"""The least by which a rule's own class is ahead of the others."""


def rule_answers(labels: Ints, decided: Floats, class_weights: Floats) -> Floats:
    """By rule, then class: the shares among the cases that it decides, and a few typical ones.

    The cases that it covers would flatter it, as earlier rules take the easy ones among them.
    """
    answers = decided + PRIOR_CASES * class_weights / class_weights.sum()
    return led_by(labels, answers / answers.sum(axis=1, keepdims=True))


def led_by(labels: Ints, answers: Floats) -> Floats:
    """Each answer moved towards certainty of its label, just as far as puts that class ahead."""
    certain = np.arange(answers.shape[1]) == labels[:, None]
    lead = answers[certain] - np.where(certain, 0, answers).max(axis=1)
    share = ((LEAD - lead).clip(0) / (1 - lead).clip(LEAD))[:, None]
    return (1 - share) * answers + share * certain
