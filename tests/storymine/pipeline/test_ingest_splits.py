from collections import Counter

import pytest

from conf.settings import Split
from storymine.pipeline.ingest_splits import with_albums, with_splits
from storymine.readers.corpus import Story


def splits(albums, seed=0):
    stories = [Story(str(n), str(n), "", ["p"], ["s"]) for n in range(albums)]
    return [story.split for story in with_splits(stories, Split(seed=seed))]


def test_stories_linked_by_a_chain_of_photos_are_one_album():
    photos = [("", "cd"), ("", "ab"), ("", "bc"), ("", "e"), ("", "fg"), ("trip", "g")]
    stories = [Story("", album, "", list(ids), []) for album, ids in photos]
    assert [story.album_id for story in with_albums(stories)] == ["a", "a", "a", "e", "trip", "trip"]


@pytest.mark.parametrize("seed", range(30))
def test_three_albums_fill_all_three_splits_and_one_is_for_training(seed):
    assert sorted(splits(3, seed)) == ["test", "train", "val"]
    assert splits(1, seed) == ["train"]


def test_the_split_follows_the_shares_and_the_seed_and_survives_new_albums():
    assert Counter(splits(2000)) == pytest.approx({"train": 1600, "val": 200, "test": 200}, abs=45)
    assert splits(2000)[:100] == splits(100) != splits(100, seed=1)
