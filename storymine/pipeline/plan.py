"""What some settings mean in one workspace: the data sets in each role, and the model's evidence."""

from functools import cached_property

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.evidence.kinds import EvidenceKind, chosen_evidence, column_givers, stages_read
from storymine.models.writers.kinds import chosen_writer
from storymine.pipeline.relaters import relater_digest
from storymine.pipeline.rules.importing import RuleFile
from storymine.store.registry import Registry
from storymine.store.workspace import Workspace
from storymine.vision.scene_graph import SPATIAL


class Plan:
    """The user's settings, with the data sets filled in for each role that the user left empty."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        state = workspace.state()
        self.workspace, self.tables = workspace, workspace.tables
        self.datasets = state.datasets
        train = settings.data.train or tuple(state.last_datasets)
        given = settings.data
        self.has_seen_words = settings.model == "seen"
        """Whether the channels are seen words. They have names, so text without photos can give them too."""
        mine = train if self.has_seen_words else self.illustrated(train)
        self.mines_elsewhere = given.mine not in ((), mine)
        roles = {"train": train, "mine": given.mine or mine, "score": given.score or train}
        data = given.model_copy(update=roles)
        concepts = settings.concepts
        if concepts.method == "auto":
            concepts = concepts.model_copy(update={"method": "rules" if settings.rules.file else "weighted"})
        if settings.rules.file:
            # Leak-free concepts need counts by album, which a rule file lacks.
            concepts = concepts.model_copy(update={"leak_free": False})
        self.settings = settings.model_copy(update={"data": data, "concepts": concepts})
        self.unlabelled = self._all_with("photos") if data.photos is None else data.photos
        self.annotated = self._all_with("relations") if data.relations is None else data.relations
        self._trained_relaters = state.relation_models
        for name in (*self.used, *self.unlabelled, *self.annotated):
            if name not in self.datasets:
                known = ", ".join(sorted(self.datasets)) or "none"
                raise InputError(f"The workspace has no data set {name!r}. It has: {known}.")
        if not self.has_seen_words and (texts := set(data.mine) - set(self.illustrated(data.mine))):
            raise InputError(f"data.mine names {min(texts)}, which has no photos to mine rules from.")

    def illustrated(self, datasets: tuple[str, ...]) -> tuple[str, ...]:
        """Those of the data sets that have photos or vectors, and not only text."""
        return tuple(name for name in datasets if not (name in self.datasets and self.datasets[name].is_text))

    @cached_property
    def evidence(self) -> dict[str, EvidenceKind]:
        texts = set(self.story_datasets) - set(self.illustrated(self.story_datasets))
        if texts and chosen_writer(self.settings) == "word_level":
            raise InputError(
                f"{min(texts)} has no photos, and model={self.settings.model} cannot learn from text alone. "
                "Use --config best."
            )
        return chosen_evidence(self.settings)

    @cached_property
    def columns(self) -> dict[str, EvidenceKind]:
        """The evidence columns that the writer gets, each with the source that gives it."""
        return column_givers(self.evidence)

    def reads(self, stage: str) -> bool:
        """Whether one of the model's evidence sources reads the stage's table."""
        return stage in stages_read(self.evidence)

    @property
    def mined(self) -> tuple[str, ...]:
        """The data sets that rules are learned from."""
        self.require_data(self.settings.data.mine)
        self.require_one_extractor(self.settings.data.mine)
        return self.settings.data.mine

    @property
    def with_channels(self) -> tuple[str, ...]:
        """The used data sets that can give transactions."""
        return self.used if self.has_seen_words else self.illustrated(self.used)

    @property
    def swept(self) -> tuple[str, ...]:
        """The data sets on which `rules sweep` scores each pair of thresholds."""
        return self.illustrated(self.settings.data.score) or self.settings.data.mine

    @property
    def scores_stand_ins(self) -> bool:
        """Whether a scored data set is text alone, so that its evidence is simulated from its sentences."""
        return self.illustrated(self.settings.data.score) != self.settings.data.score

    @property
    def story_datasets(self) -> tuple[str, ...]:
        """The data sets whose stories the trainer reads: those trained on or scored."""
        return tuple(dict.fromkeys(self.settings.data.train + self.settings.data.score))

    @property
    def used(self) -> tuple[str, ...]:
        """The data sets that are trained on, scored or mined."""
        return tuple(dict.fromkeys(self.story_datasets + self.settings.data.mine))

    @property
    def pretrained(self) -> tuple[str, ...]:
        """The data sets that get scene graphs."""
        return self.illustrated(tuple(dict.fromkeys(self.story_datasets + self.unlabelled)))

    @property
    def is_synthetic(self) -> bool:
        """Whether the model learns only from the built-in sample."""
        sources = [self.datasets[name].stories for name in self.settings.data.train]
        return all(source and source.kind == "sample" for source in sources)

    @property
    def trains_relations(self) -> bool:
        """Whether the scene graphs need a relation classifier trained on the workspace's annotations."""
        detected = any(not self.datasets[name].graphs for name in self.pretrained)
        return detected and self.settings.graphs.relations == "auto" and bool(self.annotated)

    @cached_property
    def relation_model(self) -> str:
        """What `graphs.relations` stands for: "spatial", or a classifier's URI or folder."""
        if self.settings.graphs.relations != "auto":
            return self.settings.graphs.relations
        registry = Registry(self.workspace)
        trained = self._trained_relaters.get(registry.identity)
        return trained if trained and registry.has_model(trained) else SPATIAL

    @cached_property
    def relation_digest(self) -> str:
        return relater_digest(self.workspace, self.relation_model)

    @cached_property
    def rule_file(self) -> RuleFile | None:
        return RuleFile(self.settings.rules.file) if self.settings.rules.file else None

    def extractor(self, dataset: str) -> tuple[str | None, int | None]:
        """The backbone and photo size behind a data set's vectors; no backbone if it was not declared."""
        if source := self.datasets[dataset].vectors or self.datasets[dataset].transactions:
            return source.backbone, source.size
        return self.settings.features.backbone, self.settings.features.size

    def _all_with(self, source: str) -> tuple[str, ...]:
        return tuple(name for name, dataset in self.datasets.items() if getattr(dataset, source))

    def require_data(self, datasets: tuple[str, ...]) -> None:
        if datasets:
            return
        train = self.settings.data.train
        if train and (others := self.illustrated(self._all_with("stories"))):
            raise InputError(
                f"This needs photos, and there are none in {', '.join(train)}. "
                f"Add a data set that has some to data.train: {', '.join(others)}."
            )
        raise InputError(
            f"{self.workspace.folder} holds no data set with stories and photos. "
            "Add one: storymine ingest KIND:PATH"
        )

    def require_one_extractor(self, datasets: tuple[str, ...]) -> None:
        extractors = {name: self.extractor(name) for name in self.illustrated(datasets)}
        if len(set(extractors.values())) > 1:
            listed = "; ".join(
                f"{name}: {backbone} at size {size or 'of the photo'}" if backbone else f"{name}: undeclared"
                for name, (backbone, size) in extractors.items()
            )
            raise InputError(
                f"Channels cannot be compared across backbones, and these data sets differ ({listed}). "
                "Set features.backbone and features.size, or declare imported vectors with --backbone."
            )
