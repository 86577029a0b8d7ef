"""A chat model from transformers that runs in this process, at 8 bits on an x86 CPU."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import torch
from torch import Tensor
from torch.utils.hooks import RemovableHandle

from storymine.errors import InputError
from storymine.hardware.device import once_per_device, worker_device
from storymine.hardware.int8 import has_int8, use_int8
from storymine.models.writers.language.adapters import Adapters
from storymine.models.writers.language.attention import (
    MAX_TOKENS,
    SharedCache,
    branch_mask,
    causal_mask,
    shared_attention,
)
from storymine.models.writers.language.chat_model import ChatModel
from storymine.models.writers.language.completion import Continuation, Request
from storymine.text.sentences import split_prose

_LONGEST_LINE = 48
# A token is sampled from the likeliest few that have at least this share of the best one's probability.
_TOP_TOKENS, _LEAST_SHARE = 24, 0.08
# The longest continuations would lose for their length, so a round ends when this share has ended.
_ENOUGH = 0.75


class LocalModel:
    def __init__(self, checkpoint: tuple[str, str | None]) -> None:
        """`checkpoint` is the model's name and revision."""
        from transformers import AttentionInterface

        AttentionInterface.register("storymine", shared_attention)
        self._chat, self._device = ChatModel(*checkpoint, attn_implementation="storymine"), worker_device()
        self._tokenizer, self._network = self._chat.tokenizer, self._chat.network.to(self._device)
        self._dtype = self._network.dtype
        if has_int8(self._device):
            print(f"Loading {checkpoint[0]} at 8 bits.", file=sys.stderr)
            use_int8(self._network, self._chat.folder)
            self._dtype = torch.float32
        self._cache, self._lock = SharedCache(), Lock()
        self._segments: list[tuple[str, int]] = []
        """The texts that the cache holds, each with the cache's length after it."""
        self._adapted: AdaptedModel | None = None
        self._hooks: list[RemovableHandle] = []

    @torch.inference_mode()
    def continuations(self, request: Request, adapted: "AdaptedModel | None" = None) -> list[Continuation]:
        with self._lock:  # a server tells albums in several threads
            if adapted is not self._adapted:
                for hook in self._hooks:
                    hook.remove()
                self._hooks = adapted.adapters.attach(self._network) if adapted else []
                self._adapted, self._segments = adapted, []
            return self._decode(self._read(self._prompt(request)), request)

    def _prompt(self, request: Request) -> list[str]:
        """The prompt in segments: what all albums share, this album's notes, and each settled line."""
        head, album = self._chat.prompt(request.shared, request.own)
        # A sentence and the opening after it are one segment, so that they are read in one pass.
        before = [album, *(f" {sentence}\n" for _, sentence in request.lines)]
        openings = [*(opening for opening, _ in request.lines), request.opening]
        segments = [head, *(text + opening for text, opening in zip(before, openings, strict=True))]
        return [*segments, f" {request.start}"] if request.start else segments

    def _read(self, segments: Sequence[str]) -> Tensor:
        """Bring the cache to the end of the segments, and return the next token's logits [1, vocabulary].

        A segment is always read in one pass of its own. Other cuts would round differently, and a story
        would then depend on which stories were told before it.
        """
        same = 0
        while (
            same < min(len(self._segments), len(segments) - 1) and self._segments[same][0] == segments[same]
        ):
            same += 1
        del self._segments[same:]
        self._cache.length = self._segments[-1][1] if same else 0
        for segment in segments[same:]:
            tokens, known = self._chat.tokens(segment), self._cache.length
            if known + len(tokens) > MAX_TOKENS // 2:
                raise InputError(
                    f"The writer's prompt is over {MAX_TOKENS // 2:,} tokens. Give it fewer words."
                )
            positions = torch.arange(known, known + len(tokens))
            logits = self._step(tokens, positions, causal_mask(known, len(tokens)), 1)
            self._segments.append((segment, self._cache.length))
        return logits

    def _decode(self, logits: Tensor, request: Request) -> list[Continuation]:
        count, shared = len(request.temperatures), self._cache.length
        random = torch.Generator().manual_seed(request.seed)
        lines: list[list[int]] = [[] for _ in range(count)]
        sums, ended = [0.0] * count, [False] * count
        for step in range(_LONGEST_LINE):
            best = logits.float().log_softmax(-1).expand(count, -1).topk(_TOP_TOKENS)
            for row in (row for row in range(count) if not ended[row]):
                chances, tokens = best.values[row].cpu(), best.indices[row].tolist()
                place = self._pick(
                    lines[row], tokens, chances, request.temperatures[row], request.banned, random
                )
                lines[row].append(tokens[place])
                sums[row] += chances[place].item()
                ended[row] = tokens[place] in self._tokenizer.all_special_ids or _ends_line(
                    self._text(lines[row])
                )
            if sum(ended) >= _ENOUGH * count:
                break
            positions = torch.full((count,), shared + step)
            logits = self._step(
                [line[-1] for line in lines], positions, branch_mask(shared, count, step + 1), count
            )
        return [
            Continuation(self._text(lines[row]).strip().partition("\n")[0], sums[row] / len(lines[row]))
            for row in range(count)
            if ended[row] or not any(ended)
        ]

    def _pick(
        self,
        line: list[int],
        tokens: list[int],
        chances: Tensor,
        temperature: float,
        banned: Sequence[str],
        random: torch.Generator,
    ) -> int:
        """The place in `tokens` of the next one. A token that would complete a banned word is passed over."""
        if banned:
            ends = (re.findall(r"\w+$", self._text([*line, token]).lower()) for token in tokens)
            chances = chances - 1e3 * torch.tensor([bool(end) and end[0] in banned for end in ends])
        if not temperature:
            return int(chances.argmax())
        weights = ((chances - chances.max()) / temperature).exp()
        return int(torch.multinomial(weights * (weights >= _LEAST_SHARE), 1, generator=random))

    def _step(self, tokens: list[int], positions: Tensor, mask: Tensor, outputs: int) -> Tensor:
        """Add tokens to the cache, and return the logits after the last `outputs` of them."""
        embedded = self._network.get_input_embeddings()(torch.tensor([tokens], device=self._device))
        logits = self._network(
            inputs_embeds=embedded.to(self._dtype),
            position_ids=positions[None].to(self._device),
            attention_mask=mask[None, None].to(self._device),
            logits_to_keep=outputs,
            use_cache=False,
            shared_cache=self._cache,
        ).logits[0]
        self._cache.length += len(tokens)
        return logits

    def _text(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True)


@dataclass(eq=False)
class AdaptedModel:
    """A model with a writer's adapters. Make one for each story, since training may change the adapters."""

    model: LocalModel
    adapters: Adapters

    def continuations(self, request: Request) -> list[Continuation]:
        return self.model.continuations(request, self)


def _ends_line(text: str) -> bool:
    """Whether the text has reached a line break or the end of a sentence, which "St." is not."""
    return "\n" in text.lstrip() or len(split_prose(f"{text} A")) > 1


@once_per_device
def load_local_model(checkpoint: tuple[str, str | None]) -> LocalModel:
    return LocalModel(checkpoint)
