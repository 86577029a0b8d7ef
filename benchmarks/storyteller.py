"""Time a training step and beam search at the paper's size against their plain forms, on generated stories.

Usage: python benchmarks/storyteller.py [training | search]
"""

import sys
from collections.abc import Callable

import numpy as np
import torch
from figures import require, row, timed
from generated_stories import (
    MAX_TOKENS,
    PHOTOS,
    batch_of,
    paper_network,
    sentences,
    sequences,
    talking_network,
)
from plain_storyteller import padded_concepts, plain_decoder
from torch import Tensor

from storymine.models.writers.word_level.network import StoryNetwork

BATCH, BEAM = 64, 3


def training_step(steps: int) -> None:
    """Forward, backward, clipping and Adam."""
    random, network, batches = np.random.default_rng(0), paper_network(), []
    for _ in range(steps):
        photos, (targets, lengths) = sequences(random, BATCH), sentences(random, BATCH * PHOTOS)
        batches.append((batch_of(network, photos), targets, lengths, padded_concepts(photos)))

    def ours(batch, targets: Tensor, lengths: Tensor, _: Tensor) -> Tensor:
        return network(batch, targets, lengths)

    def plain(batch, targets: Tensor, lengths: Tensor, concepts: Tensor) -> Tensor:
        return plain_decoder(network, batch, concepts).loss(targets, lengths, MAX_TOKENS + 1)

    def seconds(loss_of: Callable[..., Tensor], fused: bool | None) -> float:
        adam = torch.optim.Adam(network.parameters(), 4e-4, fused=fused)

        def learn() -> float:
            for each in batches:
                (loss := loss_of(*each) / int(each[2].sum())).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
                adam.step()
                adam.zero_grad()
            return loss.item()

        return timed(learn, repeats=3)[0] / steps

    with torch.no_grad():
        network.eval()
        losses = network(*batches[0][:3]), plain(*batches[0])
    require(torch.allclose(*losses, rtol=1e-3), "The losses")
    network.train()
    row("Training step", seconds(ours, True), "A per-step loop, padded to 30 words", seconds(plain, None))


def tell_all(network: StoryNetwork, photos: list) -> list[str]:
    step = network.decoder.hypotheses_at_once // (BEAM * PHOTOS)
    batches = (batch_of(network, photos[start : start + step]) for start in range(0, len(photos), step))
    return [text for batch in batches for story in network.tell(batch, BEAM, MAX_TOKENS) for text in story]


@torch.inference_mode()
def tell_one_at_a_time(network: StoryNetwork, photos: list) -> list[str]:
    texts = []
    for story in photos:
        decoder = plain_decoder(network, batch_of(network, [story]), padded_concepts([story]))
        texts += [network.vocabulary.decode(decoder.search(n, BEAM, MAX_TOKENS)) for n in range(PHOTOS)]
    return texts


def search(stories: int = 1000) -> None:
    network, photos = talking_network(), sequences(np.random.default_rng(0), stories)
    ours, texts = timed(lambda: tell_all(network, photos))
    theirs, expected = timed(lambda: tell_one_at_a_time(network, photos))
    same = sum(one == other for one, other in zip(texts, expected, strict=True))
    # The order of a sum can turn a tie between two words.
    require(same >= 0.995 * len(texts), "The sentences")
    words = np.mean([len(text.split()) for text in texts])
    note = f"{same:,} of {len(texts):,} sentences the same, of {words:.1f} words"
    row(f"Beam search, {stories:,} stories", ours, "One sentence at a time", theirs, note)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    if sys.argv[1:] != ["search"]:
        training_step(steps=3)
    if sys.argv[1:] != ["training"]:
        search()
