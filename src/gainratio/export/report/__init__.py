"""A report on a model: one page that needs no network and holds no training rows."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

import gainratio.export.report.sections as sections
from gainratio.export.picture.cards import (
    MAIN_BRANCHES,
    Card,
    TreeCards,
    conjunction_lines,
    model_title,
)
from gainratio.export.picture.style import class_paints, showable
from gainratio.export.picture.svg import to_svg
from gainratio.model import wording
from gainratio.model.answers import Answers
from gainratio.model.by_class import ByClass
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import ALGORITHMS
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Kind
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import class_names
from gainratio.parsing.missing import gap_numbers
from gainratio.predict.evaluation import Evaluation
from gainratio.predict.importance import ranked_importances
from gainratio.predict.probabilities import routing_tests
from gainratio.version import __version__

if TYPE_CHECKING:
    from jinja2 import Template

STYLES = ("page.css", "model.css")
SCRIPTS = {
    "tree": ("outline.js", "viewport.js", "cards.js", "tree.js", "search.js"),
    "rules": ("rules.js",),
    "boosted": (),
}
TEXT_ROOM = 178
"""The width of a card's text, as outline.js and model.css set it."""

Record = dict[str, Any]


def page_data(model: Model) -> Record:
    named = zip(class_names(model.schema), class_paints(model), strict=True)
    data: Record = {
        "classes": [{"name": showable(name), **paint._asdict()} for name, paint in named],
        "costs": None if model.decision_costs is None else model.decision_costs.tolist(),
        "tie": TIE,
        "twins": {at: list(twins.items()) for at, twins in model.twins.items()},
        "gapNumbers": {
            at: [_number(number) for number in gap_numbers(attribute)]
            for at, attribute in enumerate(model.schema.attributes)
            if attribute.kind is Kind.NUMBER
        },
    }
    if isinstance(model.predictor, RuleSet):
        data["rules"] = list(
            map(_rule, model.answers.rules, model.answers.probabilities[:].tolist())
        )
    else:
        data["trees"] = list(map(_tree, model.voters))
    if isinstance(model.predictor, Tree):
        data["outline"] = _outline(TreeCards(model, model.predictor))
    return data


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
        for condition in rule.conditions
    ]
    return {"number": rule.number, "conditions": conditions, "probabilities": probabilities}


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
        if (key := card.lines + card.notes) not in wordings:
            wordings[key] = _wording(card)
    numbers = {key: number for number, key in enumerate(wordings)}
    return {
        "node": [card.node for card in cards],
        "parent": [card.parent for card in cards],
        "label": [card.label for card in cards],
        "leaves": [tree_cards.leaves_below[card.node] for card in cards],
        "share": [card.share for card in cards],
        "size": [card.size for card in cards],
        "wording": [numbers[card.lines + card.notes] for card in cards],
        "wordings": list(wordings.values()),
        "rests": [
            {"nodes": nodes, "size": card.size, **_wording(card)}
            for nodes, card in zip(minor, rests, strict=True)
        ],
    }


def _wording(card: Card) -> Record:
    fitted = card.fitted(TEXT_ROOM)
    return {"text": showable(card.lines[0]), "lines": fitted.lines, "notes": fitted.notes}


def to_html(
    model: Model,
    evaluation: Evaluation | None = None,
    *,
    title: str | None = None,
    evaluated_on: str | None = None,
) -> str:
    """Write the report. `evaluated_on` names the data that the evaluation comes from."""
    predictor = model.predictor
    kind = "tree"
    if isinstance(predictor, RuleSet | Ensemble):
        kind = "rules" if isinstance(predictor, RuleSet) else "boosted"
    data = json.dumps(page_data(model), separators=(",", ":"), allow_nan=False)
    return _template().render(
        model=model,
        kind=kind,
        title=title or model_title(model),
        picture=to_svg(model) if kind == "tree" else "",
        version=__version__,
        classes=class_names(model.schema),
        paints=class_paints(model),
        results=sections.results(model, evaluation, evaluated_on),
        importance=list(ranked_importances(model).items()),
        curve=sections.size_curve(model),
        fields=sections.fields(model),
        columns=sections.columns(model),
        settings=sections.settings(model),
        styles=[_source(name) for name in STYLES],
        scripts=[_source(name) for name in ("common.js", "predict.js", *SCRIPTS[kind], "form.js")],
        data=data.replace("<", "\\u003c"),  # so that no text can end the script element
    )


def _source(name: str) -> str:
    return (files(__name__) / "page" / name).read_text("utf-8")


@cache
def _template() -> "Template":
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    def finalize(value: Any) -> Any:
        return showable(value) if type(value) is str else value  # markup is a subclass

    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    for phrase in (wording.amount, wording.counted, wording.percent, wording.score):
        environment.filters[phrase.__name__] = phrase
    environment.globals.update(algorithms=ALGORITHMS, conjunction_lines=conjunction_lines)
    return environment.get_template("report.html")
