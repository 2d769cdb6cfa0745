"""Public data sets as they were published."""

from collections import Counter

import numpy as np
import pytest
from saved_files import command, frame_of, refusal, training

from gainratio.io.formats.c45 import read_cases, stem_file
from gainratio.io.formats.c45.names import parse_names


@pytest.mark.parametrize(
    ("file", "target", "shape"),
    [
        # Rows, numbers, categories, classes that occur, and per cent unknown.
        ("adult.data.gz", None, (32561, 6, 8, 2, 0.93)),
        ("adult.test.gz", None, (16281, 6, 8, 2, 0.97)),
        ("rost.data", None, (3, 74, 0, 1, 0)),
        ("anneal.arff", None, (898, 6, 32, 5, 0)),
        ("breast.w.arff", None, (699, 9, 0, 2, 0.25)),
        ("credit-g.arff", None, (1000, 7, 13, 2, 0)),
        ("simple_weight.arff", "@@class@@", (4, 18, 0, 2, 0)),
        ("australian-sparse.arff", "Y", (85, 14, 0, 2, 0)),
        ("bank.csv", None, (4521, 7, 9, 2, 0)),
        ("Dry_Bean_Dataset.xlsx", None, (13611, 16, 0, 7, 0)),
    ],
)
def test_shape(shared_data, file, target, shape):
    cases = training(shared_data / "raw" / file, target=target).cases
    kinds = Counter(each.kind for each in cases.schema.attributes)
    used = [at for at, column in enumerate(cases.columns) if column is not None]
    unknown = round(100 * np.isnan(cases.values(used, 0, cases.n_rows)).mean(), 2)
    assert (
        cases.n_rows,
        kinds["number"],
        kinds["category"],
        len(set(cases.classes)),
        unknown,
    ) == shape


@pytest.mark.parametrize(
    ("file", "shape", "advice"),
    [
        ("airline.arff", (144, 2), "no other column looks like classes"),
        ("FilterTest.arff", (21, 7), "try --target NominalAtt1"),
        ("titanic.arff", (1309, 14), "try --target survived"),
        ("australian-sparse.arff", (85, 15), "try --target Y"),
    ],
)
def test_a_last_column_that_is_no_class(shared_data, file, shape, advice):
    assert frame_of(shared_data / "raw" / file).shape == shape
    assert advice in refusal(shared_data / "raw" / file)


def test_titanic_leaves_out_the_names(shared_data):
    cases = training(shared_data / "raw/titanic.arff", target="survived").cases
    ignored = [each.name for each in cases.schema.attributes if each.kind == "ignored"]
    assert ignored == ["name", "ticket", "cabin"]


def test_census_names(shared_data):
    schema = parse_names(stem_file(shared_data / "raw/census-income", ".names")).schema
    kinds = Counter(each.kind for each in schema.attributes)
    assert (kinds["number"], kinds["category"], schema.classes[0]) == (8, 33, "- 50000")


def test_adult_as_published(shared_data, monkeypatch):
    test = read_cases(shared_data / "raw/adult", ".test")
    assert test.class_weights().tolist() == [3846, 12435]
    monkeypatch.chdir(shared_data / "raw")
    assert "16,281" in command("train adult.data.gz --test adult.test.gz")[0]
