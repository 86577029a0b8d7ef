"""Object labels as text embeddings, so that what is learned of "bike" also serves "bicycle"."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor

from storymine.errors import InputError
from storymine.hardware.onednn import use_onednn
from storymine.store.downloads.hub import checked_commit, revision_of

_BATCH_SIZE = 128


class TextEncoder(BaseModel, frozen=True):
    """A transformers model: a repository on huggingface.co at one revision, or a folder."""

    name: str
    revision: str | None = None

    @classmethod
    def pinned(cls, name: str) -> "TextEncoder":
        """Name the encoder by its current revision, and a folder by its absolute path."""
        absolute = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name=absolute, revision=revision_of(name))

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> Tensor:
        """Return mean-pooled embeddings of unit length: float32 [texts, width]."""
        tokenizer, network = _load(self)
        sums, order = [], torch.tensor(list(map(len, texts))).argsort(stable=True)  # for less padding
        for numbers in order.split(_BATCH_SIZE):
            batch = [texts[number] for number in numbers.tolist()]
            tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            sums.append((network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1))
        return torch.nn.functional.normalize(torch.cat(sums)[order.argsort()].float())


class LabelVectors:
    """The embeddings of the labels seen in training. Only other labels need the encoder."""

    def __init__(self, encoder: TextEncoder, labels: Sequence[str], known: Tensor) -> None:
        self.encoder, self.labels, self.known = encoder, list(labels), known
        self._rows = {label: row for row, label in enumerate(labels)}

    @classmethod
    def build(cls, encoder: TextEncoder, labels: Iterable[str]) -> "LabelVectors":
        distinct = sorted(set(labels))
        return cls(encoder, distinct, encoder.embed(distinct))

    def of(self, labels: Sequence[str]) -> Tensor:
        """Return the embedding of each label: [labels, width]."""
        rows, encoder = self._rows, self.encoder
        return torch.stack([self.known[rows[x]] if x in rows else _embedding(encoder, x) for x in labels])


@cache
def _embedding(encoder: TextEncoder, label: str) -> Tensor:
    """Embed one label in a batch of its own, so that padding cannot change the last bits of its embedding."""
    return encoder.embed([label])[0]


@cache
def _load(encoder: TextEncoder) -> tuple[Any, Any]:
    """Load the tokeniser and network once per process, outside the objects that Spark pickles."""
    from transformers import AutoModel, AutoTokenizer, logging

    logging.disable_progress_bar()
    commit = checked_commit(encoder.name, encoder.revision)
    try:
        tokenizer = AutoTokenizer.from_pretrained(encoder.name, revision=commit)
        network = AutoModel.from_pretrained(encoder.name, revision=commit, use_safetensors=True)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{encoder.name} cannot be loaded as a text encoder: {cause}") from None
    if tokenizer.pad_token is None or network.config.is_encoder_decoder:
        raise InputError(
            f"{encoder.name} is not a text encoder. Use one such as sentence-transformers/all-MiniLM-L6-v2."
        )
    use_onednn(network)
    return tokenizer, network.eval()
