"""Write the tables that the trainer reads, with generated contents, at a multiple of VIST's size.

Usage: python benchmarks/generated_workspace.py FOLDER [--model vscmr|sgemb] [--scale 1]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from generated_stories import CONCEPT_WORDS, PHOTOS, STORIES, VOCABULARY, WIDTH, WORDS, sentence_lengths, zipf

from storymine.conf.loading import load_settings
from storymine.evaluation.scorer import Scorer
from storymine.models.writers.word_level.writer import WordLevelWriter
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import pin
from storymine.pipeline.stages import STAGES
from storymine.schemas import CONCEPT, OBJECTS
from storymine.schemas import STORIES as STORY_TABLE
from storymine.store.arrays.matrices import from_matrix
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Workspace
from storymine.trainer.data.stories import Stories, load_splits
from storymine.trainer.tasks.stories import StoryScoring, StoryTask

_NAME, _ROWS_AT_ONCE, _NODE_WIDTH = "generated", 4096, 128
# VIST has this many photos for SGEmb's graphs, of which its stories show the fewer that need CNN features.
_PHOTOS = {"sgemb": 200_000, "vscmr": 73_000}
_WORDS = pa.array(VOCABULARY.written)
Columns = Callable[[np.random.Generator, np.ndarray], dict[str, pa.Array]]


def plan_of(folder: Path, overrides: list[str]) -> Plan:
    return Plan(Workspace(folder), load_settings("vscmr", [f"data.train={_NAME}", *overrides]))


def trainer_inputs(plan: Plan) -> tuple[Part, ...]:
    """The stories, and then the tables that give the model its evidence."""
    names = dict.fromkeys(kind.gives[column] for column, kind in plan.columns.items())
    return Part(STORY_TABLE, _NAME), *(STAGES[name](plan, _NAME) for name in names)


def spooled(plan: Plan, folder: Path) -> dict[str, Stories]:
    return load_splits(PinnedTables(plan, pin(trainer_inputs(plan), plan.tables)), folder)


def story_task(plan: Plan, splits: dict[str, Stories], folder: Path) -> tuple[StoryTask, StoryScoring]:
    writer = WordLevelWriter.create(plan.settings, splits["train"], folder)
    scoring = StoryScoring(writer, splits, plan.settings, Scorer())
    return StoryTask(writer, scoring), scoring


def generate(folder: Path, model: str, scale: float) -> None:
    with Workspace(folder).editing() as state:
        state.datasets[_NAME] = Dataset()
    plan = plan_of(folder, [f"model={model}"])
    photos, train = round(_PHOTOS[model] * scale), round(STORIES["train"] * scale)

    def stories(random: np.random.Generator, numbers: np.ndarray) -> dict[str, pa.Array]:
        fives, lengths = np.full(len(numbers), PHOTOS), sentence_lengths(random, len(numbers) * PHOTOS)
        drawn = zipf(random, WORDS, lengths.sum())
        drawn[1::2] = (drawn[:-1:2] + 1) % WORDS  # something to learn
        words = _WORDS.take(drawn)
        return {
            "story_id": _ids(numbers),
            "album_id": _ids(numbers // 5),
            "split": pa.array(np.where(numbers < train, "train", "val")),
            "photo_ids": _lists(fives, _ids(random.integers(photos, size=fives.sum()))),
            "sentences": _lists(fives, pc.binary_join(_lists(lengths, words), " ")),
        }

    story_part, *photo_parts = trainer_inputs(plan)
    _write(plan, story_part, train + round(STORIES["val"] * min(scale, 1)), stories)
    columns = {
        "features": _features,
        "concepts": _concepts,
        "graph_embeddings": _embeddings,
        "objects": _objects,
    }
    for part in photo_parts:
        _write(plan, part, photos, columns[part.table.name])


def _features(random: np.random.Generator, numbers: np.ndarray) -> dict[str, pa.Array]:
    return {
        "photo_id": _ids(numbers),
        "vector": from_matrix(random.random((len(numbers), WIDTH), np.float32)),
    }


def _concepts(random: np.random.Generator, numbers: np.ndarray) -> dict[str, pa.Array]:
    counts = random.integers(12, size=len(numbers))
    words = _WORDS.take(zipf(random, CONCEPT_WORDS, counts.sum()))
    fields = [words, pa.repeat(1.0, len(words)), *(pa.nulls(len(words), x.type) for x in list(CONCEPT)[2:])]
    return {
        "photo_id": _ids(numbers),
        "concepts": _lists(counts, pa.StructArray.from_arrays(fields, CONCEPT.names)),
    }


def _embeddings(random: np.random.Generator, numbers: np.ndarray) -> dict[str, pa.Array]:
    def nodes(count: int) -> pa.Array:
        values = pa.py_buffer(random.random((count, _NODE_WIDTH), np.float32).astype(np.float16))
        return pa.Array.from_buffers(pa.binary(2 * _NODE_WIDTH), count, [None, values]).cast(pa.binary())

    counts = random.integers(11, size=len(numbers))
    objects = _lists(counts, nodes(counts.sum()))
    return {"photo_id": _ids(numbers), "global_node": nodes(len(numbers)), "objects": objects}


def _objects(random: np.random.Generator, numbers: np.ndarray) -> dict[str, pa.Array]:
    """The trainer reads only the objects' labels, which steer the search and are not learned from."""
    return {
        "photo_id": _ids(numbers),
        "objects": pa.array([[]] * len(numbers), OBJECTS.schema.field("objects").type),
    }


def _ids(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _lists(lengths: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, lengths.cumsum()).astype(np.int32), values)


def _write(plan: Plan, part: Part, count: int, columns: Columns) -> None:
    def batch(start: int) -> pa.RecordBatch:
        numbers = np.arange(start, min(start + _ROWS_AT_ONCE, count))
        given = {"dataset": pa.repeat(_NAME, len(numbers)), **columns(np.random.default_rng(start), numbers)}
        return pa.record_batch(
            [given.get(f.name, pa.nulls(len(numbers))).cast(f.type) for f in schema], schema
        )

    schema = part.table.schema
    rows = pa.RecordBatchReader.from_batches(schema, map(batch, range(0, count, _ROWS_AT_ONCE)))
    plan.tables.write(part, rows, Record(digest=str(count)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", choices=_PHOTOS, default="vscmr")
    parser.add_argument("--scale", type=float, default=1)
    generate(**vars(parser.parse_args()))
