"""Which inputs and settings each derived table depends on."""

from functools import cached_property
from typing import Any

import schemas
from conf.settings import Settings
from storymine.errors import InputError
from storymine.pipeline.imported import imported_features, imported_transactions
from storymine.pipeline.relaters import relater_digest
from storymine.pipeline.rule_import import RuleFile
from storymine.pipeline.selection import Selection
from storymine.pipeline.stage import Stage
from storymine.rules.rule_set import Channels
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.vision.hub import folder_revision


def local_weights(*networks: str | None) -> dict[str, Any]:
    """A setting that changes with the files of those networks that are folders. Empty if none is."""
    revisions = [revision for name in networks if name and (revision := folder_revision(name))]
    return {"local_weights": revisions} if revisions else {}


class StageGraph(Selection):
    """Each method names a part of a table, and notes the stage that makes it after those that it needs."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        super().__init__(workspace, settings)
        self.tables = workspace.tables
        self._stages: dict[Part, Stage] = {}

    def stories(self, dataset: str) -> Part:
        return Part(schemas.STORIES, dataset)

    def features(self, dataset: str) -> Part:
        if source := self.datasets[dataset].vectors:
            return imported_features(dataset, source)
        backbone, size = self.extractor(dataset)
        reduced = self.settings.features.model_dump(include={"reduced_decoding"}, exclude_defaults=True)
        inputs = [Part(schemas.PHOTOS, dataset)]
        return self._derive(
            schemas.FEATURES,
            dataset,
            inputs,
            backbone=backbone,
            size=size,
            **reduced,
            **local_weights(backbone),
        )

    def image_transactions(self, dataset: str) -> Part:
        if self.datasets[dataset].transactions:
            return imported_transactions(dataset)[0]
        top_k = self.settings.rules.top_k
        return self._derive(schemas.IMAGE_TRANSACTIONS, dataset, [self.features(dataset)], top_k=top_k)

    def text_transactions(self, dataset: str) -> Part:
        if self.datasets[dataset].transactions:
            return imported_transactions(dataset)[1]
        captions = [Part(schemas.CAPTIONS, dataset)] * self.datasets[dataset].is_text
        inputs = [self.stories(dataset), *captions]
        return self._derive(schemas.TEXT_TRANSACTIONS, dataset, inputs, tagger="en_core_web_sm")

    def rules(self) -> Part:
        if self.rule_file is None:
            return self.mined(schemas.RULES)
        if self.mines_elsewhere:
            raise InputError("rules.file takes the place of mining. Set it or data.mine, not both.")
        stage = self.rule_file.stage
        self._stages.setdefault(stage.output, stage)
        return stage.output

    def mined(self, table: schemas.Table) -> Part:
        if self.settings.rules.file:
            raise InputError("rules.file takes the place of mining. To mine, add --set rules.file=null.")
        inputs = [
            part
            for name in self._mined
            for part in (self.image_transactions(name), self.text_transactions(name))
        ]
        bounds = {"min_count", "min_confidence", "max_length"}
        return self._derive(
            table, "", inputs, **self.settings.rules.model_dump(include=bounds, exclude_none=True)
        )

    def weighted_rules(self) -> Part:
        if self.settings.rules.file:
            raise InputError("rules.file holds mined rules. To use it, set concepts.method=rules.")
        inputs = [
            part for name in self._mined for part in (self.features(name), self.text_transactions(name))
        ]
        settings = {"min_count": self.settings.rules.min_count, "sparsity": self.settings.concepts.sparsity}
        return self._derive(schemas.WEIGHTED_RULES, "", inputs, **settings)

    def concept_rules(self) -> Part:
        return self.weighted_rules() if self.settings.weighs_rules else self.rules()

    def concepts(self, dataset: str) -> Part:
        self._require_one_extractor((*self.settings.data.mine, dataset))
        leak_free = self.settings.concepts.leak_free and dataset in self.settings.data.mine
        if self.settings.weighs_rules:
            inputs = [
                self.features(dataset),
                self.weighted_rules(),
                *[self.text_transactions(dataset)] * leak_free,
            ]
            count = self.settings.concepts.count
            return self._derive(schemas.CONCEPTS, dataset, inputs, leak_free=leak_free, count=count)
        self.require_channels(dataset)
        inputs = [self.image_transactions(dataset), self.rules()]
        if leak_free:
            inputs += [self.text_transactions(dataset), self.mined(schemas.RULE_CANDIDATES)]
        return self._derive(schemas.CONCEPTS, dataset, inputs, leak_free=leak_free)

    def text_vectors(self, dataset: str) -> Part:
        inputs = [self.stories(dataset), Part(schemas.CAPTIONS, dataset)]
        inputs += [self.text_transactions(dataset)] if self.datasets[dataset].is_text else []
        encoder = self.settings.bridge.text_encoder
        return self._derive(schemas.TEXT_VECTORS, dataset, inputs, encoder=encoder, **local_weights(encoder))

    def bridge(self) -> Part:
        inputs = [part for name in self._mined for part in (self.features(name), self.text_vectors(name))]
        chosen = self.settings.bridge
        detection = self.settings.graphs.model_dump(include={"detector", "size", "threshold", "max_objects"})
        settings = {"class_names": chosen.class_names, "detection": detection if chosen.objects else None}
        settings |= local_weights(self.settings.graphs.detector if chosen.objects else None)
        return self._derive(schemas.BRIDGE, "", inputs, **settings)

    def bridged(self, dataset: str) -> Part:
        settings, mined = self.settings, self.settings.data.mine
        with_concepts = settings.uses_concepts
        if not self.datasets[dataset].is_text:
            inputs = [self.features(dataset), self.bridge()]
            inputs += [self.concepts(dataset)] if with_concepts else []
            inputs += [self.objects(dataset)] if with_concepts and settings.bridge.objects else []
            return self._derive(schemas.BRIDGED, dataset, inputs)
        inputs = [self.text_vectors(dataset), self.text_transactions(dataset)]
        if mined:
            inputs += [self.bridge(), *map(self.features, mined), *map(self.text_vectors, mined)]
            inputs += map(self.concepts, mined) if with_concepts else ()
        drawing = settings.bridge.model_dump(include={"sentences", "noise", "recall"})
        return self._derive(schemas.BRIDGED, dataset, inputs, mined=list(mined), **drawing)

    def read_vectors(self, dataset: str) -> Part:
        """Where the storyteller finds a data set's vectors."""
        return self.bridged(dataset) if self.is_bridged else self.features(dataset)

    def read_concepts(self, dataset: str) -> Part:
        return self.bridged(dataset) if self.is_bridged else self.concepts(dataset)

    def objects(self, dataset: str) -> Part:
        inputs = [Part(schemas.PHOTOS, dataset)]
        settings = self.settings.graphs.model_dump(exclude={"relations", "max_relations"})
        if self.datasets[dataset].graphs:
            inputs.append(Part(schemas.IMPORTED_GRAPHS, dataset))
            # Rows are redone only when their photo changes, so other boxes need a variant of their own.
            settings["boxes"] = (record := self.tables.record(inputs[1])) and record.digest
            del settings["detector"], settings["size"], settings["threshold"]
        settings |= local_weights(settings.get("detector"), settings["region_backbone"])
        return self._derive(schemas.OBJECTS, dataset, inputs, **settings)

    def scene_graphs(self, dataset: str) -> Part:
        inputs, limit = [self.objects(dataset)], self.settings.graphs.max_relations
        if imported := self.datasets[dataset].graphs:
            inputs.append(Part(schemas.IMPORTED_GRAPHS, dataset))
        relations = "imported" if imported else self._relater_digest
        return self._derive(schemas.SCENE_GRAPHS, dataset, inputs, relations=relations, max_relations=limit)

    def graph_embeddings(self, dataset: str) -> Part:
        settings = self.settings.model_dump(mode="json", include={"pretraining"})
        # The rows name a model in one MLflow store.
        settings |= {
            "precision": self.settings.deepspeed.precision,
            "store": Registry(self.workspace).identity,
        }
        settings["datasets"] = self.pretrained
        return self._derive(schemas.GRAPH_EMBEDDINGS, dataset, list(self.pretraining_inputs()), **settings)

    def pretraining_inputs(self) -> tuple[Part, ...]:
        """The graphs to learn from and to embed, and what tells which photos are held out."""
        self._require_data(self.pretrained)
        parts = [self.scene_graphs(name) for name in self.pretrained]
        for table in (schemas.STORIES, schemas.ALBUM_PHOTOS):
            parts += [Part(table, name) for name in self.pretrained if self.datasets[name].stories]
        return tuple(parts)

    def stages(self, *targets: Part) -> list[Stage]:
        """The stages that the targets need, each after its inputs."""
        needed = set(targets)
        for stage in reversed(self._stages.values()):
            if stage.output in needed:
                needed.update(stage.inputs)
        return [stage for stage in self._stages.values() if stage.output in needed]

    @cached_property
    def rule_file(self) -> RuleFile | None:
        return RuleFile(self.settings.rules.file) if self.settings.rules.file else None

    def require_channels(self, dataset: str) -> None:
        """Refuse a rule file whose channels are not the data set's. Only its vectors tell its revision."""
        if self.rule_file is None:
            return
        backbone, size = self.extractor(dataset)
        made_by = self.tables.first(self.features(dataset), ["revision"]) or {}
        ours = Channels(backbone, made_by.get("revision"), size, self.settings.rules.top_k)
        if differences := self.rule_file.rule_set.channels.differences(ours):
            raise InputError(
                f"The rules of {self.rule_file.path} and the data set {dataset} differ in {differences}, so "
                "their channels mean different things. Set features.backbone, features.size and rules.top_k "
                "to the file's (for imported vectors, --backbone and --photo-size), or mine the rules again."
            )

    @property
    def _mined(self) -> tuple[str, ...]:
        mined = self.settings.data.mine
        self._require_data(mined)
        self._require_one_extractor(mined)
        return mined

    def _derive(self, table: schemas.Table, dataset: str, inputs: list[Part], **settings: object) -> Part:
        stage = Stage.deriving(table, dataset, inputs, **settings)
        self._stages.setdefault(stage.output, stage)
        return stage.output

    @cached_property
    def _relater_digest(self) -> str:
        return relater_digest(self.workspace, self.relation_model)
