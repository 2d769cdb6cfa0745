"""The form reads numbers, dates and times as `predict` reads the training file."""

import numpy as np
import polars as pl
import pytest
from made_models import DAY, Split, X, made_model
from pictured import ASK

import gainratio
from gainratio.cli.main import main
from gainratio.export.report import to_html

NOTES = "() => [...document.querySelectorAll('#case .note')].map((note) => note.textContent)"

SPELLINGS = {
    "decimal comma": lambda n: f"{n * 37.5:,.1f}".translate(str.maketrans(",.", ".,")),
    "thousands point": lambda n: f"{900 + 50 * n:,}".replace(",", "."),
    "dollars": lambda n: f"${97 * n:,}.00" if n % 7 == 0 else f"${97 * n:,}",
    "accountant": lambda n: f"({20 - n}.5)" if n < 20 else f"{n}.5",
    "kilograms": lambda n: f"{n} kg",
    "percent": lambda n: f"{n / 10}%".replace(".", ","),
    "flags": lambda n: f"{n}.5{' p' * (n % 3 == 0)}",
    "day first": lambda n: f"{n % 28 + 1:02}.{n // 28 + 1:02}.2024",
    "month first": lambda n: f"{n // 28 + 1}/{n % 28 + 1}/99",
    "month names": lambda n: f"{n % 28 + 1}. {('März', 'April')[n // 28]} 2024",
    "zoned": lambda n: f"2024-03-01 {n // 2:02}:{n % 2 * 30:02}:00-05:00",
    "twelve hours": lambda n: f"{(n // 2 - 1) % 12 + 1}:{n % 2 * 30:02} {'AP'[n >= 24]}M",
    "units of time": lambda n: f"{n}h 30m",
    "race times": lambda n: f"{n + 25}:30" if n < 35 else f"1:{n - 35:02}:30",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """For each spelling, its cells and a model that tells each pair of them from the next."""
    folder, found = tmp_path_factory.mktemp("spellings"), {}
    for name, spell in SPELLINGS.items():
        cells, classes = list(map(spell, range(48))), ["aabb"[n % 4] for n in range(48)]
        # The second column proves the decimal mark, as one does in a real file.
        proof = ["0,5" if name == "thousands point" else "1"] * 48
        table = pl.DataFrame({"x": cells, "other": proof, "y": classes})
        pl.concat([table] * 6).write_csv(folder / "t.csv", separator=";")
        flags = ["-a", "id3", "-o", str(folder / "m.json")]
        assert main(["train", str(folder / "t.csv"), *flags]) == 0
        found[name] = cells, classes, gainratio.load(folder / "m.json")
    return found


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_cell_of_the_training_file_gets_its_class(visit_in_each, trained, spelling):
    cells, classes, estimator = trained[spelling]
    assert estimator.model_.schema.attributes[0].is_continuous
    answers = visit_in_each(estimator.to_html()).evaluate(ASK, [{"x": cell} for cell in cells])
    assert [answer["verdict"] for answer in answers] == classes


@pytest.mark.parametrize(
    ("spelling", "label", "notes"),
    [
        ("thousands point", "x", {"1.150": "Read as 1150", "1150": "", "1.5": ""}),
        ("dollars", "x ($)", {"$1,797": "Read as 1797", "n/a": "Read as not known"}),
        ("kilograms", "x (kg)", {"12 lb": "This takes a number such as 1234.5."}),
        (
            "percent",
            "x (with %, or as a share of 1)",
            {
                "0,4%": "Read as 0.4%, which the model calls 0.004",
                "0,4": "Read as 40%, which the model calls 0.4",
                "7": "This takes a number such as 4,5%.",
            },
        ),
        (
            "day first",
            "x",
            {
                "01.02.2024": "Read as 2024-02-01",
                "30.02.2024": "This takes a date such as 31.01.2024.",
                "01.02.68": "This could be 1968-02-01 or 2068-02-01: type one of these.",
            },
        ),
        ("zoned", "x (UTC)", {"2024-03-01 20:26-05:00": "Read as 2024-03-02 01:26:00"}),
        ("twelve hours", "x", {"5:01 pm": "Read as 17:01"}),
    ],
)
def test_a_field_shows_its_unit_and_how_it_was_read(visit, trained, spelling, label, notes):
    page = visit(trained[spelling][-1].to_html())
    assert page.locator("#case label").text_content() == label
    for typed, note in notes.items():
        page.fill("#case input", typed)
        assert page.evaluate(NOTES) == [note]


def test_what_training_left_open_is_not_guessed_and_every_bad_field_is_named(visit):
    page = visit(to_html(made_model([X, DAY], Split(0, [Split(1, [(1, 0)] * 2, 0), (0, 1)], 0))))
    [answer] = page.evaluate(ASK, [{"x": "1,150", "day": "01/02/2024"}])
    assert (answer["verdict"], answer["probabilities"]) == ("No answer yet", [])
    assert page.locator("#source").text_content() == "Cannot read x and day."
    assert page.evaluate(NOTES) == [
        "This could be 1150 or 1.15: type one of these.",
        "This could be 2024-02-01 or 2024-01-02: type one of these.",
    ]
    assert page.locator("[aria-invalid=true]").count() == 2


def test_32_bit_floats_agree_however_they_are_printed(visit_in_each):
    table = pl.DataFrame({"x": np.tile(np.arange(1, 41, dtype=np.float32) / 10, 6)})
    estimator = gainratio.ID3Classifier().fit(table, ["ab"[n % 2] for n in range(len(table))])
    page, cells = visit_in_each(estimator.to_html()), table["x"].to_numpy()[:40]
    assert estimator.predict(table[:40]).tolist() == ["a", "b"] * 20
    for texts in (map(str, cells), map(repr, cells.tolist())):
        answers = page.evaluate(ASK, [{"x": text} for text in texts])
        assert [answer["verdict"] for answer in answers] == ["a", "b"] * 20
