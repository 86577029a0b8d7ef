"""A training's key, its checkpoint folder, and the outcome that it records there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from storymine.conf.loading import flatten, without
from storymine.errors import DamageError, InputError
from storymine.evidence.kinds import EVIDENCE
from storymine.models.writers.kinds import chosen_writer, writer_kind
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import pin
from storymine.pipeline.targets import stages_behind, training_inputs
from storymine.schemas import RELATIONS
from storymine.store.downloads.hub import local_weights
from storymine.store.files import read_versioned, write_atomically
from storymine.store.lineage import Snapshot, fingerprint
from storymine.store.registry import Registry, Run
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

FORMAT_VERSION = 1
HARMLESS = {
    *("tables", "max_rejected", "spark", "features.batch_size", "features.chunk_size", "rules.engine"),
    *("rules.max_itemsets", "evaluation.score_test", "deepspeed.config", "deepspeed.cuda_graphs"),
    *("deepspeed.ranks", "deepspeed.hostfile", "deepspeed.checkpoint_seconds", "name"),
}
"""The settings, and sections of them, that change neither a table's contents nor what a training learns."""
# These reach a storyteller through the contents of its inputs, or enter its key in another form.
_INDIRECT = {
    *("split", "features", "rules", "graphs", "relations", "pretraining", "data.photos"),
    *("data.relations", "decoding", "deepspeed.precision"),
}


class Example(BaseModel):
    album: str
    story: str
    reference: str


class Outcome(BaseModel):
    """What one training has put in one MLflow store."""

    format_version: int = FORMAT_VERSION
    run_id: str
    model: str | None = None
    """The registered version's URI, once there is one."""
    scores: dict[str, dict[str, float]] = {}
    """The scores of each split. A split that has no stories has no scores."""
    examples: list[Example] = []
    graphs: str | None = None
    """Where the scene graphs came from, if any were used."""

    def shown(self, tested: bool) -> dict[str, dict[str, float]]:
        """The scores to report. Test scores are left out unless `tested`, even if an earlier run has them."""
        return {split: each for split, each in self.scores.items() if each and (tested or split != "test")}


@dataclass(frozen=True)
class Training:
    """A training's key hashes its settings and its inputs' contents. Changing either starts another."""

    name: str
    settings: dict[str, Any]
    pinned: dict[Part, Snapshot]
    contents: list[tuple[str, str, str]]
    """The table, data set and digest of each input that is part of the key."""
    workspace: Workspace
    registry: Registry
    steering: dict[str, Any] = field(default_factory=dict)
    """Settings that change stories but not weights. Models that differ in these share checkpoints."""
    run_name: str | None = None
    """None is `name`."""

    @classmethod
    def of(
        cls,
        plan: Plan,
        name: str,
        inputs: tuple[Part, ...],
        settings: dict[str, Any],
        named_by: Sequence[Part] = (),
    ) -> "Training":
        """Pin the inputs. If some do not affect the result, `named_by` lists those that enter the key."""
        if stale := [stage for stage in stages_behind(plan, *inputs) if not stage.is_current(plan.tables)]:
            raise InputError(
                f"Training needs {', '.join(stage.label for stage in stale)} up to date for these settings. "
                "`storymine run` does every stale stage."
            )
        settings = {**settings, "precision": plan.settings.deepspeed.precision}
        pinned = pin(inputs, plan.tables)
        contents = sorted((part.table.name, part.dataset, pinned[part].digest) for part in named_by or pinned)
        return cls(name, settings, pinned, contents, plan.workspace, Registry(plan.workspace))

    def variant(self, name: str, **settings: Any) -> "Training":
        """Another training on the same inputs."""
        return replace(self, name=name, settings=self.settings | settings)

    @property
    def folder(self) -> Path:
        return self.workspace.checkpoints / f"{self.name}-{fingerprint([self.settings, self.contents])}"

    @property
    def seed_group(self) -> str:
        """A key that is shared by trainings that differ only in their seed."""
        return fingerprint([self.settings | {"seed": None} | self.steering, self.contents])

    def outcome(self) -> Outcome | None:
        """The recorded outcome, as far as MLflow still has it: a user may have deleted the run or model."""
        outcomes = list(self._outcomes().values())
        for outcome in outcomes:
            if outcome.model and not self.registry.has_model(outcome.model):
                outcome.model = None
        return max(outcomes, key=lambda each: (bool(each.model), len(each.scores)), default=None)

    def forget_scored(self) -> None:
        """Forget outcomes with scores or a model, so that weights that are trained again get a new run."""
        for path, outcome in self._outcomes().items():
            if outcome.scores or outcome.model:
                path.unlink()

    def finished(self, tested: bool) -> Outcome | None:
        """The outcome if the model is registered and, where `tested`, scored on the test split."""
        outcome = self.outcome()
        return outcome if outcome and outcome.model and ("test" in outcome.scores or not tested) else None

    def save(self, outcome: Outcome) -> None:
        path = self.folder / self._outcome_name(self.registry.identity)
        write_atomically(path, outcome.model_dump_json(indent=1).encode())

    def open_run(self, plan: Plan, parent: str | None = None, name: str | None = None) -> tuple[Run, Outcome]:
        """This training's MLflow run: the one that was interrupted, or a new one with its settings logged."""
        if outcome := self.outcome():
            return Run(self.registry, outcome.run_id), outcome
        everything = plan.settings.model_dump(mode="json", exclude={"spark", "tables"}) | self.settings
        everything["decoding"] = plan.settings.decoding.model_dump()
        versions = {f"table.{seen.path}": seen.version for seen in self.pinned.values()}
        run = self.registry.new_run(
            name or self.run_name or self.name, dict(flatten(everything)) | versions, parent
        )
        run.tag(seed_group=self.seed_group)
        run.log_json(everything, "settings.json")
        snapshots = [snapshot.model_dump() for snapshot in self.pinned.values()]
        run.log_json({"root": plan.tables.root, "read": snapshots}, "tables.json")
        self.save(outcome := Outcome(run_id=run.id))
        return run, outcome

    def _outcomes(self) -> dict[Path, Outcome]:
        """The outcomes whose runs are in this store. A store has many URIs, so the run's id decides."""
        found = {}
        for path in sorted(self.folder.glob(self._outcome_name("?" * len(self.registry.identity)))):
            with suppress(DamageError):  # the trainer registers the model again
                found[path] = Outcome.model_validate(read_versioned(path, FORMAT_VERSION))
        return {path: each for path, each in found.items() if self.registry.catalogue.has_run(each.run_id)}

    def _outcome_name(self, store: str) -> str:
        steered = f"-{fingerprint(self.steering)}" if self.steering else ""
        return f"outcome-{store}{steered}.json"


def story_training(plan: Plan) -> Training:
    """The storyteller's training. Every setting is part of its key unless it is known not to matter."""
    chosen, own = plan.settings, plan.settings.network.own_parts
    of_any_source = {name for kind in EVIDENCE.values() for name in kind.settings}
    in_use = {name for kind in plan.evidence.values() for name in kind.settings}
    in_use |= {f"network.{part}" for part in own}
    writer = writer_kind(chosen_writer(chosen))
    unused = (of_any_source - in_use) | writer.ignores(chosen)
    settings = without(chosen.model_dump(mode="json"), HARMLESS | _INDIRECT | unused)
    # Stored keys were made with the first of these settings, and without the second.
    settings.get("network", {}).update(language_model=None)
    settings = settings if chosen.evaluation.albums else without(settings, ["evaluation.albums"])
    # An empty section, or a further part that was not asked for, says nothing about the training.
    settings = {name: value for name, value in settings.items() if value not in (None, [], {})}
    settings |= {"decoding": {"beam": chosen.decoding.beam}, **local_weights(*writer.networks(chosen))}
    if own:
        from storymine.models.own_classes import source_digest  # torch takes seconds to import

        settings["own_code"] = {part: source_digest(path) for part, path in own.items()}
    named_by = training_inputs(plan, key_only=True)
    training = Training.of(plan, chosen.model, training_inputs(plan), settings, named_by)
    return replace(
        training,
        steering=chosen.decoding.model_dump(exclude={"beam"}, exclude_defaults=True),
        run_name=chosen.name,
    )


def relation_training(plan: Plan) -> Training:
    if not (datasets := plan.annotated):
        raise InputError(
            "The workspace has no relation annotations. Add some: storymine ingest relations:PATH"
        )
    settings = plan.settings.model_dump(mode="json", include={"relations"})
    settings |= local_weights(plan.settings.relations.text_encoder)
    return Training.of(plan, "relations", tuple(Part(RELATIONS, name) for name in datasets), settings)


def finished_story(plan: Plan) -> Outcome | None:
    """The storyteller's outcome, or None if a stage, the training or its scoring is still to do."""
    if not all(stage.is_current(plan.tables) for stage in stages_behind(plan, *training_inputs(plan))):
        return None
    return story_training(plan).finished(plan.settings.evaluation.score_test)
