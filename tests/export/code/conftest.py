import pytest
from engines import DATABASES, MISSING


def engines(*names):
    reason = "its GAINRATIO_TEST_ variable is not set"
    return [
        pytest.param(name, marks=pytest.mark.skipif(MISSING.get(name, False), reason=reason))
        for name in names
    ]


@pytest.fixture(params=engines("duckdb", "sqlite", "postgresql"))
def dialect(request):
    """A dialect that takes a model of any size."""
    return request.param


@pytest.fixture(params=engines(*DATABASES))
def database(request):
    return request.param


@pytest.fixture(params=engines("python", "onnx", "duckdb", "sqlite", "postgresql", "ansi", "mysql"))
def engine(request):
    """An export that is quick to run."""
    return request.param
