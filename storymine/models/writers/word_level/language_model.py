"""A pretrained language model that reads and writes the whole words of a storyteller's vocabulary."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from storymine.errors import InputError
from storymine.store.downloads.hub import checked_commit
from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN, Vocabulary


class LanguageModel(nn.Module):
    """A pretrained transformer whose input and output embeddings are replaced by whole-word ones.

    The state dict omits frozen weights, which a stored model names by revision.
    """

    def __init__(self, name: str, revision: str | None, lora_rank: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        tokenizer, model = _load(name, checked_commit(name, revision))
        self.name, config = name, model.config
        self.longest: int | None = getattr(config, "max_position_embeddings", None)
        reads = model.get_input_embeddings()
        self.width: int = reads.weight.shape[1]
        words = torch.stack([reads(torch.tensor(each)).mean(0) for each in _pieces(tokenizer, vocabulary)])
        self.scale = words.square().mean().sqrt().item()
        """The size of the model's own embeddings of these words. The stored ones are relative to it."""
        self.embed, self.output = (
            nn.Embedding(len(words), self.width),
            nn.Linear(self.width, vocabulary.outputs),
        )
        if lora_rank:
            from peft import LoraConfig, inject_adapter_in_model

            transposed = any(type(module).__name__ == "Conv1D" for module in model.modules())
            adapters = LoraConfig(
                r=lora_rank, lora_alpha=2 * lora_rank, target_modules="all-linear", fan_in_fan_out=transposed
            )
            inject_adapter_in_model(adapters, model)
        self.encoder = model.get_encoder() if config.is_encoder_decoder else None
        self.decoder = model.get_decoder() if config.is_encoder_decoder else model.base_model
        for layers in filter(None, (self.encoder, self.decoder)):
            layers.set_input_embeddings(nn.Identity())
        self._frozen = [name for name, weight in self.named_parameters() if not weight.requires_grad]
        self.register_state_dict_post_hook(LanguageModel._leave_out_frozen)
        self.register_load_state_dict_pre_hook(LanguageModel._keep_frozen)

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        assert self.encoder
        return self.encoder(inputs_embeds=inputs * self.scale, attention_mask=mask).last_hidden_state

    def decode(
        self, inputs: Tensor, mask: Tensor, encoded: tuple[Tensor, ...], cache: Any = None
    ) -> tuple[Tensor, Any]:
        """Return the states for `inputs` [N, T, width] and the key-value cache. `mask` spans the cache too.

        `encoded` has the encoder's states and their mask, or nothing.
        """
        if self.longest and mask.shape[1] > self.longest:
            raise InputError(
                f"{self.name} reads {self.longest:,} tokens, and a story with its concepts has more. "
                "Use fewer photos."
            )
        more = (
            dict(zip(("encoder_hidden_states", "encoder_attention_mask"), encoded, strict=True))
            if encoded
            else {"position_ids": (mask.cumsum(1) - 1).clamp(min=0)[:, -inputs.shape[1] :]}
        )
        found = self.decoder(
            inputs_embeds=inputs * self.scale,
            attention_mask=mask,
            cache=cache,
            use_cache=True,
            **more,
        )
        return found.last_hidden_state, found.past_key_values

    def _leave_out_frozen(self, state: dict[str, Tensor], prefix: str, _: object) -> None:
        for name in self._frozen:
            del state[prefix + name]

    def _keep_frozen(self, state: dict[str, Tensor], prefix: str, *_: object) -> None:
        state.update({prefix + name: self.get_parameter(name) for name in self._frozen})


def _load(name: str, revision: str | None) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        config = AutoConfig.from_pretrained(name, revision=revision)
        kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        model = kind.from_pretrained(name, revision=revision, use_safetensors=True, dtype=torch.float32)
        return AutoTokenizer.from_pretrained(name, revision=revision), model
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be the decoder: {str(error).splitlines()[0]}") from None


def _pieces(tokenizer: Any, vocabulary: Vocabulary) -> Iterator[list[int]]:
    """Yield the subword ids of each vocabulary word, in vocabulary order, as it is spelt inside prose."""
    unknown = tokenizer.unk_token_id if tokenizer.unk_token_id is not None else tokenizer.eos_token_id
    yield from (
        [tokenizer.eos_token_id if number == END else unknown] for number in (END, UNKNOWN, NO_CONCEPT)
    )
    before = len(tokenizer.encode("a", add_special_tokens=False))
    for word in (*vocabulary.written, *vocabulary.concept_only):
        text = f"a{word}" if word[0] in ".,!?:;'" else f"a {'I' if word == 'i' else word.strip('[]') or word}"
        pieces = tokenizer.encode(text, add_special_tokens=False)[before:]
        yield [piece for piece in pieces if tokenizer.decode([piece]).strip()] or [unknown]
