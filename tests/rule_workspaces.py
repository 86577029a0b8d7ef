"""Small rule sets, and workspaces with tables as Spark would have left them."""

import io

import pyarrow as pa
from PIL import Image

from storymine.conf.loading import load_settings
from storymine.ingest.updating import lost_parts
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import remember, spark_stages
from storymine.rules.rule_set import Channels, RuleSet
from storymine.schemas import PHOTOS, RULES, STORIES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Source, Workspace
from storymine.vision.photos import content_hash

RESNET = Channels("resnet18.a1_in1k", None, 64, 3)
SETTINGS = ["features.backbone=resnet18.a1_in1k", "features.size=64", "rules.top_k=3"]
DIGEST = "0123456789"
MARKUP = "<script>alert(1)</script>"
# Id, album, split, channels and words.
PHOTO_ROWS = [
    ("a", "park", "train", [1, 2, 3], ["dog", MARKUP]),
    ("b", "park", "train", [1, 2, 4], ["dog"]),
    ("c", "yard", "train", [1, 2, 5], ["dog"]),
    ("d", "yard", "train", [1, 2, 6], ["cat"]),
    ("e", "road", "train", [1, 7, 8], ["dog"]),
    ("f", "lake", "test", [1, 2, 3], ["dog"]),
]
MINED = [([1, 2], "dog", 3, 4), ([3], MARKUP, 1, 1), ([6], "cat", 1, 1)]


def rule_set(rules=MINED, source="here", channels=RESNET):
    rows = [dict(zip(RULES.schema.names, (*rule, rule[2] / rule[3]), strict=True)) for rule in rules]
    return RuleSet.of(pa.Table.from_pylist(rows, RULES.schema), source, channels)


def empty_workspace(folder):
    workspace = Workspace(folder)
    with workspace.editing() as state:
        state.datasets = {name: Dataset(stories=Source(kind="stories", path="/s.csv")) for name in "xy"}
        state.last_datasets = ["x"]
    return workspace


def mined_workspace(folder, revision=None):
    """It has `MINED`, and its photos lie in its folder."""
    plan = Plan(empty_workspace(folder), load_settings(None, SETTINGS))
    names = ("photo_id", "album_id", "split", "channels", "words")
    photos = [dict(zip(names, row, strict=True)) for row in PHOTO_ROWS]
    for photo in photos:
        Image.new("RGB", (60, 40), "green").save(contents := io.BytesIO(), "PNG")
        (path := folder / f"{photo['photo_id']}.png").write_bytes(contents.getvalue())
        photo |= {"dataset": "x", "uri": str(path), "content_hash": content_hash(contents.getvalue())}
        photo |= {"backbone": RESNET.backbone, "revision": revision, "size": RESNET.photo_size}
        photo |= {
            "photo_ids": [photo["photo_id"]],
            "vector": [c * (c in photo["channels"]) for c in range(9)],
        }
    stories = [photo | {"sentences": [text]} for photo in photos for text in ("a fine day .", "two dogs .")]
    rows = {stages.rules(plan): rule_set().rules.to_pylist(), Part(STORIES, "x"): stories}

    def write(part, record):
        plan.tables.write(part, pa.Table.from_pylist(rows.get(part, photos), part.table.schema), record)

    write(Part(PHOTOS, "x"), Record(digest=DIGEST))
    write(Part(STORIES, "x"), Record(digest=DIGEST))
    for part in lost_parts(plan.tables, "x", plan.datasets["x"]):  # an ingest also writes its empty tables
        plan.tables.write(part, part.table.schema.empty_table(), Record(digest=DIGEST))
    for stage in spark_stages(plan, "rules"):
        write(stage.output, stage.record(DIGEST, [*map(plan.tables.snapshot, stage.inputs)]))
    remember(plan, stages.rules(plan))
    return plan.workspace
