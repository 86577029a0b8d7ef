import json
import os

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.ingest.imported import imported_features
from storymine.ingest.sources import with_columns
from storymine.ingest.updating import ingest, parse_source, refresh
from storymine.schemas import ALBUM_PHOTOS, PHOTOS, REJECTS, RELATIONS, STORIES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.storymine.readers.test_relations import HORSE, MAN, relation, write


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def draw(path, shade=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 6), (shade, 0, 0)).save(path, "PNG")


def stories(folder, *photo_lists):
    folder.mkdir(exist_ok=True)
    rows = [
        {"photos": photos, "sentences": ["Hi."] * len(photos), "split": "train"} for photos in photo_lists
    ]
    (folder / "My Trip.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return parse_source(f"stories:{folder / 'My Trip.jsonl'}")


def vectors(folder, **by_id):
    folder.mkdir(exist_ok=True)
    for photo_id, vector in by_id.items():
        np.save(folder / photo_id, np.array(vector, dtype=np.float32))
    return parse_source(f"features:{folder}", backbone="resnet18", size=128)


def relations(folder):
    folder.mkdir(parents=True)
    marked = [relation(MAN, 0, HORSE)]
    write(
        folder, annotations_train={f"{n}.jpg": marked for n in range(200)}, annotations_test={"t.jpg": marked}
    )
    return parse_source(f"relations:{folder}")


def commits(workspace):
    return sorted(workspace.folder.rglob("_delta_log/*.json"))


def column(workspace, table, name):
    return sorted(workspace.tables.read(Part(table, "my-trip"))[name].to_pylist())


def test_bad_photos_are_rejected_with_the_stories_that_they_cost_until_mended(workspace, tmp_path):
    for shade, name in enumerate(["a/1.jpg", "deep/2.GIF", "x/4.jpg", "y/4.jpg", "unused.jpg"]):
        draw(tmp_path / name, shade)
    (tmp_path / "3.jpg").write_text("<html>")
    source = stories(tmp_path, ["a/1.jpg", "2"], ["b/1.jpg"], ["2", "3.jpg"], ["4.jpg"])
    (result,) = ingest(workspace, [source], Settings())
    assert result.stories == {"train": 1, "val": 0, "test": 0}
    assert result.rejected == {
        "story_lost_photo": 3,
        "missing_photo": 1,
        "unreadable_photo": 1,
        "ambiguous_photo": 1,
    }
    assert column(workspace, PHOTOS, "photo_id") == ["2", "a/1"]
    assert "photo b/1: missing photo" in column(workspace, REJECTS, "detail")

    for name in ("b/1.jpg", "3.jpg", "4.jpg"):
        draw(tmp_path / name)
    (result,) = refresh(workspace, ["my-trip"], Settings())
    assert result.stories["train"] == 4
    assert column(workspace, REJECTS, "key") == []


def test_only_a_change_of_contents_changes_the_digest(workspace, tmp_path):
    draw(tmp_path / "p.jpg")
    sources = [stories(tmp_path, ["p.jpg"], ["q.jpg"]), vectors(tmp_path / "v", p=[1, 2], q=[np.nan, 2])]
    (first,) = ingest(workspace, sources, Settings())
    before, digest = commits(workspace), workspace.tables.record(Part(PHOTOS, "my-trip")).digest
    (again,) = ingest(workspace, sources, Settings())
    assert (first.changed, again.changed, commits(workspace)) == (True, False, before)
    assert again.rejected == first.rejected == {"non_finite_vector": 1, "story_lost_photo": 1}

    os.utime(tmp_path / "p.jpg", (1, 1))
    os.utime(tmp_path / "v/p.npy", (1, 1))
    assert not refresh(workspace, ["my-trip"], Settings())[0].changed
    draw(tmp_path / "p.jpg", shade=9)
    assert refresh(workspace, ["my-trip"], Settings())[0].changed
    assert workspace.tables.record(Part(PHOTOS, "my-trip")).digest != digest
    vectors(tmp_path / "v", p=[3, 4])
    assert refresh(workspace, ["my-trip"], Settings())[0].changed


@pytest.mark.parametrize("calls", [["sv"], ["vs"], ["v", "s"]])
def test_vectors_take_the_place_of_photos_in_any_order(workspace, tmp_path, calls):
    given = {
        "s": stories(tmp_path, ["day/p.jpg", "q.jpg"], ["wide.jpg"], ["absent.jpg"]),
        "v": vectors(tmp_path / "v", p=[1, 2], q=[[3, 4]], wide=[1, 2, 3], unused=[0, 1]),
    }
    for call in calls:
        (result,) = ingest(workspace, [given[letter] for letter in call], Settings())
    assert (result.stories["train"], result.photos, result.vectors) == (1, 0, 2)
    assert result.rejected == {"story_lost_photo": 2, "wrong_width": 1, "missing_vector": 1}
    assert list(workspace.state().datasets) == workspace.state().last_datasets == ["my-trip"]
    rows = workspace.tables.read(imported_features("my-trip", given["v"])).sort_by("photo_id").to_pydict()
    assert (rows["photo_id"], rows["vector"], rows["size"]) == (["day/p", "q"], [[1, 2], [3, 4]], [128, 128])


def test_vectors_join_the_stories_that_were_ingested_last(workspace, tmp_path):
    draw(tmp_path / "p.jpg")
    ingest(workspace, [stories(tmp_path, ["p.jpg"], ["q.jpg"])], Settings())
    (result,) = ingest(workspace, [vectors(tmp_path / "v", p=[1, 2], q=[3, 4])], Settings())
    assert (result.dataset, result.stories["train"], result.vectors) == ("my-trip", 2, 2)


def test_named_columns_are_remembered_and_added_to(workspace, tmp_path):
    draw(tmp_path / "a.jpg", 1)
    draw(tmp_path / "b.jpg", 200)
    (tmp_path / "my trip.csv").write_text("Reise,Nr,photo,Satz\nx,2,b.jpg,We left.\nx,1,a.jpg,We came.\n")
    source = parse_source(f"stories:{tmp_path / 'my trip.csv'}")
    ingest(workspace, with_columns([source], ["story=Reise", "sentence=Satz", "position="]), Settings())
    ingest(workspace, [source], Settings())
    assert column(workspace, STORIES, "photo_ids") == [["b", "a"]]
    ingest(workspace, with_columns([source], ["position=Nr"]), Settings())
    (result,) = refresh(workspace, ["my-trip"], Settings())
    assert column(workspace, STORIES, "photo_ids") == [["a", "b"]]
    assert result.columns["used"] == {
        "story": "Reise",
        "position": "Nr",
        "photo": "photo",
        "sentence": "Satz",
    }
    with pytest.raises(InputError, match="columns of a table"):
        with_columns([parse_source("sample")], ["story=Reise"])


def test_a_table_with_nothing_usable_is_refused_with_its_columns(workspace, tmp_path):
    (tmp_path / "a.csv").write_text("image_id,Datei,text\n1,a.jpg,We came.\n")
    with pytest.raises(InputError, match=r"nothing usable.*photo=image_id, sentence=text; ignored: Datei"):
        ingest(workspace, [parse_source(f"stories:{tmp_path / 'a.csv'}")], Settings())


def test_another_file_of_the_same_name_is_another_data_set(workspace, tmp_path):
    one, other = stories(tmp_path / "a", ["1.jpg"]), stories(tmp_path / "b", ["2.jpg"])
    draw(tmp_path / "a/1.jpg")
    draw(tmp_path / "b/2.jpg")
    names = [ingest(workspace, [source], Settings())[0].dataset for source in (one, other, one)]
    assert names == ["my-trip", "my-trip-2", "my-trip"]
    assert column(workspace, STORIES, "photo_ids") == [["1"]]


def test_the_second_folder_is_searched_and_remembered(workspace, tmp_path):
    source = stories(tmp_path / "text", ["007"])
    draw(tmp_path / "pictures/x/7.JPEG")
    ingest(workspace, [parse_source(f"stories:{source.path}", photos=tmp_path / "pictures")], Settings())
    assert ingest(workspace, [source], Settings())[0].photos == 1
    (tmp_path / "pictures").rename(tmp_path / "moved")
    with pytest.raises(InputError, match="pictures, which is gone"):
        refresh(workspace, ["my-trip"], Settings())


def test_a_later_stage_s_rejects_are_kept_and_cause_no_commit(workspace, tmp_path):
    draw(tmp_path / "present.jpg", 9)
    source = stories(tmp_path, ["absent.jpg"], ["present.jpg"])
    ingest(workspace, [source], Settings())
    row = {"dataset": "my-trip", "stage": "features", "key": "k", "reason": "r", "detail": ""}
    rows = pa.Table.from_pylist([row], REJECTS.schema)
    workspace.tables.write(Part(REJECTS, "my-trip"), rows, Record(digest="x"), stage="features")
    before = commits(workspace)
    ingest(workspace, [source], Settings())
    assert commits(workspace) == before
    draw(tmp_path / "absent.jpg")
    ingest(workspace, [source], Settings())
    assert column(workspace, REJECTS, "stage") == ["features"]


def test_a_refused_source_is_not_recorded(workspace, tmp_path):
    source = stories(tmp_path)
    with pytest.raises(InputError, match="no stories"):
        ingest(workspace, [source], Settings())
    with pytest.raises(InputError, match="cannot name a data set"):
        ingest(workspace, [source], Settings(), dataset="My Trip")
    assert workspace.state().datasets == {}


@pytest.mark.parametrize(
    ("spec", "message"), [("trip.csv", "KIND:PATH"), ("vist:", "no path"), ("vist:absent", "Cannot open")]
)
def test_a_mistyped_source_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        parse_source(spec)


def test_validation_relations_are_drawn_from_the_training_photos(workspace, tmp_path):
    source = relations(tmp_path / "my trip")
    (result,) = ingest(workspace, [source], Settings())
    assert (result.kind, result.photos, result.relations["test"]) == ("relations", 201, 1)
    assert 10 < result.relations["val"] == column(workspace, RELATIONS, "split").count("val") < 30
    before = commits(workspace)
    assert not refresh(workspace, ["my-trip"], Settings())[0].changed
    assert commits(workspace) == before
    one_file = parse_source(f"relations:{source.path}/annotations_train.json")
    assert all(ingest(workspace, [one_file], Settings())[0].relations.values())


def test_a_folder_gives_all_of_its_photos_and_follows_their_changes(tmp_path):
    folder = tmp_path / "My Trip"
    workspace = Workspace(folder / "workspace")
    for name in ("a/1.JPG", "2019.07.14", "2019.07.15.png", ".hidden/2.jpg", "workspace/reports/3.png"):
        draw(folder / name)
    for name in ("a/1.xmp", "a/1.MOV", "clip.mkv", "Thumbs.db", "broken.jpg", os.fsdecode(b"caf\xe9.jpg")):
        (folder / name).write_text("no photo")
    (result,) = ingest(workspace, [parse_source(f"photos:{folder}")], Settings())
    assert column(workspace, PHOTOS, "photo_id") == ["2019.07.14", "2019.07.15", "a/1"]
    assert result.rejected == {"unreadable_photo": 2}
    before = commits(workspace)
    assert {path.parts[-3] for path in before} == {"photos", "rejects"}
    assert not refresh(workspace, ["my-trip"], Settings())[0].changed
    assert commits(workspace) == before
    (folder / "a/1.JPG").unlink()
    assert refresh(workspace, ["my-trip"], Settings())[0].changed
    assert column(workspace, PHOTOS, "photo_id") == ["2019.07.14", "2019.07.15"]


def test_photos_and_relations_leave_stories_and_waiting_vectors_alone(workspace, tmp_path):
    draw(tmp_path / "a/my trip/p.jpg")
    photos, marked = parse_source(f"photos:{tmp_path / 'a/my trip'}"), relations(tmp_path / "b/my trip")
    waiting, told = vectors(tmp_path / "my trip", p=[1, 2]), stories(tmp_path / "c", ["p.jpg"])
    ingest(workspace, [waiting], Settings())
    names = [result.dataset for result in ingest(workspace, [photos, marked], Settings())]
    assert (names, workspace.state().last_datasets) == (["my-trip-2", "my-trip-3"], ["my-trip"])
    results = ingest(workspace, [told, photos, marked], Settings(), dataset="told")
    assert [(each.dataset, each.vectors) for each in results] == [
        ("told", 1),
        ("my-trip-2", 0),
        ("my-trip-3", 0),
    ]
    assert workspace.state().last_datasets == ["told"]
    for source, name in (
        (photos, "told"),
        (told, "my-trip-2"),
        (waiting, "my-trip-2"),
        (photos, "my-trip-3"),
    ):
        with pytest.raises(InputError, match="cannot take"):
            ingest(workspace, [source], Settings(), dataset=name)


def test_albums_keep_the_photos_of_rejected_stories_and_of_none(workspace, tmp_path):
    keys = ("story_id", "worker_arranged_photo_order", "photo_flickr_id", "album_id", "text")
    entries = [(1, 0, "lost", "a", "Hi."), (2, 3, "gap", "b", "Hi."), (3, 0, "p", "c", "Hi.")]
    draw(tmp_path / "p.jpg")
    draw(tmp_path / "q.jpg", 9)
    document = {
        "images": [{"id": 7, "album_id": "a"}],
        "annotations": [[dict(zip(keys, entry, strict=True))] for entry in entries],
    }
    (tmp_path / "test.story-in-sequence.json").write_text(json.dumps(document))
    ingest(workspace, [parse_source(f"vist:{tmp_path}")], Settings(), dataset="my-trip")
    rows = workspace.tables.read(Part(ALBUM_PHOTOS, "my-trip")).to_pylist()
    assert {row["photo_id"]: row["album_id"] for row in rows} == {"7": "a", "lost": "a", "gap": "b", "p": "c"}
    ingest(workspace, [stories(tmp_path, ["p.jpg", "q.jpg"])], Settings(), dataset="my-trip")
    assert column(workspace, ALBUM_PHOTOS, "album_id") == ["p", "p"]


def test_real_vist_photos_are_all_found(workspace, data):
    (result,) = ingest(workspace, [parse_source(f"vist:{data / 'vist-mini'}")], Settings())
    assert (result.dataset, sum(result.stories.values()), result.photos) == ("vist-mini", 180, 58 * 5)
    assert result.rejected == {}


def test_each_caption_is_ingested_as_a_story_of_one_photo(workspace, tmp_path):
    draw(tmp_path / "flickr" / "a.png")
    (tmp_path / "flickr" / "Flickr8k.token.txt").write_text("a.png#0\tA dog.\na.png#1\tIt runs.\n")
    ingest(workspace, [parse_source(f"captions:{tmp_path / 'flickr'}")], Settings())
    rows = workspace.tables.read(Part(STORIES, "flickr"), ["photo_ids", "sentences"]).to_pylist()
    assert sorted((row["photo_ids"], row["sentences"]) for row in rows) == [
        (["a"], ["a dog ."]),
        (["a"], ["it runs ."]),
    ]
