from collections import Counter

import numpy as np
import torch

from storymine.conf.loading import load_settings
from storymine.evaluation.scorer import Scorer
from storymine.models.batch import Photo
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import story_training
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.text.vocabulary import END, UNKNOWN
from storymine.trainer.data.stories import Corpus
from storymine.trainer.tasks.stories import StoryTask
from storymine.vision.scene_graph import unpack
from tests.demo import OVERRIDES


def test_a_batch_from_the_spool_is_the_one_made_from_the_tables_row_by_row(demo, tmp_path):
    plan = Plan(
        Workspace(demo[0]), load_settings("demo", [*OVERRIDES, "text.max_tokens=5", "text.min_count=60"])
    )
    task = StoryTask(Corpus(plan, story_training(plan).pinned, tmp_path), Scorer())
    vocabulary = task.network.vocabulary
    rows = plan.tables.read(Part(STORIES, "sample")).sort_by("story_id").to_pylist()
    stories = [row for row in rows if row["split"] == "train"]
    counts = Counter(word for story in stories for text in story["sentences"] for word in text.split())
    assert vocabulary.written == sorted(word for word, count in counts.items() if count >= 60)
    assert len(vocabulary.written) < len(counts)

    vectors, concepts, nodes = (
        {row["photo_id"]: row for row in plan.tables.read(part("sample")).to_pylist()}
        for part in (plan.features, plan.concepts, plan.graph_embeddings)
    )

    def photo(name):
        words, scores = vocabulary.encode_scored({x["word"]: x["score"] for x in concepts[name]["concepts"]})
        embedded = unpack([nodes[name]["global_node"], *nodes[name]["objects"]])
        return Photo(np.array(vectors[name]["vector"], np.float32), words, embedded, scores)

    def targets(story):
        words = (text.split()[:5] for text in story["sentences"])
        return [[*(vocabulary.number(word) or UNKNOWN for word in each), END] for each in words]

    examples = np.random.default_rng(0).permutation(len(stories))[:20]
    lesson = task.prepare(examples)
    expected = task.network.collate([list(map(photo, stories[n]["photo_ids"])) for n in examples])
    torch.testing.assert_close(lesson.batch.to(task.network.like).tensors, expected.tensors, rtol=0, atol=0)
    found = [row[:length].tolist() for row, length in zip(lesson.targets, lesson.lengths, strict=True)]
    assert found == [sentence for n in examples for sentence in targets(stories[n])]
    assert task.weights.tolist() == [sum(map(len, targets(story))) for story in stories]
