"""The same ten captions give the same `stories` table and the same scores in every layout."""

import json

import pytest

from storymine.conf.settings import Settings
from storymine.ingest.updating import ingest, parse_source
from storymine.schemas import PHOTOS, STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.record_files import photo_bytes, write_records
from tests.story_files import written
from tests.storymine.evaluation.test_matching import scored

CAPTIONS = {
    "11.jpg": ["A dog waits by the café.", "The dog, wet and cold, waits."],
    "12.jpg": ["It’s a £5 kite in the sky.", 'A "red" kite flies.'],
    "13.jpg": ["A boat is in the rain.", "Two men row; one rests."],
    "14.jpg": ["A cake stands on a table.", "Someone cuts the cake."],
    "15.jpg": ["A tram is in the street.", "People wait for a tram."],
}
BYTES = {name: photo_bytes(number) for number, name in enumerate(CAPTIONS)}
PAIRS = [(name, number, text) for name, texts in CAPTIONS.items() for number, text in enumerate(texts)]
ROWS = [{"image": name, "caption": text} for name, _, text in PAIRS]
PREDICTIONS = [{"image_id": int(name[:2]), "caption": f"{a[:14]} {b}"} for name, (a, b) in CAPTIONS.items()]


def text_file(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def table(name, records=ROWS, encoding="utf-8"):
    return lambda folder: write_records(folder / name, records, encoding)


def coco(folder):
    images = [{"id": int(name[:2]), "file_name": name} for name in CAPTIONS]
    annotations = [{"image_id": int(name[:2]), "caption": text} for name, _, text in PAIRS]
    return written(folder / "coco.json", {"images": images, "annotations": annotations})


def karpathy(folder):
    images = [
        {"filename": name, "sentences": [{"raw": text, "tokens": text.split()} for text in texts]}
        for name, texts in CAPTIONS.items()
    ]
    return written(folder / "dataset.json", {"images": images})


def sidecars(folder):
    for name, texts in CAPTIONS.items():
        text_file((folder / name).with_suffix(".txt"), texts)
    return folder


def imagefolder(folder):
    (folder / "train").mkdir()
    for name in CAPTIONS:
        (folder / name).rename(folder / "train" / name)
    write_records(folder / "train/metadata.jsonl", [{"file_name": x, "text": text} for x, _, text in PAIRS])
    return folder


def photos_inside(folder):
    for name in CAPTIONS:
        (folder / name).unlink()
    records = [{"image": {"bytes": BYTES[name], "path": name}, "text": text} for name, _, text in PAIRS]
    return write_records(folder / "train-00000-of-00001.parquet", records)


LAYOUTS = {
    **{suffix: table(f"a.{suffix}") for suffix in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")},
    "Windows-1252": table("a.csv", encoding="cp1252"),
    "Unicode text": table("a.txt", encoding="utf-16"),
    "BLIP": table("a.json", [{"image": name, "caption": texts} for name, texts in CAPTIONS.items()]),
    "neuraltalk2": table(
        "a.json", [{"file_path": x, "captions": texts, "id": int(x[:2])} for x, texts in CAPTIONS.items()]
    ),
    "numbered columns": table(
        "a.csv", [{"image": name, "caption1": a, "caption2": b} for name, (a, b) in CAPTIONS.items()]
    ),
    "Kaggle": table("a.csv", [{"image_name": x, "comment_number": n, "comment": t} for x, n, t in PAIRS]),
    "Flickr8k": lambda folder: text_file(folder / "a.token.txt", (f"{x}#{n}\t{t}" for x, n, t in PAIRS)),
    "Flickr30k": lambda folder: text_file(folder / "results.csv", (f"{x}| {n}| {t}" for x, n, t in PAIRS)),
    **{layout.__name__: layout for layout in (coco, karpathy, sidecars, imagefolder, photos_inside)},
}


def outcome(folder, layout):
    """Return the stored stories, the photos' hashes, and the scores with the layout as references."""
    (data := folder / "data").mkdir()
    for name, contents in BYTES.items():
        (data / name).write_bytes(contents)
    source, workspace = layout(data), Workspace(folder / "workspace")
    (result,) = ingest(workspace, [parse_source(f"captions:{source}")], Settings(), "ten")
    assert result.rejected == {}
    report = scored(written(folder / "told.json", PREDICTIONS), source)
    assert report.counts == (5, 0, 0, 0)
    photos = workspace.tables.read(Part(PHOTOS), ["photo_id", "content_hash"]).sort_by("photo_id")
    stories = workspace.tables.read(Part(STORIES)).sort_by("story_id")
    return stories.to_pylist(), photos.to_pylist(), report.scores


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    stories, photos, scores = outcome(tmp_path_factory.mktemp("plain"), LAYOUTS["csv"])
    assert [story["story_id"] for story in stories] == [f"{name[:2]}#{number}" for name, number, _ in PAIRS]
    assert stories[0]["sentences"] == ["a dog waits by the café ."]
    assert 0 < scores["bleu_4"] < 1
    return stories, photos, pytest.approx(scores)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_the_same_tables_and_scores(tmp_path, expected, name):
    assert outcome(tmp_path, LAYOUTS[name]) == expected


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_predictions_score_the_same_in_every_format(tmp_path, expected, suffix):
    assert (
        scored(write_records(tmp_path / f"told.{suffix}", PREDICTIONS), coco(tmp_path)).scores == expected[2]
    )


def test_lines_score_as_the_same_texts_with_ids(tmp_path):
    sides = {"told": [each["caption"] for each in PREDICTIONS], "human": [b for _, b in CAPTIONS.values()]}
    by_line = (text_file(tmp_path / f"{name}.txt", texts) for name, texts in sides.items())
    by_id = (
        text_file(tmp_path / f"{name}.json", [json.dumps(dict(enumerate(x)))]) for name, x in sides.items()
    )
    assert scored(*by_line).scores == pytest.approx(scored(*by_id).scores)
