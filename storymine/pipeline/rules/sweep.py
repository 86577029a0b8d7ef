"""A sweep of the rule thresholds over a workspace's tables, from one mining run."""

from collections.abc import Sequence

import pyarrow.compute as pc

from storymine.errors import InputError
from storymine.pipeline import stages
from storymine.pipeline.launch.processes import Listener
from storymine.pipeline.plan import Plan
from storymine.pipeline.running import update_tables
from storymine.pipeline.targets import sweep_inputs
from storymine.rules.sweep import PhotoSequence, Sweep, choose, try_thresholds
from storymine.schemas import STORIES
from storymine.store.tables import Part


def sweep_rules(
    plan: Plan, counts: Sequence[int], confidences: Sequence[float], split: str, listener: Listener
) -> Sweep:
    """Score every pair of thresholds on a split of `data.score`, and choose one on its validation split."""
    plan = _with_thresholds(plan, min(counts), min(confidences))
    sweep_inputs(plan)  # refuses an empty workspace, or two backbones
    # The sequences come from the source tables, so a missing split is refused before Spark starts.
    photo_ids = {name: _photo_ids(plan, name) for name in dict.fromkeys(("val", split))}
    update_tables(plan, "sweep", listener)
    rules = plan.tables.read(stages.rules(plan))
    if not len(rules):
        raise InputError(
            f"No rule reaches even a count of {min(counts)} and a confidence of {min(confidences)}. "
            "Try lower thresholds, or add training photos."
        )
    sequences = {name: _sequences(plan, name, ids) for name, ids in photo_ids.items()}
    trials = {name: try_thresholds(rules, each, counts, confidences) for name, each in sequences.items()}
    scored = len(sequences[split])
    left_out = sum(map(len, photo_ids[split].values())) - scored
    return Sweep(split, scored, left_out, trials[split], choose(trials["val"]))


def _with_thresholds(plan: Plan, count: int, confidence: float) -> Plan:
    rules = plan.settings.rules.model_copy(update={"min_count": count, "min_confidence": float(confidence)})
    return Plan(plan.workspace, plan.settings.model_copy(update={"rules": rules}))


def _photo_ids(plan: Plan, split: str) -> dict[str, list[tuple[str, ...]]]:
    """Each scored data set's distinct photo sequences. An imported transaction is a sequence of one."""
    found = {}
    for dataset in plan.swept:
        imported = plan.datasets[dataset].transactions
        part = stages.text_transactions(plan, dataset) if imported else Part(STORIES, dataset)
        rows = plan.tables.read(part).filter(pc.field("split") == split).to_pylist()
        found[dataset] = sorted({(row["photo_id"],) if imported else tuple(row["photo_ids"]) for row in rows})
    if not any(found.values()):
        sources = {name: plan.datasets[name].transactions for name in found}
        names = ", ".join(source.path if source else name for name, source in sources.items())
        use = (
            "Add one, since thresholds are chosen on it" if split == "val" else "Score the val split instead"
        )
        raise InputError(f"There is no {split} split in {names or 'data.score'}. {use}.")
    return found


def _sequences(plan: Plan, split: str, photo_ids: dict[str, list[tuple[str, ...]]]) -> list[PhotoSequence]:
    """Return the sequences whose photos all have channels, since the trainer too keeps only whole stories."""
    sequences = []
    for dataset, of_dataset in photo_ids.items():
        images = plan.tables.read(stages.image_transactions(plan, dataset)).to_pylist()
        texts = plan.tables.read(stages.text_transactions(plan, dataset)).filter(pc.field("split") == split)
        channels = {row["photo_id"]: row["channels"] for row in images}
        words = {row["photo_id"]: row["words"] for row in texts.to_pylist()}
        for names in of_dataset:
            if all(name in channels for name in names):
                lemmas = {word for name in names for word in words[name]}
                sequences.append(PhotoSequence([channels[name] for name in names], lemmas))
    if not sequences:
        raise InputError(f"No {split} sequence has all its photos. `storymine status` lists the rejects.")
    return sequences
