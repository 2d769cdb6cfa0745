"""A report on a model: one page that needs no network and holds no training rows."""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from gainratio.export import html_sections as sections
from gainratio.export import phrases
from gainratio.export.html_data import page_data
from gainratio.export.layout import model_title
from gainratio.export.layout_colours import class_paints
from gainratio.export.layout_text import showable
from gainratio.export.svg import to_svg
from gainratio.infer.evaluation import Evaluation
from gainratio.infer.importance import ranked_importances
from gainratio.model import wording
from gainratio.model.ensemble import Ensemble
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.version import __version__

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
        rules=sections.rule_rows(model, predictor) if isinstance(predictor, RuleSet) else [],
        styles=[_source(name) for name in STYLES],
        scripts=[_source(name) for name in ("common.js", "predict.js", *SCRIPTS[kind], "form.js")],
        data=data.replace("<", "\\u003c"),  # so that no text can end the script element
    )


def _source(name: str) -> str:
    return (files("gainratio.export") / "page" / name).read_text("utf-8")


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
    environment.globals["model_names"] = phrases.MODEL_NAMES
    return environment.get_template("report.html")
