"""The README's headline preset, from stories without photos to a story about raw photos."""

import json

import pytest

from storymine.readers.sample.albums import read_sample
from tests.commands import storymine_json

pytestmark = pytest.mark.slow
# Only sizes differ from the preset's own, so that every stage and part of it runs.
SMALL = [
    "features={backbone: resnet18.a1_in1k, size: 128}",
    "graphs={size: 128, region_backbone: resnet18.a1_in1k, region_size: 128}",
    "training={batch_size: 4}",
    "text.min_count=2",
    "data={train: diary, mine: few, score: few}",
    "spark.properties={spark.driver.extraJavaOptions: -XX:TieredStopAtLevel=1}",
]


def test_best_learns_from_text_and_tells_raw_photos(tmp_path):
    stories = read_sample(tmp_path / "drawn").stories
    albums = list({story.album_id: story for story in stories}.values())[:20]
    rows = [
        {"photos": [f"drawn/{x}.jpg" for x in each.photo_ids], "sentences": each.sentences} for each in albums
    ]
    (tmp_path / "few.jsonl").write_text("\n".join(map(json.dumps, rows)))
    diary = [" ".join(story.sentences) for story in stories if story.album_id > albums[-1].album_id]
    (tmp_path / "diary.txt").write_text("\n".join(diary))
    here = ["--workspace", tmp_path / "workspace"]
    sources = ["--data", f"stories:{tmp_path / 'few.jsonl'}", "--data", f"text:{tmp_path / 'diary.txt'}"]
    overrides = [part for override in SMALL for part in ("--set", override)]
    trained = storymine_json("run", "--config", "best", *sources, *overrides, *here)
    assert trained["validation"]["bleu_1"] > 0.3

    story = storymine_json("tell", *(tmp_path / name for name in rows[0]["photos"]), *here)
    assert len(story["photos"]) == len(rows[0]["photos"]) and all(
        each["concepts"] for each in story["photos"]
    )
    assert len({each["sentence"] for each in story["photos"]}) == len(story["photos"])
