"""The figures and rows that the report's templates lay out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gainratio.export.picture.cards import Picture, Role, TreeCards, tree_picture
from gainratio.export.picture.phrases import Phrases
from gainratio.export.picture.svg import drawing
from gainratio.export.report.results import Result
from gainratio.model.evaluation import Band
from gainratio.model.fitted import Model
from gainratio.model.float32 import thresholds_in
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import Tree
from gainratio.model.wording import amount, counted, label_text, listed, value_text
from gainratio.predict.importance import importances

PRINTED_ROWS = 120
"""A tree that ends in more cards is printed with its lightest tests folded."""
PICTURE_WIDTH, PICTURE_HEIGHT = 900, 1150
"""A larger picture would be too small to read on a sheet of A4 or Letter."""
PAPER_WIDTH, LEAST_PAPER_SCALE, MATRIX_CLASSES = 640, 0.62, 26
HEADING_LENGTH, HEADINGS_LENGTH = 14, 56
"""With a longer word in a class's name, or more in all, a matrix's columns are numbered."""
VALUES_ROOM, LISTED_THRESHOLDS = 80, 4


class PaperTree(NamedTuple):
    """The tree for paper and for readers without scripts."""

    picture: Picture
    svg: str
    """Empty if it would not fit a sheet, so that the cards are listed instead."""
    is_whole: bool
    highest_chance: float
    """The highest probability that a leaf gives the class of interest."""


def paper_tree(model: Model, tree: Tree) -> PaperTree:
    tree_cards, limits = TreeCards(model, tree), (PRINTED_ROWS, PRINTED_ROWS)
    picture = tree_picture(tree_cards, 0, *tree_cards.opening(0, limits, limits))
    drawn = drawing(model, picture)
    fits = drawn.width <= PICTURE_WIDTH and drawn.height <= PICTURE_HEIGHT
    is_whole = not any(card.role in (Role.FOLDED, Role.REST) for card in picture.cards)
    return PaperTree(picture, drawn.svg if fits else "", is_whole, tree_cards.highest_chance)


class MatrixLayout(NamedTuple):
    """How a table of classes by classes is made to fit."""

    is_numbered: bool
    is_dense: bool
    width: int
    """An estimate in pixels."""

    @classmethod
    def of(cls, names: Sequence[str], cells: Iterable[str]) -> "MatrixLayout":
        longest_words = [max(map(len, name.split()), default=0) for name in names]
        is_numbered = max(longest_words) > 3 and (
            max(map(len, names)) > HEADING_LENGTH or sum(longest_words) > HEADINGS_LENGTH
        )
        is_dense, cell = len(names) >= 8, max(2, *map(len, cells))
        lengths = [cell if is_numbered else max(cell, word) for word in longest_words]
        character, padding = (7, 8) if is_dense else (9, 26)
        margins = min(170, 45 + character * max(map(len, names))) + 140
        return cls(is_numbered, is_dense, margins + sum(character * n + padding for n in lengths))

    @property
    def paper_scale(self) -> float:
        return round(min(1, PAPER_WIDTH / self.width), 2)

    @property
    def fits_paper(self) -> bool:
        return self.paper_scale >= LEAST_PAPER_SCALE


def confusion_layout(names: Sequence[str], results: Sequence[Result]) -> MatrixLayout | None:
    """One layout for all the confusion matrices, or None if there are too many classes."""
    if len(names) > MATRIX_CLASSES:
        return None
    weights = (weight for result in results for weight in result.evaluation.cells.weights)
    return MatrixLayout.of(names, ["0", *map(amount, weights)])


def segment_rows(
    model: Model, phrases: Phrases, segments: Sequence[Band]
) -> list[tuple[Band, list[str]]]:
    """Each segment with its conditions, a line for each column."""
    predictor = model.predictor
    rules = predictor.with_default if isinstance(predictor, RuleSet) else ()
    by_rule = {rule.number: rule.conditions for rule in rules}

    def lines(number: int | None) -> list[str]:
        if number is None:
            return ["All the others"]
        conditions = predictor.path(number) if isinstance(predictor, Tree) else by_rule[number]
        return phrases.conjunction(conditions, short=True) or ["No rule fits"]

    return [(band, lines(band.number)) for band in segments]


class FormField(NamedTuple):
    number: int
    attribute: Attribute

    @property
    def choices(self) -> list[str]:
        """The values by their codes, or none if the field is typed in."""
        attribute = self.attribute
        return ["no", "yes"] if attribute.is_yes_no else list(map(label_text, attribute.values))

    @property
    def unit(self) -> str:
        """What the label adds to the column's name."""
        unit = str(self.attribute.reading.get("unit", ""))
        if self.attribute.kind is Kind.TIMESTAMP:  # only the reader of text notes a zone
            return "UTC" if "UTC" in self.attribute.note else "UTC if the data had a zone"
        return "with %, or as a share of 1" if unit == "%" else unit


def fields(model: Model) -> list[FormField]:
    """A field for each attribute that the model tests, from the root down or by importance."""
    predictor, attributes = model.predictor, model.schema.attributes
    rank = importances(model)
    if isinstance(predictor, Tree):
        tests = np.flatnonzero(predictor.tests.n_branches)
        rank = np.zeros(len(attributes))
        np.maximum.at(rank, predictor.tests.attribute[tests], predictor.weight[tests])
    used = sorted(predictor.used_attributes, key=lambda at: -rank[at])
    return [FormField(at, attributes[at]) for at in used]


class ColumnRow(NamedTuple):
    name: str
    kind: str
    use: str
    details: list[str]


def columns(model: Model) -> list[ColumnRow]:
    target, used = model.schema.target, set(model.predictor.used_attributes)
    thresholds = _thresholds(model)
    rows = [ColumnRow(target.name, target.kind.value, "target", _details(target, []))]
    for at, attribute in enumerate(model.without_untested_values().schema.attributes):
        use = "used" if at in used else "left out" if attribute.kind is Kind.IGNORED else "not used"
        details = _details(attribute, sorted(thresholds[at]))
        kind = "ordered" if attribute.is_ordered else attribute.kind.value
        rows.append(ColumnRow(attribute.name, kind, use, details))
    return rows


def _details(attribute: Attribute, thresholds: list[float]) -> list[str]:
    details = []
    if attribute.kind is Kind.CATEGORY and attribute.values:
        values = listed([label_text(value) for value in attribute.values], VALUES_ROOM)
        details.append(f"{counted(len(attribute.values), 'value')}: {values}")
    if len(thresholds) > LISTED_THRESHOLDS:
        least, most = (value_text(attribute, thresholds[end]) for end in (0, -1))
        details.append(f"tested at {len(thresholds):,} thresholds, from {least} to {most}")
    elif thresholds:
        details.append(f"tested at {', '.join(value_text(attribute, t) for t in thresholds)}")
    return [*details, attribute.note] if attribute.note else details


def _thresholds(model: Model) -> dict[int, set[float]]:
    """The tested thresholds, by attribute."""
    found: dict[int, set[float]] = defaultdict(set)
    for voter in model.voters:
        for at, threshold in zip(*thresholds_in(voter.predictor), strict=True):
            if np.isfinite(threshold):
                found[int(at)].add(float(threshold))
    return found


def settings(model: Model) -> list[str]:
    """The options that differ from the defaults."""
    return [f"{name} = {value}" for name, value in model.options.changed().items()]
