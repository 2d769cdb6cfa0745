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


@pytest.fixture(scope="session")
def examples():
    """The folder of the bundled textbook tables."""
    return Path(gainratio.__file__).parent / "examples"
