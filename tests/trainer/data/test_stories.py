import numpy as np
import pyarrow as pa
import pytest

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.schemas import STORIES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Workspace
from storymine.trainer.data.stories import load_splits

ROWS = [("2", "train", ["q", "p"]), ("1", "train", ["p"]), ("3", "train", ["p", "lost"]), ("4", "val", ["q"])]


def splits_of(folder, **widths):
    """Each data set has the same ids. Its vectors have the given width, and hold its number or minus that."""
    with Workspace(folder).editing() as state:
        state.datasets, state.last_datasets = dict.fromkeys(widths, Dataset()), list(widths)
    plan = Plan(Workspace(folder), load_settings("baseline"))
    for number, (name, width) in enumerate(widths.items(), 1):
        stories = [
            {"story_id": key, "album_id": key, "split": split, "photo_ids": photos, "sentences": photos}
            for key, split, photos in ROWS
        ]
        vectors = [
            {"photo_id": "p", "vector": [number] * width},
            {"photo_id": "q", "vector": [-number] * width},
        ]
        for part, rows in ((Part(STORIES, name), stories), (stages.features(plan, name), vectors)):
            table = pa.Table.from_pylist([row | {"dataset": name} for row in rows], part.table.schema)
            plan.tables.write(part, table, Record(digest=name))
    return load_splits(PinnedTables(plan, {}), folder)


def test_stories_are_in_order_of_id_with_their_own_data_sets_photos_and_incomplete_ones_are_counted(tmp_path):
    splits = splits_of(tmp_path, b=1, a=1)
    train, numbers = splits["train"], np.arange(4)
    assert [story.story_id for story in train.references] == ["a/1", "a/2", "b/1", "b/2"]
    assert train.sentences(numbers) == ["p", "q", "p"] * 2
    photos, lengths = train.albums(numbers)
    assert (photos["vector"].flatten().to_pylist(), lengths) == ([2, -2, 2, 1, -1, 1], [1, 2, 1, 2])
    assert [(len(each), each.incomplete) for each in splits.values()] == [(4, 2), (2, 0), (0, 0)]


def test_vectors_of_different_widths_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"vectors differ in width \(2 and 3\)"):
        splits_of(tmp_path, a=2, b=3)
