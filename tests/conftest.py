import os
from pathlib import Path

import pytest
from hypothesis import settings

import storymine  # noqa: F401  (it must set how threads wait before a test imports torch)
from tests.browser import browser, page  # noqa: F401
from tests.commands import storymine_json
from tests.demo import DEMO, write_annotations

# No test may log to a server that the developer has set up.
os.environ.pop("MLFLOW_TRACKING_URI", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, so that it is made once. The longest start."""
    items.sort(key=lambda item: "demo" not in item.fixturenames)
    for item in items:
        shared = [name for name in ("demo", "spark") if name in item.fixturenames]
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(shared[0] if shared else item.nodeid.partition("::")[0]))


@pytest.fixture(scope="session")
def data():
    """The folder of public research data."""
    if not os.environ.get("STORYMINE_TEST_DATA"):
        pytest.skip("STORYMINE_TEST_DATA is not set")
    return Path(os.environ["STORYMINE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def spark():
    from storymine.conf.loading import load_settings
    from storymine.spark_jobs.runtime.session import start_spark

    environment = dict(os.environ)
    quick = "spark.properties={spark.driver.extraJavaOptions: -XX:TieredStopAtLevel=1}"
    session = start_spark(load_settings("demo", ["spark.master=local[2]", quick]))
    # Commands that other tests launch must not inherit the arguments that started this JVM.
    os.environ.clear()
    os.environ.update(environment)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A workspace after a run of every stage, and what `run --json` printed."""
    folder = tmp_path_factory.mktemp("demo")
    sources = ["--data", "sample", "--data", f"relations:{write_annotations(folder / 'marked')}"]
    return folder / "work space", storymine_json("run", *sources, *DEMO, "--workspace", folder / "work space")
