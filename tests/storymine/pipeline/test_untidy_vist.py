"""One small VIST folder with the faults that users have reported of the real one."""

import json

from PIL import Image

from storymine.conf.settings import Settings
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline.overlap import Overlap, overlap
from storymine.schemas import CAPTIONS, REJECTS, STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

TRAIN = {
    "formats": ["gif", "png"],
    "same photos": ["gif", "png"],
    "twice": ["007", "007"],
    "cut short": ["truncated", "gif"],
    "no image": ["html", "gif"],
    "namesakes": ["double", "gif"],
    "gap": ["gif", None, "png"],
}
TEST = {"shared": [7, 8.0]}


def annotations(stories):
    """The last comes first."""
    rows = [
        {"story_id": story, "album_id": 1, "photo_flickr_id": photo, "text": f"sentence {order} ."}
        | {"worker_arranged_photo_order": order}
        for story, photos in stories.items()
        for order, photo in enumerate(photos)
        if photo
    ]
    return json.dumps({"annotations": [[row] for row in reversed(rows)]})


def test_each_story_is_kept_as_it_was_told_or_counted_with_its_reason(tmp_path):
    kinds = {"gif": "GIF", "png": "PNG", "a/double": "JPEG", "b/double": "JPEG"}
    for shade, name in enumerate([*kinds, "007", "8", "truncated"]):
        (path := tmp_path / "vist" / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        Image.effect_noise((64, 64), 10 + shade).save(path, kinds.get(name, "JPEG"))
    path.write_bytes(path.read_bytes()[:-200])
    folder = path.parent
    (folder / "html.jpg").write_text("<html>This photo is no longer available</html>")
    (folder / "train.story-in-sequence.json").write_text(annotations(TRAIN))
    (folder / "test.story-in-sequence.json").write_text(annotations(TEST))
    (folder / "test.description-in-isolation.json").write_text(annotations({"caption": [7]}))

    tables = (workspace := Workspace(tmp_path / "workspace")).tables
    ingest(workspace, [parse_source(f"vist:{folder}")], Settings())
    stories = tables.read(Part(STORIES)).to_pylist()
    assert {row["story_id"]: row["photo_ids"] for row in stories} == {
        "formats": ["gif", "png"],
        "same photos": ["gif", "png"],
        "twice": ["007", "007"],
        "shared": ["007", "8"],
    }
    assert all(row["sentences"] == ["sentence 0 .", "sentence 1 ."] for row in stories)
    assert {row["key"]: row["reason"] for row in tables.read(Part(REJECTS)).to_pylist()} == {
        "truncated": "unreadable_photo",
        "html": "unreadable_photo",
        "double": "ambiguous_photo",
        "gap": "story_lacks_sentence",
        **dict.fromkeys(["cut short", "no image", "namesakes"], "story_lost_photo"),
    }
    assert tables.read(Part(CAPTIONS))["photo_id"].to_pylist() == ["007"]
    assert overlap(tables, ["vist"], ["vist"]) == Overlap(1, 0, ["vist/007"])
