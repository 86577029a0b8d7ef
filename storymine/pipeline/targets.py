"""The tables that a command needs, and the stages behind them in the order in which they run."""

from collections.abc import Callable

from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import Declaration, Stage
from storymine.pipeline.stages import STAGES
from storymine.schemas import STORIES
from storymine.store.tables import Part


def training_inputs(plan: Plan, key_only: bool = False) -> tuple[Part, ...]:
    """The parts that the storyteller's training reads. The flag omits those that only explain stories."""
    plan.require_data(plan.settings.data.train)
    names = [kind.gives[column] for column, kind in plan.columns.items()]
    for kind in plan.evidence.values():
        names += kind.stores if key_only else (*kind.stores, *kind.shows)
    if "vector" in plan.columns:
        plan.require_one_extractor(plan.story_datasets)
    parts = [Part(STORIES, dataset) for dataset in plan.story_datasets]
    for stage in (STAGES[name] for name in names):
        parts += [stage(plan, dataset) for dataset in plan.story_datasets if dataset in stage.covers(plan)]
    if plan.reads("concepts"):  # their quality is measured against these words
        parts += [stages.text_transactions(plan, dataset) for dataset in plan.settings.data.score]
    return tuple(dict.fromkeys(parts))


def sweep_inputs(plan: Plan) -> tuple[Part, ...]:
    plan.require_one_extractor(plan.settings.data.mine + plan.swept)
    transactions = stages.image_transactions, stages.text_transactions
    return (stages.mine_rules(plan), *(made(plan, name) for made in transactions for name in plan.swept))


TARGETS: dict[str, Callable[[Plan], tuple[Part, ...]]] = {
    "rules": lambda plan: (stages.mine_rules(plan),),
    "sweep": sweep_inputs,
    "pretraining": stages.pretraining_inputs,
    "training": training_inputs,
}


def stages_behind(plan: Plan, *parts: Part) -> list[Stage]:
    """The stages that make the parts and all their inputs, each after its own inputs."""
    found: dict[Part, Stage] = {}

    def visit(part: Part) -> None:
        for declaration in STAGES.values():
            if part not in found and declaration.table is part.table:
                stage = declaration.resolve(plan, part.dataset)
                if isinstance(stage, Stage) and stage.output == part:
                    for each in stage.inputs:
                        visit(each)
                    found[part] = stage

    for part in parts:
        visit(part)
    return list(found.values())


def spark_stages(plan: Plan, target: str) -> list[Stage]:
    needed = stages_behind(plan, *TARGETS[target](plan))
    return [stage for stage in needed if stage.declaration.runner == "spark"]


def stages_of(plan: Plan, declaration: Declaration) -> list[Stage]:
    """One job's stages, whether or not the chosen model needs them."""
    datasets = declaration.covers(plan) if declaration.table.by_dataset else ("",)
    if declaration.runner == "spark":  # an encoder that is pretrained on photos alone has nothing to embed
        plan.require_data(datasets)
    resolved = (declaration.resolve(plan, name) for name in datasets)
    return [stage for stage in resolved if isinstance(stage, Stage)]


def remember(plan: Plan, *targets: Part) -> None:
    """Make these the settings and table variants that `status` reports."""
    parts = [*(part for stage in stages_behind(plan, *targets) for part in stage.inputs), *targets]
    used = {part.table.name: part.key for part in parts if part.key}
    with plan.workspace.editing() as state:
        state.last_keys = {name: key for name, key in state.last_keys.items() if name not in used} | used
        state.last_settings = plan.settings.model_dump(mode="json")
        state.datasets_at_last_run = state.last_datasets
