import pytest
from engines import POSTGRES

DIALECTS = [
    "duckdb",
    "sqlite",
    pytest.param(
        "postgresql",
        marks=pytest.mark.skipif(not POSTGRES, reason="GAINRATIO_TEST_POSTGRES names no server"),
    ),
]


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return request.param


@pytest.fixture(params=["python", *DIALECTS])
def engine(request):
    return request.param
