import shutil
import tarfile
from pathlib import Path

import pytest

from storymine.store.registry import Registry
from storymine.store.workspace import Workspace

ARCHIVE = Path(__file__).parents[3] / "stored" / "formats-1.tar.xz"


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("unpacked"), filter="data")
    return folder


@pytest.fixture
def stored(unpacked, tmp_path):
    """The data sets `few`, `diary` and `marked`, with two storytellers, a graph encoder and a classifier."""
    workspace = Workspace(shutil.copytree(unpacked, tmp_path / "stored") / "workspace")
    Registry(workspace).experiment()  # points the database at the copy's artifacts
    return workspace
