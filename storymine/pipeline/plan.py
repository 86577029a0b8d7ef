"""The stages that a command or a job needs, for a workspace's data and some settings."""

import schemas
from storymine.errors import InputError
from storymine.pipeline.stage_graph import StageGraph
from storymine.pipeline.stage import Stage
from storymine.store.tables import Part


class Plan(StageGraph):
    def training_inputs(self) -> tuple[Part, ...]:
        settings, told = self.settings, self.told
        self._require_data(settings.data.train)
        parts = [self.stories(name) for name in told]
        if self.is_bridged:
            self._require_bridge()
            parts += [self.bridge()] if settings.data.mine else []
        if settings.uses_features:
            self._require_one_extractor(self.illustrated(self.used if self.is_bridged else told))
            parts += map(self.read_vectors, told)
        if settings.uses_concepts:
            parts += [
                *map(self.read_concepts, told),
                *map(self.text_transactions, settings.data.score),
                self.concept_rules(),
            ]
        if settings.uses_graphs:
            parts += [*map(self.objects, told), *map(self.scene_graphs, told)]
        if settings.uses_embeddings:
            parts += map(self.graph_embeddings, told)
        return tuple(parts)

    def target(self, name: str) -> tuple[Part, ...]:
        """The parts that `mine` ("rules"), `rules sweep` ("sweep"), "pretraining" or "training" needs."""
        if name == "rules":
            return (self.mined(schemas.RULES),)
        if name == "sweep":
            scored = self.swept
            self._require_one_extractor(self.settings.data.mine + scored)
            rules = self.mined(schemas.RULES)
            return (rules, *map(self.image_transactions, scored), *map(self.text_transactions, scored))
        return self.pretraining_inputs() if name == "pretraining" else self.training_inputs()

    def spark_stages(self, target: str) -> list[Stage]:
        stages = self.stages(*self.target(target))
        return [stage for stage in stages if stage.job not in ("pretrain", "import_rules")]

    def stages_of(self, job: str) -> list[Stage]:
        """One job's stages, whether or not the chosen model needs them."""
        if job == "mine_rules":
            targets = [self.mined(schemas.RULES)]
        elif job == "pretrain":
            targets = [self.graph_embeddings(name) for name in self.illustrated(self.told)]
        elif job in ("weighted_rules", "bridge"):
            targets = [getattr(self, job)()]
        elif job == "rule_candidates":
            targets = [self.mined(schemas.RULE_CANDIDATES)]
        else:
            datasets = self.pretrained if job in ("objects", "scene_graphs") else self.used
            if job in ("features", "image_transactions", "concepts"):
                datasets = self.illustrated(datasets)
            self._require_data(datasets)
            targets = [getattr(self, job)(name) for name in datasets]
        return [stage for stage in self.stages(*targets) if stage.job == job]

    def require_rules(self) -> None:
        """Refuse to infer concepts from mined rules that are known to be none."""
        if self.rule_file:
            return
        (stage,) = self.stages_of("weighted_rules" if self.settings.weighs_rules else "mine_rules")
        if stage.is_current(self.tables) and not self.tables.first(stage.output, ["word"]):
            rules = self.settings.rules
            if self.settings.weighs_rules:
                raise InputError(
                    "No channel says enough about any word to make a weighted rule. Lower "
                    "concepts.sparsity or rules.min_count, or add training photos."
                )
            raise InputError(
                f"No rule reaches a count of {rules.min_count} and a confidence of {rules.min_confidence}. "
                "Lower rules.min_count or rules.min_confidence, or add training photos."
            )

    def remember(self, *targets: Part) -> None:
        """Make these the settings and table variants that `status` reports."""
        parts = [*(part for stage in self.stages(*targets) for part in stage.inputs), *targets]
        used = {part.table.name: part.key for part in parts if part.key}
        with self.workspace.editing() as state:
            state.last_keys = {name: key for name, key in state.last_keys.items() if name not in used} | used
            state.last_settings = self.settings.model_dump(mode="json")

    def _require_bridge(self) -> None:
        settings, text = self.settings, min(set(self.told) - set(self.illustrated(self.told)))
        if settings.uses_graphs:
            raise InputError(
                f"model={settings.model} reads scene graphs, and {text} has no photos. Use vscmr or baseline."
            )
        if settings.uses_concepts and not settings.data.mine:
            raise InputError(
                f"{text} has no photos, and concepts are learned from some that have text. Add those, as in "
                "--data captions:PATH, or set model=baseline for a model that cannot take photos."
            )
