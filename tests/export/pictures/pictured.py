"""Models that are hard to draw, and ways to read a picture."""

from datetime import date, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
from made_models import COLOUR, FLAG, Split, X, made_model, made_rules

from gainratio.model.conditions import Condition
from gainratio.model.schema import Attribute, Kind

SVG = "{http://www.w3.org/2000/svg}"

ASK = """rows => rows.map((row) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  for (const label of all("#case label")) {
    const field = label.control, text = row[label.firstChild.textContent] ?? "";
    const choice = [...(field.options ?? [])].find((option) => option.text === text);
    field.value = field.options ? (choice?.value ?? "") : text;
  }
  document.querySelector("#case").dispatchEvent(new Event("input"));
  return {
    verdict: document.querySelector("#verdict").textContent,
    classes: all("#probabilities th").map((heading) => heading.title),
    probabilities: all("#probabilities tr").map((row) => Number(row.dataset.probability)),
    toward: document.querySelector("#reasons caption")?.textContent ?? "",
    reasons: all("#reasons tr").map((row) => [row.cells[1].textContent, +row.dataset.contribution]),
  };
})"""
"""Types rows into the report's form, and gives what it answers to each."""

AWKWARD_NAME = 'size "XL"'
AWKWARD_CLASSES = ("R&D", "<none>")
AWKWARD_VALUES = ("東京", "'); DROP TABLE t; --", "</script><!--", "a\\N  &amp; {{ b }}")
AWKWARD_CONDITIONS = [f"{AWKWARD_NAME} = {value}" for value in AWKWARD_VALUES]


def awkward_model(rules=False):
    predictor = Split(0, [(3, 0), (0, 3), (2, 1), (1, 2)])
    if rules:
        predictor = made_rules(*(([Condition(0, values=(v,))], v % 2, 0.1) for v in range(4)))
    attribute = Attribute(AWKWARD_NAME, Kind.CATEGORY, AWKWARD_VALUES)
    return made_model([attribute], predictor, AWKWARD_CLASSES)


def halving(low, high):
    """A balanced tree on attribute 0, with a leaf for each whole number in the range."""
    if high - low == 1:
        return (2, 0) if low % 2 else (0, 2)
    middle = (low + high) // 2
    return Split(0, [halving(low, middle), halving(middle, high)], threshold=middle)


def wide_model():
    """5,040 leaves under one 60-way test. Later regions are heavier."""

    def cuts(low, high, weight):
        if high - low == 1:
            return (weight, 0) if low % 2 else (0, weight)
        middle = (low + high) // 2
        return Split(1, [cuts(low, middle, weight), cuts(middle, high, weight)], threshold=middle)

    region = Attribute("region", Kind.CATEGORY, tuple(f"r{n}" for n in range(60)))
    return made_model([region, X], Split(0, [cuts(0, 84, n + 1) for n in range(60)]))


def three_rules():
    rules = made_rules(
        ([Condition(0, above=1.0), Condition(0, up_to=5.0), Condition(1, values=(0,))], 1, 0.2),
        ([Condition(1, values=(1, 2), grouped=True)], 0, 0.05),
        ([Condition(2, values=(1,))], 1, 0.3),
    )
    return made_model([X, COLOUR, FLAG], rules)


def mixed_table(seed, rows):
    """Every kind of column, with gaps, and three classes that depend on them all."""
    random = np.random.default_rng(seed)
    size, colour = random.normal(size=rows).round(1), random.integers(0, 5, rows)
    flag, day, tick = random.random(rows) < 0.5, *random.integers(0, 20, (2, rows))
    score = size + colour % 3 + 1.5 * flag + day / 7 + tick / 7 + random.normal(size=rows) / 3
    columns = {
        "size": size.tolist(),
        "colour": np.array(["red", "green", "blue", "grey", "pink"])[colour].tolist(),
        "flag": flag.tolist(),
        "day": [date(1969, 12, 20) + timedelta(int(n)) for n in day],
        "moment": [datetime(2024, 2, 29, 23, 59, 57) + timedelta(0, n / 4, 1) for n in tick],
    }
    gappy = {
        name: [None if random.random() < 0.15 else value for value in values]
        for name, values in columns.items()
    }
    classes = np.array(["low", "middle", "high"])[np.searchsorted([3.6, 5.2], score)]
    return pl.DataFrame(gappy), pl.Series("grade", classes)


def svg_cards(svg):
    """The texts of each card, depth first."""
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    return [[text.text for text in group.iter(f"{SVG}text") if text.text] for group in groups]


def svg_caption(svg):
    return ElementTree.fromstring(svg).findall(f"{SVG}text")[1].text
