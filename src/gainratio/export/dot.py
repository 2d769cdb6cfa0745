"""A model in Graphviz's DOT language."""

from collections.abc import Iterable

import numpy as np

from gainratio.export.layout import Card, Role, class_figures, picture_of
from gainratio.export.layout_colours import Paint, class_paints
from gainratio.export.layout_text import wrapped
from gainratio.export.phrases import class_names
from gainratio.model.fitted import Model
from gainratio.model.tree import NONE

FONT_SIZE, TEXT_ROOM, MOST_LINES = 11, 330, 12
TINT = 0.45


def to_dot(model: Model, *, max_depth: int | None = None, node: int = 0) -> str:
    """The same part of the model as `to_svg` draws."""
    picture = picture_of(model, max_depth, node)
    names, paints = class_names(model.schema), class_paints(model)
    font = f"fontname=Helvetica, fontsize={FONT_SIZE}"
    lines = [
        "digraph model {",
        f"  graph [rankdir=LR, ordering=out, nodesep=0.15, {font}, labelloc=t, labeljust=l,",
        f"    label={_label([picture.title, picture.caption], 'l', 3 * TEXT_ROOM)}];",
        f'  node [shape=box, {font}, color="#8a94a3"];',
        f'  edge [{font}, color="#8a94a3", arrowsize=0.6];',
    ]
    for place, card in enumerate(picture.cards):
        share, size = class_figures(card)
        verdict = "" if card.label == NONE else f"{names[card.label]} {share}".rstrip()
        texts = [*(card.lines if place == 0 else ()), verdict, size, card.note]
        label = _label(text for text in texts if text)
        lines.append(f"  n{place} [label={label}, {_style(card, paints)}];")
        if place:
            lines.append(f"  n{card.parent} -> n{place} [label={_label(card.lines, 'l')}];")
    return "\n".join([*lines, "}\n"])


def _style(card: Card, paints: list[Paint]) -> str:
    """The box is striped with its class mix."""
    if not card.counts.any():
        return "style=dashed"
    # Rounded down, because Graphviz warns of shares that sum to more than 1.
    shares = np.floor(card.counts / card.counts.sum() * 1e4) / 1e4
    stripes = ":".join(f"{paints[c].tint(TINT)};{shares[c]:.4f}" for c in np.flatnonzero(shares))
    style = f'style=striped, fillcolor="{stripes}"'
    if card.role is Role.LEAF:
        return f'{style}, penwidth=2, color="{paints[card.label].colour}"'
    return style if card.role is Role.TEST else f"{style}, peripheries=2"


def _label(texts: Iterable[str], justify: str = "n", room: float = TEXT_ROOM) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a quoted label."""
    lines = (line for text in texts for line in wrapped(text, FONT_SIZE, room, MOST_LINES))
    plain = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "".join(f"{line}\\{justify}" for line in plain) + '"'
