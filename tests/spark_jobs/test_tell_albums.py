from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from storymine import InputError, Storyteller
from storymine.schemas import PHOTOS, STORIES, TOLD_ALBUMS
from storymine.spark_jobs.runtime.albums import dataset_albums, table_albums
from storymine.spark_jobs.tell_albums import main, parse
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables
from tests.albums import trip
from tests.tiny_storyteller import photo, save_tiny, tiny_workspace

MODEL = "models:/storymine/1"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tiny_workspace(tmp_path_factory.getbasetemp())


@pytest.fixture
def job(spark, workspace):
    return lambda *words: main(spark, parse([*map(str, words), "--workspace", str(workspace.folder)]))


@pytest.fixture
def albums(tmp_path):
    pq.write_table(pa.table({"album_id": ["a"], "photos": [["a.png"]], "year": [1]}), tmp_path / "albums")
    return tmp_path / "albums"


def told(output):
    rows = pa.table(DeltaTable(output).scan()).to_pylist()
    return {row["album_id"]: row for row in rows}


def test_each_album_gets_the_story_of_tell_or_a_reason_and_a_rerun_replaces_them(job, workspace, tmp_path):
    red, blue, text = (tmp_path / name for name in ("red é.png", "blue.png", "text.png"))
    for path, contents in ((red, photo("red")), (blue, photo("blue")), (text, b"text")):
        path.write_bytes(contents)
    photos = {
        "two": [str(red), blue.as_uri()],
        "swapped": [str(blue), str(red)],
        "damaged": [str(red), str(text)],
        "gone": [str(tmp_path / "gone.png")],
        "hole": [None],
        "long": [str(red)] * 5001,
        "empty": [],
        "null": None,
    }
    pq.write_table(pa.table({"album_id": list(photos), "photos": list(photos.values())}), tmp_path / "uris")
    output = tmp_path / "my stories"
    counts = job("--albums", tmp_path / "uris", "--output", output)
    rejected = {"unreadable_photo": 3, "too_many_photos": 1, "no_photos": 2}
    assert counts == {"path": str(output), "model": MODEL, "told": 2, "rejected": rejected}

    rows, tell = told(output), Storyteller.load(MODEL, workspace=workspace.folder).tell
    assert rows["two"]["story"] == tell([red, blue]).text != rows["swapped"]["story"]
    assert rows["swapped"]["sentences"] == list(tell([blue, red]).sentences)
    assert (rows["two"]["photo_ids"], rows["two"]["model"]) == (photos["two"], MODEL)
    assert rows["damaged"]["story"] is None
    assert rows["damaged"]["detail"].startswith(f"{text} cannot be read")
    assert "gone.png" in rows["gone"]["detail"]

    contents = [photo("yellow", "BMP"), photo("red")]
    write_deltalake(tmp_path / "bytes", pa.table({"n": [7], "my.files": [contents]}))
    job("--albums", tmp_path / "bytes", "--id-column=n", "--photos-column=my.files", "--output", output)
    assert {key: row["story"] for key, row in told(output).items()} == {"7": tell(contents).text}
    assert DeltaTable(output).protocol().min_reader_version == 1


def test_folders_get_the_chapters_of_tell_in_a_table_of_the_first_format(job, workspace, tmp_path):
    old = Part(replace(TOLD_ALBUMS, name="out", version=1, schema=pa.schema(list(TOLD_ALBUMS.schema)[:8])))
    Tables(str(tmp_path)).create(old)
    folder = trip(tmp_path / "library" / "trip")
    job(
        "--folders",
        folder.parent,
        "--output",
        tmp_path / "out",
        "--forbid",
        "k",
        "--temperature",
        "2",
        "--seed",
        "4",
    )
    expected = Storyteller.load(MODEL, workspace=workspace.folder).tell(
        folder, forbid=["k"], temperature=2, seed=4
    )
    row = told(tmp_path / "out")[str(folder)]
    assert all(row[name] == expected.as_json()[name] for name in ("story", "chapters", "left_out"))
    assert DeltaTable(tmp_path / "out").metadata().configuration["storymine.formatVersion"] == "2"


def test_a_data_set_gives_each_sequence_once_with_its_photos_in_order(spark, tmp_path):
    tables = Tables(str(tmp_path))
    photos = [{"photo_id": "p", "uri": "/p.jpg"}, {"photo_id": "q", "uri": "/q.jpg"}]
    stories = [
        {"album_id": "a", "split": "test", "photo_ids": ["q", "p", "q"]},
        {"album_id": "a", "split": "test", "photo_ids": ["q", "p", "q"]},
        {"album_id": "a", "split": "test", "photo_ids": ["unknown", "p"]},
        {"album_id": "b", "split": "train", "photo_ids": ["p"]},
    ]
    for table, rows in ((PHOTOS, photos), (STORIES, stories)):
        for dataset in ("own", "other"):
            named = pa.Table.from_pylist([{"dataset": dataset, **row} for row in rows], table.schema)
            tables.write(Part(table, dataset), named, Record(digest=""))
    assert sorted(map(tuple, dataset_albums(spark, tables, "own", "test").collect())) == [
        ("a", ["q", "p", "q"], ["/q.jpg", "/p.jpg", "/q.jpg"]),
        ("a", ["unknown", "p"], [None, "/p.jpg"]),
    ]
    with pytest.raises(InputError, match="no stories in a data set 'typo'"):
        dataset_albums(spark, tables, "typo", None)


def test_what_the_job_did_not_write_is_left_alone(job, albums, tmp_path):
    write_deltalake(tmp_path / "theirs", pa.table({"story": ["mine"]}))
    Tables(str(tmp_path)).create(Part(STORIES))
    before = sorted(tmp_path.rglob("*"))
    for output in (tmp_path / "theirs", tmp_path / "stories", albums, tmp_path):
        with pytest.raises(InputError, match="did not write"):
            job("--albums", albums, "--output", output)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_model_that_takes_no_photos_stops_the_job_before_it_writes(job, albums, tmp_path):
    with pytest.raises(InputError, match="cannot take photos"):
        job("--albums", albums, "--model", save_tiny(tmp_path / "model", None), "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [
        ("nowhere", "photos", "There is no table"),
        ("notes.txt", "photos", "cannot be read as a Delta or Parquet table"),
        ("albums", "pictures", "Give --photos-column one of: album_id, photos, year"),
        ("albums", "year", "'year' is bigint"),
    ],
)
def test_a_table_that_holds_no_albums_says_why(spark, albums, name, column, message):
    albums.with_name("notes.txt").write_text("These are not albums.")
    with pytest.raises(InputError, match=message):
        table_albums(spark, str(albums.with_name(name)), "album_id", column)
