import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from storymine.conf.settings import Settings
from storymine.ingest import photos as ingest_photos
from storymine.ingest.updating import ingest, parse_source, refresh
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.storymine.ingest.test_updating import stories, vectors

CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def draw(path, seed):
    """Every such file has the same size and modification time."""
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)).save(path, "BMP")
    os.utime(path, (1, 1))


def changed(workspace):
    return refresh(workspace, list(workspace.state().datasets), Settings())[0].changed


def test_a_photo_replaced_with_the_same_size_and_time_is_noticed(workspace, tmp_path):
    draw(tmp_path / "album/a.bmp", 1)
    draw(tmp_path / "older/a.bmp", 2)
    ingest(workspace, [parse_source(f"photos:{tmp_path / 'album'}")], Settings())
    draw(tmp_path / "album/a.bmp", 3)
    assert changed(workspace)
    # Moving a folder changes no time of the files in it.
    shutil.rmtree(tmp_path / "album")
    (tmp_path / "older").rename(tmp_path / "album")
    assert changed(workspace)
    draw(tmp_path / "album/a.bmp", 2)
    assert not changed(workspace)


def test_a_vector_replaced_with_the_same_size_and_time_is_noticed(workspace, tmp_path):
    def write(vector):
        source = vectors(tmp_path / "vectors", p=vector)
        os.utime(tmp_path / "vectors/p.npy", (1, 1))
        return source

    ingest(workspace, [stories(tmp_path, ["p.jpg"]), write([1, 2])], Settings())
    write([3, 4])
    assert changed(workspace)
    write([3, 4])
    assert not changed(workspace)


def test_only_new_and_changed_photos_are_read_again(workspace, tmp_path, monkeypatch):
    for seed, name in enumerate("abc"):
        draw(tmp_path / f"día #1 100%/{name}.bmp", seed)
    ingest(workspace, [parse_source(f"photos:{tmp_path / 'día #1 100%'}")], Settings())
    opened, open_uri = [], ingest_photos.open_uri
    monkeypatch.setattr(ingest_photos, "open_uri", lambda uri: opened.append(uri[-5]) or open_uri(uri))
    draw(tmp_path / "día #1 100%/b.bmp", 7)
    draw(tmp_path / "día #1 100%/0.bmp", 8)
    assert (changed(workspace), changed(workspace), sorted(opened)) == (True, False, ["0", "b"])


@pytest.mark.parametrize("case", ["odd-exif-tag/photos", "jpeg-no-end-marker", "png-large-metadata/photos"])
def test_sound_photos_with_odd_files_are_ingested(workspace, case):
    (result,) = ingest(workspace, [parse_source(f"photos:{CASES / case}")], Settings())
    assert (result.photos, result.rejected) == (len(list((CASES / case).iterdir())), {})


def test_a_picture_removed_image_is_rejected_with_a_count(workspace):
    case = CASES / "placeholder-photos"
    (told,) = ingest(workspace, [parse_source(f"stories:{case / 'stories.csv'}")], Settings())
    assert told.rejected == {"placeholder_photo": 8, "story_lost_photo": 4}
    (folder,) = ingest(workspace, [parse_source(f"photos:{case / 'photos'}")], Settings())
    assert (folder.photos, folder.rejected) == (10, {"placeholder_photo": 8})


@pytest.mark.parametrize(
    ("seeds", "rejected"),
    [
        pytest.param([[n // 2, 50 + n // 2] for n in range(12)], 0, id="each photo has a copy"),
        pytest.param([[n // 6, 50 + n // 6] for n in range(24)], 0, id="each photo has five copies"),
        pytest.param([[99 if n < 6 else 50 + n, n] for n in range(12)], 0, id="six albums share a photo"),
        pytest.param([[99 if n < 20 else 50 + n, n] for n in range(24)], 20, id="twenty albums do"),
        pytest.param([[99, 99] if n < 3 else [50 + n, n] for n in range(12)], 6, id="stories repeat it"),
    ],
)
def test_only_an_image_that_cannot_be_a_shared_photo_is_a_placeholder(workspace, tmp_path, seeds, rejected):
    names = [[f"{story}-{place}.bmp" for place in range(2)] for story in range(len(seeds))]
    for name, seed in zip(np.ravel(names), np.ravel(seeds), strict=True):
        draw(tmp_path / name, seed)
    (result,) = ingest(workspace, [stories(tmp_path, *names)], Settings())
    assert result.rejected.get("placeholder_photo", 0) == rejected
    assert workspace.tables.count(Part(PHOTOS, "my-trip")) == 2 * result.stories["train"]
