"""The recurrent decoder, which writes one sentence for each photo."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence

from storymine.conf.settings import Network
from storymine.models.batch import Encoded
from storymine.models.search.cursor import Cursor
from storymine.models.writers.word_level.cells import GruCell, OwnCell
from storymine.models.writers.word_level.concept_attention import ConceptAttention, ConceptMemory
from storymine.models.writers.word_level.concept_hints import ConceptHints
from storymine.models.writers.word_level.history import History
from storymine.text.vocabulary import END, Vocabulary


@dataclass(frozen=True)
class Prompt:
    """The conditioning of S sentences, which stays the same from word to word."""

    state: Tensor
    """[S, hidden]: the first state (equation 13)."""
    context: Tensor
    """[S, any width]: the album context, as the cell reads it."""
    shortcut: Tensor
    """[S, output]: the photo's term in the layer before the softmax, or [S, 1] of zeros."""
    concept_mask: Tensor
    """[S, U]"""
    hints: Tensor
    """[S, outputs]: what `ConceptHints` adds to the logits, or [S, 0]."""
    concepts: ConceptMemory | None

    def select(self, rows: Tensor) -> "Prompt":
        parts = self.state, self.context, self.shortcut, self.concept_mask, self.hints
        state, context, shortcut, concept_mask, hints = (part[rows] for part in parts)
        return Prompt(state, context, shortcut, concept_mask, hints, self.concepts)


class RecurrentDecoder(nn.Module):
    """VSCMR's equations 13 to 16 around a recurrent cell.

    Equation 16's tanh is applied to a hidden layer, because on the logits it would flatten the softmax.
    """

    def __init__(
        self,
        settings: Network,
        vocabulary: Vocabulary,
        cell: type[GruCell | OwnCell],
        attention: ConceptAttention | None,
        hints: ConceptHints | None,
    ) -> None:
        super().__init__()
        self.hints, self.reads_history = hints, settings.history
        self.hidden = hidden = settings.hidden
        self.embed = nn.Embedding(vocabulary.inputs, settings.embedding)
        # torch's unit variance, or an unbounded first state, would saturate the gates and the attention.
        nn.init.normal_(self.embed.weight, std=0.5)
        self.first_state = nn.Sequential(nn.Linear(hidden, hidden), nn.Tanh())
        self.cell = cell(settings, attention)
        self.state_output = nn.Linear(hidden, settings.output)
        self.shortcut = nn.Linear(hidden, settings.output, bias=False) if settings.shortcut else None
        self.output = nn.Sequential(
            nn.Tanh(), nn.Dropout(settings.output_dropout), nn.Linear(settings.output, vocabulary.outputs)
        )
        self.history = History(settings.embedding, hidden) if settings.history else None

    @property
    def hypotheses_at_once(self) -> int:
        """Beam search holds a log probability for each hypothesis and word, which bounds a batch."""
        return 16_384 if self.embed.weight.is_cuda else 1536

    @torch.no_grad()
    def start_from_frequencies(self, counts: Tensor) -> None:
        """Begin as the unigram model of `counts` [outputs], which Adam takes many steps to reach."""
        self.output.get_parameter("2.bias").copy_(((counts + 1) / (counts + 1).sum()).log())
        if self.hints:
            self.hints.start_from_frequencies(counts)

    def prompt(self, encoded: Encoded, story: Tensor | None) -> Prompt:
        """`story` [P, T] has the sentences so far, padded with END. Each photo sees only earlier ones."""
        (batch, photos, context), attention = encoded, self.cell.attention
        if self.history and story is not None:
            context = context + self.history(self.embed(story), story != END, batch.places)
        concepts = attention.remember(self.embed(batch.concepts)) if attention else None
        first = self.first_state(photos)
        shortcut = self.shortcut(first) if self.shortcut else first.new_zeros(len(first), 1)
        hints = self.hints.of(batch) if self.hints else first.new_zeros(len(first), 0)
        context = self.cell.read_context(context)
        return Prompt(self.cell.start(first), context, shortcut, batch.concept_mask, hints, concepts)

    def cursor(self, encoded: Encoded, story: Tensor, rows: Tensor) -> Cursor:
        return _RecurrentCursor(self, self.prompt(encoded, story).select(rows))

    def concept_attention(self, encoded: Encoded, story: Tensor, row: int) -> Tensor | None:
        """[words, U]: the concepts' weights at each word of one sentence. None without concepts."""
        prompt = self.prompt(encoded, story).select(torch.tensor([row]))
        if not (self.cell.attention and prompt.concepts):
            return None
        state, weights = prompt.state, []
        for word in F.pad(story[row][story[row] != END], (1, -1), value=END).split(1):
            output = self._output(state)
            weights.append(self.cell.attention.weights(output, prompt.concepts, prompt.concept_mask))
            state = self._step(self.read(word), state, prompt)
        return torch.cat(weights)

    def forward(self, encoded: Encoded, targets: Tensor, lengths: Tensor, sampling: float) -> Tensor:
        """The summed negative log likelihood of `targets` [S, T], whose `lengths` [S] (on the CPU) count END.

        Sentences are packed in order of decreasing length, so no work is spent on padding.
        """
        lengths, order = lengths.sort(descending=True, stable=True)
        order = order.to(targets.device)
        prompt, targets = self.prompt(encoded, targets).select(order), targets[order]
        packed = pack_padded_sequence(targets, lengths, batch_first=True)
        sizes = packed.batch_sizes.tolist()
        inputs = pack_padded_sequence(F.pad(targets, (1, -1), value=END), lengths, batch_first=True).data
        if sampling:
            inputs = self._mix_in_samples(inputs, sizes, prompt, sampling)

        state, states = prompt.state, []
        for words in self.read(inputs).split(sizes):
            state = self._step(words, state, prompt)
            states.append(self._output(state))
        rows = torch.cat([torch.arange(live) for live in sizes]).to(targets.device)
        return F.cross_entropy(self.logits(torch.cat(states), prompt, rows), packed.data, reduction="sum")

    def padded_loss(
        self, encoded: Encoded, targets: Tensor, places: Tensor, sampling: Tensor | None
    ) -> Tensor:
        """As `forward`, but no shape depends on a length: every sentence takes every step.

        `targets` is [T, S] here. `places` has the flat indices of its real tokens, and then −1s.
        """
        prompt, inputs = self.prompt(encoded, None), F.pad(targets, (0, 0, 1, -1), value=END)
        if sampling is not None:
            inputs = self._mix_in_padded_samples(inputs, prompt, sampling)
        state, states = prompt.state, []
        for words in self.read(inputs):
            states.append(state := self._step(words, state, prompt))
        real = places.clamp(min=0)
        logits = self.logits(torch.cat(states).index_select(0, real), prompt, real % len(state))
        wanted = torch.where(places < 0, places, targets.flatten()[real])
        return F.cross_entropy(logits, wanted, ignore_index=-1, reduction="sum")

    def read(self, words: Tensor) -> Tensor:
        """Embed word ids, and apply the cell's input projection."""
        return self.cell.read_words(self.embed(words))

    def logits(self, states: Tensor, prompt: Prompt, rows: Tensor) -> Tensor:
        """[H, outputs], for H states of the sentences `rows`."""
        outputs = self._output(states)
        logits = self.output(self.state_output(outputs) + prompt.shortcut.index_select(0, rows))
        if self.hints:
            logits = self.hints(logits, outputs, prompt.hints.index_select(0, rows))
        return logits.float()

    @torch.no_grad()
    def _mix_in_padded_samples(self, inputs: Tensor, prompt: Prompt, share: Tensor) -> Tensor:
        sampled = torch.rand(inputs.shape, device=inputs.device) < share
        state, mixed, rows = prompt.state, [inputs[0]], torch.arange(inputs.shape[1], device=inputs.device)
        for words, replaced in zip(inputs[1:], sampled[1:], strict=True):
            state = self._step(self.read(mixed[-1]), state, prompt)
            probabilities = self.logits(state, prompt, rows).softmax(-1)
            # This is the draw of `multinomial` without its check, which would wait for the GPU.
            drawn = (probabilities / torch.empty_like(probabilities).exponential_()).argmax(-1)
            mixed.append(torch.where(replaced, drawn, words))
        return torch.stack(mixed)

    @torch.no_grad()
    def _mix_in_samples(self, inputs: Tensor, sizes: list[int], prompt: Prompt, share: float) -> Tensor:
        """Scheduled sampling: replace a share of the packed input words with the model's own.

        The recurrence has no dropout, so the pass that follows meets the same states. Only the rows that
        are sampled are projected onto the vocabulary here.
        """
        inputs, state = inputs.clone(), prompt.state
        for position, words in enumerate(inputs.split(sizes)):
            if position:
                sampled = (torch.rand(len(words), device=words.device) < share).nonzero()[:, 0]
                words[sampled] = self.logits(state[sampled], prompt, sampled).softmax(-1).multinomial(1)[:, 0]
            state = self._step(self.read(words), state, prompt)
        return inputs

    def _output(self, state: Tensor) -> Tensor:
        """The part of a state from which words are predicted. For a GRU that is all of it."""
        return state if state.shape[1] == self.hidden else state[:, : self.hidden]

    def _step(self, words: Tensor, state: Tensor, prompt: Prompt) -> Tensor:
        """Advance the first `len(words)` sentences by one word. The others have ended."""
        live = len(words)
        context, mask = prompt.context[:live], prompt.concept_mask[:live]
        return self.cell(words, context, state[:live], prompt.concepts, mask)


class _RecurrentCursor:
    def __init__(self, decoder: RecurrentDecoder, prompt: Prompt) -> None:
        self._decoder, self._prompt, self._state = decoder, prompt, prompt.state
        self.sentences, self.device = len(prompt.state), prompt.state.device
        self._rows = torch.arange(self.sentences, device=self.device)

    def advance(self, words: Tensor, parents: Tensor) -> Tensor:
        """Work that depends only on a word, or only on a parent, is done once for each distinct one."""
        decoder, prompt = self._decoder, self._prompt
        (distinct, places), (kept, siblings) = (each.unique(return_inverse=True) for each in (words, parents))
        rows, read = self._rows[kept], decoder.read(distinct).index_select(0, places)
        context, mask = prompt.context.index_select(0, rows), prompt.concept_mask[rows]
        self._state = decoder.cell.branch(read, siblings, context, self._state[kept], prompt.concepts, mask)
        self._rows = self._rows[parents]
        return decoder.logits(self._state, prompt, self._rows).log_softmax(-1)
