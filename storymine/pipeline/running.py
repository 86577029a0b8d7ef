"""Running the stale stages and trainings in order."""

from collections.abc import Sequence

from storymine.conf.settings import Settings
from storymine.counts import counted
from storymine.errors import InputError
from storymine.ingest.sources import STORY_KINDS
from storymine.ingest.updating import Ingested, ingest, parse_source, refresh, settle_table_root
from storymine.pipeline import stages
from storymine.pipeline.checks import check_rejects, check_stages, check_storyteller, lone_albums
from storymine.pipeline.launch.events import Event
from storymine.pipeline.launch.processes import Listener, launch_spark, launch_trainer
from storymine.pipeline.overlap import plan_overlap
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import keep_embeddings, pretraining, pretraining_split
from storymine.pipeline.rules.importing import RuleFile, kept_copy
from storymine.pipeline.stage import Stage, stale_stages
from storymine.pipeline.targets import TARGETS, remember, spark_stages, stages_behind, stages_of
from storymine.pipeline.training import Outcome, finished_story, relation_training, story_training
from storymine.store.workspace import Source, Workspace


def default_preset(workspace: Workspace, sources: Sequence[Source]) -> str | None:
    """`demo` for the sample, on which the paper's 100 epochs of 512 units would only waste time."""
    state = workspace.state()
    used = [source for source in sources if source.kind in STORY_KINDS]
    used = used or [source for name in state.last_datasets if (source := state.datasets[name].stories)]
    return "demo" if all(source.kind == "sample" for source in used) else None


def update_sources(
    workspace: Workspace, sources: Sequence[Source], settings: Settings, dataset: str | None
) -> list[Ingested]:
    """Ingest the sources. With none, read again the data sets that the settings name or that ran last."""
    with workspace.locked():
        settle_table_root(workspace, settings)
        if sources or not workspace.state().last_datasets:
            return ingest(workspace, sources or [parse_source("sample")], settings, dataset)
        plan = Plan(workspace, settings)
        names = [name for name in plan.used if not plan.datasets[name].transactions]
        if plan.reads("scene_graphs"):
            names += [*plan.unlabelled, *plan.annotated]
        return refresh(workspace, list(dict.fromkeys(names)), settings)


def update_tables(plan: Plan, target: str, listener: Listener) -> None:
    """Bring the target's tables up to date. Spark starts only if one of its stages is stale."""
    check_stages(plan, target)
    parts = TARGETS[target](plan)
    for stage in stages_behind(plan, *parts):
        if stage.declaration is stages.rules and plan.rule_file:
            _import_rules(plan, plan.rule_file, stage, listener)
    planned = spark_stages(plan, target)
    stale = stale_stages(planned, plan.tables)
    for stage in planned:
        if stage not in stale:
            listener(Event(kind="skipped", stage=stage.label))
    if stale:
        launch_spark(plan, target, listener, {part for stage in stale for part in stage.inputs})
    with plan.workspace.locked():
        remember(plan, *parts)
    check_stages(plan, target)


def _import_rules(plan: Plan, file: RuleFile, stage: Stage, listener: Listener) -> None:
    if kept_copy(plan.workspace, stage.output).exists() and stage.is_current(plan.tables):
        listener(Event(kind="skipped", stage=stage.label))
        return
    with plan.workspace.locked():
        # The digest is that of the rules, so a file that was only saved again trains nothing again.
        file.store(plan.workspace, stage.output, stage.record(file.rule_set.digest))
    text = f"{counted(len(file.rule_set.rules), 'rule')}; concepts leak if mined on the training photos"
    listener(Event(kind="done", stage=stage.label, text=text))


def update_relation_classifier(plan: Plan, listener: Listener) -> Outcome:
    """Train the classifier unless that is done, and make it the one that `graphs.relations=auto` means."""
    training, tested = relation_training(plan), plan.settings.evaluation.score_test
    if training.finished(tested):
        listener(Event(kind="skipped", stage="relations"))
    else:
        launch_trainer(plan, "relations", listener)
    outcome = left_by_trainer(training.finished(tested))
    with plan.workspace.locked(), plan.workspace.editing() as state:
        state.relation_models[training.registry.identity] = str(outcome.model)
    return outcome


def update_graph_encoder(plan: Plan, listener: Listener) -> Outcome:
    """Pretrain the encoder and embed the graphs, unless both are done."""
    training = pretraining(plan, pretraining_split(plan))
    with plan.workspace.locked():
        kept = keep_embeddings(plan, training)
    if kept:
        listener(Event(kind="skipped", stage="pretrain"))
    else:
        launch_trainer(plan, "pretrain", listener)
    with plan.workspace.locked():
        remember(plan, *(stage.output for stage in stages_of(plan, stages.graph_embeddings)))
    return left_by_trainer(training.finished(tested=False))


def with_relations(plan: Plan, listener: Listener) -> Plan:
    """Train the relation classifier if the scene graphs need one, and return the updated plan."""
    if not plan.trains_relations:
        return plan
    update_relation_classifier(plan, listener)
    return Plan(plan.workspace, plan.settings)  # the scene graphs' key depends on the classifier


def update_everything(plan: Plan, listener: Listener) -> Outcome:
    """Check the plan, run every stale stage that the storyteller needs, and then train it."""
    check_storyteller(plan)
    if found := plan_overlap(plan):
        listener(Event(kind="note", text=found.describe()))
    for warning in lone_albums(plan):
        listener(Event(kind="note", text=warning))
    return update_storyteller(update_inputs(plan, listener), listener)


def update_inputs(plan: Plan, listener: Listener) -> Plan:
    """Run every stale stage that the storyteller needs, and return the plan as it stands afterwards."""
    if plan.reads("graph_embeddings"):
        plan = with_relations(plan, listener)
    update_tables(plan, "training", listener)
    check_rejects(plan)
    if plan.reads("graph_embeddings"):
        update_graph_encoder(plan, listener)
    return plan


def update_storyteller(plan: Plan, listener: Listener) -> Outcome:
    if outcome := finished_story(plan):
        listener(Event(kind="skipped", stage="train"))
        return outcome
    story_training(plan)  # refuses stale inputs before the launcher takes its time
    launch_trainer(plan, "train", listener)
    return left_by_trainer(finished_story(plan))


def left_by_trainer(outcome: Outcome | None) -> Outcome:
    if outcome is None:
        raise InputError(
            "The trainer left no model: it was killed, or the tables changed meanwhile. Run again."
        )
    return outcome
