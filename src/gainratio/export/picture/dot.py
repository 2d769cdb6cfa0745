"""A model in Graphviz's DOT language."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from gainratio.export.picture.cards import Card, Role, picture_of
from gainratio.export.picture.phrases import Phrases, is_right_to_left
from gainratio.export.picture.style import LEFT_TO_RIGHT, Paint, class_paints, text_width, wrapped
from gainratio.model.fitted import Model
from gainratio.model.tree import NONE

FONT_SIZE, TEXT_ROOM = 11, 330
TINT = 0.35
POINTS_AN_INCH, PADDING = 72, 12


def to_dot(model: Model, *, max_depth: int | None = None, node: int = 0) -> str:
    """The same part of the model as `to_svg` draws.

    A condition heads the box that it leads to, as a label on a crowded edge is easily misread.
    """
    picture = picture_of(model, max_depth, node)
    names, paints = Phrases(model).classes, class_paints(model)
    font = f"fontname=Arial, fontsize={FONT_SIZE}"
    lines = [
        "digraph model {",
        "  graph [rankdir=LR, ordering=out, splines=line, nodesep=0.15, ranksep=0.7, pad=0.2,",
        f"    {font}, labelloc=t, labeljust=l,",
        f"    label={_label(_fitted([picture.title, picture.caption], 3 * TEXT_ROOM))}];",
        f'  node [shape=box, {font}, color="#8a94a3"];',
        '  edge [color="#8a94a3", arrowhead=none, tailport=e, headport=w];',
    ]
    texts = [_card_lines(card, names) for card in picture.cards]
    widths: dict[int, float] = defaultdict(float)  # one for each depth, so no edge crosses a box
    for card, own in zip(picture.cards, texts, strict=True):
        widths[card.depth] = max(widths[card.depth], *(text_width(line, FONT_SIZE) for line in own))
    for index, card in enumerate(picture.cards):
        width = (widths[card.depth] + PADDING) / POINTS_AN_INCH
        label, style = _label(texts[index]), _style(card, paints)
        lines.append(f"  n{index} [label={label}, width={width:.2f}, {style}];")
        if index:
            lines.append(f"  n{card.parent} -> n{index};")
    return "\n".join([*lines, "}\n"])


def _card_lines(card: Card, names: list[str]) -> list[str]:
    verdict = "" if card.label == NONE else names[card.label]
    if card.share:
        verdict += f" ({card.share})"
    figures = " · ".join(filter(None, (verdict, card.size)))
    return _fitted(filter(None, (*card.lines, figures, *card.notes)), TEXT_ROOM)


def _fitted(texts: Iterable[str], room: float) -> list[str]:
    """Wrap the texts. Graphviz takes each line's direction from its first letter."""
    lines = (line for text in texts for line in wrapped(text, FONT_SIZE, room))
    return [LEFT_TO_RIGHT + line if is_right_to_left(line) else line for line in lines]


def _style(card: Card, paints: list[Paint]) -> str:
    """Stripe the box with its class mix."""
    if not card.counts.any():
        return "style=dashed"
    # Rounded down, because Graphviz warns of shares that sum to more than 1.
    shares = np.floor(card.counts / card.counts.sum() * 1e4) / 1e4
    stripes = ":".join(f"{paints[c].tint(TINT)};{shares[c]:.4f}" for c in np.flatnonzero(shares))
    style = f'style=striped, fillcolor="{stripes}"'
    if card.role is Role.LEAF:
        return f'{style}, penwidth=2, color="{paints[card.label].colour}"'
    return style if card.role is Role.TEST else f"{style}, peripheries=2"


def _label(lines: list[str]) -> str:
    """Quote a label, in which Graphviz reads both backslash escapes and HTML entities."""
    plain = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "".join(f"{line}\\l" for line in plain) + '"'
