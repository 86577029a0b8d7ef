"""The search for whole stories, in which each sentence may depend on those before it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Protocol

import torch
from torch import Tensor

from storymine.conf.settings import Steering
from storymine.models.batch import Batch
from storymine.models.search.beam_search import beam_search
from storymine.models.search.cursor import Cursor
from storymine.models.search.sampling import sample
from storymine.models.search.steering import SteeredCursor, Support
from storymine.text.vocabulary import END, Vocabulary

Sentences = Sequence[Sequence[int]]


class Searchable(Protocol):
    """What the search needs of a network."""

    vocabulary: Vocabulary
    reads_history: bool
    """Whether a sentence depends on those before it."""

    def cursor(self, batch: Batch, story: Tensor, rows: Tensor) -> Cursor:
        """Start the sentences of the photos `rows`. `story` [P, T] has the others so far, padded with END."""


class StorySearch:
    def __init__(self, network: Searchable, batch: Batch, steering: Steering) -> None:
        self._network, self._batch, self._steering = network, batch, steering
        self._device = batch.vectors.device
        self._stories = batch.stories
        self._story_of = [story for story in self._stories for _ in story]
        self.is_sequential = steering.changes_scores or network.reads_history
        """Whether a sentence depends on the others of its story."""

    @cached_property
    def support(self) -> Support:
        return Support(self._network.vocabulary, self._batch)

    def stories(
        self, beam: int, max_tokens: int, seed: int, fixed: Mapping[int, list[int]] | None = None
    ) -> list[list[int]]:
        """Write a sentence for each photo without a `fixed` one. Independent ones are searched together."""
        fixed = fixed or {}
        written: list[list[int]] = [fixed.get(row, []) for row in range(len(self._story_of))]
        turns = [list(range(len(written)))]
        if self.is_sequential:
            places = range(max(self._batch.lengths))
            turns = [[story[place] for story in self._stories if place < len(story)] for place in places]
        random = torch.Generator(self._device).manual_seed(seed)
        for rows in filter(None, ([row for row in turn if row not in fixed] for turn in turns)):
            cursor = self.cursor(written, rows)
            if self._steering.temperature:
                found = sample(cursor, beam, max_tokens, self._steering, random)
            else:
                found = beam_search(cursor, beam, max_tokens)
            for row, words in zip(rows, found, strict=True):
                written[row] = words
        return written

    @torch.inference_mode()
    def cursor(self, written: Sentences, rows: Sequence[int]) -> Cursor:
        """Start new sentences for the photos `rows`. What `written` has for those photos is ignored."""
        numbers = torch.tensor(rows, device=self._device)
        cursor = self._network.cursor(self._batch, self.padded(written), numbers)
        if not self._steering.changes_scores:
            return cursor
        others = [
            list(chain.from_iterable((*written[other], END) for other in self._story_of[row] if other != row))
            for row in rows
        ]
        return SteeredCursor(cursor, self._steering, self.support, numbers, self.padded(others))

    def padded(self, written: Sentences) -> Tensor:
        """The sentences as a tensor [sentences, T], with at least one END after each."""
        width = max(map(len, written)) + 1
        rows = [[*words, *[END] * (width - len(words))] for words in written]
        return torch.tensor(rows, device=self._device)
