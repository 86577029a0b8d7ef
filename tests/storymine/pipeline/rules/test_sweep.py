import pyarrow as pa
import pytest

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.rules.sweep import sweep_rules
from storymine.pipeline.targets import spark_stages
from storymine.reports.sweep import sweep_table
from storymine.schemas import STORIES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Source, Workspace

DOG = {"antecedent": [1], "word": "dog", "count": 3, "antecedent_count": 5, "confidence": 0.6}
CAT = {"antecedent": [1], "word": "cat", "count": 4, "antecedent_count": 5, "confidence": 0.8}
ALBUMS = [("val", ["a", "b"]), ("val", ["a", "b"]), ("test", ["a"]), ("test", ["b"]), ("test", ["unread"])]
WORDS = [("val", "a", ["cat"]), ("val", "b", ["sofa"]), ("test", "a", ["cat", "dog"]), ("test", "b", ["sky"])]


def sweep(folder, split, *overrides, stories=ALBUMS, rules=(DOG, CAT)):
    """Rules of one data set on the stories of another, from tables as Spark would have left them."""
    workspace, source = Workspace(folder), Source(kind="stories", path="/stories.csv")
    with workspace.editing() as state:
        state.datasets = {name: Dataset(stories=source) for name in ("mined", "scored")}
        state.datasets["vectors"] = Dataset(stories=source, vectors=Source(kind="features", path="/x.npz"))
        state.last_datasets = ["mined"]
    plan = Plan(workspace, load_settings(None, ["data.score=scored", "model=sgemb"]))
    rows = {
        stages.rules(plan): rules,
        Part(STORIES, "scored"): [{"split": name, "photo_ids": photos} for name, photos in stories],
        stages.image_transactions(plan, "scored"): [
            {"photo_id": "a", "channels": [1]},
            {"photo_id": "b", "channels": [2]},
        ],
        stages.text_transactions(plan, "scored"): [
            {"split": name, "photo_id": photo, "words": words} for name, photo, words in WORDS
        ],
    }
    planned = {stage.output: stage for stage in spark_stages(plan, "sweep")}
    sources = {part: None for stage in planned.values() for part in stage.inputs if part not in planned}
    for part, stage in (sources | planned).items():
        table = pa.Table.from_pylist(
            [{"dataset": part.dataset, **row} for row in rows.get(part, ())], part.table.schema
        )
        record = (
            stage.record("x", [*map(plan.tables.snapshot, stage.inputs)]) if stage else Record(digest="x")
        )
        plan.tables.write(part, table, record)
    settings = load_settings(None, ["data.score=scored", "model=sgemb", "rules.min_count=9", *overrides])
    return sweep_rules(Plan(workspace, settings), [3], [0.8, 0.6], split, lambda event: None)


def test_the_test_split_is_reported_but_validation_data_choose(tmp_path):
    swept = sweep(tmp_path, "test")
    assert [trial.quality["f1"] for trial in swept.trials] == pytest.approx([1 / 2, 1 / 3])
    assert (swept.chosen.min_confidence, swept.chosen.quality["f1"]) == (0.8, pytest.approx(2 / 3))
    table = sweep_table(swept)
    assert "2 test photo sequences" in table.title
    assert [(row[0].text, row[1].text, row[1].strong) for row in table.rows] == [
        ("3", "0.6", False),
        ("3", "0.8", True),
    ]
    assert table.notes[0].startswith(
        "Chosen on validation data: rules.min_count=3 and rules.min_confidence=0.8"
    )
    assert table.notes[1].endswith("no vector: 1.")


def test_the_table_says_when_no_thresholds_meet_the_papers_rule(tmp_path):
    swept = sweep(tmp_path, "val", stories=[("val", ["a"]), ("val", ["a"]), ("val", ["b"])])
    (note,) = sweep_table(swept).notes
    assert "none meets the paper's rule" in note
    assert "(50.00%)" in note


def test_the_table_says_when_no_concept_is_right(tmp_path):
    (note,) = sweep_table(sweep(tmp_path, "val", rules=[DOG])).notes
    assert "says nothing" in note


@pytest.mark.parametrize(
    ("overrides", "tables", "message"),
    [
        ([], {"stories": ALBUMS[2:]}, "no val split in scored"),
        ([], {"stories": [("val", ["unread"])]}, "No val sequence has all its photos"),
        ([], {"rules": []}, "No rule reaches even a count of 3"),
        (["data.score=vectors"], {}, "across backbones"),
    ],
)
def test_a_sweep_with_nothing_to_score_is_refused(tmp_path, overrides, tables, message):
    with pytest.raises(InputError, match=message):
        sweep(tmp_path, "val", *overrides, **tables)
