"""The photos that the graph encoder may learn from, and the key of its pretraining."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from storymine.errors import InputError
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_of
from storymine.pipeline.training import Training
from storymine.schemas import ALBUM_PHOTOS, SPLITS, STORIES
from storymine.store.lineage import fingerprint
from storymine.store.tables import Part


class GraphPhoto(NamedTuple):
    dataset: str
    photo_id: str
    content_hash: str


def pretraining_split(plan: Plan) -> dict[str, list[GraphPhoto]]:
    """The `train` and `val` photos, sorted."""
    photos: list[GraphPhoto] = []
    splits: dict[str, dict[str, str]] = {}
    for name in plan.pretrained:
        columns = plan.tables.read(stages.scene_graphs(plan, name), GraphPhoto._fields).to_pydict().values()
        photos += map(GraphPhoto, *columns)
        if plan.datasets[name].stories:
            stories = plan.tables.read(Part(STORIES, name), ["album_id", "split", "photo_ids"]).to_pylist()
            splits[name] = photo_splits(stories, plan.tables.read(Part(ALBUM_PHOTOS, name)).to_pylist())
    divided = divide(photos, splits, plan.settings.split.val)
    for split, members in divided.items():
        if not members:
            raise InputError(f"Pretraining has no {split} photo with a scene graph. See `storymine status`.")
    return divided


def photo_splits(stories: list[dict], album_photos: list[dict]) -> dict[str, str]:
    """Give each photo the strictest split of its albums. An album without a usable story counts as test."""
    albums = _strictest((story["album_id"], story["split"]) for story in stories)
    in_stories = [(photo, albums[story["album_id"]]) for story in stories for photo in story["photo_ids"]]
    known = {photo for photo, _ in in_stories}
    listed = [
        (row["photo_id"], albums.get(row["album_id"], "test"))
        for row in album_photos
        if row["album_id"] in albums or row["photo_id"] not in known
    ]
    return _strictest([*in_stories, *listed])


def divide(
    photos: list[GraphPhoto], splits: Mapping[str, Mapping[str, str]], val_share: float
) -> dict[str, list[GraphPhoto]]:
    """Divide photos into `train` and `val`, so that no copy of a held-out photo is trained on.

    `splits` has each photo's split for the data sets with stories. A copy has the same contents or, in a
    folder of photos, a path that ends in the same id.
    """
    by_id = _strictest(pair for dataset in splits.values() for pair in dataset.items())

    def own_split(photo: GraphPhoto) -> str:
        if photo.dataset in splits:
            return splits[photo.dataset].get(photo.photo_id, "test")
        steps = photo.photo_id.split("/")
        endings = ("/".join(steps[start:]) for start in range(len(steps)))
        return max((by_id.get(ending, "train") for ending in endings), key=SPLITS.index)

    by_content = _strictest((photo.content_hash, own_split(photo)) for photo in photos)
    if "val" not in by_content.values():
        learnable = sorted(content for content, split in by_content.items() if split == "train")
        by_content |= dict.fromkeys(learnable[: max(1, round(val_share * len(learnable)))], "val")
    distinct = sorted({photo.content_hash: photo for photo in sorted(photos, reverse=True)}.values())
    return {split: [p for p in distinct if by_content[p.content_hash] == split] for split in ("train", "val")}


def pretraining(plan: Plan, split: dict[str, list[GraphPhoto]]) -> Training:
    """The grid search. Only the stories' split enters its key, so a changed sentence does not redo it."""
    settings = {"pretraining": plan.settings.pretraining.for_keys(), "photos": fingerprint(split)}
    graphs = [stages.scene_graphs(plan, name) for name in plan.pretrained]
    return Training.of(plan, "pretrain", stages.pretraining_inputs(plan), settings, named_by=graphs)


def keep_embeddings(plan: Plan, training: Training) -> bool:
    """Whether this encoder has embedded all graphs. If only stories changed, the lineage is updated."""
    if not (outcome := training.finished(tested=False)):
        return False
    tables = plan.tables
    for stage in stages_of(plan, stages.graph_embeddings):
        if stage.is_current(tables):
            continue
        graphs = training.pinned[stages.scene_graphs(plan, stage.output.dataset)]
        if not (record := tables.record(stage.output)) or not record.digest:
            return False
        if tables.first(stage.output, ["encoder"]) != {"encoder": outcome.model}:
            return False
        if (graphs.dataset, graphs.digest) not in {(each.dataset, each.digest) for each in record.inputs}:
            return False
        renewed = record.model_copy(update={"inputs": list(training.pinned.values())})
        tables.write(stage.output, stage.output.table.schema.empty_table(), renewed, photo_id="")
    return True


def _strictest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Keep one split for each key: test before val, and val before train."""
    return dict(sorted(pairs, key=lambda pair: SPLITS.index(pair[1])))
