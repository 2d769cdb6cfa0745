"""How classes are told apart. A class is always named too, so colour is never the only clue."""

from typing import NamedTuple

import numpy as np

from gainratio.model.fitted import Model

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e0d224", "#555555")
"""Okabe and Ito's, which stay distinct with any colour blindness; its yellow is darkened."""
TEXTURES = ("plain", "striped", "lined", "dotted")


class Paint(NamedTuple):
    colour: str
    texture: str

    def tint(self, strength: float) -> str:
        """The colour mixed with white."""
        channels = bytes.fromhex(self.colour[1:])
        return "#" + bytes(round(255 - (255 - value) * strength) for value in channels).hex()


def class_paints(model: Model) -> list[Paint]:
    """The largest classes get the plain colours. Past 32 classes, paints are used again."""
    order = np.argsort(-np.asarray(model.class_weights), kind="stable")
    turns = (divmod(rank, len(COLOURS)) for rank in np.argsort(order).tolist())
    return [Paint(COLOURS[colour], TEXTURES[turn % len(TEXTURES)]) for turn, colour in turns]
