"""The album encoder: a bidirectional GRU that puts each photo in the context of its sequence."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence

from storymine.models.gru import gru_step


class AlbumEncoder(nn.Module):
    """ĉ = relu(v + W BiGRU(V)): VSCMR's equations 8 and 9, with a residual. [P, hidden] to [P, hidden]."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(hidden, hidden // 2, bidirectional=True)
        self.project = nn.Linear(hidden, hidden)

    def forward(self, photos: Tensor, lengths: list[int], even: bool = False) -> Tensor:
        """`even` says that all sequences have the same length, which allows a path without packing."""
        states = self._even(photos, lengths[0]) if even else self._uneven(photos, lengths)
        return torch.relu(photos + self.project(states))

    def _even(self, photos: Tensor, length: int) -> Tensor:
        """Run both directions at once, without any work on the CPU, which a CUDA graph could not record."""
        input_weights, state_weights, input_biases, state_biases = (
            torch.stack([getattr(self.gru, f"{name}_l0{direction}") for direction in ("", "_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        steps = photos.unflatten(0, (-1, length)).transpose(0, 1)
        both = torch.stack([steps, steps.flip(0)]).flatten(1, 2)
        gates = torch.baddbmm(input_biases[:, None], both, input_weights.mT).unflatten(1, (length, -1))
        state, states = photos.new_zeros(2, steps.shape[1], self.gru.hidden_size), []
        for step in gates.unbind(1):
            state = gru_step(step, torch.baddbmm(state_biases[:, None], state, state_weights.mT), state)
            states.append(state)
        forwards, backwards = torch.stack(states, 2)
        return torch.cat([forwards, backwards.flip(1)], -1).flatten(0, 1)

    def _uneven(self, photos: Tensor, lengths: list[int]) -> Tensor:
        # Packing row numbers instead of vectors moves the vectors with one gather each way.
        rows = pack_sequence(list(torch.arange(len(photos)).split(lengths)), enforce_sorted=False)
        order = rows.data.to(photos.device)
        states, _ = self.gru(PackedSequence(photos[order], rows.batch_sizes))
        return states.data[order.argsort()]
