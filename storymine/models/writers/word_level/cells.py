"""The recurrent cell of the decoder: VSCMR's GRU, or a researcher's own class."""

import torch
from torch import Tensor, nn

from storymine.conf.settings import Network
from storymine.models.gru import gru_step
from storymine.models.own_classes import own_class
from storymine.models.writers.word_level.concept_attention import ConceptAttention, ConceptMemory


class GruCell(nn.Module):
    """hₜ = GRU(hₜ₋₁, [yₜ₋₁; ĉ; cₜ]): VSCMR's equations 14 and 15. Without `attention` it is their baseline.

    The GRU's input matrix is kept in three blocks, because only cₜ depends on the state. The decoder applies
    the other two, `read_words` and `read_context`, outside the time loop.
    """

    def __init__(self, settings: Network, attention: ConceptAttention | None) -> None:
        super().__init__()
        hidden, embedding = settings.hidden, settings.embedding
        self.read_words = nn.Linear(embedding, 3 * hidden, bias=False)
        self.read_context = nn.Linear(hidden, 3 * hidden)
        self.state_gates = nn.Linear(hidden, 3 * hidden)
        self.attention = attention
        if attention:
            self.concept_gates = nn.Linear(embedding, 3 * hidden, bias=False)

    def start(self, first_output: Tensor) -> Tensor:
        """The state [N, any width] before the first word. Its first `hidden` columns are the output."""
        return first_output

    def forward(
        self, words: Tensor, context: Tensor, state: Tensor, concepts: ConceptMemory | None, mask: Tensor
    ) -> Tensor:
        """The next states of N sentences. `mask` [N, U] has the concepts that each may attend to."""
        gates = words + context
        if self.attention:
            gates = gates + self.concept_gates(self.attention(state, concepts, mask))
        return gru_step(gates, self.state_gates(state), state)

    def branch(
        self, words: Tensor, parents: Tensor, context: Tensor, state: Tensor, *concepts: object
    ) -> Tensor:
        """As `forward`, where word i follows `state[parents[i]]`. Work on a state is done only once."""
        if self.attention:
            context = context + self.concept_gates(self.attention(state, *concepts))
        context, gates, state = (
            each.index_select(0, parents) for each in (context, self.state_gates(state), state)
        )
        return gru_step(words.add_(context), gates, state)


class OwnCell(nn.Module):
    """A researcher's `Class(inputs, hidden)`, with the methods of `GruCell`.

    Its `start(photos [N, hidden])` gives a state [N, any width], and a call with (inputs [N, inputs], state)
    gives (output [N, hidden], state). The decoder's state is the last output, followed by the class's own.
    """

    def __init__(self, settings: Network, attention: ConceptAttention | None) -> None:
        super().__init__()
        self.read_words = self.read_context = nn.Identity()
        self.hidden, self.attention = settings.hidden, attention
        inputs = settings.hidden + settings.embedding * (2 if attention else 1)
        self.own = own_class(settings.own_parts["decoder"])(inputs, self.hidden)

    def start(self, first_output: Tensor) -> Tensor:
        return torch.cat([first_output, self.own.start(first_output)], -1)  # type: ignore[operator]

    def forward(
        self, words: Tensor, context: Tensor, state: Tensor, concepts: ConceptMemory | None, mask: Tensor
    ) -> Tensor:
        attended = [self.attention(state[:, : self.hidden], concepts, mask)] if self.attention else []
        output, own_state = self.own(torch.cat([words, context, *attended], -1), state[:, self.hidden :])
        if output.shape[-1] != self.hidden:
            raise ValueError(f"its output is {output.shape[-1]} wide, not {self.hidden}")
        return torch.cat([output, own_state], -1)

    def branch(
        self, words: Tensor, parents: Tensor, context: Tensor, state: Tensor, concepts: object, mask: Tensor
    ) -> Tensor:
        return self(words, context[parents], state[parents], concepts, mask[parents])
