import json
from collections import Counter

import pytest

from storymine.errors import InputError
from storymine.readers.captions import read_captions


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
