"""Leakage: photos that are both in the training split and in a scored split."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from storymine.pipeline.plan import Plan
from storymine.schemas import PHOTOS, STORIES
from storymine.store.tables import Part, Tables

_EXAMPLES = 5


@dataclass(frozen=True)
class Overlap:
    by_id: int
    """Validation and test photos whose id is in a training story of their data set."""
    by_content: int
    """Further validation and test photos, whose file has the same bytes as a training photo."""
    examples: list[str]

    def describe(self) -> str:
        return (
            f"{self.by_id + self.by_content:,} validation or test photos are also trained on "
            f"({self.by_id:,} by id, {self.by_content:,} by content), so scores will be too high: "
            f"{'; '.join(self.examples)}"
        )


def plan_overlap(plan: Plan) -> Overlap | None:
    data = plan.settings.data
    return overlap(plan.tables, data.train + data.mine, data.score)


def overlap(tables: Tables, learned: Iterable[str], scored: Iterable[str]) -> Overlap | None:
    training, judged = _photos(tables, learned, True), _photos(tables, scored, False)
    same_id = pc.is_in(judged["photo"], training["photo"])
    twins = pc.index_in(judged["content_hash"], training["content_hash"], skip_nulls=True)
    twin = pc.if_else(same_id, judged["photo"], training["photo"].take(twins))
    found = judged.append_column("twin", twin).filter(pc.is_valid(twin)).sort_by("photo")
    examples = [
        row["photo"] + f" is {row['twin']}" * (row["twin"] != row["photo"])
        for row in found[:_EXAMPLES].to_pylist()
    ]
    by_id = pc.sum(same_id).as_py() or 0
    return Overlap(by_id, len(found) - by_id, examples) if len(found) else None


def _photos(tables: Tables, datasets: Iterable[str], training: bool) -> pa.Table:
    """The distinct photos of the training split, or of the others, as `dataset/id`, with hashes."""
    parts = [pa.schema({"photo": pa.string(), "content_hash": pa.string()}).empty_table()]
    for name in dict.fromkeys(datasets):
        stories = tables.read(Part(STORIES, name), ["split", "photo_ids"])
        chosen = stories.filter((pc.field("split") == "train") == training)
        ids = pc.unique(pc.list_flatten(chosen["photo_ids"]))
        files = tables.read(Part(PHOTOS, name), ["photo_id", "content_hash"])
        hashes = files["content_hash"].take(pc.index_in(ids, files["photo_id"]))
        parts.append(pa.table({"photo": pc.binary_join_element_wise(name, ids, "/"), "content_hash": hashes}))
    return pa.concat_tables(parts)
