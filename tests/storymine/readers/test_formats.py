"""The formats of records: encodings, workbooks and Parquet."""

import os
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storymine.errors import InputError
from storymine.readers import documents
from storymine.readers.captions.layouts import read_captions
from storymine.readers.documents import decoded
from storymine.readers.predictions import Entry, read_entries
from storymine.readers.stories import read_stories
from storymine.readers.tables.embedded_photos import EmbeddedPhotos
from storymine.readers.text import read_text
from tests.record_files import photo_bytes, write_records, write_workbook

FORMATS = ["json", "jsonl", "csv", "tsv", "parquet", "xlsx"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["é", "1,café", "1,It’s", "1,£5", "“Déjà vu” – 5 € …"])
def test_short_files_are_read_in_each_of_excels_encodings(tmp_path, caplog, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert decoded(tmp_path / "a.csv") == text
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for whole in (text, f'<?xml version="1.0" encoding="koi8-r"?>Ã©{text}'):
        path.write_bytes(whole.encode())
        assert decoded(path) == whole


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_stories_and_takes_chosen_columns(tmp_path, suffix):
    rows = [(7, 2, "b.jpg", "We left."), (7, 1, "a.jpg", "We came, at last.")]
    records = [dict(zip(("Reise", "order", "photo", "Satz"), row, strict=True)) for row in rows]
    path, columns = write_records(tmp_path / f"a.{suffix}", records), {"story": "Reise", "sentence": "Satz"}
    story = ("7", "", "", ["a", "b"], ["we came , at last .", "we left ."])
    assert read_stories(path, columns).stories == [story]
    assert read_text(path, columns).stories[0].sentences == story[-1]
    assert read_entries(path, {"id": "order", "text": "Satz"})[0] == Entry("2", "We left.")


def test_a_workbook_may_have_a_title_empty_rows_and_a_sheet_of_notes(tmp_path):
    rows = [["Our photos"], [], [None, "Photo", "Caption"], [None, 12, "A dog."], [], [None, 13, "#N/A"]]
    corpus = read_captions(write_workbook(tmp_path / "a.xlsx", Notes=[["Text by Ann"]], Data=rows))
    assert corpus.captions == [("12", "a dog .")]
    assert [(each.reason, "row 6" in each.detail) for each in corpus.rejects] == [("spreadsheet_error", True)]


def test_records_on_two_sheets_are_refused_until_one_is_hidden(tmp_path):
    sheets = {name: [["photo", "caption"], [f"{name}.jpg", "A dog."]] for name in ("old", "new")}
    path = write_workbook(tmp_path / "a.xlsx", **sheets)
    with pytest.raises(InputError, match=r"several sheets \(old, new\)"):
        read_captions(path)
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert read_captions(path).captions == [("new", "a dog .")]


def test_an_id_that_a_workbook_has_rounded_is_refused(tmp_path):
    rows = [["album", "photo", "text"], [72157600000000000, "a.jpg", "A dog."]]
    with pytest.raises(InputError, match=r"row 2: the album 7.21576E\+16.*formatted as text"):
        read_stories(write_workbook(tmp_path / "a.xlsx", Data=rows))


def test_a_workbook_is_measured_unpacked_against_the_limit(tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "a.xlsx", Data=[["photo", "text"], *[["a.jpg", "A dog."]] * 500])
    monkeypatch.setattr(documents, "MAX_TEXT_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="the limit for a text file"):
        read_stories(path)


def held(corpus, embedded):
    """The bytes of each story's photos."""
    files = {key: embedded.folder / embedded.files[name] for key, name in corpus.file_names.items()}
    return [[files[key].read_bytes() for key in story.photo_ids] for story in corpus.stories]


@pytest.mark.parametrize("reader", [read_captions, read_stories])
@pytest.mark.parametrize("path", [None, "image.jpg", "/home/ann/a|b, c.PNG", "../../up"])
def test_photos_in_parquet_stay_apart_whatever_their_names(tmp_path, reader, path):
    photos = [photo_bytes(number) for number in (0, 1, 0)]
    records = [{"image": {"bytes": x, "path": path}, "text": f"Dog {n}."} for n, x in enumerate(photos)]
    embedded = EmbeddedPhotos(tmp_path / "copies")
    corpus = reader(write_records(tmp_path / "a.parquet", records), None, embedded)
    assert held(corpus, embedded) == [[photo] for photo in photos]
    assert (len(corpus.file_names), len(list(embedded.folder.iterdir()))) == (2, 2)


def test_a_column_of_file_names_names_the_photos_beside_it_and_masks_are_left(tmp_path):
    record = {"mask": b"other", "image": photo_bytes(0), "filename": "7.jpg", "caption": ["A.", "B."]}
    embedded = EmbeddedPhotos(tmp_path / "copies")
    corpus = read_captions(write_records(tmp_path / "a.parquet", [record]), None, embedded)
    assert [story.story_id for story in corpus.stories] == ["7#0", "7#1"]
    assert [path.read_bytes() for path in embedded.folder.iterdir()] == [photo_bytes(0)]


def test_a_parquet_row_may_hold_a_whole_story(tmp_path):
    photos, embedded = [photo_bytes(0), photo_bytes(1)], EmbeddedPhotos(tmp_path / "copies")
    record = {"images": [{"bytes": each, "path": None} for each in photos], "sentences": ["A.", "B."]}
    corpus = read_stories(write_records(tmp_path / "a.parquet", [record]), None, embedded)
    assert held(corpus, embedded) == [photos]


def test_memory_does_not_grow_with_a_row_group_of_photos(tmp_path):
    photos = pa.array([os.urandom(2**18) for _ in range(400)])
    table = pa.table({"image": photos, "text": ["A dog."] * 400})
    pq.write_table(table, tmp_path / "a.parquet", write_batch_size=4, use_dictionary=False)
    code = (
        "import pathlib, sys, tracemalloc, pyarrow;"
        "from storymine.readers.captions.layouts import read_captions;"
        "tracemalloc.start(); corpus = read_captions(pathlib.Path(sys.argv[1]));"
        "peak = pyarrow.default_memory_pool().max_memory() + tracemalloc.get_traced_memory()[1];"
        "print(len(corpus.file_names), peak)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.parquet"])
    count, peak = map(int, printed.split())
    assert count == 400 and peak < photos.nbytes / 2
