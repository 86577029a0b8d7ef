import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from storymine.errors import InputError
from storymine.store.downloads.cache import cache_root, cached, is_cached
from tests.commands import run


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYMINE_CACHE", str(tmp_path / "my cache"))


def fill(scratch):
    (scratch / "kept").mkdir()
    (scratch / "kept" / "file").write_text("whole")
    return scratch / "kept"


def test_callers_at_the_same_time_fetch_once():
    fetches = []

    def fetch(scratch):
        fetches.append(scratch)
        return fill(scratch)

    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda _: (cached("thing", fetch) / "file").read_text(), range(8)))
    assert (found, len(fetches)) == (["whole"] * 8, 1)


def test_a_failed_fetch_leaves_nothing_and_can_be_tried_again():
    def fail(scratch):
        fill(scratch)
        raise InputError("no network")

    with pytest.raises(InputError, match="no network"):
        cached("thing", fail)
    assert not is_cached("thing")
    assert (cached("thing", fill) / "file").exists()


def test_a_cache_that_cannot_be_written_names_the_variable():
    cache_root().touch()
    with pytest.raises(InputError, match="STORYMINE_CACHE"):
        cached("thing", fill)


def test_the_default_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("STORYMINE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_root() == tmp_path / "storymine"


def test_a_checkpoint_is_announced_found_offline_and_fetched_again_if_lost(tmp_path):
    program = "import sys, storymine.store.downloads.hub as hub; name = sys.argv[1];"
    program += "print(hub.checkpoint_folder(name, hub.kept_revision(name)))"

    def fetch(cache="ours", **more):
        places = {"HF_HUB_CACHE": str(tmp_path / "hub"), "STORYMINE_CACHE": str(tmp_path / cache)}
        return run("python", "-c", program, "timm/resnet18.a1_in1k", env=os.environ | places | more)

    first = fetch()
    assert "Downloading timm/resnet18.a1_in1k" in first.stderr
    for cache in ("ours", "another machine's"):
        assert fetch(cache, HF_HUB_OFFLINE="1").stdout == first.stdout
    shutil.rmtree(tmp_path / "hub")
    assert "Downloading" in fetch().stderr and Path(first.stdout.strip(), "model.safetensors").is_file()
