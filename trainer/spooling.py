"""Copying a storyteller's inputs from Delta to a spool, a batch of rows at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.pipeline.placeholders import has_bare_placeholders
from storymine.pipeline.plan import Plan
from storymine.store.lineage import Snapshot
from storymine.store.matrices import to_matrix
from storymine.store.ragged import Ragged
from storymine.store.tables import Part
from storymine.text.placeholders import bracketed
from storymine.vision.scene_graph import unpack
from trainer.graphs import read_graphs
from trainer.spool import Lexicon, Spool, keys_of

SOURCES = ("vectors", "concepts", "nodes")
"""A photo is its row in each of these, or −1 where it has none."""
SCORED = np.dtype([("word", np.int32), ("score", np.float32)])


class Inputs:
    """The tables at their pinned versions. With several data sets, each id starts with its set's name."""

    def __init__(self, plan: Plan, pinned: dict[Part, Snapshot]) -> None:
        self.plan, self.pinned = plan, pinned
        self.follow_vist = {name for name in plan.told if has_bare_placeholders(plan.tables, name)}
        """The data sets whose bare placeholders get brackets, which tell them from the others' words."""

    def qualified(self, dataset: str, name: str) -> str:
        return name if len(self.plan.told) == 1 else f"{dataset}/{name}"

    def batches(self, part: Part, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return filter(len, self.plan.tables.batches(part, columns, self.pinned[part].version))

    def stories(self, spool: Spool, split: str) -> Iterator[tuple[pa.RecordBatch, Ragged, int]]:
        """Batches of the stories that have all that the model reads, their photos, and how many do not."""
        settings = self.plan.settings
        needed = [settings.uses_features, False, settings.uses_graphs]
        for dataset in settings.data.train if split == "train" else settings.data.score:
            for batch in self.batches(self.plan.stories(dataset)):
                rows = batch.filter(pc.equal(batch["split"], split))
                names = [self.qualified(dataset, name) for name in rows["photo_ids"].flatten().to_pylist()]
                photos = Ragged.of(rows["photo_ids"], find_photos(spool, names))
                lacking = photos.owners()[(photos.values[:, needed] < 0).any(1)]
                whole = np.setdiff1d(np.arange(len(rows)), lacking)
                yield rows.take(whole), photos.take(whole), len(rows) - len(whole)

    def fill(self, spool: Spool) -> None:
        lexicon = Lexicon()
        keys: dict[str, list[np.ndarray]] = {source: [] for source in SOURCES}
        for dataset in self.plan.told:
            for source, names, rows in self._photos(dataset, lexicon):
                spool.append(source, rows)
                keys[source].append(keys_of(self.qualified(dataset, name) for name in names))
        for source in SOURCES:
            spool.index(source, keys.pop(source))
        counts = [self._fill_split(spool, split, lexicon) for split in ("train", "val", "test")]
        spool.save("incomplete", np.array(counts))
        lexicon.save(spool)

    def _photos(self, dataset: str, lexicon: Lexicon) -> Iterator[tuple[str, list[str], Ragged]]:
        plan, settings = self.plan, self.plan.settings
        if settings.uses_features:
            for batch in self.batches(plan.read_vectors(dataset), ["photo_id", "vector"]):
                rows = Ragged(np.arange(len(batch) + 1), to_matrix(batch["vector"]))
                yield "vectors", batch["photo_id"].to_pylist(), rows
        if settings.uses_concepts:
            for batch in self.batches(plan.read_concepts(dataset), ["photo_id", "concepts"]):
                found = batch["concepts"].flatten()
                words = Ragged.of(batch["concepts"], lexicon.numbered(found.field("word").to_pylist()))
                scored = np.rec.fromarrays([words.values, found.field("score").to_numpy()], dtype=SCORED)
                yield "concepts", batch["photo_id"].to_pylist(), Ragged(words.offsets, np.asarray(scored))
        if settings.uses_embeddings:
            for batch in self.batches(plan.graph_embeddings(dataset), ["photo_id", "global_node", "objects"]):
                pairs = zip(batch["global_node"].to_pylist(), batch["objects"].to_pylist(), strict=True)
                nodes = [unpack([global_node, *objects]) for global_node, objects in pairs]
                yield "nodes", batch["photo_id"].to_pylist(), Ragged.stacked(nodes)
        elif settings.uses_graphs:
            for graphs in read_graphs(plan, dataset, self.pinned):
                yield "nodes", list(graphs), Ragged.stacked([graph.nodes for graph in graphs.values()])

    def _fill_split(self, spool: Spool, split: str, lexicon: Lexicon) -> int:
        """Gives the number of stories left out."""
        names, incomplete = [], 0
        for rows, photos, lost in self.stories(spool, split):
            incomplete += lost
            if len(rows):
                sentences = map(str.split, rows["sentences"].flatten().to_pylist())
                if rows["dataset"][0].as_py() in self.follow_vist:
                    sentences = map(bracketed, sentences)
                spool.append(f"{split}-photos", photos)
                spool.append(f"{split}-words", Ragged.stacked(list(map(lexicon.numbered, sentences))))
                names.append(rows.select(["dataset", "story_id", "album_id"]))
        order = albums = np.empty(0, np.int64)
        if names:
            table = pa.Table.from_batches(names)
            order = pc.sort_indices(table, [("dataset", "ascending"), ("story_id", "ascending")]).to_numpy()
            qualified = pc.binary_join_element_wise(table["dataset"], table["album_id"], "/")
            albums = pc.rank(qualified, tiebreaker="dense").to_numpy() - 1
        spool.save(f"{split}-order", order.astype(np.int64))
        spool.save(f"{split}-albums", albums.astype(np.int64))
        return incomplete


def find_photos(spool: Spool, names: Sequence[str]) -> np.ndarray:
    """[photos, len(SOURCES)]"""
    keys = keys_of(names)
    return np.stack([spool.find(source, keys) for source in SOURCES], 1)
