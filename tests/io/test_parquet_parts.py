"""A saved index, and folders of Parquet files."""

from pathlib import Path

import pandas as pd
import pytest
from saved_files import columns_of, command, refusal, scored, training

FRAME = pd.DataFrame(
    {
        "patient": range(100, 160),
        "region": ["North", "São Paulo/East=1", None] * 20,
        "year": [2023, 2024] * 30,
        "mass": [at * 7 % 11 for at in range(60)],
        "ill": ["yes", "no", "no"] * 20,
    }
)


def kinds(path, **options):
    schema = training(path, **options).cases.schema
    return schema.target.name, {each.name: each.kind for each in schema.attributes}


@pytest.mark.parametrize("index", [["region"], ["patient"], ["region", "patient"]])
def test_an_index_is_not_the_target_and_an_id_in_it_is_left_out(index):
    FRAME.sample(frac=1, random_state=0).set_index(index).to_parquet("t.parquet")
    target, found = kinds("t.parquet")
    assert (target, found["region"]) == ("ill", "category")
    if "patient" in index:
        assert found["patient"] == "ignored"
        assert "patient" not in columns_of("t.parquet")
        assert "patient" in columns_of("t.parquet", categorical="patient")
        assert kinds("t.parquet", numeric=("patient",))[1]["patient"] == "number"
    assert kinds("t.parquet", target="region")[0] == "region"


@pytest.mark.parametrize("path", ["parts", "parts/**/*.parquet"])
def test_the_names_of_folders_are_columns(path):
    FRAME.to_parquet("parts", partition_cols=["region", "year"])
    Path("parts/_SUCCESS").touch()
    read = pd.DataFrame(columns_of(path)).sort_values("patient", ignore_index=True)
    pd.testing.assert_frame_equal(read[FRAME.columns], FRAME)
    command(f"train {path} --ignore patient -o m.json")
    table = scored(f"m.json {path}").drop_nulls("region")
    assert table["prediction"].to_list() == table["ill"].to_list()
    assert "region" in command("show m.json")[0]


def test_a_folder_of_one_partition_keeps_its_column():
    FRAME[FRAME.region == "North"].to_parquet("parts", partition_cols=["region"])
    assert set(columns_of("parts")["region"]) == {"North"}


def test_folders_that_are_no_table():
    Path("parts").mkdir()
    assert refusal("parts") == "there are no Parquet files at parts"
    FRAME.to_parquet("parts/0.parquet")
    command("train parts -o m.json")
    assert "is an input" in command("predict m.json parts -o parts/0.parquet", 1)[1]
    FRAME.drop(columns="mass").to_parquet("parts/1.parquet")
    assert "has the column 'mass'" in refusal("parts")
    Path("parts/_delta_log").mkdir()
    assert "Delta table" in refusal("parts")
