"""A model on the page, folded if it would scroll off a terminal."""

import re
import shutil
from typing import Any

from gainratio.cli.terminal import BOLD, CYAN, DIM, YELLOW, Line, Span, on_terminal, table
from gainratio.errors import UsageError
from gainratio.export.text import model_text, size_text
from gainratio.model.fitted import Ensemble, Model, trees_in
from gainratio.model.options import ALGORITHMS
from gainratio.model.rules import RuleSet
from gainratio.model.tree import Tree
from gainratio.model.wording import class_names, counted, listed, percent
from gainratio.predict.importance import ranked_importances

LEAST_ROOM = 40
"""Lines that a model may take even on a low terminal."""
LISTED_IMPORTANCES, BAR_LENGTH = 8, 24

_TREE_LINE = re.compile(r"([| ]*(?:\[\d+\] )?)(.*?)( \([\d./]+\))?(  <- [a-z ]+ by hand)?")


def model_lines(model: Model, depth: int | None, full: bool, numbers: bool = False) -> list[Line]:
    predictor = model.predictor
    if depth is not None and isinstance(predictor, RuleSet):
        raise UsageError("--depth folds a tree, and this model is a rule set")
    title = f"{ALGORITHMS[model.options.algorithm].title} for {model.schema.target.name}"
    folding = on_terminal() and depth is None and not full
    room = max(LEAST_ROOM, shutil.get_terminal_size().lines - 10)
    if folding and not isinstance(predictor, RuleSet):
        depth = _depth_that_fits(predictor, room)
    text = model_text(model, max_depth=depth, numbers=numbers).expandtabs().split("\n")
    hints = [f"Folded below depth {depth}"] if folding and depth else []
    if folding and len(text) > 2 * room:
        breaks = [at for at in range(room // 2, room) if not text[at].strip()]
        end = breaks[-1] if breaks else room
        text, hints = text[:end], [f"{counted(len(text) - end, 'more line')}"]
    body: list[Line] = [*text]
    if on_terminal():
        names = sorted(class_names(model.schema), key=len, reverse=True)
        body = [_styled(line, names) for line in text]
    lines: list[Line] = [
        [Span(title, BOLD), f": {size_text(model)}"],
        *_weighting(model),
        "",
        *body,
    ]
    for hint in hints:
        lines += ["", Span(f"{hint}: --full shows everything.", DIM)]
    return lines


def _weighting(model: Model) -> list[Line]:
    if not model.class_factors:
        return []
    pairs = zip(class_names(model.schema), model.class_factors, strict=True)
    factors = listed([f"{name} x{factor:.3g}" for name, factor in pairs])
    return [Span(f"  The classes are weighted in its answers: {factors}.", DIM)]


def _depth_that_fits(predictor: Tree | Ensemble, room: int) -> int | None:
    """None if all of it does. A tree prints a line for each node but the root."""
    trees = trees_in(predictor)
    if predictor.size - len(trees) <= room:
        return None
    # Nodes are breadth first, so those down to a depth are the children of those above it.
    shown, depth = [1] * len(trees), 0
    while True:
        shown = [1 + int(t.tests.n_branches[:n].sum()) for t, n in zip(trees, shown, strict=True)]
        if sum(shown) - len(trees) > room:
            return max(depth, 1)
        depth += 1


def _styled(line: str, names: list[str]) -> Line:
    """Guides and counts recede, and a leaf's class stands out."""
    parts = _TREE_LINE.fullmatch(line)
    if parts is None:
        return line
    guides, test, counts, mark = parts.groups("")
    label = next((name for name in names if counts and test.endswith(name)), "")
    ending = Span(label, CYAN), Span(counts, DIM), Span(mark, YELLOW)
    return [Span(guides, DIM), test.removesuffix(label), *ending]


def edit_lines(model: Model) -> list[Line]:
    edits = [f"  {number}. {edit}" for number, edit in enumerate(model.by_hand.edits, 1)]
    title: Line = [Span("Edits", BOLD), Span(" (with the node numbers of the time)", DIM)]
    return [title, *edits] if edits else []


def importance_lines(model: Model) -> list[Line]:
    ranked = list(ranked_importances(model).items())
    if len(ranked) < 2:
        return []
    rows = [
        (name, percent(share), Span("▇" * round(BAR_LENGTH * share / ranked[0][1]), CYAN))
        for name, share in ranked[:LISTED_IMPORTANCES]
    ]
    more = len(ranked) - len(rows)
    tail = [Span(f"  and {counted(more, 'more column')}", DIM)] if more else []
    shown = rows if on_terminal() else [row[:2] for row in rows]
    return [Span("Importance", BOLD), *table([], shown, "<><"[: len(shown[0])]), *tail]


def model_record(model: Model) -> dict[str, Any]:
    size = "rules" if isinstance(model.predictor, RuleSet) else "leaves"
    cutoff = model.cutoff
    return {
        "algorithm": model.options.algorithm,
        size: model.n_leaves,
        "importance": ranked_importances(model),
        "cutoff": cutoff and {"class": model.schema.classes[cutoff.label], **cutoff.figures},
    }
