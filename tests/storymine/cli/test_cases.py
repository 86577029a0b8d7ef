"""The data sets in tests/cases, through the commands that a user would give."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from storymine.cli import app
from storymine.errors import InputError
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

CASES = Path(__file__).parents[2] / "cases"
PARQUET = "hf-parquet/train-00000-of-00001.parquet"


@pytest.fixture
def storymine(tmp_path, monkeypatch):
    monkeypatch.chdir(CASES)

    def storymine(command):
        words = [*command.split(), "--json", "--workspace", str(tmp_path / "workspace")]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)

    return storymine


@pytest.mark.parametrize(
    ("source", "stories", "photos", "rejected"),
    [
        ("captions:caption-lists/train.json", 12, 6, {}),
        ("captions:caption-lists/test.json", 18, 6, {}),
        ("captions:caption-lists/coco_raw.json", 12, 6, {}),
        ("captions:comment-column", 12, 6, {}),
        ("captions:txt-sidecars", 6, 6, {}),
        ("captions:hf-parquet", 6, 6, {}),
        (f"stories:{PARQUET}", 6, 6, {}),
        ("captions:flagged-captions/val.json", 12, 6, {"flagged_caption": 12}),
        ("stories:workspace-brackets/meta.jsonl", 6, 6, {}),
    ],
)
def test_a_data_set_is_ingested_as_it_comes(storymine, source, stories, photos, rejected):
    (read,) = storymine(f"ingest {source}")["datasets"]
    assert (sum(read["stories"].values()), read["photos"], read["rejected"]) == (stories, photos, rejected)
    assert all(read["stories"].values())


def test_an_imagefolder_keeps_its_splits(storymine):
    (read,) = storymine("ingest captions:imagefolder")["datasets"]
    assert (read["stories"], read["photos"]) == ({"train": 6, "val": 2, "test": 2}, 10)


def test_lists_of_captions_given_as_stories_are_pointed_to_their_kind(storymine):
    with pytest.raises(InputError, match=r"nothing usable.*give the file as captions:PATH"):
        storymine("ingest stories:caption-lists/test.json")


@pytest.mark.parametrize("references", ["--split test", "--references karpathy-coco-ids/dataset_coco.json"])
def test_results_may_name_karpathys_photos_by_cocoid(storymine, references):
    storymine("ingest captions:karpathy-coco-ids/dataset_coco.json")
    report = storymine(f"evaluate karpathy-coco-ids/results.json {references} --no-meteor")
    assert (report["counts"]["scored"], report["bleu_4"]) == (3, pytest.approx(1))


def test_files_with_a_caption_on_each_line_are_paired_by_line(storymine):
    report = storymine("evaluate line-aligned/hyp.txt --references line-aligned/ref.txt --no-meteor")
    # Each hypothesis is its reference of six words, and one word more.
    assert (report["counts"]["scored"], report["bleu_1"]) == (6, pytest.approx(6 / 7))
    assert any("paired by line" in note for note in report["notes"])


def test_compare_takes_the_columns_of_predictions_and_references(storymine, tmp_path):
    told, human = tmp_path / "told.csv", tmp_path / "human.csv"
    told.write_text("id,alt,neu\n1,a cat sat,a dog ran\n2,a cow sat,a hen ran\n")
    human.write_text("nr,notiz,wahr\n2,it was cold,a hen ran\n1,it was hot,a dog ran\n")
    columns = "--column text=neu --column reference=wahr --column reference_id=nr"
    report = storymine(f"compare {told} --references {human} {columns} --no-meteor --samples 100")
    assert report["systems"][0]["scores"]["rouge_l"]["value"] == pytest.approx(1)


def test_photos_from_parquet_are_copied_once_and_go_with_their_last_data_set(storymine, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    storymine("ingest captions:hf-parquet --dataset a")
    storymine(f"ingest stories:{PARQUET} --dataset b")
    copies = set((folder := workspace.folder / "extracted_photos").iterdir())
    uris = workspace.tables.read(Part(PHOTOS))["uri"].to_pylist()
    assert (len(copies), {path.as_uri() for path in copies}) == (6, set(uris))
    assert not storymine("ingest captions:hf-parquet")["datasets"][0]["changed"]

    (stale := folder / f"{'0' * 32}.jpg").write_bytes(b"left by an ingest that failed")
    (mine := folder / "mine.jpg").write_bytes(b"the user's own")
    assert storymine("clean --dry-run")["bytes"] == stale.stat().st_size
    storymine("clean")
    assert set(folder.iterdir()) == copies | {mine}
    storymine("remove a")
    assert set(folder.iterdir()) == copies | {mine}
    storymine("remove b")
    assert set(folder.iterdir()) == {mine}
