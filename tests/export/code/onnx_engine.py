"""Running an ONNX export on a Polars frame, which is converted as the manual says."""

import onnx
import onnxruntime
import polars as pl

from gainratio.model.schema import Kind


def session_of(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


def feed_of(session, schema, frame):
    kinds = {attribute.name: attribute.kind for attribute in schema.attributes}
    return {
        each.name: as_input(frame[each.name], kinds[each.name], each.type == "tensor(string)")
        for each in session.get_inputs()
    }


def as_input(column, kind, is_text):
    if is_text:
        if column.dtype.is_numeric():
            column = column.cast(pl.String).str.replace(r"\.0+$", "")
        return column.cast(pl.String).fill_null("?").to_numpy()
    if kind is Kind.BOOLEAN and column.dtype == pl.String:
        column = column.str.to_lowercase() == "true"
    elif kind is Kind.DATE:
        column = column.dt.date().dt.epoch("d")
    elif kind is Kind.TIMESTAMP:
        column = column.dt.epoch("us")
    elif column.dtype in (pl.Time, pl.Duration):
        column = column.cast(pl.Duration("us")).dt.total_microseconds()
    return column.cast(pl.Float64).to_numpy()


def onnx_answers(content, schema, frame):
    """For each row: the class, its probability, and that of each class."""
    onnx.checker.check_model(content, full_check=True)
    session = session_of(content)
    labels, chances = session.run(None, feed_of(session, schema, frame))
    assert chances.shape == (frame.height, len(schema.classes))
    pairs = zip(labels.tolist(), chances.tolist(), strict=True)
    return [(label, row[schema.classes.index(label)], *row) for label, row in pairs]
