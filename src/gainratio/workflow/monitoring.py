"""Checking a file of any size for drift, a batch at a time."""

from pathlib import Path

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.errors import GainratioError
from gainratio.io.formats import batches
from gainratio.io.formats.header import empty_rows
from gainratio.io.inference.by_schema import SchemaReader
from gainratio.io.labelled import weighing_columns, weight_factors
from gainratio.io.reading import Reading
from gainratio.io.source import opened
from gainratio.model.fitted import Model
from gainratio.predict.drift.counting import Sample


def sample_of_file(
    model: Model, path: Path, reading: Reading, workers: Workers
) -> tuple[Sample, list[str]]:
    """Count a file's rows, leaving out the empty ones as training does, and give the notices."""
    reader, sample = SchemaReader(model.schema, reading), Sample(model)
    notices: dict[str, None] = {}
    with opened(path, reading.encoding, model.schema) as source:
        for table in map(reader.by_name, batches(source, reading, model.schema)):
            notices.update(dict.fromkeys(table.notices))
            if (is_empty := empty_rows(table)).any():
                table = table.where(~is_empty)
            factors = {
                option: weight_factors(table, reading, option, name)
                for option, name in weighing_columns(table, reading).items()
            }
            repeats = np.ones(table.frame.height) if table.repeats is None else table.repeats
            rows = reader.rows(table, model.predictor.used_attributes)
            sample.add(rows, repeats * factors.get("count", 1), factors.get("weight"), workers)
        if not sample.weight:
            raise GainratioError(f"{source.name} has no rows to compare with training")
    sample.unseen = reader.mismatches.unseen()
    told = {notice for _, notice in reader.mismatches.notices()}
    return sample, [notice for notice in (*notices, *reader.notices()) if notice not in told]
