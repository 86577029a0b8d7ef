import json
from collections import Counter

import pytest

from storymine.errors import InputError
from storymine.readers.vist import read_vist


def write(folder, *entries):
    keys = ("story_id", "worker_arranged_photo_order", "photo_flickr_id", "text")
    annotations = [[dict(zip(keys, entry, strict=False))] for entry in entries]
    (folder / "sis").mkdir()
    (folder / "sis/val.story-in-sequence.json").write_text(json.dumps({"annotations": annotations}))


def test_annotations_are_put_in_order_whether_ids_are_numbers_or_text(tmp_path):
    write(tmp_path, (5, "1", 20, "b ."), ("5", 0, "010", "a ."), (5, 2, "010", "c ."))
    assert read_vist(tmp_path).stories == [("5", "", "val", ["010", "20", "010"], ["a .", "b .", "c ."])]


def test_a_story_with_a_gap_or_a_clash_is_rejected(tmp_path):
    write(tmp_path, (1, 0, 1, "a"), (1, 2, 2, "c"), (2, 0, 1, "a"), (2, 0, 2, "b"))
    reasons = [reject.reason for reject in read_vist(tmp_path).rejects]
    assert reasons == ["story_lacks_sentence", "unclear_order"]


def test_missing_files_and_fields_are_named(tmp_path):
    with pytest.raises(InputError, match="no VIST stories"):
        read_vist(tmp_path)
    write(tmp_path, (1, 0))
    with pytest.raises(InputError, match='annotation 1 has no "photo_flickr_id"'):
        read_vist(tmp_path)


def test_real_files_give_their_known_albums(data):
    corpus = read_vist(data / "vist-mini")
    assert len(corpus.stories) == 180
    albums = {(story.split, story.album_id) for story in corpus.stories}
    assert Counter(split for split, _ in albums) == {"train": 40, "val": 6, "test": 12}
