"""A report on a model: one page that needs no network and holds no training rows."""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import gainratio.export.report.plots as plots
import gainratio.export.report.sections as sections
import gainratio.export.report.summary as summary
from gainratio.export.picture.cards import model_title, shows_risk
from gainratio.export.picture.phrases import Phrases
from gainratio.export.picture.style import DEEPEST_RISK_TINT, RISK_PAINT, class_paints, showable
from gainratio.export.report.results import results
from gainratio.export.report.script_data import script_data
from gainratio.model import wording
from gainratio.model.evaluation import Evaluation
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.options import ALGORITHMS
from gainratio.model.rules import RuleSet
from gainratio.model.tree import Tree
from gainratio.version import __version__

if TYPE_CHECKING:
    from jinja2 import Template

STYLES = ("page.css", "model.css", "paper.css")
VIEW_SCRIPTS = {
    "tree": ("query.js", "outline.js", "viewport.js", "cards.js", "tree.js", "search.js"),
    "rules": ("query.js", "rules.js"),
    "boosted": (),
}


def to_html(
    model: Model,
    evaluation: Evaluation | None = None,
    *,
    title: str | None = None,
    evaluated_on: str | None = None,
) -> str:
    """Write the report. `evaluated_on` names the data that the evaluation comes from."""
    predictor, phrases = model.predictor, Phrases(model)
    kind = "tree"
    if isinstance(predictor, RuleSet | Ensemble):
        kind = "rules" if isinstance(predictor, RuleSet) else "boosted"
    found, drivers = results(model, evaluation, evaluated_on), summary.drivers(model, phrases)
    scripts = (
        "common.js",
        "predict.js",
        *VIEW_SCRIPTS[kind],
        "reading.js",
        "reasons.js",
        "form.js",
    )
    data = json.dumps(script_data(model, phrases), separators=(",", ":"), allow_nan=False)
    return _template().render(
        model=model,
        kind=kind,
        title=title or model_title(model),
        paper=sections.paper_tree(model, predictor) if isinstance(predictor, Tree) else None,
        version=__version__,
        phrases=phrases,
        classes=wording.class_names(model.schema),
        paints=class_paints(model),
        results=found,
        drivers=drivers,
        sentences=summary.sentences(model, phrases, found[0] if found else None, drivers),
        styles=[_source(f"styles/{name}") for name in STYLES],
        scripts=[_source(f"scripts/{name}") for name in scripts],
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
    for phrase in (
        wording.amount,
        wording.counted,
        wording.percent,
        wording.score,
        wording.label_text,
        summary.cost_text,
        summary.number_in_full,
    ):
        environment.filters[phrase.__name__] = phrase
    environment.globals.update(
        algorithms=ALGORITHMS,
        wording=wording,
        plots=plots,
        sections=sections,
        shows_risk=shows_risk,
        risk_colour=RISK_PAINT.colour,
        deepest_risk_tint=DEEPEST_RISK_TINT,
    )
    return environment.get_template("report.html")
