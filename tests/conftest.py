import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public research data."""
    if not os.environ.get("STORYMINE_TEST_DATA"):
        pytest.skip("STORYMINE_TEST_DATA is not set")
    return Path(os.environ["STORYMINE_TEST_DATA"]).resolve()
