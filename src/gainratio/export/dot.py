"""A model in Graphviz's DOT language."""

from collections.abc import Iterable

import numpy as np

from gainratio.export.layout import Card, Role, picture_of
from gainratio.export.layout_colours import Paint, class_paints
from gainratio.export.layout_text import wrapped
from gainratio.export.phrases import class_names
from gainratio.model.fitted import Model
from gainratio.model.tree import NONE

FONT_SIZE, TEXT_ROOM, MOST_LINES = 11, 330, 12
TINT = 0.35


def to_dot(model: Model, *, max_depth: int | None = None, node: int = 0) -> str:
    """The same part of the model as `to_svg` draws.

    A condition heads the box that it leads to, as a label on a crowded edge is easily misread.
    """
    picture = picture_of(model, max_depth, node)
    names, paints = class_names(model.schema), class_paints(model)
    font = f"fontname=Arial, fontsize={FONT_SIZE}"
    lines = [
        "digraph model {",
        "  graph [rankdir=LR, ordering=out, splines=line, nodesep=0.15, ranksep=0.7, pad=0.2,",
        f"    {font}, labelloc=t, labeljust=l,",
        f"    label={_label([picture.title, picture.caption], 3 * TEXT_ROOM)}];",
        f'  node [shape=box, width=2.2, {font}, color="#8a94a3"];',
        '  edge [color="#8a94a3", arrowhead=none, tailport=e, headport=w];',
    ]
    for place, card in enumerate(picture.cards):
        verdict = "" if card.label == NONE else names[card.label]
        verdict += card.share and f" ({card.share})"
        figures = " · ".join(filter(None, (verdict, card.size)))
        label = _label(filter(None, (*card.lines, figures, *card.notes)))
        lines.append(f"  n{place} [label={label}, {_style(card, paints)}];")
        if place:
            lines.append(f"  n{card.parent} -> n{place};")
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


def _label(texts: Iterable[str], room: float = TEXT_ROOM) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a quoted label."""
    lines = (line for text in texts for line in wrapped(text, FONT_SIZE, room, MOST_LINES))
    plain = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "".join(f"{line}\\l" for line in plain) + '"'
