"""Time the real training loop on a generated workspace: two epochs, and a third that resumes from them.

Usage: deepspeed --master_addr 127.0.0.1 benchmarks/epoch.py FOLDER [KEY=VALUE]...
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from figures import require, timed
from generated_workspace import plan_of, spooled, story_task

from storymine.pipeline.plan import Plan
from storymine.trainer.checkpoints import Checkpoints, Progress
from storymine.trainer.data.stories import Stories
from storymine.trainer.loop import Loop
from storymine.trainer.ranks import Ranks, join_ranks
from storymine.trainer.tasks.stories import StoryScoring


class TimedLoop(Loop):
    def _train_epoch(self, engine, progress: Progress, started: float) -> None:
        seconds, _ = timed(lambda: Loop._train_epoch(self, engine, progress, started))
        losses = [value for name, _, value in progress.curves if name == "train/loss"]
        print(f"Epoch {progress.epoch}: {seconds:.1f} s, last loss {losses[-1]:.3f}", flush=True)

    def _judge_epoch(self, engine, progress: Progress) -> None:
        seconds, _ = timed(lambda: Loop._judge_epoch(self, engine, progress))
        print(f"Validation, with its loss and scores: {seconds:.1f} s", flush=True)


def fit(
    plan: Plan, splits: dict[str, Stories], epochs: int, folder: Path, ranks: Ranks
) -> tuple[StoryScoring, list[float]]:
    task, scoring = story_task(plan, splits, folder)
    optimiser = plan.settings.training.model_copy(update={"epochs": epochs})
    progress = TimedLoop("epoch", task, optimiser, plan.settings, ranks, Checkpoints(folder), None).fit()
    return scoring, [value for name, _, value in progress.curves if name == "train/loss"]


def main(plan: Plan, ranks: Ranks, folder: Path) -> None:
    seconds, splits = timed(lambda: spooled(plan, folder))
    print(f"{len(splits['train']):,} stories spooled in {seconds:.1f} s", flush=True)
    _, before = fit(plan, splits, 2, folder, ranks)
    ranks.meet()
    scoring, after = fit(plan, splits, 3, folder, ranks)
    # Fresh weights would start where the first epoch did.
    require(after[len(before)] < (before[0] + before[-1]) / 2, "The losses before and after resuming")
    print(
        f"Loss at the start {before[0]:.3f}, before resuming {before[-1]:.3f}, after {after[len(before)]:.3f}"
    )
    sequences = scoring.items("val", "sequence").values()
    seconds, predictions = timed(lambda: scoring.predict("val", sequences, steered=False))
    words = np.mean([len(story.split()) for story in predictions.values()])
    print(f"{len(predictions):,} validation stories of {words:.0f} words decoded in {seconds:.2f} s")
    ranks.meet()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--local_rank")
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", nargs="*")
    arguments = parser.parse_args()
    planned = plan_of(arguments.folder, ["training.select_by=cider", *arguments.settings])
    with join_ranks(planned.workspace) as joined, TemporaryDirectory(dir=arguments.folder) as scratch:
        main(planned, joined, Path(joined.from_leader(scratch)))
