import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import gainratio

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A background job inherits an ignored Ctrl-C, under which the tests of stopping would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def examples():
    """The folder of the bundled textbook tables."""
    return Path(gainratio.__file__).parent / "examples"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, with `data` and `raw` in it. It is no part of the project."""
    folder = os.environ.get("GAINRATIO_SHARED")
    if not folder:
        pytest.skip("GAINRATIO_SHARED does not name the folder of public data sets")
    return Path(folder).resolve()
