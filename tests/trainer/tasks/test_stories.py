from collections import Counter

import numpy as np
import torch

from storymine.conf.loading import load_settings
from storymine.evaluation.scorer import Scorer
from storymine.models.writers.word_level.writer import WordLevelWriter
from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import story_training
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.text.vocabulary import END, UNKNOWN
from storymine.trainer.data.stories import load_splits
from storymine.trainer.tasks.stories import StoryScoring, StoryTask
from storymine.vision.scene_graph import unpack
from tests.demo import OVERRIDES
from tests.plain_story_network import Photo, batch_of


def test_a_batch_from_the_spool_is_the_one_made_from_the_tables_row_by_row(demo, tmp_path):
    plan = Plan(
        Workspace(demo[0]), load_settings("demo", [*OVERRIDES, "text.max_tokens=5", "text.min_count=60"])
    )
    splits = load_splits(PinnedTables(plan, story_training(plan).pinned), tmp_path)
    writer = WordLevelWriter.create(plan.settings, splits["train"], tmp_path)
    task = StoryTask(writer, StoryScoring(writer, splits, plan.settings, Scorer()))
    vocabulary = task.network.vocabulary
    rows = plan.tables.read(Part(STORIES, "sample")).sort_by("story_id").to_pylist()
    stories = [row for row in rows if row["split"] == "train"]
    counts = Counter(word for story in stories for text in story["sentences"] for word in text.split())
    assert vocabulary.written == sorted(word for word, count in counts.items() if count >= 60)
    assert len(vocabulary.written) < len(counts)

    vectors, concepts, nodes = (
        {row["photo_id"]: row for row in plan.tables.read(stage(plan, "sample")).to_pylist()}
        for stage in (stages.features, stages.concepts, stages.graph_embeddings)
    )

    def photo(name):
        found = concepts[name]["concepts"]  # the vocabulary has every concept of a training photo
        words, scores = vocabulary.encode_concepts(x["word"] for x in found), [x["score"] for x in found]
        embedded = unpack([nodes[name]["global_node"], *nodes[name]["objects"]])
        return Photo(np.array(vectors[name]["vector"], np.float32), words, embedded, scores)

    def targets(story):
        words = (text.split()[:5] for text in story["sentences"])
        return [[*(vocabulary.number(word) or UNKNOWN for word in each), END] for each in words]

    examples = np.random.default_rng(0).permutation(len(stories))[:20]
    prepared = task.prepare(examples)
    expected = batch_of(task.network, [list(map(photo, stories[n]["photo_ids"])) for n in examples])
    torch.testing.assert_close(prepared.batch.to(task.network.like).tensors, expected.tensors, rtol=0, atol=0)
    found = [row[:length].tolist() for row, length in zip(prepared.targets, prepared.lengths, strict=True)]
    assert found == [sentence for n in examples for sentence in targets(stories[n])]
    assert task.weights.tolist() == [sum(map(len, targets(story))) for story in stories]
