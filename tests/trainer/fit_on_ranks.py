"""Started by the deepspeed launcher: fit small models in several ways, each into a folder of its own."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.evaluation.scorer import Scorer
from storymine.models.writers.word_level.writer import WordLevelWriter
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import story_training
from storymine.store.workspace import Workspace
from storymine.trainer.checkpoints import Checkpoints
from storymine.trainer.data.stories import load_splits
from storymine.trainer.loop import Loop
from storymine.trainer.ranks import join_ranks
from storymine.trainer.tasks.stories import StoryScoring, StoryTask


class Interruption(Exception):
    pass


def fit(overrides, folder, ranks, fault=None):
    plan = Plan(workspace, load_settings("demo", overrides))
    splits = load_splits(PinnedTables(plan, story_training(plan).pinned), folder)
    writer = WordLevelWriter.create(plan.settings, splits["train"], folder)
    task = StoryTask(writer, StoryScoring(writer, splits, plan.settings, Scorer()))
    loss, calls = task.loss, []

    def faulty(forward, examples, epoch):
        calls.append(epoch)
        if calls.count(1) < 3:
            return loss(forward, examples, epoch)
        if fault == "nan":
            return loss(forward, examples, epoch) * float("nan")
        raise Interruption

    if fault:
        task.loss = faulty
    Loop("fit", task, plan.settings.training, plan.settings, ranks, Checkpoints(folder), None).fit()


workspace, output = Workspace(Path(sys.argv[-3])), Path(sys.argv[-2])
with join_ranks(workspace) as ranks:
    mapped = {each.path for each in psutil.Process().memory_maps() if each.path.startswith("/dev/shm/deep")}
    (output / f"shared-memory-{ranks.rank}.json").write_text(json.dumps(list(mapped)))
    for name, overrides in json.loads(sys.argv[-1]).items():
        if name.startswith("resumed"):
            with suppress(Interruption):
                fit(overrides, output / name, ranks, "interruption")
            if ranks.leads:
                (output / f"{name}.txt").write_text(Checkpoints(output / name).progress().tag)
            ranks.meet()
        try:
            fit(overrides, output / name, ranks, "nan" if name == "nan" else None)
        except InputError as error:
            (output / f"{name}.txt").write_text(str(error))
