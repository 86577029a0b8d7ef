import json
from collections import Counter

import pytest

from storymine.errors import InputError
from storymine.readers.captions.layouts import read_captions
from tests.record_files import write_records


@pytest.mark.parametrize(
    "line", ["a.jpg#0\tA dog , wet .", '"a.jpg#0","A dog , wet ."', "\ufeffTitle\r\n\r\na.jpg#0 A dog, wet."]
)
def test_a_caption_is_a_story_of_one_photo_in_its_list_s_split(tmp_path, line):
    (tmp_path / "Flickr8k.token.txt").write_bytes(f"{line}\nb.jpg#0\tA cat .\n".encode())
    (tmp_path / "Flickr_8k.devImages.txt").write_bytes(b"A.JPG\r\n\r\nc.jpg\r\n")
    corpus = read_captions(tmp_path)
    assert corpus.stories == [("a#0", "a", "val", ["a"], ["a dog , wet ."])]
    assert corpus.captions == [("a", "a dog , wet .")]
    assert [reject[:2] for reject in corpus.rejects] == [("b", "no_split"), ("c", "no_caption")]


def test_a_broken_line_is_named(tmp_path):
    (tmp_path / "x.token.txt").write_text("a.jpg#0\tA dog\nruns .\n")
    with pytest.raises(InputError, match="line 2"):
        read_captions(tmp_path)


def test_coco_photos_keep_their_id_and_are_sought_beside_the_annotations_folder(tmp_path):
    path = tmp_path / "annotations/captions_val2014.json"
    path.parent.mkdir()
    images = [{"id": 42, "file_name": "COCO_val2014_000000000042.jpg"}]
    annotations = [{"id": 7, "image_id": "42", "caption": "A dog.\n"}]
    path.write_text(json.dumps({"images": images, "annotations": annotations}))
    corpus = read_captions(path)
    assert corpus.stories == [("7", "42", "", ["42"], ["a dog ."])]
    assert corpus.file_names == {"42": "COCO_val2014_000000000042.jpg"}
    assert corpus.folders == [tmp_path]


def test_flickr8k_has_its_published_splits(data):
    corpus = read_captions(data / "flickr8k")
    assert Counter(story.split for story in corpus.stories) == {"train": 30_000, "val": 5000, "test": 5000}
    assert Counter(reject.reason for reject in corpus.rejects) == {"no_split": 91, "caption_without_photo": 1}


@pytest.mark.parametrize(
    "text",
    [
        'image,caption\na.jpg,"A dog, wet."\na.jpg,2 dogs.\n',
        "\ufeffImage;Caption\r\n\r\na.JPG;A dog, wet.\r\n;\r\na.JPG;2 dogs.\r\n",
        'caption,image,checked\n "A dog, wet.",a.jpg,yes\n2 dogs.,a.jpg,no\n',
        ',image,caption\n0,a.jpg,"A dog, wet."\n1,a.jpg,2 dogs.\n',
        "image_name| comment_number| comment\na.jpg| 0| A dog , wet .\na.jpg| 1| 2 dogs .\n",
    ],
)
def test_kaggles_table_gives_the_stories_of_the_token_file(tmp_path, text):
    (tmp_path / "captions.txt").write_bytes(text.encode())
    assert read_captions(tmp_path).stories == [
        ("a#0", "a", "", ["a"], ["a dog , wet ."]),
        ("a#1", "a", "", ["a"], ["2 dogs ."]),
    ]


def test_karpathys_file_gives_its_splits_and_restval_is_trained_on(tmp_path):
    def image(name, split, *texts):
        return {
            "filepath": "val2014",
            "filename": name,
            "split": split,
            "sentences": [{"raw": t} for t in texts],
        }

    images = [image("a.jpg", "restval", "A dog."), image("b.jpg", "test", "A cat."), image("c.jpg", "val")]
    (tmp_path / "dataset_coco.json").write_text(json.dumps({"images": images, "dataset": "coco"}))
    corpus = read_captions(tmp_path)
    assert corpus.stories == [
        ("a#0", "a", "train", ["a"], ["a dog ."]),
        ("b#0", "b", "test", ["b"], ["a cat ."]),
    ]
    assert (corpus.file_names["a"], corpus.rejects[0][:2]) == ("val2014/a.jpg", ("c", "no_caption"))


def files(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_photo_or_a_text_file_without_its_partner_is_counted(tmp_path):
    texts = {"a.txt": "A dog.\n\nIt runs.\n", "b.png.txt": "A cat.", "d.txt": " \n", "e.txt": "Lost."}
    files(tmp_path, dict.fromkeys(["a.jpg", "b.png", "c.jpg", "d.jpg", "0.parquet"], "") | texts)
    corpus = read_captions(tmp_path)
    assert corpus.captions == [("a", "a dog ."), ("a", "it runs ."), ("b", "a cat .")]
    assert sorted(reject[:2] for reject in corpus.rejects) == [
        ("c", "no_caption"),
        ("d", "no_caption"),
        ("e.txt", "caption_without_photo"),
    ]


@pytest.mark.parametrize(
    "contents",
    [
        {f"{split}/metadata.csv": "file_name,text\n0.jpg,A dog.\n" for split in ("test", "train")},
        {"metadata.csv": "file_name,text\ntest/0.jpg,A dog.\ntrain/0.jpg,A dog.\n"},
        {f"{split}/0.{suffix}": "A dog." for split in ("test", "train") for suffix in ("jpg", "txt")},
    ],
)
def test_folders_give_the_splits_and_keep_photos_of_one_name_apart(tmp_path, contents):
    files(tmp_path, contents | {"dataset_infos.json": "{}"})
    corpus = read_captions(tmp_path)
    assert [story[1:3] for story in corpus.stories] == [("test/0", "test"), ("train/0", "train")]
    assert corpus.file_names == {"test/0": "test/0.jpg", "train/0": "train/0.jpg"}


def test_parquet_shards_are_joined_but_not_with_a_workspace_or_another_variant(tmp_path):
    for number, name in enumerate(["en/train-0-of-2", "en/train-1-of-2", "en/validation-0", "en/w/tables/a"]):
        write_records(tmp_path / f"{name}.parquet", [{"image": f"{number}.jpg", "text": "A dog."}])
    files(tmp_path, {"en/w/workspace.json": "{}"})
    assert [story.split for story in read_captions(tmp_path).stories] == ["train", "train", "val"]
    write_records(tmp_path / "fr/train-0.parquet", [{"image": "0.jpg", "text": "Un chien."}])
    with pytest.raises(InputError, match=r"several folders \(en, fr\)"):
        read_captions(tmp_path)
