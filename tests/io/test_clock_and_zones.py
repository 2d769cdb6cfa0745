"""Times of day, durations and zoned times, from every source and through every interface."""

import json
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from saved_files import (
    attribute,
    columns_of,
    command,
    refusal,
    saved,
    scored,
    with_column,
    workbook,
)

from gainratio import C45Classifier, load
from gainratio.predict.consult.answers import Interval, read_answer

TIMES = [time(hour) for hour in range(12, 24)]
DURATIONS = [timedelta(hours=hour, minutes=58) for hour in range(19, 31)]
DAYS = [date(2024, 3, day) for day in range(9, 21)]
CLASSES = ["a"] * 6 + ["b"] * 6
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, dict]


def exported(model):
    module = {}
    exec(model.to_python(), module)
    return lambda value: module["predict"]({"x": value})


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["17:05", "17:05:00", "5:05 PM", "5:05p.m.", "17h05", "17:05:00+01:00"], time(17, 5)),
        (["12:05 am", "0:05", "00:05:00.000"], time(0, 5)),
        (["24:58:00", "1 day, 0:58:00", "1 days 00:58:00"], timedelta(hours=24, minutes=58)),
        (["-0:05:00", "-1 days +23:55:00", "-1 day, 23:55:00"], timedelta(minutes=-5)),
        (["1h 30m", "PT1H30M", "P0DT1H30M0S", "1:30:00", "90min"], timedelta(minutes=90)),
        (["3:45.5"], timedelta(seconds=225.5)),
    ],
)
def test_spellings(cells, value):
    assert columns_of(with_column([*cells, "n/a"]))["x"] == [value] * len(cells) + [None]


@pytest.mark.parametrize(
    "cells", [["1:40", "1:20", "1:10", "1:160"], ["08:00-12:00", "12:00-16:00"], ["2:1", "0:0"]]
)
def test_other_text_with_colons(cells):
    assert columns_of(with_column(cells))["x"] == cells


def test_a_slip_among_times_is_named():
    path = with_column([*(f"{hour}:30" for hour in range(20)), "17:3O"])
    assert "'17:3O' is not a time; correct it, or --unknown 17:3O" in refusal(path)
    assert columns_of(path, unknown="17:3O")["x"][-2:] == [time(19, 30), None]


def test_race_times_keep_their_order():
    cells = [f"{minutes}:30" for minutes in range(54, 60)] + [f"1:0{at}:15" for at in range(6)]
    pl.DataFrame({"x": cells, "y": CLASSES}).write_csv("t.csv")
    assert "x <= 0:59:30" in command("train t.csv -o m.json")[0]
    assert scored("m.json " + saved("x,z\n45:00,1\n"))["prediction"].to_list() == ["a"]
    assert list(map(exported(load("m.json")), cells)) == CLASSES


@pytest.mark.parametrize(("cells", "cut"), [(TIMES, "17:00 "), (DURATIONS, "24:58:00")])
def test_every_file_gives_the_same_cut_and_predictions(cells, cut):
    pl.DataFrame({"x": cells, "y": CLASSES}).write_parquet("t.parquet")
    pd.DataFrame({"x": cells, "y": CLASSES}).to_csv("t.csv", index=False)
    paths = ["t.parquet", "t.csv", workbook([["x", "y"], *zip(cells, CLASSES, strict=True)])]
    for path in paths:
        assert columns_of(path)["x"] == cells
        assert f"x <= {cut}" in command(f"train {path} -o m.json")[0]
        for other in paths:
            assert scored(f"m.json {other}")["prediction"].to_list() == CLASSES
        assert len(attribute(path, categorical=("x",)).values) == len(cells)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(("cells", "cut"), [(TIMES, "17:00"), (DURATIONS, "24:58:00")])
def test_frames_exports_and_consulting(frame, cells, cut):
    model = C45Classifier().fit(frame({"x": [*cells, None]}), [*CLASSES, "a"])
    assert f"x <= {cut}" in model.to_text()
    assert list(model.predict(frame({"x": cells}))) == CLASSES
    assert list(model.predict(frame({"x": list(map(str, cells))}))) == CLASSES
    assert [model.predict(frame({"x": [cell]}))[0] for cell in cells] == CLASSES
    assert list(map(exported(model), cells)) == CLASSES
    assert list(map(exported(model), pd.Series(cells).to_numpy())) == CLASSES
    x = model.model_.schema.attributes[0]
    assert read_answer(x, "9:00-17:00") == Interval(9 * 3600e6, 17 * 3600e6)


def at(hour, zone):
    return [datetime.combine(day, time(hour), ZoneInfo(zone)) for day in DAYS]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("times", [at(0, "Europe/Berlin"), at(23, "America/New_York")])
def test_a_zoned_time_counts_by_its_local_day(frame, times):
    model = C45Classifier().fit({"x": DAYS}, CLASSES)
    texts = list(map(str, times))
    assert list(model.predict(frame({"x": times}))) == CLASSES
    assert list(model.predict(frame({"x": texts}))) == CLASSES
    assert [model.predict(frame({"x": [each]}))[0] for each in times] == CLASSES
    assert list(map(exported(model), times + texts)) == CLASSES * 2


@pytest.mark.parametrize("frame", FRAMES)
def test_local_midnights_are_dates(frame):
    model = C45Classifier().fit(frame({"x": at(0, "Europe/Berlin")}), CLASSES)
    assert "x <= 2024-03-14 :" in model.to_text()


def test_local_days_in_files_and_utc_days_in_old_models():
    times = at(0, "Europe/Berlin")
    pl.DataFrame({"x": times, "y": CLASSES}).write_parquet("t.parquet")
    pd.DataFrame({"x": times, "y": CLASSES}).to_csv("t.csv", index=False)
    for path in ("t.csv", "t.parquet"):
        assert "x <= 2024-03-14 :" in command(f"train {path} -o m.json")[0]
        assert scored(f"m.json {path}")["prediction"].to_list() == CLASSES
        record = json.loads(Path("m.json").read_text())
        del record["schema"]["attributes"][0]["local_dates"]
        saved(json.dumps(record), "old.json")
        day_before = ["a"] * 7 + ["b"] * 5
        assert scored(f"old.json {path}")["prediction"].to_list() == day_before
        assert list(load("old.json").predict({"x": times})) == day_before
        assert list(map(exported(load("old.json")), times)) == day_before


def test_a_two_digit_year_in_arff_is_asked_about_and_remembered():
    rows = "".join(f"01/02/{50 + at},{label}\n" for at, label in enumerate(CLASSES))
    head = "@relation r\n@attribute x date dd/MM/yy\n@attribute y {a,b}\n@data\n"
    path = saved(head + rows, "t.arff")
    assert "--first-year 1930" in refusal(path)
    assert "x <= 1955-02-01 :" in command(f"train {path} --first-year 1930 -o m.json")[0]
    assert scored(f"m.json {path}")["prediction"].to_list() == CLASSES
