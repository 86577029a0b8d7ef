import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from storymine.conf.settings import Settings, Split
from storymine.errors import InputError
from storymine.ingest.convention import has_bare_placeholders
from storymine.ingest.splits import split_photos, with_albums, with_splits
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline.overlap import overlap
from storymine.readers.corpus import Story
from storymine.schemas import STORIES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Workspace


def drawn(stories, seed=0, hashes=None):
    photos = split_photos(stories, "own", hashes or {})
    return [story.split for story in with_splits(stories, Split(seed=seed), photos, "own")]


def splits(albums, seed=0):
    return drawn([Story(str(n), str(n), "", [f"p{n}"], ["s"]) for n in range(albums)], seed)


def write_stories(path, stories, sentence="Look."):
    """Each story is a list of numbers, and a number decides its photo's pixels."""
    rows = []
    for place, numbers in enumerate(stories):
        names = [f"{path.stem}-{place}-{number}.png" for number in numbers]
        for name, number in zip(names, numbers, strict=True):
            Image.new("RGB", (40, 40), (number, 0, 0)).save(path.with_name(name))
        rows.append({"story_id": f"s{place}", "photos": names, "sentences": [sentence] * len(names)})
    path.write_text("\n".join(map(json.dumps, rows)))
    return parse_source(f"stories:{path}")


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


@given(
    st.lists(st.lists(st.integers(0, 59), min_size=1, max_size=3), min_size=1, max_size=30), st.integers(0, 9)
)
def test_no_photo_is_in_two_drawn_splits_by_its_id_or_its_contents(albums, seed):
    stories = [Story("", f"a{n}", "", list(map(str, photos)), []) for n, photos in enumerate(albums)]
    hashes = {str(number): f"hash{number // 2}" for number in range(40)}
    seen = {}
    for story, split in zip(stories, drawn(stories, seed, hashes), strict=True):
        assert all(seen.setdefault(hashes.get(photo, photo), split) == split for photo in story.photo_ids)


def test_an_album_takes_the_given_split_of_one_that_has_its_photo():
    albums = [("a", "test", "x"), ("b", "", "xy"), ("c", "", "y"), ("d", "train", "z"), ("e", "", "z")]
    stories = [Story("", album, split, list(photos), []) for album, split, photos in albums]
    assert drawn(stories) == ["test", "test", "test", "train", "train"]


def test_sixty_photos_with_a_copy_each_do_not_leak(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    source = write_stories(tmp_path / "own.jsonl", [[number % 60] for number in range(120)])
    (result,) = ingest(workspace, [source], Settings())
    assert all(result.stories.values()) and sum(result.stories.values()) == 120
    assert overlap(workspace.tables, ["own"], ["own"]) is None


@pytest.mark.parametrize("together", [True, False])
def test_data_sets_that_share_photos_are_split_as_one(tmp_path, together):
    workspace, names = Workspace(tmp_path / "workspace"), ["singles", "triples"]
    singles = write_stories(tmp_path / "singles.jsonl", [[number] for number in range(90)])
    triples = write_stories(tmp_path / "triples.jsonl", [[n, n + 1, n + 2] for n in range(0, 90, 3)])
    for sources in [[singles, triples]] if together else [[singles], [triples]]:
        ingest(workspace, sources, Settings())
    assert overlap(workspace.tables, names, names) is None
    assert len(set(workspace.tables.read(Part(STORIES, "triples"))["split"].to_pylist())) == 3


def test_an_ingest_that_finds_nothing_usable_stops_and_keeps_the_earlier_rows(tmp_path):
    workspace, source = Workspace(tmp_path / "workspace"), write_stories(tmp_path / "own.jsonl", [[1], [2]])
    ingest(workspace, [source], Settings())
    for photo in tmp_path.glob("*.png"):
        photo.unlink()
    with pytest.raises(InputError, match=r"nothing usable\. Rejected: 2 missing_photo.*--photos DIR"):
        ingest(workspace, [source], Settings())
    assert workspace.tables.count(Part(STORIES, "own")) == 2


@pytest.mark.parametrize(
    ("sentence", "bare"),
    [
        ("Good organization is key.", False),
        ("[male] went to location.", True),
        ("[male] left [location].", False),
    ],
)
def test_only_text_in_vists_convention_has_bare_placeholders(tmp_path, sentence, bare):
    workspace, part = Workspace(tmp_path / "workspace"), Part(STORIES, "own")
    ingest(workspace, [write_stories(tmp_path / "own.jsonl", [[1]], sentence)], Settings())
    tables = workspace.tables
    assert tables.record(part).settings["bare_placeholders"] == has_bare_placeholders(tables, "own") == bare
    tables.write(part, tables.read(part), Record(digest="without that record"))
    assert has_bare_placeholders(tables, "own") == bare
