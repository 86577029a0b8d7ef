"""Files as pandas, Spark, Hugging Face and people save them."""

import pandas as pd
import pytest

from storymine import InputError
from storymine.evaluation.reference_sets import read_references
from storymine.readers.captions.layouts import read_captions
from storymine.readers.predictions import read_entries


@pytest.fixture
def write(tmp_path):
    def write(name, contents):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, dict):
            pd.DataFrame(contents).to_parquet(path)
        else:
            path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write


def captions(path):
    return [(story.photo_ids[0], story.sentences[0]) for story in read_captions(path).stories]


def references(path, **columns):
    return [(story.album_id, story.text) for story in read_references(path, columns).stories]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "image|caption\na.jpg|bus #4\na.jpg|bus #5\n"),
        ("a.csv", "image,caption\na.jpg,bus #4\na.jpg,bus #5\n"),
        ("a.csv", "image,caption\na.jpg,\"['bus #4'\n 'bus #5']\"\n"),
        ("a.txt", "a.jpg#0\tbus #4\na.jpg#1\tbus #5\n"),
        ("a.json", '{"info": {}\n, "data": [{"image": "a.jpg", "caption": ["bus #4", "bus #5"]}]}'),
        ("a.parquet", {"image": [{"bytes": None, "path": "a.jpg"}], "text": [["bus #4", "bus #5"]]}),
        ("a.parquet", {"image": [{"bytes": b"x"}], "file": ["a.jpg"], "text": [["bus #4", "bus #5"]]}),
    ],
)
def test_captions_and_references_agree_with_a_clean_file(write, name, text):
    clean = captions(write("clean.jsonl", '{"image": "a.jpg", "caption": ["bus #4", "bus #5"]}'))
    assert captions(path := write(name, text)) == clean and len(clean) == 2
    assert [(key.removesuffix(".jpg"), text) for key, text in references(path)] == clean


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("IMG 1.jpg, a dog\nIMG 2.jpg, a cat\n", ["IMG 1.jpg", "IMG 2.jpg"]),
        ("my trip, we ran\nour wedding, we sang\n", ["my trip", "our wedding"]),
        ("Today, we ran.\nThen, we sang.\nWe had fun.\n", ["line 1", "line 2", "line 3"]),
    ],
)
def test_a_comma_ends_an_id_only_in_rows(write, text, ids):
    assert [entry.id for entry in read_entries(write("told.txt", text))] == ids


def test_a_folder_of_references_takes_the_chosen_column(write):
    folder = write("metadata.csv", "file_name,text,gold\n1.jpg,a dog,a hen\n").parent
    assert references(folder, text="gold") == [("1", "a hen")]
    write("metadata.jsonl", '{"file_name": "1.jpg", "text": "a dog"}')
    with pytest.raises(InputError, match="several metadata files"):
        read_captions(folder)


def test_a_file_that_contradicts_its_byte_order_mark_is_refused(write):
    with pytest.raises(InputError, match="not UTF-8"):
        read_captions(write("a.csv", "image,caption\na.jpg,café\n".encode("utf-8-sig") + b"b.jpg,caf\xe9\n"))


def test_photos_that_differ_in_their_extension_stay_apart(write):
    path = write("a.csv", "image,caption\na.jpg,dog\na.png,cat\nb.jpg,hen\n")
    assert captions(path) == [("a.jpg", "dog"), ("a.png", "cat"), ("b", "hen")]


def test_folders_give_their_splits(write, tmp_path):
    for number, folder in enumerate(["split=train", "val2017", "eval"]):
        write(f"{folder}/part-0.parquet", {"photo": [f"{number}.jpg"], "text": [folder[-3:]]})
    splits = {story.photo_ids[0]: story.split for story in read_captions(tmp_path).stories}
    assert splits == {"0": "train", "1": "val", "2": "test"}
