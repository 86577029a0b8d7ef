"""Loading a chat model from transformers, and writing a chat in its own template."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.models.writers.language.completion import Message
from storymine.store.downloads.hub import checkpoint_folder

_MARK = "\0"


class ChatModel:
    def __init__(self, name: str, revision: str | None, **options: Any) -> None:
        """`options` go to transformers' `from_pretrained`."""
        from transformers import AutoModelForCausalLM, AutoTokenizer, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.folder: Path = checkpoint_folder(name, revision)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(self.folder)
            self.network = AutoModelForCausalLM.from_pretrained(self.folder, use_safetensors=True, **options)
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{name} cannot be loaded as a language model: {reason}") from None
        attention = set(getattr(self.network.config, "layer_types", ()))
        if not self.tokenizer.chat_template or attention - {"full_attention"}:
            raise InputError(
                f"{name} is not a chat model with full attention, as HuggingFaceTB/SmolLM3-3B is."
            )
        self.network.eval().requires_grad_(False)
        # Some templates write today's date, which would change the story from day to day.
        self._template = re.sub(r"strftime_now\(.*?\)", '"unknown"', self.tokenizer.get_chat_template())

    def prompt(self, shared: Sequence[Message], own: Sequence[Message]) -> tuple[str, str]:
        """The chat's text up to the model's answer, cut where the first of the `own` messages begins."""
        chat = [*shared, own[0] | {"content": _MARK + own[0]["content"]}, *own[1:]]
        options = {"chat_template": self._template, "add_generation_prompt": True, "enable_thinking": False}
        head, _, rest = self.tokenizer.apply_chat_template(chat, tokenize=False, **options).partition(_MARK)
        return head, rest

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False).input_ids
