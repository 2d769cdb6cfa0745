"""What the page's scripts are given: the model, its cards, and how to read what is typed."""

import math
from typing import Any

import numpy as np

from gainratio.export.picture.cards import MAIN_BRANCHES, Card, TreeCards, class_lines
from gainratio.export.picture.phrases import Phrases
from gainratio.export.picture.style import class_paints, showable
from gainratio.model.answers import Answers
from gainratio.model.by_class import ByClass
from gainratio.model.conditions import merged
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Attribute
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import class_names, cutoff_text, percent
from gainratio.parsing import clock, dates, missing, numbers
from gainratio.predict.probabilities import routing_tests

TEXT_ROOM = 178
"""The width of a card's text, as outline.js and model.css set it."""

Record = dict[str, Any]


def script_data(model: Model, phrases: Phrases) -> Record:
    named = zip(class_names(model.schema), phrases.classes, class_paints(model), strict=True)
    attributes = model.schema.attributes
    data: Record = {
        "classes": [
            {"name": showable(name), "lines": class_lines(short, TEXT_ROOM), **paint._asdict()}
            for name, short, paint in named
        ],
        "costs": None if model.decision_costs is None else model.decision_costs.tolist(),
        "cutoff": showable(cutoff_text(model)),
        "tie": TIE,
        "columns": {
            at: _column(attributes[at], phrases.name(at), model.twins.get(at, {}))
            for at in model.predictor.used_attributes
        },
        "grammar": _grammar(),
    }
    if isinstance(model.predictor, RuleSet):
        data["rules"] = list(
            map(_rule, model.answers.rules, model.answers.probabilities[:].tolist())
        )
    else:
        data["trees"] = list(map(_tree, model.voters))
        data["quadrature"] = _quadrature(model)
    if isinstance(model.predictor, Tree):
        data["setByHand"] = list(model.by_hand.labels)
        data["outline"] = _outline(TreeCards(model, model.predictor))
    return data


def _column(attribute: Attribute, short_name: str, twins: dict[float, float]) -> Record:
    record: Record = {
        "name": showable(attribute.name),
        "shortName": showable(short_name),
        "kind": attribute.kind.value,
    }
    if attribute.is_continuous:
        record |= {
            "reading": dict(attribute.reading),
            "takesLocalDay": attribute.takes_local_day,
            "gapNumbers": list(map(_number, missing.gap_numbers(attribute))),
            "twins": list(twins.items()),
        }
    return record


def _quadrature(model: Model) -> list[list[float]]:
    """Gauss and Legendre's points from 0 to 1 with their weights, enough for the longest path."""
    depth = max(voter.tree.depth for voter in model.voters)
    n_points = min(depth, len(model.predictor.used_attributes)) // 2 + 1
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return np.column_stack(((points + 1) / 2, weights / 2)).tolist()


def _grammar() -> Record:
    """The patterns and words by which files are read, for reading.js."""
    return {
        "gaps": sorted(missing.ALWAYS),
        "usualGaps": sorted(missing.USUAL),
        "number": numbers.NUMBER,
        "thousands": numbers.THOUSANDS,
        "negative": numbers.NEGATIVE,
        "flagged": numbers.FLAGGED,
        # To JavaScript, only ASCII has letters that are not \W.
        "date": dates.DATE.replace(r"[^\W\d]", r"\p{L}"),
        "respellings": dates.RESPELLINGS,
        "months": dates.MONTH_NUMBERS,
        "firstYear": dates.FIRST_YEAR,
        "oldLastSureYear": dates.OLD_LAST_SURE_YEAR,
        "clock": clock.CLOCK,
        "clockZone": clock.ZONE,
        "inUnits": clock.IN_UNITS,
        "unitSeconds": clock.UNIT_SECONDS,
    }


def _number(value: float | None) -> float | str | None:
    """A number for JSON, which has no NaN or infinity, in a form that `Number` reads."""
    if value is None or math.isnan(value):
        return None
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return int(value) if value == int(value) and abs(value) < 1e15 else value


def _numbers(values: Floats) -> list[float | str | None]:
    return [_number(value) for value in values.ravel().tolist()]


def _by_class(table: ByClass) -> Record:
    start, label = table.start.tolist(), table.label.tolist()
    return {"start": start, "label": label, "value": _numbers(table.value)}


def _tree(answers: Answers) -> Record:
    tree, tests = answers.tree, routing_tests(answers.tree)
    return {
        "vote": answers.vote,
        "isSmoothed": bool(tree.smoothing),
        "hasClassWeights": answers.class_factors is not None,
        "attribute": tests.attribute.tolist(),
        "firstChild": tests.first_child.tolist(),
        "nBranches": tests.n_branches.tolist(),
        "threshold": _numbers(tests.threshold),
        "unknownBranch": tests.unknown_branch.tolist(),
        "groupStart": tests.group_start.tolist(),
        "groupBranch": tests.group_branch.tolist(),
        "softBounds": [] if tree.soft_bounds is None else _numbers(tree.soft_bounds),
        "counts": _by_class(tree.counts),
        "answers": _by_class(answers.probabilities.only(tests.attribute == NONE)),
    }


def _rule(rule: Rule, probabilities: list[float]) -> Record:
    conditions = [
        {
            "attribute": condition.attribute,
            "above": _number(condition.above),
            "upTo": _number(condition.up_to),
            "values": condition.values,
            "orUnknown": condition.or_unknown,
        }
        for condition in merged(rule.conditions)
    ]
    return {
        "number": rule.number,
        "label": rule.label,
        "conditions": conditions,
        "confidence": percent(1 - rule.error),
        "probabilities": probabilities,
    }


def _outline(tree_cards: TreeCards) -> Record:
    """Every card, depth first, and one for the minor branches of each wide test."""
    tree = tree_cards.tree
    cards = list(tree_cards.cards(0, range(tree.size)))
    by_node = {card.node: card for card in cards}
    wide_tests = np.flatnonzero(tree.tests.n_branches > MAIN_BRANCHES).tolist()
    minor = [sorted(nodes) for nodes in map(tree_cards.minor_children, wide_tests) if nodes]
    # The page counts the folded leaves on a card's knob, and so needs no note of them.
    rests = [tree_cards.rest_card(by_node[each[0]], each)._replace(notes=()) for each in minor]
    wordings: dict[tuple[str, ...], Record] = {}
    for card in cards:
        if (key := (card.whole, *card.notes)) not in wordings:
            wordings[key] = _wording(card)
    places = {key: number for number, key in enumerate(wordings)}
    return {
        "node": [card.node for card in cards],
        "parent": [card.parent for card in cards],
        "label": [card.label for card in cards],
        "leaves": [tree_cards.leaves_below[card.node] for card in cards],
        "share": [card.share for card in cards],
        "size": [card.size for card in cards],
        "risk": [round(float(card.risk), 3) for card in cards],
        "wording": [places[card.whole, *card.notes] for card in cards],
        "wordings": list(wordings.values()),
        "rests": [
            {"nodes": nodes, "size": card.size, **_wording(card)}
            for nodes, card in zip(minor, rests, strict=True)
        ],
    }


def _wording(card: Card) -> Record:
    fitted = card.fitted(TEXT_ROOM)
    record = {"text": showable(card.whole), "lines": fitted.lines, "notes": fitted.notes}
    if card.condition is None:
        return record
    return record | {"attribute": card.condition.attribute, "values": card.condition.values}
