"""The peers of the story network: the same weights and equations, written the way they usually are."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from storymine.models.writers.word_level.network import StoryNetwork
from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN


def padded_concepts(sequences: list) -> Tensor:
    """[photos, most concepts]: those of each photo's story, padded with END."""
    pooled = [
        sorted({word for photo in each for word in photo.concepts}) or [NO_CONCEPT] for each in sequences
    ]
    rows = [torch.tensor(words) for words, each in zip(pooled, sequences, strict=True) for _ in each]
    return pad_sequence(rows, batch_first=True, padding_value=END)


class PlainDecoder:
    """Torch's own GRU cell and linear layers, and attention over each sentence's own concepts."""

    def __init__(self, network: StoryNetwork, photos: Tensor, context: Tensor, concepts: Tensor) -> None:
        self.decoder = decoder = network.decoder
        self.cell = cell = decoder.cell
        blocks = cell.read_words, cell.read_context, cell.concept_gates
        self.input_weight = torch.cat([block.weight for block in blocks], 1)
        self.first, self.context = decoder.first_state(photos), context
        self.shortcut = F.linear(self.first, decoder.shortcut.weight)
        self.embedded, self.padding = decoder.embed(concepts), concepts == END
        self.keys = F.linear(self.embedded, cell.attention.bilinear.weight) / photos.shape[1] ** 0.5

    def step(self, words: Tensor, state: Tensor, rows: slice = slice(None)) -> tuple[Tensor, Tensor]:
        decoder, cell = self.decoder, self.cell
        value, output = cell.attention.value, decoder.output[-1]
        scores = (self.keys[rows] @ state[:, :, None])[:, :, 0].masked_fill(self.padding[rows], -torch.inf)
        attended = (scores.softmax(-1)[:, None] @ self.embedded[rows])[:, 0]
        concept = F.linear(attended, value.weight, value.bias).tanh()
        inputs = torch.cat([decoder.embed(words), self.context[rows].expand(len(words), -1), concept], 1)
        biases = cell.read_context.bias, cell.state_gates.bias
        state = torch.gru_cell(inputs, state, self.input_weight, cell.state_gates.weight, *biases)
        hidden = F.linear(state, decoder.state_output.weight, decoder.state_output.bias) + self.shortcut[rows]
        logits = F.linear(decoder.output[1](hidden.tanh()), output.weight, output.bias)
        return logits.log_softmax(-1, dtype=torch.float32), state

    def loss(self, targets: Tensor, lengths: Tensor, steps: int) -> Tensor:
        """One step at a time, each with its projection onto the vocabulary, whatever the lengths."""
        targets = F.pad(targets, (0, steps - targets.shape[1]), value=END)
        words, state, chosen = torch.full_like(targets[:, 0], END), self.first, []
        for position in range(steps):
            log_probabilities, state = self.step(words, state)
            words = targets[:, position]
            chosen.append(log_probabilities.gather(1, words[:, None]))
        real = torch.arange(steps, device=targets.device) < lengths.to(targets.device)[:, None]
        return -(torch.cat(chosen, 1) * real).sum()

    def search(self, row: int, beam: int, max_tokens: int) -> list[int]:
        """One sentence, with its hypotheses in one batch."""
        live, ended, state = [[END]], [], self.first[row : row + 1]
        scores = torch.zeros(1, device=state.device)
        while live:
            last = torch.tensor([words[-1] for words in live], device=state.device)
            steps, state = self.step(last, state, slice(row, row + 1))
            steps[:, [UNKNOWN, NO_CONCEPT, *([END] if len(live[0]) == 1 else [])]] = -torch.inf
            if len(live[0]) > max_tokens:
                steps[:, END + 1 :] = -torch.inf
            scores, places = (scores[:, None] + steps).flatten().topk(beam - len(ended))
            pairs = [divmod(place, steps.shape[1]) for place in places.tolist()]
            grown = [[*live[parent], word] for parent, word in pairs]
            ended += [(s, words) for s, words in zip(scores.tolist(), grown, strict=True) if words[-1] == END]
            going = [place for place, words in enumerate(grown) if words[-1] != END]
            live, scores, state = (
                [grown[i] for i in going],
                scores[going],
                state[[pairs[i][0] for i in going]],
            )
        return max(ended, key=lambda each: each[0] / (len(each[1]) - 1))[1][1:-1]


def plain_decoder(network: StoryNetwork, batch, concepts: Tensor) -> PlainDecoder:
    """The encoders are the network's own."""
    photos = network.photo_encoder(batch)
    return PlainDecoder(network, photos, network.album_encoder(photos, batch.lengths), concepts)
