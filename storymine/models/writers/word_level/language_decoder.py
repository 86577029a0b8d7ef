"""The decoder of stored models that were built on a pretrained language model. None is trained any more."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from storymine.models.batch import Encoded
from storymine.models.search.cursor import Cursor
from storymine.models.writers.word_level.concept_hints import ConceptHints
from storymine.models.writers.word_level.language_model import LanguageModel
from storymine.schemas import MAX_PHOTOS
from storymine.text.vocabulary import END, Vocabulary

_CONCEPTS = 8


class LanguageDecoder(nn.Module):
    """Reads a story as one sequence: for each photo, its best concepts, a photo token, and its sentence.

    An encoder-decoder model reads the concepts in its encoder instead, with a copy of the photo tokens.
    """

    reads_history = True
    hypotheses_at_once = 1024

    def __init__(
        self, language: LanguageModel, hidden: int, vocabulary: Vocabulary, concepts: bool, scores: bool
    ) -> None:
        """`concepts` and `scores` say whether it reads each photo's concepts, and their scores too."""
        super().__init__()
        self.language = language
        self.photo_token = nn.Linear(hidden, language.width)
        self.places = nn.Parameter(0.3 * torch.randn(MAX_PHOTOS, language.width))
        self.score_token = nn.Linear(1, language.width) if concepts else None
        self.hints = ConceptHints(vocabulary, language.width) if scores else None

    def concept_attention(self, encoded: Encoded, story: Tensor, row: int) -> None:
        """None: attention is spread over many layers and heads, and no single one explains a word."""

    def cursor(self, encoded: Encoded, story: Tensor, rows: Tensor) -> Cursor:
        """Start the sentences of the photos `rows`, of which each story may have at most one."""
        tokens, present, memory = self._tokens(encoded, story.index_fill(0, rows, END))
        batch, stories = encoded.batch, encoded.batch.stories
        owners = torch.repeat_interleave(torch.tensor(batch.lengths))[rows.cpu()].tolist()
        so_far = [range(stories[n].start, row + 1) for n, row in zip(owners, rows.tolist(), strict=True)]
        inputs, mask = _joined(tokens, present, so_far, "left")
        hints = self.hints.of(batch)[rows] if self.hints else None
        return _LanguageCursor(self, inputs, mask, tuple(each[owners] for each in memory), hints)

    def logits(self, states: Tensor, hints: Tensor | None) -> Tensor:
        logits = self.language.output(states)
        if self.hints:
            # Some models' states are so large that one step of Adam would move the gate too far.
            logits = self.hints(logits, F.normalize(states), hints)
        return logits.float()

    def _tokens(self, encoded: Encoded, story: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """Each photo's input tokens [P, N, width] with their mask, and any encoder states with theirs."""
        language, batch = self.language, encoded.batch
        places = self.places[batch.places][:, None]
        photo = self.photo_token(encoded.context)[:, None] + places
        cues, cued = photo, story.new_ones(len(story), 1, dtype=torch.bool)
        if self.score_token:
            scores, columns = batch.concept_scores.sort(descending=True, stable=True)
            scores, words = scores[:, :_CONCEPTS], batch.concepts[columns[:, :_CONCEPTS]]
            strengths = scores if self.hints else torch.ones_like(scores)
            concepts = language.embed(words) + self.score_token(strengths[..., None]) + places
            cues, cued = torch.cat([concepts, cues], 1), torch.cat([scores > 0, cued], 1)
        memory: tuple[Tensor, ...] = ()
        if language.encoder:
            inputs, mask = _joined(cues, cued, batch.stories, "right")
            memory, cues, cued = (language.encode(inputs, mask), mask), photo, cued[:, -1:]
        return torch.cat([cues, language.embed(story)], 1), torch.cat([cued, story != END], 1), memory


class _LanguageCursor:
    def __init__(
        self,
        decoder: LanguageDecoder,
        inputs: Tensor,
        mask: Tensor,
        encoded: tuple[Tensor, ...],
        hints: Tensor | None,
    ) -> None:
        self.sentences, self.device = len(inputs), inputs.device
        self._decoder, self._mask, self._encoded, self._hints = decoder, mask, encoded, hints
        self._cache: Any
        states, self._cache = decoder.language.decode(inputs, mask, encoded)
        self._first: Tensor | None = states[:, -1]

    def advance(self, words: Tensor, parents: Tensor) -> Tensor:
        language = self._decoder.language
        self._cache.reorder_cache(parents)
        self._mask, self._encoded = self._mask[parents], tuple(each[parents] for each in self._encoded)
        self._hints = None if self._hints is None else self._hints[parents]
        if self._first is not None:  # the photo token starts the sentence, as END does for the GRU
            states, self._first = self._first[parents], None
        else:
            self._mask = F.pad(self._mask, (0, 1), value=True)
            inputs = language.embed(words)[:, None]
            states = language.decode(inputs, self._mask, self._encoded, self._cache)[0][:, 0]
        return self._decoder.logits(states, self._hints).log_softmax(-1)


def _joined(tokens: Tensor, present: Tensor, stories: list[range], side: str) -> tuple[Tensor, Tensor]:
    """Join each story's unmasked tokens and pad them on one side. Returns [stories, T, width] and a mask."""
    numbers = torch.arange(present.numel(), device=present.device).view(present.shape)
    runs = (slice(rows.start, rows.stop) for rows in stories)
    chosen = pad_sequence([numbers[rows][present[rows]] for rows in runs], True, -1, side)
    return tokens.flatten(0, 1)[chosen], chosen >= 0
