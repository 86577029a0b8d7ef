import json
import re

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from PIL import Image

from storymine.comparing.photos import in_folder, in_workspace
from storymine.comparing.rating import export_page
from storymine.errors import InputError
from storymine.evaluation.levels import Item
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.reference_sets import ReferenceSet
from storymine.readers.ratings import read_key
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace


def lineup(photo_ids, **systems):
    items = {f"album-{name}": Item("", (name,) if name else (), []) for name in photo_ids}
    told = {name: [[story] * len(items)] for name, story in systems.items()}
    return Lineup("album", False, ReferenceSet("human.json", []), items, told, 0, [])


@pytest.fixture
def export(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "good.png")
    (tmp_path / "broken.jpg").write_bytes(b"no photo")

    def export(systems, locate=None, count=150, seed=0, out=None):
        return export_page(
            Workspace(tmp_path / "ws"), systems, locate or in_folder(tmp_path), count, seed, out
        )

    return export


def test_the_seed_picks_the_sequences_but_the_page_tells_nothing_of_the_sides(export, tmp_path):
    systems = lineup(map(str, range(80)), zebra="the same .", yak="The same.")

    def locate(names):
        return dict.fromkeys(names, str(tmp_path / "good.png"))

    first, again, other = (export(systems, locate, count=60, seed=seed) for seed in (0, 0, 1))
    drawn = [[place.sequence for place in made.key.placements] for made in (first, again, other)]
    assert drawn[0] == drawn[1] != drawn[2]
    sides = [[place.first for place in made.key.placements] for made in (first, again)]
    assert sides[0] != sides[1]
    assert sum(sides[0]) == sum(sides[1]) == 30
    pages = [made.page_file.read_text(encoding="utf-8").replace(made.key.page, "") for made in (first, again)]
    assert pages[0] == pages[1]
    assert not re.search("zebra|yak|album-", pages[0])
    assert read_key(first.key_file) == first.key
    assert "two stories are the same: 60" in first.notes[0]


def test_sequences_with_faulty_photos_are_left_out_and_counted(export):
    made = export(lineup(["good", "broken", "absent"], a="[male] ran .", b="he ran ."))
    assert [place.sequence for place in made.key.placements] == ["album-good"]
    assert {fault.key: fault.reason for fault in made.left_out} == {
        "album-broken": "unreadable_photo",
        "album-absent": "missing_photo",
    }
    assert "Only a writes placeholders" in made.notes[-1]


def test_the_workspaces_photos_serve_unless_lost_or_in_two_data_sets(export, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    files = {"x/1": "good.png", "x/2": "lost.png", "x/3": "good.png", "y/3": "broken.jpg"}
    rows = [
        dict.fromkeys(PHOTOS.schema.names, 0)
        | {"dataset": name[0], "photo_id": name[2], "uri": (tmp_path / file).as_uri(), "content_hash": file}
        for name, file in files.items()
    ]
    write_deltalake(
        workspace.tables.create(Part(PHOTOS)), pa.Table.from_pylist(rows, PHOTOS.schema), mode="append"
    )
    made = export(lineup(["1", "2", "3", "x/3", "4"], a="a", b="b"), in_workspace(workspace, None))
    assert {fault.key: fault.reason for fault in made.left_out} == {
        "album-2": "unreadable_photo",
        "album-3": "ambiguous_photo",
        "album-4": "missing_photo",
    }
    assert export(lineup(["3"], a="a", b="b"), in_workspace(workspace, "x")).left_out == []


def test_a_page_is_never_overwritten(export, tmp_path):
    made = export(lineup(["good"], a="a", b="b"), out=tmp_path / "page.html")
    with pytest.raises(InputError, match="may be out with raters"):
        export(lineup(["good"], a="a", b="b"), out=tmp_path / "page.html")
    assert json.loads(made.key_file.read_text())["page"] in made.page_file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        (lineup(["absent"], a="a", b="b"), "No sequence has all of its photos"),
        (lineup([""], a="a", b="b"), "does not say which photos"),
        (lineup(["good"], a="a"), "seeds of one system"),
    ],
)
def test_what_can_give_no_page_is_refused(export, systems, message):
    with pytest.raises(InputError, match=message):
        export(systems)
