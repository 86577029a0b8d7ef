"""The declaration of every stage: its table, job, inputs, settings and code version.

A stage's name is that of its function, and so is its job's unless the declaration says otherwise.
"""

from collections.abc import Callable
from typing import Literal

from storymine import schemas
from storymine.errors import InputError
from storymine.ingest.imported import imported_features, imported_transactions
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import Declaration, Recipe
from storymine.rules.rule_set import Channels
from storymine.store.downloads.hub import local_weights
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.vision.seen.vocabulary import Vocabulary, shipped_vocabulary

STAGES: dict[str, Declaration] = {}


def stage(
    table: schemas.Table,
    code_version: int = 1,
    job: str = "",
    runner: Literal["spark", "trainer", "command"] = "spark",
    covers: Callable[[Plan], tuple[str, ...]] = lambda plan: plan.used,
) -> Callable[[Callable[[Plan, str], Recipe | Part]], Declaration]:
    def declare(define: Callable[[Plan, str], Recipe | Part]) -> Declaration:
        name = define.__name__
        STAGES[name] = Declaration(define, table, job or name, runner, code_version, covers)
        return STAGES[name]

    return declare


def _vocabulary(plan: Plan) -> Vocabulary:
    return shipped_vocabulary().with_things(plan.settings.seen.words)


@stage(schemas.FEATURES, code_version=2, covers=lambda plan: plan.illustrated(plan.used))
def features(plan: Plan, dataset: str) -> Recipe | Part:
    if source := plan.datasets[dataset].vectors:
        return imported_features(dataset, source)
    backbone, size = plan.extractor(dataset)
    reduced = plan.settings.features.model_dump(include={"reduced_decoding"}, exclude_defaults=True)
    settings = {"backbone": backbone, "size": size, **reduced, **local_weights(backbone)}
    return Recipe([Part(schemas.PHOTOS, dataset)], settings)


@stage(schemas.SEEN_WORDS)
def seen_words(plan: Plan, dataset: str) -> Recipe:
    texts = [Part(schemas.STORIES, dataset), Part(schemas.CAPTIONS, dataset)]
    settings = {"vocabulary": _vocabulary(plan).fingerprint, "words": list(plan.settings.seen.words)}
    return Recipe(texts if plan.datasets[dataset].is_text else [features(plan, dataset)], settings)


@stage(schemas.IMAGE_TRANSACTIONS, covers=lambda plan: plan.with_channels)
def image_transactions(plan: Plan, dataset: str) -> Recipe | Part:
    if plan.datasets[dataset].transactions:
        return imported_transactions(dataset)[0]
    channels = seen_words if plan.has_seen_words else features
    return Recipe([channels(plan, dataset)], {"top_k": plan.settings.rules.top_k})


@stage(schemas.TEXT_TRANSACTIONS, code_version=2)
def text_transactions(plan: Plan, dataset: str) -> Recipe | Part:
    if plan.datasets[dataset].transactions:
        return imported_transactions(dataset)[1]
    return Recipe([Part(schemas.STORIES, dataset)], {"tagger": "en_core_web_sm"})


@stage(schemas.RULES, job="import_rules", runner="command")
def rules(plan: Plan, _: str) -> Recipe | Part:
    """The rules of `rules.file`, whose hash names the variant, or else the mined ones."""
    if plan.rule_file is None:
        return mine_rules(plan)
    if plan.mines_elsewhere:
        raise InputError("rules.file takes the place of mining. Set it or data.mine, not both.")
    return Recipe([], {"file": plan.rule_file.digest})


def _mined_transactions(plan: Plan) -> list[Part]:
    return [made(plan, name) for name in plan.mined for made in (image_transactions, text_transactions)]


@stage(schemas.RULES)
def mine_rules(plan: Plan, _: str) -> Recipe:
    if plan.settings.rules.file:
        raise InputError("rules.file takes the place of mining. To mine, add --set rules.file=null.")
    bounds = {"min_count", "min_confidence", "max_length"}
    return Recipe(
        _mined_transactions(plan), plan.settings.rules.model_dump(include=bounds, exclude_none=True)
    )


@stage(schemas.RULE_CANDIDATES)
def rule_candidates(plan: Plan, _: str) -> Recipe | Part:
    return mine_rules.define(plan, "")


@stage(schemas.CALIBRATION)
def calibration(plan: Plan, _: str) -> Recipe:
    return Recipe([*_mined_transactions(plan), rule_candidates(plan)], {})


@stage(schemas.WEIGHTED_RULES)
def weighted_rules(plan: Plan, _: str) -> Recipe:
    if plan.settings.rules.file:
        raise InputError("rules.file holds mined rules. To use it, set concepts.method=rules.")
    inputs = [made(plan, name) for name in plan.mined for made in (features, text_transactions)]
    settings = {"min_count": plan.settings.rules.min_count, "sparsity": plan.settings.concepts.sparsity}
    return Recipe(inputs, settings)


@stage(schemas.CONCEPTS, covers=lambda plan: plan.with_channels)
def concepts(plan: Plan, dataset: str) -> Recipe:
    chosen, mined = plan.settings.concepts, plan.settings.data.mine
    plan.require_one_extractor((*mined, dataset))
    leak_free = chosen.leak_free and dataset in mined
    words = [text_transactions(plan, dataset)] if leak_free else []
    if chosen.method == "weighted" and not plan.has_seen_words:
        inputs = [features(plan, dataset), weighted_rules(plan), *words]
        return Recipe(inputs, {"leak_free": leak_free, "count": chosen.count})
    require_channels(plan, dataset)
    candidates = [rule_candidates(plan)] if leak_free else []
    scores = [calibration(plan)] if plan.reads("calibration") else []
    inputs = [image_transactions(plan, dataset), rules(plan), *words, *candidates, *scores]
    return Recipe(inputs, {"leak_free": leak_free})


@stage(schemas.OBJECTS, code_version=2, covers=lambda plan: plan.pretrained)
def objects(plan: Plan, dataset: str) -> Recipe:
    inputs = [Part(schemas.PHOTOS, dataset)]
    graphs = plan.settings.graphs
    settings = graphs.model_dump(exclude={"relations", "max_relations", "region_head"})
    settings |= graphs.model_dump(include={"region_head"}, exclude_defaults=True)
    if plan.datasets[dataset].graphs:
        inputs.append(Part(schemas.IMPORTED_GRAPHS, dataset))
        # Rows are redone only when their photo changes, so other boxes need a variant of their own.
        settings["boxes"] = (record := plan.tables.record(inputs[1])) and record.digest
        del settings["detector"], settings["size"], settings["threshold"]
    return Recipe(inputs, settings | local_weights(settings.get("detector"), settings["region_backbone"]))


@stage(schemas.SCENE_GRAPHS, code_version=2, covers=lambda plan: plan.pretrained)
def scene_graphs(plan: Plan, dataset: str) -> Recipe:
    imported = [Part(schemas.IMPORTED_GRAPHS, dataset)] if plan.datasets[dataset].graphs else []
    relations = "imported" if imported else plan.relation_digest
    settings = {"relations": relations, "max_relations": plan.settings.graphs.max_relations}
    return Recipe([objects(plan, dataset), *imported], settings)


@stage(
    schemas.GRAPH_EMBEDDINGS,
    job="pretrain",
    runner="trainer",
    covers=lambda plan: plan.illustrated(plan.story_datasets),
)
def graph_embeddings(plan: Plan, _: str) -> Recipe:
    settings = {
        "pretraining": plan.settings.pretraining.for_keys(),
        "precision": plan.settings.deepspeed.precision,
        "store": Registry(plan.workspace).identity,  # the rows name a model in one MLflow store
        "datasets": plan.pretrained,
    }
    return Recipe(pretraining_inputs(plan), settings)


def pretraining_inputs(plan: Plan) -> tuple[Part, ...]:
    """The graphs to learn from and to embed, and the tables that say which photos are held out."""
    plan.require_data(plan.pretrained)
    parts = [scene_graphs(plan, name) for name in plan.pretrained]
    for table in (schemas.STORIES, schemas.ALBUM_PHOTOS):
        parts += [Part(table, name) for name in plan.pretrained if plan.datasets[name].stories]
    return tuple(parts)


def require_channels(plan: Plan, dataset: str) -> None:
    """Refuse a rule file whose channels are not the data set's. Only its features give the revision."""
    if plan.rule_file is None:
        return
    if plan.has_seen_words:
        ours = Channels.of_seen_words(_vocabulary(plan).fingerprint, plan.settings.rules.top_k)
    else:
        backbone, size = plan.extractor(dataset)
        made_by = plan.tables.first(features(plan, dataset), ["revision"]) or {}
        ours = Channels(backbone, made_by.get("revision"), size, plan.settings.rules.top_k)
    if differences := plan.rule_file.rule_set.channels.differences(ours):
        raise InputError(
            f"The rules of {plan.rule_file.path} and the data set {dataset} differ in {differences}, so "
            "their channels mean different things. Set features.backbone, features.size and rules.top_k "
            "to the file's (for imported vectors, --backbone and --photo-size), or mine the rules again."
        )
