"""The one place that chooses a story network's parts and builds it."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from storymine.conf.settings import Network, Settings
from storymine.models.batch import Scope
from storymine.models.encoders import photo_encoder as encoders
from storymine.models.encoders.album_encoder import AlbumEncoder
from storymine.models.encoders.object_attention import object_attention
from storymine.models.own_classes import own_class
from storymine.models.writers.word_level.cells import GruCell, OwnCell
from storymine.models.writers.word_level.concept_attention import ConceptAttention, OwnConceptAttention
from storymine.models.writers.word_level.concept_hints import ConceptHints
from storymine.models.writers.word_level.language_decoder import LanguageDecoder
from storymine.models.writers.word_level.language_model import LanguageModel
from storymine.models.writers.word_level.network import StoryNetwork
from storymine.models.writers.word_level.recurrent_decoder import RecurrentDecoder
from storymine.text.vocabulary import Vocabulary


class GraphInput(BaseModel, frozen=True):
    """What a network reads of each photo's graph nodes."""

    view: Literal["global_node", "objects"]
    width: int
    max_objects: int


class StoredNetwork(Network, from_attributes=True):
    """The settings of a network, with two that only models of earlier releases have."""

    language_model: str | None = None
    """The pretrained model that decodes whole words in place of the GRU."""
    lora_rank: int = 16


class Design(BaseModel, frozen=True):
    """All that is needed, with a vocabulary, to build a story network again."""

    network: StoredNetwork
    feature_width: int | None
    """None for a network that reads no photo vector."""
    graph: GraphInput | None = None
    concept_scope: Scope
    concept_scores: bool = False
    language_revision: str | None = None
    """The revision of `network.language_model`."""

    @classmethod
    def of(cls, settings: Settings, widths: Mapping[str, int]) -> "Design":
        """`widths` has a key for each evidence column. Only the widths of vectors and nodes are read."""
        graph = GraphInput(
            view="objects" if "nodes" in widths else "global_node",
            width=widths.get("nodes") or widths.get("global_node", 0),
            max_objects=settings.graphs.max_objects,
        )
        return cls(
            network=StoredNetwork.model_validate(settings.network),
            feature_width=widths.get("vector"),
            graph=graph if graph.width else None,
            concept_scope=settings.concepts.scope if "concepts" in widths else None,
            concept_scores="concepts" in widths and settings.concepts.scores,
        )

    def build(self, vocabulary: Vocabulary) -> StoryNetwork:
        """The order in which the parts are made decides the weights that a seed gives."""
        sizes, views = self.network, self._views()
        own = encoders.OwnPhotoEncoder(views, sizes.hidden, sizes.encoder) if sizes.encoder else None
        photos = own or encoders.PhotoEncoder(views, sizes.hidden, sizes.photo_dropout)
        album = AlbumEncoder(sizes.hidden)
        return StoryNetwork(vocabulary, self.concept_scope, photos, album, self._decoder(vocabulary))

    def _views(self) -> list[encoders.FeatureView]:
        views = [encoders.FeatureView(self.feature_width)] if self.feature_width else []
        if (graph := self.graph) is None:
            return views
        if graph.view == "global_node":
            return [*views, encoders.GlobalNodeView(graph.width)]
        if own := self.network.own_parts.get("attention"):
            attention = own_class(own)(graph.width, graph.width)
        else:
            attention = object_attention(self.network.attention, graph.width, graph.max_objects)
        return [*views, encoders.ObjectView(graph.width, attention)]

    def _decoder(self, vocabulary: Vocabulary) -> RecurrentDecoder | LanguageDecoder:
        sizes, attention = self.network, None
        if sizes.language_model:
            revision, concepts = self.language_revision, bool(self.concept_scope)
            language = LanguageModel(sizes.language_model, revision, sizes.lora_rank, vocabulary)
            return LanguageDecoder(language, sizes.hidden, vocabulary, concepts, self.concept_scores)
        if self.concept_scope:
            own, widths = sizes.own_parts.get("attention"), (sizes.embedding, sizes.hidden)
            attention = OwnConceptAttention(own, *widths) if own else ConceptAttention(*widths)
        hints = ConceptHints(vocabulary, sizes.hidden) if self.concept_scores else None
        return RecurrentDecoder(sizes, vocabulary, OwnCell if sizes.decoder else GruCell, attention, hints)
