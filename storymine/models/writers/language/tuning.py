"""The language writer while the DeepSpeed loop fits its LoRA adapters to the training stories."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from storymine.hardware.onednn import use_onednn
from storymine.models.writers.language.adapters import Adapters
from storymine.models.writers.language.chat_model import ChatModel
from storymine.models.writers.language.prompt import joined, openings, plain
from storymine.models.writers.language.writer import Config, LanguageWriter
from storymine.models.writers.protocol import Albums, TrainableWriter, TrainingStories
from storymine.store.downloads.hub import checkpoint_folder
from storymine.text.placeholders import without_placeholders
from storymine.text.prose import prose_pieces

# Above this many parameters, a CPU would need hours for a few hundred stories.
_MOST_ON_CPU = 500_000_000
# Two bytes for each weight, and room for activations, logits and the copy that writes stories.
_GPU_BYTES_PER_PARAMETER = 7
_LONGEST_SENTENCE = 64


class TrainingBatch(NamedTuple):
    tokens: Tensor
    """[stories, length], padded on the right."""
    is_target: Tensor
    """Whether each token belongs to a sentence. The prompt and the lines' openings are not learned."""


class AdaptedNetwork(nn.Module):
    """Only the adapters are its parameters, so DeepSpeed neither copies nor stores the frozen model."""

    def __init__(self, adapters: Adapters, chat: ChatModel) -> None:
        super().__init__()
        self.adapters, self._chat = adapters, chat
        adapters.attach(chat.network)
        use_onednn(chat.network)
        # Kept activations would take 10 GB for eight stories, even in a model of 135 million parameters.
        chat.network.activation_checkpointing_enable({"use_reentrant": False})
        chat.network.train()  # transformers recomputes activations only in this mode

    def forward(self, batch: TrainingBatch) -> Tensor:
        """The summed negative log likelihood of the sentences. Padding comes last, and so needs no mask."""
        device = next(self.parameters()).device
        frozen = self._chat.network.to(device, torch.float32 if device.type == "cpu" else None)
        tokens, is_target = batch.tokens.to(device), batch.is_target.to(device)
        states = frozen.base_model(input_ids=tokens, use_cache=False).last_hidden_state
        logits = frozen.get_output_embeddings()(states[:, :-1][is_target[:, 1:]])
        return cross_entropy(logits.float(), tokens[is_target], reduction="sum")


class TunedWriter(LanguageWriter, TrainableWriter):
    """The adapters take the place of examples, so its prompt has none."""

    def __init__(self, config: Config, seed: int) -> None:
        self._chat = ChatModel(config.language.model, config.revision)
        torch.manual_seed(seed)
        adapters = Adapters.new(self._chat.network, config.language.lora_rank)
        prompt = config.prompt.model_copy(update={"examples": ()})
        super().__init__(config.model_copy(update={"prompt": prompt}), adapters)
        self.network = AdaptedNetwork(adapters, self._chat)

    def count_tokens(self, sentences: Sequence[str]) -> np.ndarray:
        return np.array([len(self._target(sentence)) for sentence in sentences])

    def prepare(self, albums: Albums, sentences: Sequence[str]) -> TrainingBatch:
        tokens, is_target = [], []
        for start, length in zip(np.cumsum([0, *albums.lengths]).tolist(), albums.lengths, strict=False):
            photos = {name: column[start : start + length] for name, column in albums.photos.items()}
            story = sentences[start : start + length]
            notes = self.notes_on(photos, story)
            lines = list(map(joined, notes.photos))
            head, album = self._chat.prompt(*self.config.prompt.messages(notes.occasion, lines, []))
            pieces = [(self._chat.tokens(head), False)]
            for place, (opening, sentence) in enumerate(zip(openings(lines), story, strict=True)):
                pieces += [(self._chat.tokens(opening if place else album + opening), False)]
                pieces += [(self._target(sentence), True)]
            tokens.append(torch.tensor([token for piece, _ in pieces for token in piece]))
            is_target.append(torch.tensor([is_written for piece, is_written in pieces for _ in piece]))
        return TrainingBatch(pad_sequence(tokens, True), pad_sequence(is_target, True))

    def loss(self, forward: Callable[..., Tensor], prepared: TrainingBatch, epoch: int) -> Tensor:
        return forward(prepared)

    def finish(self, stories: TrainingStories) -> dict[str, float]:
        del self._chat, self.network  # stories are written by another copy of the model
        return {}

    def _target(self, sentence: str) -> list[int]:
        prose = "".join(prose_pieces(without_placeholders(sentence.split()[:_LONGEST_SENTENCE], {})))
        return self._chat.tokens(f" {plain(prose)}\n")


def can_afford(model: str, revision: str | None) -> bool:
    """Whether this machine can train adapters for a chat model."""
    parameters = 0
    for path in checkpoint_folder(model, revision).glob("*.safetensors"):
        weights = safe_open(path, "pt")
        parameters += sum(math.prod(weights.get_slice(name).get_shape()) for name in weights.offset_keys())
    if not torch.cuda.is_available():
        return parameters <= _MOST_ON_CPU
    return parameters * _GPU_BYTES_PER_PARAMETER <= torch.cuda.get_device_properties().total_memory
