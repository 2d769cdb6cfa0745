"""A model as an SVG picture that reads from left to right.

It has no ids and no style sheet, which would leak into a notebook, and brings its own
background, so that it reads the same on a dark page.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from gainratio.export.picture.cards import (
    NOTE_SIZE,
    TEXT_SIZE,
    Card,
    Picture,
    Role,
    class_lines,
    picture_of,
)
from gainratio.export.picture.phrases import Phrases
from gainratio.export.picture.style import (
    COLOURS,
    DEEPEST_RISK_TINT,
    FONT,
    RISK_PAINT,
    TEXTURES,
    Paint,
    class_paints,
    shortened,
    showable,
    text_width,
)
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import amount, class_names, counted

INK, MUTED, BORDER, EDGE = "#1b2430", "#566170", "#c3cad4", "#c9d0da"
MARGIN, PADDING, COLUMN_GAP, ROW_GAP, COUSIN_GAP = 20, 10, 44, 10, 20
TITLE_SIZE, SMALL_SIZE, LINE_HEIGHT, BAR_HEIGHT, SWATCH = 16, 12, 17, 7, 11
LEAST_WIDTH, LEAST_BAR, WIDEST_EDGE = 420, 64, 14
LEAST_SCALE = 0.7
"""A narrow page shrinks the picture this far, and then has to scroll."""
TEXT_ROOM, SHALLOW_TEXT_ROOM = 220, 440
LEGEND_CLASSES = len(COLOURS) * len(TEXTURES)

_TEXTURE_STROKES = {
    "striped": 'stroke-width="{height}" stroke-dasharray="1.5 2.5" stroke-dashoffset="1.5"',
    "lined": 'stroke-width="1.5"',
    "dotted": 'stroke-width="2.5" stroke-dasharray="2.5 3"',
}


class Legend(NamedTuple):
    names: list[str]
    short_names: list[str]
    paints: list[Paint]
    by_risk: bool


class Drawing(NamedTuple):
    svg: str
    width: int
    height: int


@dataclass
class Box:
    """A card with its text fitted, and its position."""

    card: Card
    class_lines: list[str]
    x: float = 0
    drop: float = 0
    """How far its middle is below its parent's."""
    middle: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        card = self.card
        rows = len(card.lines) + len(self.class_lines) + bool(card.size) + len(card.notes)
        return 12 + LINE_HEIGHT * rows

    @property
    def text_width(self) -> float:
        card = self.card
        return max(
            *(text_width(f"{it}   {card.share}", SMALL_SIZE) + SWATCH for it in self.class_lines),
            text_width(card.size, SMALL_SIZE) + LEAST_BAR,
            *(text_width(line, TEXT_SIZE) for line in card.lines),
            *(text_width(note, NOTE_SIZE) for note in card.notes),
        )


def to_svg(
    model: Model, *, max_depth: int | None = None, node: int = 0, numbers: bool = False
) -> str:
    """The subtree at `node`, down to `max_depth` tests below it or else as far as is readable.

    For a rule set, `max_depth` is the number of rules to draw. `numbers` puts each node's
    number on its card.
    """
    picture = picture_of(model, max_depth, node)
    if numbers and isinstance(model.predictor, Tree):
        picture = picture.with_node_numbers()
    return drawing(model, picture).svg


def drawing(model: Model, picture: Picture) -> Drawing:
    names = class_names(model.schema), Phrases(model).classes
    classes = Legend(*names, class_paints(model), picture.by_risk)
    boxes = _boxes(picture.cards, classes)
    caption_end = MARGIN + text_width(picture.caption, SMALL_SIZE - 1)
    widest_class = max(text_width(showable(name), SMALL_SIZE) for name in classes.short_names)
    legend_end = MARGIN + SWATCH + 5 + widest_class
    width = round(max(_place_columns(boxes), caption_end, legend_end, LEAST_WIDTH) + MARGIN)
    heading, top = _heading(picture, classes, width - 2 * MARGIN)
    height = round(_place_rows(boxes, top) + MARGIN)
    size_room = max(text_width(box.card.size, SMALL_SIZE) for box in boxes)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="{SMALL_SIZE}" '
        f'style="max-width:100%;min-width:{LEAST_SCALE * width:.0f}px;height:auto" '
        f'xml:space="preserve" role="img" '
        f'aria-label="{escape(showable(f"{picture.title}. {picture.caption}"))}">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        *heading,
        *(_edge(boxes[box.card.parent], box, boxes[0]) for box in boxes[1:]),
        *("".join(_card(box, classes, size_room)) for box in boxes),
        "</svg>\n",
    ]
    return Drawing("\n".join(parts), width, height)


def _boxes(cards: Sequence[Card], classes: Legend) -> list[Box]:
    room = SHALLOW_TEXT_ROOM if max(card.depth for card in cards) < 2 else TEXT_ROOM
    names = classes.short_names
    return [
        Box(card.fitted(room), [] if card.label == NONE else class_lines(names[card.label], room))
        for card in cards
    ]


def _place_columns(boxes: list[Box]) -> float:
    """Make a column for each depth, as wide as its widest card. Returns the right edge."""
    widths = [0] * (1 + max(box.card.depth for box in boxes))
    for box in boxes:
        widths[box.card.depth] = max(widths[box.card.depth], round(box.text_width) + 2 * PADDING)
    starts = np.cumsum([MARGIN, *(width + COLUMN_GAP for width in widths)]).tolist()
    for box in boxes:
        box.x, box.width = starts[box.card.depth], widths[box.card.depth]
    return starts[-1] - COLUMN_GAP


def _place_rows(boxes: list[Box], top: float) -> float:
    """Set each subtree just clear of those above it, with its root amid its children.

    A contour is a subtree's top and bottom in each of its columns. Returns the bottom edge.
    """
    children: list[list[Box]] = [[] for _ in boxes]
    for box in boxes[1:]:
        children[box.card.parent].append(box)
    contours: list[tuple[Floats, Floats]] = []
    for box, own in zip(reversed(boxes), reversed(children), strict=True):
        tops = bottoms = np.empty(0)
        for child in own:
            own_tops, own_bottoms = contours.pop()
            shared = min(len(tops), len(own_tops))
            gaps = np.where(np.arange(shared), COUSIN_GAP, ROW_GAP)
            child.drop = (bottoms[:shared] + gaps - own_tops[:shared]).max(initial=0)
            tops = np.concatenate((tops, own_tops[shared:] + child.drop))
            bottoms = np.concatenate((own_bottoms + child.drop, bottoms[shared:]))
        middle = own[-1].drop / 2 if own else 0
        for child in own:
            child.drop -= middle
        half = box.height / 2
        contours.append((np.append(-half, tops - middle), np.append(half, bottoms - middle)))
    tops, bottoms = contours.pop()
    boxes[0].middle = top - tops.min()
    for box in boxes[1:]:
        box.middle = boxes[box.card.parent].middle + box.drop
    return boxes[0].middle + bottoms.max()


def _heading(picture: Picture, classes: Legend, room: float) -> tuple[list[str], float]:
    """The title, the caption and a key to the classes in the picture; and where they end."""
    title = shortened(picture.title, TITLE_SIZE, room)
    parts = [
        _text(MARGIN, MARGIN + 12, title, INK, f' font-size="{TITLE_SIZE}" font-weight="bold"'),
        _text(MARGIN, MARGIN + 31, picture.caption, MUTED),
    ]
    counts = picture.cards[0].counts
    present = _by_weight(counts)
    x, y = float(MARGIN), MARGIN + 54
    for label in sorted(present[:LEGEND_CLASSES]):
        name = showable(classes.short_names[label])
        width = SWATCH + 5 + text_width(name, SMALL_SIZE)
        if x + width > MARGIN + room:
            x, y = MARGIN, y + LINE_HEIGHT + 2
        parts += [_swatch(x, y, classes.paints[label]), _text(x + SWATCH + 5, y, name, INK)]
        x += width + 12
    if others := len(present[LEGEND_CLASSES:]):
        y += LINE_HEIGHT + 2
        more = counted(others, "smaller class", "smaller classes")
        parts.append(_text(MARGIN, y, f"and {more} in the same colours", MUTED))
    return parts, y + 18


def _edge(parent: Box, child: Box, root: Box) -> str:
    """Draw a branch, as thick as the part of the cases that takes it."""
    start, bend = parent.x + parent.width, child.x - COLUMN_GAP / 2
    part = child.card.counts.sum() / (root.card.counts.sum() or 1)
    dashes = "" if part else ' stroke-dasharray="3 3"'
    return (
        f'<path d="M{start} {parent.middle:.1f}C{bend} {parent.middle:.1f} {bend} '
        f'{child.middle:.1f} {child.x} {child.middle:.1f}" fill="none" stroke="{EDGE}" '
        f'stroke-width="{1.2 + WIDEST_EDGE * part:.1f}"{dashes}/>'
    )


def _card(box: Box, classes: Legend, size_room: float) -> Iterator[str]:
    card, room = box.card, box.width - 2 * PADDING
    yield f'<g transform="translate({box.x} {box.middle - box.height / 2:.1f})">'
    yield f"<title>{_tooltip(box, classes)}</title>"
    frame = f'<rect width="{box.width}" height="{box.height}" rx="6"'
    if card.role in (Role.FOLDED, Role.REST):
        yield f'{frame} x="4" y="4" fill="#eef1f5" stroke="{BORDER}"/>'
    if card.role is Role.LEAF and classes.by_risk:
        yield f'{frame} fill="{RISK_PAINT.tint(DEEPEST_RISK_TINT * card.risk)}" stroke="{MUTED}"/>'
    elif card.role is Role.LEAF:
        paint = classes.paints[card.label]
        yield f'{frame} fill="{paint.tint(0.12)}" stroke="{paint.colour}"/>'
    else:
        dashes = ' stroke-dasharray="4 3"' if card.role is Role.EMPTY else ""
        yield f'{frame} fill="#fff" stroke="{BORDER}"{dashes}/>'
    y = 2
    for line in card.lines:
        y += LINE_HEIGHT
        yield _text(PADDING, y, line, INK, f' font-size="{TEXT_SIZE}" font-weight="bold"')
    ink = INK if card.role is Role.LEAF else MUTED
    for line in box.class_lines:
        y += LINE_HEIGHT
        yield _text(PADDING + SWATCH + 5, y, line, ink)
    if box.class_lines:
        first = y - LINE_HEIGHT * (len(box.class_lines) - 1)
        yield _swatch(PADDING, first, classes.paints[card.label])
        yield _text(PADDING + room, first, card.share, ink, ' text-anchor="end"')
    faint = ink if classes.by_risk else MUTED  # grey is lost on a deep tint
    if card.size:
        y += LINE_HEIGHT
        yield from _mix(card.counts, classes.paints, y - 8, max(LEAST_BAR, room - size_room) - 4)
        yield _text(PADDING + room, y, card.size, faint, ' text-anchor="end"')
    for note in card.notes:
        y += LINE_HEIGHT
        yield _text(PADDING, y, note, faint, f' font-size="{NOTE_SIZE}"')
    yield "</g>"


def _tooltip(box: Box, classes: Legend) -> str:
    """A card's conditions and class mix, with nothing shortened."""
    card = box.card
    labels = _by_weight(card.counts)[:LEGEND_CLASSES]
    mix = [f"{classes.names[label]}: {amount(card.counts[label])}" for label in labels]
    return "\n".join(escape(showable(line)) for line in (card.whole, *mix))


def _by_weight(counts: Floats) -> list[int]:
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()


def _mix(counts: Floats, paints: list[Paint], y: float, room: float) -> Iterator[str]:
    x, widths = float(PADDING), counts * (room / (counts.sum() or 1))
    for label in np.flatnonzero(counts):
        yield _painted(x, y, widths[label], BAR_HEIGHT, paints[label])
        x += widths[label]


def _swatch(x: float, baseline: float, paint: Paint) -> str:
    return _painted(x, baseline - SWATCH + 1, SWATCH, SWATCH, paint)


def _painted(x: float, y: float, width: float, height: float, paint: Paint) -> str:
    shape = (
        f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{paint.colour}"/>'
    )
    if stroke := _TEXTURE_STROKES.get(paint.texture):
        line = f"M{x:.1f} {y + height / 2}h{width:.1f}"
        shape += f'<path d="{line}" stroke="#fff" {stroke.format(height=height)}/>'
    return shape


def _text(x: float, y: float, text: str, ink: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{ink}"{style}>{escape(text)}</text>'
