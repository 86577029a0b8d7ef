"""The stories of one training, with the evidence about their photos."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.errors import InputError
from storymine.evaluation.levels import Reference
from storymine.ingest.convention import has_bare_placeholders
from storymine.models.writers.protocol import Albums
from storymine.pipeline.pinned import PinnedTables
from storymine.schemas import SPLITS
from storymine.store.arrays.ragged import Ragged
from storymine.text.placeholders import bracketed
from storymine.trainer.data.spool import SpooledTable, spool
from storymine.vision.extractor import Extractor

_STORIES_AT_ONCE = 4096


def share_of_albums(albums: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Mask the stories of a random `share` of the albums, at least one. A larger share contains a smaller."""
    drawn = np.unique(albums).tolist()
    Random(seed).shuffle(drawn)
    return np.isin(albums, drawn[: max(1, round(share * len(drawn)))])


class Stories:
    """One split's `TrainingStories`, numbered in order of id, as Delta keeps no order."""

    extractor: Extractor | None = None

    def __init__(
        self,
        stories: SpooledTable,
        evidence: Mapping[str, SpooledTable],
        share: float = 1,
        seed: int = 0,
        most_albums: int | None = None,
    ) -> None:
        self._stories, self._evidence, self.columns = stories, evidence, list(evidence)
        table = stories.table
        photo_ids = pc.list_flatten(table["photo_ids"])
        rows = np.stack([column.find(photo_ids) for column in evidence.values()], 1)
        self._photos = Ragged(Ragged.offsets_of(table["photo_ids"]), rows)
        """For each story of the spool, each photo's row in each evidence column."""
        lacking = np.unique(self._photos.owners()[(rows < 0).any(1)])
        self.incomplete = len(lacking)
        """The number of stories left out because a photo lacks some of the evidence."""
        order = pc.sort_indices(table, [("dataset", "ascending"), ("id", "ascending")]).to_numpy().astype(int)
        order = order[~np.isin(order, lacking)]
        albums = pc.rank(table["album_id"], tiebreaker="dense").to_numpy()
        self.all_albums = len(np.unique(albums[order]))
        """The number of albums from which the split's were drawn."""
        share = min(share, most_albums / self.all_albums) if most_albums and self.all_albums else share
        self._rows = order[share_of_albums(albums[order], share, seed)]
        self.lengths = self._photos.lengths[self._rows]
        self._follows_vist = table["follows_vist"].to_numpy()
        self.bare_placeholders = bool(self._follows_vist.any())

    def __len__(self) -> int:
        return len(self._rows)

    def chunks(self, size: int = _STORIES_AT_ONCE) -> Iterator[np.ndarray]:
        return (np.arange(start, min(start + size, len(self))) for start in range(0, len(self), size))

    def albums(self, numbers: np.ndarray, columns: Iterable[str] | None = None) -> Albums:
        photos = self._photos.take(self._rows[numbers])
        rows = dict(zip(self.columns, photos.values.T, strict=True))
        taken = {name: self._evidence[name].take(name, rows[name]) for name in columns or self.columns}
        return Albums(taken, photos.lengths.tolist())

    def sentences(self, numbers: np.ndarray) -> list[str]:
        rows = self._rows[numbers]
        pairs = zip(self._stories.take("sentences", rows).to_pylist(), self._follows_vist[rows], strict=True)
        return [" ".join(bracketed(x.split())) if bare else x for story, bare in pairs for x in story]

    @cached_property
    def references(self) -> list[Reference]:
        """The stories as references for scoring. Only rank 0 needs them."""
        rows = self._stories.table.take(self._rows).to_pylist()
        return [Reference(x["id"], x["album_id"], tuple(x["photo_ids"]), tuple(x["sentences"])) for x in rows]

    @cached_property
    def numbers(self) -> dict[tuple[str, ...], int]:
        """For each photo sequence, the number of a story that has it."""
        return {story.photo_ids: number for number, story in enumerate(self.references)}


def load_splits(tables: PinnedTables, folder: Path) -> dict[str, Stories]:
    """Spool the stories and their evidence in `folder`. Return the stories of each split."""
    settings = tables.settings
    writers = {split: partial(_stories, tables, split) for split in SPLITS}
    writers |= {name: partial(_evidence, tables, name) for name in tables.plan.columns}
    spooled = spool(folder, writers)
    evidence = {name: spooled[name] for name in tables.plan.columns}
    splits = {"train": Stories(spooled["train"], evidence, settings.training.share, settings.seed)}
    splits |= {
        split: Stories(spooled[split], evidence, most_albums=settings.evaluation.albums)
        for split in ("val", "test")
    }
    for split in ("train", "val"):
        if not splits[split]:
            raise InputError(
                f"No {split} story has all its photos. `storymine status` says what was rejected."
            )
    widths = (
        pc.list_value_length(evidence["vector"].table["vector"]).unique().drop_null()
        if "vector" in evidence
        else []
    )
    if len(widths) > 1:
        raise InputError(
            f"The data sets' vectors differ in width ({widths[0]} and {widths[1]}): use one backbone for all."
        )
    if tables.plan.reads("features"):
        splits["train"].extractor = tables.extractor(tables.datasets[0])
    return splits


def qualified(tables: PinnedTables, dataset: str, ids: pa.Array) -> pa.Array:
    """Prefix ids with their data set's name if the training reads several, so that they stay distinct."""
    return ids if len(tables.datasets) == 1 else pc.binary_join_element_wise(dataset, ids, "/")


def _stories(tables: PinnedTables, split: str) -> Iterator[pa.RecordBatch]:
    data = tables.settings.data
    for dataset in data.train if split == "train" else data.score:
        follows_vist = has_bare_placeholders(tables.plan.tables, dataset)
        for batch in tables.batches("stories", dataset):
            rows = batch.filter(pc.equal(batch["split"], split))
            photos = qualified(tables, dataset, rows["photo_ids"].flatten())
            yield pa.record_batch(
                {
                    "id": qualified(tables, dataset, rows["story_id"]),
                    "album_id": qualified(tables, dataset, rows["album_id"]),
                    "photo_ids": pa.ListArray.from_arrays(Ragged.offsets_of(rows["photo_ids"]), photos),
                    "follows_vist": pa.repeat(follows_vist, len(rows)),
                    **{name: rows[name] for name in ("dataset", "sentences")},
                }
            )


def _evidence(tables: PinnedTables, column: str) -> Iterator[pa.RecordBatch]:
    kind = tables.plan.columns[column]
    stage = kind.gives[column]
    for dataset in tables.datasets:
        if tables.covers(stage, dataset):
            for rows in tables.batches(stage, dataset):
                ids = qualified(tables, dataset, rows["photo_id"])
                yield pa.record_batch({"id": ids, column: kind.source.column(column, rows)})
        else:
            for rows in tables.batches("stories", dataset):
                ids = qualified(tables, dataset, rows["photo_ids"].flatten())
                yield pa.record_batch({"id": ids, column: pa.nulls(len(ids), tables.type_of(stage, column))})
