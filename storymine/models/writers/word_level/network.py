"""The story network: a photo encoder, the album encoder and a decoder, put together."""

from functools import partial
from itertools import islice

import torch
from torch import Tensor, nn

from storymine.conf.settings import Steering
from storymine.hardware.onednn import use_onednn
from storymine.models.batch import Batch, Encoded, Scope, collate
from storymine.models.cuda_graphs import CudaGraphs, Inputs
from storymine.models.encoders.album_encoder import AlbumEncoder
from storymine.models.encoders.photo_encoder import BasePhotoEncoder
from storymine.models.search.cursor import Cursor
from storymine.models.search.story_search import StorySearch
from storymine.models.writers.word_level.language_decoder import LanguageDecoder
from storymine.models.writers.word_level.padding import pad
from storymine.models.writers.word_level.recurrent_decoder import RecurrentDecoder
from storymine.store.arrays.matrices import Columns
from storymine.text.vocabulary import Vocabulary


class StoryNetwork(nn.Module):
    def __init__(
        self,
        vocabulary: Vocabulary,
        concept_scope: Scope,
        photo_encoder: BasePhotoEncoder,
        album_encoder: AlbumEncoder,
        decoder: RecurrentDecoder | LanguageDecoder,
    ) -> None:
        super().__init__()
        self.vocabulary, self.concept_scope = vocabulary, concept_scope
        self.photo_encoder, self.album_encoder, self.decoder = photo_encoder, album_encoder, decoder
        self.reads_history = decoder.reads_history
        self._graphs: CudaGraphs | None = None
        self._max_objects = 1
        use_onednn(self)

    @property
    def like(self) -> Tensor:
        """A tensor with the network's device and precision."""
        return self.album_encoder.project.weight

    def collate(self, photos: Columns, lengths: list[int]) -> Batch:
        return collate(photos, lengths, self.vocabulary, self.concept_scope)

    def use_cuda_graphs(self, max_objects: int) -> None:
        """Replay training steps as CUDA graphs. Every sequence of every rank must have the same length.

        ZeRO 2 sums gradients in the order in which they come, so all ranks must take the same path.
        """
        self._graphs, self._max_objects = CudaGraphs(), max_objects

    def encode(self, batch: Batch, even: bool = False) -> Encoded:
        """`even` says that all sequences have the same length."""
        photos = self.photo_encoder(batch)
        return Encoded(batch, photos, self.album_encoder(photos, batch.lengths, even))

    def cursor(self, batch: Batch, story: Tensor, rows: Tensor) -> Cursor:
        return self.decoder.cursor(self.encode(batch), story, rows)

    def concept_attention(self, batch: Batch, story: Tensor, row: int) -> Tensor | None:
        """[words, U]: the concepts' weights as a sentence was written. None if there are no such weights."""
        return self.decoder.concept_attention(self.encode(batch), story, row)

    def forward(self, batch: Batch, targets: Tensor, lengths: Tensor, sampling: float = 0.0) -> Tensor:
        """The summed negative log likelihood of one sentence for each photo."""
        if not (self._graphs and self.training and targets.is_cuda):
            return self.decoder(self.encode(batch), targets, lengths, sampling)
        inputs = pad(batch, targets, lengths, sampling, self._max_objects)
        compute = partial(self.padded_loss, lengths=batch.lengths, samples=sampling > 0)
        return self._graphs.loss(self, compute, inputs, (batch.lengths[0], sampling > 0))

    def padded_loss(self, inputs: Inputs, lengths: list[int], samples: bool) -> Tensor:
        """The loss of `forward`, from the tensors of `pad`. `samples` enables scheduled sampling."""
        assert isinstance(self.decoder, RecurrentDecoder)
        tensors = dict(inputs)
        targets, places, sampling = map(tensors.pop, ("targets", "places", "sampling"))
        encoded = self.encode(Batch(lengths, **tensors), even=len(set(lengths)) == 1)
        return self.decoder.padded_loss(encoded, targets, places, sampling if samples else None)

    @torch.inference_mode()
    def tell(
        self, batch: Batch, beam: int, max_tokens: int, steering: Steering | None = None, seed: int = 0
    ) -> list[list[str]]:
        """Write a sentence for each photo of each sequence. The network must be in evaluation mode."""
        search = StorySearch(self, batch, steering or Steering())
        sentences = map(self.vocabulary.decode, search.stories(beam, max_tokens, seed))
        return [list(islice(sentences, length)) for length in batch.lengths]
