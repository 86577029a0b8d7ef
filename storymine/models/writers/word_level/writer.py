"""The word-level writer: how it is created from the training stories, trained, run and stored."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from storymine.conf.settings import Decoding, Settings, Training
from storymine.models.batch import Batch, collate
from storymine.models.writers.protocol import Albums, Draft, TrainableWriter, TrainingStories
from storymine.models.writers.wishes import Wishes
from storymine.models.writers.word_level.checks import GROUNDING_COLUMNS
from storymine.models.writers.word_level.design import Design
from storymine.models.writers.word_level.drafting import Drafting
from storymine.models.writers.word_level.network import StoryNetwork
from storymine.models.writers.word_level.recurrent_decoder import RecurrentDecoder
from storymine.models.writers.word_level.vocabulary_building import add_word_forms, story_vocabulary
from storymine.store.arrays.matrices import Columns
from storymine.store.weights import read_weights, stored_weights, write_weights
from storymine.text.vocabulary import END, UNKNOWN, Vocabulary

_PHOTOS_FOR_MEAN = 2000
_VOCABULARY, _WEIGHTS = "vocabulary.json", "weights.safetensors"


class Config(BaseModel, frozen=True):
    format_version: int = 3
    """The version of the vocabulary and of the weights' names."""
    design: Design
    decoding: Decoding
    max_tokens: int


class TrainingBatch(NamedTuple):
    """Photos with a sentence each, on the CPU."""

    batch: Batch
    targets: Tensor
    """[P, T], padded with END."""
    lengths: Tensor
    """[P], counting one END."""


class WordLevelWriter(TrainableWriter):
    network: StoryNetwork
    takes_sentences = True

    def __init__(self, config: Config, vocabulary: Vocabulary, settings: Settings | None = None) -> None:
        """`settings` are those of the training, which a loaded writer does not need."""
        self.config, self.vocabulary, self._settings = config, vocabulary, settings or Settings()
        self.network = config.design.build(vocabulary)

    @classmethod
    def create(cls, settings: Settings, stories: TrainingStories, folder: Path) -> Self:
        vocabulary = story_vocabulary(stories, settings.text.min_count)
        if settings.concepts.scores and GROUNDING_COLUMNS.intersection(stories.columns):
            add_word_forms(stories, vocabulary)  # hints reach a word through its lemma
        step = math.ceil(stories.lengths.sum() / _PHOTOS_FOR_MEAN)
        photos = stories.albums(np.arange(0, len(stories.lengths), step)).photos
        sample = collate(photos, [1] * len(photos[stories.columns[0]]), vocabulary, None)
        widths = dict.fromkeys(photos, sample.global_nodes.shape[1])
        widths |= {"vector": sample.vectors.shape[1]} if "vector" in photos else {}
        design = Design.of(settings, widths)
        torch.manual_seed(settings.seed)
        config = Config(design=design, decoding=settings.decoding, max_tokens=settings.text.max_tokens)
        writer = cls(config, vocabulary, settings)

        network, counts = writer.network, torch.zeros(vocabulary.outputs, dtype=torch.long)
        for targets, lengths in map(writer._targets, map(stories.sentences, stories.chunks())):
            words = targets[torch.arange(targets.shape[1]) < lengths[:, None]]
            counts += words.bincount(minlength=len(counts))
        assert isinstance(network.decoder, RecurrentDecoder)
        network.decoder.start_from_frequencies(counts)
        network.photo_encoder.centre(sample.to(network.like))
        # A CUDA graph cannot synchronise with the CPU, which `History` does and a user's classes may.
        can_replay = not (network.reads_history or settings.network.own_parts or np.ptp(stories.lengths))
        if settings.deepspeed.cuda_graphs and can_replay:
            network.use_cuda_graphs(design.graph.max_objects if design.graph else 1)
        return writer

    def count_tokens(self, sentences: Sequence[str]) -> np.ndarray:
        return np.array([min(len(each.split()), self.config.max_tokens) + 1 for each in sentences])

    def prepare(self, albums: Albums, sentences: Sequence[str]) -> TrainingBatch:
        batch, (targets, lengths) = self._batch(albums, with_labels=False), self._targets(sentences)
        if self.network.like.is_cuda:
            batch, targets = batch.pinned(), targets.pin_memory()
        return TrainingBatch(batch, targets, lengths)

    def loss(self, forward: Callable[..., Tensor], prepared: TrainingBatch, epoch: int) -> Tensor:
        like, sampling = self.network.like, sampling_share(self._settings.training, epoch)
        targets = prepared.targets.to(like.device, non_blocking=True)
        return forward(prepared.batch.to(like), targets, prepared.lengths, sampling)

    def finish(self, stories: TrainingStories) -> dict[str, float]:
        if GROUNDING_COLUMNS.intersection(stories.columns) and not self.vocabulary.nouns:
            add_word_forms(stories, self.vocabulary)
        size = sum(each.numel() for each in self.network.photo_encoder.parameters())
        return {"photo_encoder_parameters": size}  # as in SGEmb's Table 1

    def albums_at_once(self, longest: int) -> int:
        return max(1, self.network.decoder.hypotheses_at_once // (self.config.decoding.beam * longest))

    def predict(self, albums: Albums, seed: int, steered: bool) -> list[str]:
        decoding = self.config.decoding
        batch = self._batch(albums, with_labels=steered and decoding.needs_support).to(self.network.like)
        steering, limit = decoding if steered else None, self.config.max_tokens
        return [" ".join(story) for story in self.network.tell(batch, decoding.beam, limit, steering, seed)]

    def write(self, photos: Columns, wishes: Wishes) -> Draft:
        batch = self.network.collate(photos, [len(next(iter(photos.values())))]).to(self.network.like)
        return Drafting(self.network, batch, self.config.decoding, self.config.max_tokens, wishes).draft()

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _VOCABULARY).write_text(json.dumps(self.vocabulary.stored))
        write_weights(stored_weights(self.network), folder / _WEIGHTS)
        return self.config.model_dump(mode="json")

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        version, words = config["format_version"], json.loads((folder / _VOCABULARY).read_bytes())
        current = {name: value for name, value in config.items() if name != "format_version"}
        writer = cls(Config.model_validate(current), Vocabulary.from_stored(words, version))
        writer.network.eval().load_state_dict(read_weights(folder / _WEIGHTS, old_names=version < 3))
        return writer

    def _batch(self, albums: Albums, with_labels: bool) -> Batch:
        photos = {name: column for name, column in albums.photos.items() if with_labels or name != "labels"}
        return self.network.collate(photos, albums.lengths)

    def _targets(self, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The first `max_tokens` words of each sentence, padded with END, and their lengths with one END."""
        lengths, number, limit = self.count_tokens(sentences), self.vocabulary.number, self.config.max_tokens
        targets = np.full((len(lengths), lengths.max()), END)
        words = [number(word) or UNKNOWN for sentence in sentences for word in sentence.split()[:limit]]
        targets[np.arange(lengths.max()) < lengths[:, None] - 1] = words
        return torch.from_numpy(targets), torch.from_numpy(lengths)


def sampling_share(settings: Training, epoch: int) -> float:
    """The share of input words that the model samples itself in an epoch, counted from 0."""
    return min(settings.sampling_max, epoch // settings.sampling_every * settings.sampling_step)
