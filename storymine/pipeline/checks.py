"""Checks that refuse bad settings or data at once, instead of in the trainer after hours of Spark jobs."""

from collections import Counter
from collections.abc import Iterator

from storymine.conf.deepspeed_config import deepspeed_config
from storymine.errors import InputError
from storymine.models.writers.kinds import chosen_writer, writer_kind
from storymine.pipeline import stages
from storymine.pipeline.launch.deepspeed_command import remote_hosts
from storymine.pipeline.launch.processes import launcher
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import Stage
from storymine.pipeline.status import rejected
from storymine.pipeline.targets import spark_stages, stages_behind
from storymine.readers.corpus import STORY_REASONS
from storymine.schemas import PHOTOS, REJECTS, STORIES
from storymine.store.registry import Registry
from storymine.store.tables import Part


def check_pretraining(plan: Plan) -> None:
    launcher("deepspeed")
    check_stages(plan, "pretraining")
    _check_trainer(plan)


def check_storyteller(plan: Plan) -> None:
    check_stages(plan, "training")
    launcher("deepspeed")
    _check_split(plan, "train", plan.settings.data.train)
    _check_split(plan, "val", plan.settings.data.score)
    check_rejects(plan)
    writer_kind(chosen_writer(plan.settings)).check(plan.settings, plan.columns)
    _check_trainer(plan)


def check_stages(plan: Plan, target: str) -> None:
    """Refuse a stage whose inputs are known to give it nothing to work on."""
    checks = {stages.objects: _check_photos, stages.concepts: _check_rules}
    for stage in spark_stages(plan, target):
        if check := checks.get(stage.declaration):
            check(plan, stage)


def check_rejects(plan: Plan) -> None:
    for name in plan.used:
        rejects = plan.tables.read(Part(REJECTS, name), ["stage", "key", "reason", "detail"]).to_pylist()
        stories = [row for row in rejects if row["reason"] in STORY_REASONS]
        at_ingest = sum(row["stage"] == "ingest" for row in stories)
        # The stories that a later stage lost are still in their table.
        lost = at_ingest + len({row["key"] for row in stories if row["stage"] != "ingest"})
        total = at_ingest + plan.tables.count(Part(STORIES, name)) if lost else 0
        if lost and lost / total > plan.settings.max_rejected:
            counts = Counter(row["reason"] for row in rejects).most_common()
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts)
            example = min(stories, key=lambda row: row["key"])
            raise InputError(
                f"{lost:,} of the {total:,} stories of {name} were rejected, and max_rejected allows "
                f"{plan.settings.max_rejected:.0%}. Reasons: {reasons}. "
                f"For example, story {example['key']}: {example['detail']}. "
                "Correct the data (see `storymine status`), or go on without them: --set max_rejected=1"
            )


def lone_albums(plan: Plan) -> Iterator[str]:
    """Yield a warning for each scored split that is a single album."""
    columns = ["split", "album_id"]
    tables = (plan.tables.read(Part(STORIES, name), columns) for name in plan.settings.data.score)
    albums = Counter(x for rows in tables for x in rows.group_by(columns).aggregate([])["split"].to_pylist())
    for split in ("val", "test"):
        if albums[split] == 1:
            yield (
                f"The {split} split is one album, and CIDEr-D and `compare` need several. "
                f"Give the stories a split column, or raise split.{split}."
            )


def _check_trainer(plan: Plan) -> None:
    deepspeed_config(plan.settings.deepspeed)
    remote_hosts(plan.settings.deepspeed)
    Registry(plan.workspace).experiment()


def _check_photos(plan: Plan, stage: Stage) -> None:
    if plan.datasets[name := stage.output.dataset].vectors and not plan.tables.count(Part(PHOTOS, name)):
        raise InputError(f"Objects need photos, and {name} has only vectors. Ingest it with --photos DIR.")


def _check_rules(plan: Plan, concepts: Stage) -> None:
    if plan.has_seen_words:
        return  # the writer has the seen words themselves
    rules, sparsity = plan.settings.rules, plan.settings.concepts.sparsity
    if_empty = {
        stages.mine_rules: f"No rule reaches a count of {rules.min_count} and a confidence of "
        f"{rules.min_confidence}. Lower rules.min_count or rules.min_confidence, or add training photos.",
        stages.weighted_rules: f"No weighted rule passed `concepts.sparsity={sparsity}`. "
        "Lower it or rules.min_count, or add training photos.",
    }
    for stage in stages_behind(plan, *concepts.inputs):
        message = if_empty.get(stage.declaration)
        if message and stage.is_current(plan.tables) and not plan.tables.first(stage.output, ["word"]):
            raise InputError(message)


def _check_split(plan: Plan, split: str, datasets: tuple[str, ...]) -> None:
    tables = (plan.tables.read(Part(STORIES, name), ["split"]) for name in datasets)
    if any(split in rows["split"].to_pylist() for rows in tables):
        return
    cure = (
        "Training needs train and val: give both in a split column, or no splits at all. "
        "Without one, albums that share a photo go to one split, and at least three such groups are needed."
    )
    if counts := ", ".join(f"{count:,} {reason}" for reason, count in rejected(plan).items()):
        cure = f"Rejected: {counts}. See `storymine status`."
    raise InputError(f"The {split} split of {', '.join(datasets)} has no usable story. {cure}")
