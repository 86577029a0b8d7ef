"""Each photo in the light of the others in its sequence."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence


class AlbumEncoder(nn.Module):
    """ĉ = relu(v + W BiGRU(V)): VSCMR's equations 8 and 9, with a residual. [P, hidden] to [P, hidden]."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(hidden, hidden // 2, bidirectional=True)
        self.project = nn.Linear(hidden, hidden)

    def forward(self, photos: Tensor, lengths: list[int]) -> Tensor:
        # Packing row numbers, not the vectors, moves these with one gather each way.
        rows = pack_sequence(list(torch.arange(len(photos)).split(lengths)), enforce_sorted=False)
        order = rows.data.to(photos.device)
        states, _ = self.gru(PackedSequence(photos[order], rows.batch_sizes))
        return torch.relu(photos + self.project(states.data[order.argsort()]))
