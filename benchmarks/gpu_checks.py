"""The checks that `gpu.py` runs, all with random weights. Only `epoch` needs DeepSpeed and Delta.

Usage: python benchmarks/gpu_checks.py CHECK DEVICE
"""

import copy
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import torch
from figures import require, row, timed
from generated_stories import (
    MAX_TOKENS,
    PHOTOS,
    STORIES,
    batch_of,
    paper_network,
    sentences,
    sequences,
    talking_network,
)
from plain_storyteller import padded_concepts, plain_decoder
from storyteller import BATCH, tell_all
from torch import Tensor, nn

from storymine.models.writers.word_level.network import StoryNetwork
from storymine.models.writers.word_level.padding import pad

CHECK, DEVICE = sys.argv[1:]
ON_GPU = DEVICE == "cuda"
_NODE_WIDTH = 64
_TOLERANCES = {torch.float32: 1e-3, torch.bfloat16: 5e-2}


def features() -> None:
    """Rules need the same strongest channels on every device, so the product must not use TF32."""
    import timm

    from storymine.rules.transactions import top_channels
    from storymine.vision.backbone import Backbone
    from storymine.vision.extractor import Extractor

    torch.manual_seed(0)
    plain = timm.create_model("resnet50", num_classes=0, zero_init_last=False).eval()
    with TemporaryDirectory() as folder:
        timm.models.save_for_hf(plain, Path(folder), safe_serialization=True)
        backbone = Backbone(Extractor(backbone=folder, size=224))
    require(backbone.device.type == DEVICE, "The backbone's device and the one asked for")
    pixels = np.random.default_rng(0).integers(256, size=(32 if ON_GPU else 2, 224, 224, 3), dtype=np.uint8)
    mean, deviation = (np.float32(plain.pretrained_cfg[name]) for name in ("mean", "std"))
    with torch.no_grad():
        expected = plain(
            torch.tensor((pixels / np.float32(255) - mean) / deviation).permute(0, 3, 1, 2)
        ).numpy()
    for name in ("As shipped", "With TF32"):
        seconds, found = timed(partial(backbone.vectors, list(pixels)), repeats=3)
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        same = np.mean(np.sort(top_channels(found, 10)) == np.sort(top_channels(expected, 10)))
        print(
            f"{name}: relative error {error:.1e}, {same:.1%} of top channels, {len(pixels) / seconds:.0f}/s"
        )
        require(error < 2e-5 or name == "With TF32", "The CPU's and the device's features")
        torch.backends.cudnn.allow_tf32 = True


def _flat(loss: Tensor, network: nn.Module) -> Tensor:
    """The loss, and then the whole gradient."""
    parts = [loss.detach()[None], *(weight.grad.flatten() for weight in network.parameters())]
    return torch.cat([part.float() for part in parts]).cpu()


def _require_close(name: str, found: list[Tensor], expected: list[Tensor], tolerance: float) -> None:
    pairs = list(zip(found, expected, strict=True))
    loss = max(abs(one[0] / other[0] - 1) for one, other in pairs)
    gradient = max((one - other)[1:].norm() / other[1:].norm() for one, other in pairs)
    print(f"{name}: relative error of the loss {loss:.1e}, and of the gradient {gradient:.1e}")
    require(max(loss, gradient) < tolerance, "The CPU's and the device's gradients")


def _story_gradient(network: StoryNetwork, seed: int, sampling: float = 0.0, packed: bool = False) -> Tensor:
    random, count = np.random.default_rng(seed), 16 if ON_GPU else 1
    photos = sequences(random, count, _NODE_WIDTH)
    targets, lengths = sentences(random, count * PHOTOS)
    network.zero_grad()
    network.training = not packed  # its layers stay in training mode, which cuDNN's backward pass needs
    loss = network(batch_of(network, photos), targets.to(network.like.device), lengths, sampling)
    (loss / int(lengths.sum())).backward()
    return _flat(loss, network)


def losses() -> None:
    torch.backends.cudnn.allow_tf32 = False
    network = paper_network(_NODE_WIDTH, photo_dropout=0, output_dropout=0)
    # Several batches, so that graphs are replayed on new inputs. The last takes the packed path.
    cases = [(seed, 0.0, seed == 4) for seed in range(0 if ON_GPU else 4, 5)]
    expected = [_story_gradient(network, *case) for case in cases]
    for precision, tolerance in _TOLERANCES.items():
        moved = copy.deepcopy(network).to(DEVICE, precision)
        _require_close(str(precision), [_story_gradient(moved, *case) for case in cases], expected, tolerance)
    network, drawn = paper_network(_NODE_WIDTH).to(DEVICE), []
    for seed in (0, 1, 0):
        torch.manual_seed(seed)
        drawn.append(_story_gradient(network, 0, sampling=0.25)[0].item())
    print(f"Losses with dropout and sampling, for the seeds 0, 1 and 0: {drawn}")
    require(abs(drawn[0] - drawn[2]) < abs(drawn[0] - drawn[1]) / 10, "The draws of one seed")


def stories() -> None:
    torch.backends.cudnn.allow_tf32 = False
    network, photos = talking_network(), sequences(np.random.default_rng(0), STORIES["val"] if ON_GPU else 1)
    expected = tell_all(network, photos[:100])
    for precision in _TOLERANCES:
        network.to(DEVICE, precision)
        seconds, texts = timed(lambda: tell_all(network, photos), repeats=2)
        same = np.mean([one == other for one, other in zip(texts, expected, strict=False)])
        print(
            f"{precision}: {len(photos):,} stories in {seconds:.2f} s, {same:.1%} of sentences as on the CPU"
        )
        require(same >= 0.99 or precision is torch.bfloat16, "The CPU's and the device's sentences")


def lora() -> None:
    """Adapters and their frozen model in bf16, against both in float32 on the CPU."""
    from transformers import LlamaConfig, LlamaForCausalLM

    from storymine.models.writers.language.adapters import Adapters
    from storymine.models.writers.language.tuning import AdaptedNetwork, TrainingBatch

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 4}
    frozen = LlamaForCausalLM(LlamaConfig(vocab_size=512, **sizes)).bfloat16().requires_grad_(False)
    adapters = Adapters.new(frozen, 8)
    for weight in adapters.parameters():
        nn.init.normal_(weight, std=0.02)
    batch = TrainingBatch(torch.randint(512, (4, 32)), torch.arange(32).expand(4, -1) >= 16)
    found = []
    for place in (("cpu", torch.float32), (DEVICE, torch.bfloat16)):
        network = AdaptedNetwork(copy.deepcopy(adapters), SimpleNamespace(network=copy.deepcopy(frozen)))
        (loss := network.to(*place)(batch)).backward()
        found.append(_flat(loss, network))
    _require_close("LoRA in bf16", found[1:], found[:1], _TOLERANCES[torch.bfloat16])
    last = _learn(network, lambda: network(batch), torch.optim.Adam(network.parameters(), 1e-2), 10)
    print(f"Ten steps take its loss from {loss.item():.1f} to {last:.1f}")
    require(last < 0.95 * loss.item(), "The expected and the measured fall of the loss")


def _learn(network: nn.Module, loss_of: Callable[[], Tensor], adam: torch.optim.Adam, count: int) -> float:
    for _ in range(count):
        adam.zero_grad()
        (loss := loss_of()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        adam.step()
    return loss.item()


def _time_steps(chosen: list[str]) -> None:
    """Time bf16 training steps on one batch, so that each way is recorded or compiled for one shape only."""
    random, count = np.random.default_rng(0), BATCH if ON_GPU else 1
    network = paper_network(photo_dropout=0, output_dropout=0).to(DEVICE, torch.bfloat16 if ON_GPU else None)
    photos, (targets, lengths) = sequences(random, count), sentences(random, count * PHOTOS)
    batch, targets, concepts = (
        batch_of(network, photos),
        targets.to(DEVICE),
        padded_concepts(photos).to(DEVICE),
    )
    options = {"mode": "reduce-overhead"} if ON_GPU else {"backend": "eager"}
    compiled_loss = torch.compile(
        partial(network.padded_loss, lengths=batch.lengths, samples=False), **options
    )
    ways = {
        "A per-step loop": lambda: plain_decoder(network, batch, concepts).loss(
            targets, lengths, MAX_TOKENS + 1
        ),
        "Eager": lambda: network.decoder(network.encode(batch), targets, lengths, 0.0),
        "CUDA graphs": lambda: network(batch, targets, lengths),
        "torch.compile": lambda: compiled_loss(pad(batch, targets, lengths, 0.0, 1)),
    }
    # With a learning rate of 0, every way meets the same weights.
    adam, repeats, baseline = torch.optim.Adam(network.parameters(), 0, fused=True), 20 if ON_GPU else 1, None
    for name in ("A per-step loop", *chosen):
        first, _ = timed(partial(_learn, network, ways[name], adam, 3 if ON_GPU else 1))
        seconds, loss = timed(partial(_learn, network, ways[name], adam, repeats), repeats=3 if ON_GPU else 1)
        baseline = baseline or (seconds, loss)
        require(abs(loss / baseline[1] - 1) < 1e-2, "The losses")
        note = f"{first:.1f} s to warm up"
        row(f"Training step: {name}", seconds / repeats, "A per-step loop", baseline[0] / repeats, note)


def steps() -> None:
    _time_steps(["Eager", "CUDA graphs"])


def compiled() -> None:
    _time_steps(["torch.compile"])


def epoch() -> None:
    """Epochs of VIST's size in bf16 under DeepSpeed, with a resume."""
    from generated_workspace import generate

    launcher = [Path(sys.executable).with_name("deepspeed"), "--master_addr", "127.0.0.1"]
    small = ["network.hidden=16", "network.embedding=16", "network.output=16", "training.learning_rate=0.03"]
    settings = ["deepspeed.precision=bf16", "deepspeed.cuda_graphs=true", *([] if ON_GPU else small)]
    with TemporaryDirectory() as folder:
        generate(Path(folder), "vscmr", 1 if ON_GPU else 0.002)
        script = [Path(__file__).with_name("epoch.py"), folder, *settings]
        subprocess.run([*launcher, *["--num_gpus", "1"] * ON_GPU, *script], check=True)


if __name__ == "__main__":
    globals()[CHECK]()
