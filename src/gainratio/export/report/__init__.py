"""A report on a model: one page that needs no network and holds no training rows."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

import gainratio.export.report.sections as sections
from gainratio.data.gap_numbers import gap_numbers
from gainratio.export import phrases
from gainratio.export.phrases import class_names
from gainratio.export.picture.cards import MAIN_BRANCHES, Outline, conjunction_lines, model_title
from gainratio.export.picture.style import class_paints, showable, wrapped
from gainratio.export.picture.svg import to_svg
from gainratio.model import wording
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Kind
from gainratio.model.tree import Tree
from gainratio.predict.evaluation import Evaluation
from gainratio.predict.importance import ranked_importances
from gainratio.version import __version__

TEXT_SIZE, TEXT_ROOM, MOST_LINES = 13, 178, 4
"""Of a card's condition, as model.css sets it."""
NOTE_SIZE = 11

Record = dict[str, Any]


def page_data(model: Model) -> Record:
    named = zip(class_names(model.schema), class_paints(model), strict=True)
    data: Record = {
        "classes": [{"name": showable(name), **paint._asdict()} for name, paint in named],
        "costs": None if model.costs is None else model.costs.tolist(),
        "tie": TIE,
        "gapNumbers": {
            at: [_number(number) for number in gap_numbers(attribute)]
            for at, attribute in enumerate(model.schema.attributes)
            if attribute.kind is Kind.NUMBER
        },
    }
    predictor = model.predictor
    if isinstance(predictor, RuleSet):
        return data | {"rules": [_rule(rule) for rule in (*predictor.rules, predictor.default)]}
    if isinstance(predictor, Ensemble):
        return data | {"trees": list(map(_tree, predictor.trees, predictor.votes))}
    return data | {"trees": [_tree(predictor, 1.0)], "outline": _outline(Outline(model, predictor))}


def _number(value: float | None) -> float | str | None:
    """JSON has no NaN and no infinity. JavaScript's `Number` reads this text."""
    if value is None or math.isnan(value):
        return None
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return int(value) if value == int(value) and abs(value) < 1e15 else value


def _numbers(values: Floats) -> list[float | str | None]:
    return [_number(value) for value in values.ravel().tolist()]


def _tree(tree: Tree, vote: float) -> Record:
    """Only the counts above zero are listed, node by node, since there may be many classes."""
    tests = tree.tests
    nodes, labels = np.nonzero(tree.counts)
    return {
        "vote": vote,
        "attribute": tests.attribute.tolist(),
        "firstChild": tests.first_child.tolist(),
        "nBranches": tests.n_branches.tolist(),
        "threshold": _numbers(tests.threshold),
        "unknownBranch": tests.unknown_branch.tolist(),
        "groupStart": tests.group_start.tolist(),
        "groupBranch": tests.group_branch.tolist(),
        "softBounds": [] if tree.soft_bounds is None else _numbers(tree.soft_bounds),
        "skipsEmpty": tree.skips_empty,
        "countStart": np.searchsorted(nodes, np.arange(tree.size + 1)).tolist(),
        "countLabel": labels.tolist(),
        "count": _numbers(tree.counts[nodes, labels]),
    }


def _rule(rule: Rule) -> Record:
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
    return {"number": rule.number, "conditions": conditions, "probabilities": rule.probabilities}


def _outline(outline: Outline) -> Record:
    """Every card, depth first. Each wording is listed once."""
    tree = outline.tree
    cards = list(outline.cards(0, range(tree.size)))
    wordings: dict[tuple[str, ...], int] = {}
    places = [wordings.setdefault((*card.lines, *card.notes), len(wordings)) for card in cards]
    wide_tests = np.flatnonzero(tree.tests.n_branches > MAIN_BRANCHES).tolist()
    return {
        "node": [card.node for card in cards],
        "parent": [card.parent for card in cards],
        "label": [card.label for card in cards],
        "leaves": [outline.leaves_below[card.node] for card in cards],
        "wording": places,
        "wordings": [_wording(*wording) for wording in wordings],
        "minor": sorted(child for test in wide_tests for child in outline.minor_children(test)),
    }


def _wording(text: str, *notes: str) -> Record:
    return {
        "text": showable(text),
        "lines": wrapped(text, TEXT_SIZE, TEXT_ROOM, MOST_LINES),
        "notes": [line for note in notes for line in wrapped(note, NOTE_SIZE, TEXT_ROOM, 3)],
    }


if TYPE_CHECKING:
    from jinja2 import Template

STYLES = ("page.css", "model.css")
SCRIPTS = {
    "tree": ("outline.js", "viewport.js", "cards.js", "tree.js", "search.js"),
    "rules": ("rules.js",),
    "boosted": (),
}


def to_html(
    model: Model,
    evaluation: Evaluation | None = None,
    *,
    title: str | None = None,
    evaluated_on: str | None = None,
) -> str:
    """`evaluated_on` names the data that the evaluation comes from."""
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
        classes=phrases.class_names(model.schema),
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
    for phrase in (wording.amount, wording.counted, phrases.percent, phrases.score):
        environment.filters[phrase.__name__] = phrase
    environment.globals.update(model_names=phrases.MODEL_NAMES, conjunction_lines=conjunction_lines)
    return environment.get_template("report.html")
