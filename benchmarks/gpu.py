"""Check the GPU path against the CPU's, and time it. It needs no DeepSpeed, Spark, MLflow or data.

Usage: python benchmarks/gpu.py
"""

import copy

import numpy as np
import torch
from figures import require, timed
from generated_stories import PHOTOS, STORIES, batch_of, paper_network, sentences, sequences, talking_network
from storyteller import tell_all, training_step
from torch import Tensor

from storymine.models.writers.word_level.network import StoryNetwork

_NODE_WIDTH, _STORIES = 64, 16
_TOLERANCES = {torch.float32: 1e-3, torch.bfloat16: 5e-2}


def loss_and_gradient(
    network: StoryNetwork, seed: int, sampling: float = 0.0, packed: bool = False
) -> Tensor:
    """The loss and the gradient, concatenated, for a batch that the seed decides."""
    random = np.random.default_rng(seed)
    photos = sequences(random, _STORIES, _NODE_WIDTH)
    targets, lengths = sentences(random, _STORIES * PHOTOS)
    network.zero_grad()
    network.training = not packed  # its layers stay in training mode, which cuDNN's backward pass needs
    loss = network(batch_of(network, photos), targets.to(network.like.device), lengths, sampling)
    (loss / int(lengths.sum())).backward()
    parts = [loss.detach()[None], *(weight.grad.flatten() for weight in network.parameters())]
    return torch.cat([part.float() for part in parts]).cpu()


def check_training() -> None:
    torch.backends.cudnn.allow_tf32 = False
    network = paper_network(_NODE_WIDTH, photo_dropout=0, output_dropout=0)
    # Several batches, so that graphs are replayed on new inputs; the last takes the packed path.
    cases = [(seed, 0.0, seed == 4) for seed in range(5)]
    expected = [loss_and_gradient(network, *case) for case in cases]
    for precision, tolerance in _TOLERANCES.items():
        moved, losses, gradients = copy.deepcopy(network).to("cuda", precision), [], []
        for case, wanted in zip(cases, expected, strict=True):
            error = loss_and_gradient(moved, *case) - wanted
            losses.append(abs(error[0] / wanted[0]))
            gradients.append(error[1:].norm() / wanted[1:].norm())
        print(
            f"{precision}: relative error of the loss {max(losses):.1e}, of the gradient {max(gradients):.1e}"
        )
        require(max(losses + gradients) < tolerance, "The CPU's and the GPU's gradients")


def check_randomness() -> None:
    network, losses = paper_network(_NODE_WIDTH).cuda(), []
    for seed in (0, 1, 0):
        torch.manual_seed(seed)
        losses.append(loss_and_gradient(network, 0, sampling=0.25)[0].item())
    print(f"Losses with dropout and sampling, for the seeds 0, 1 and 0: {losses}")
    require(abs(losses[0] - losses[2]) < abs(losses[0] - losses[1]) / 10, "The draws of one seed")


def check_and_time_search() -> None:
    network, photos = talking_network(), sequences(np.random.default_rng(0), STORIES["val"])
    expected = tell_all(network, photos[:100])
    for precision in _TOLERANCES:
        network.to("cuda", precision)
        seconds, texts = timed(lambda: tell_all(network, photos), repeats=2)
        same = np.mean([one == other for one, other in zip(texts, expected, strict=False)])
        print(
            f"{precision}: {len(photos):,} stories in {seconds:.2f} s; {same:.1%} of sentences as on the CPU"
        )
        require(same >= 0.99 or precision is torch.bfloat16, "The CPU's and the GPU's sentences")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU.")
    print(torch.cuda.get_device_name(), torch.__version__)
    for sampling in (0.0, 0.25):
        training_step(torch.zeros((), device="cuda", dtype=torch.bfloat16), 20, sampling)
    check_and_time_search()
    check_randomness()
    check_training()
