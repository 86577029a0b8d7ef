"""One run with weighted rules and steered decoding, to a model that tells raw photos."""

import json
from itertools import pairwise

import numpy as np
import pytest

from storymine import Storyteller
from storymine.conf.loading import load_settings
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import finished_story, story_training
from storymine.readers.sample.albums import read_sample
from storymine.rules.weighted import FOLDS, WeightedRules
from storymine.store.registry import Registry
from storymine.store.trained import find_trained
from storymine.store.workspace import Workspace
from tests.commands import storymine_json

pytestmark = pytest.mark.slow
OVERRIDES = [
    "concepts={method: weighted, scores: true, count: 5}",
    "training={epochs: 1, select_by: loss, batch_size: 8}",
    "text.max_tokens=12",
    "decoding={beam: 2, no_repeat: 2, grounding: 2}",
    "spark.properties={spark.sql.shuffle.partitions: 2}",
]


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weighted")
    stories = list({story.album_id: story for story in read_sample(folder / "drawn").stories}.values())
    rows = [
        {"photos": [f"drawn/{name}.jpg" for name in story.photo_ids], "sentences": story.sentences}
        for story in stories[:30]
    ]
    (folder / "few.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = ["--data", f"stories:{folder / 'few.jsonl'}"]
    arguments += [part for override in OVERRIDES for part in ("--set", override)]
    printed = storymine_json("run", *arguments, "--config", "demo", "--workspace", folder / "workspace")
    return Workspace(folder / "workspace"), printed


def plan_of(workspace, *overrides):
    return Plan(workspace, load_settings("demo", [*OVERRIDES, *overrides]))


def rows_of(plan, part):
    return {row["photo_id"]: row for row in plan.tables.read(part).to_pylist()}


def test_raw_photos_get_the_concepts_and_story_of_the_batch_pipeline(weighted):
    workspace, printed = weighted
    plan, trained = plan_of(workspace), find_trained(Registry(workspace), printed["run_id"])
    with trained.fetched("stories/test.json") as path:
        predicted = json.loads(path.read_bytes())["output_stories"][0]
    names = predicted["photo_sequence"]
    story = Storyteller.load(workspace=workspace.folder).tell(
        [workspace.folder.parent / f"{name}.jpg" for name in names]
    )
    stored = rows_of(plan, stages.concepts(plan, "few"))
    assert story.concepts == tuple(tuple(each["word"] for each in stored[name]["concepts"]) for name in names)
    assert " ".join(word for words in story.tokens for word in words) == predicted["story_text_normalized"]
    pairs = [pair for words in story.tokens for pair in pairwise(words)]
    assert len(set(pairs)) == len(pairs) > 0


def test_a_training_photo_has_the_concepts_of_rules_learned_without_its_album(weighted):
    plan = plan_of(weighted[0])
    table, vectors = (
        plan.tables.read(stages.weighted_rules(plan)),
        rows_of(plan, stages.features(plan, "few")),
    )
    sets = {fold: WeightedRules(table, fold) for fold in (None, *range(FOLDS))}
    concepts, folds = rows_of(plan, stages.concepts(plan, "few")), {}
    for name, row in rows_of(plan, stages.text_transactions(plan, "few")).items():
        vector, scores = (
            np.float32([vectors[name]["vector"]]),
            [x["score"] for x in concepts[name]["concepts"]],
        )
        (fold,) = (
            fold
            for fold, rules in sets.items()
            if [x["score"] for x in rules.infer(vector, 5)[0].as_py()] == pytest.approx(scores)
        )
        assert (fold is None) == (row["split"] != "train")
        assert folds.setdefault(row["album_id"], fold) == fold
        folds[name] = fold
    for fold, rules in sets.items():
        rule = rules.table.slice(0, 1).to_pylist()[0]
        others = [name for name in vectors if folds[name] not in (None, fold)]
        fired = sum(vectors[name]["vector"][rule["channel"]] > rule["threshold"] for name in others)
        assert rule["antecedent_count"] == fired


def test_other_steering_is_a_new_model_from_the_same_checkpoints(weighted):
    plan, other = plan_of(weighted[0]), plan_of(weighted[0], "decoding.grounding=3")
    assert story_training(plan).folder == story_training(other).folder
    assert finished_story(plan) and not finished_story(other)
