"""Zero-shot stories from SmolVLM, which a user would try instead."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from storymine.text.sentences import split_sentences
from storymine.text.tokens import normalise
from storymine.vision.photos import open_photo

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
# Of those tried on Flickr8k's validation photos, this gave whole, short sentences without a preamble.
PROMPT = "Write one short sentence of a story about this photo, as if you had been there."
_TOKENS = 30


class SmolVlm:
    """A sentence for each photo, all of an album in one batch. A photo is one tile, which is its fastest."""

    def __init__(self, name: str = NAME) -> None:
        self._processor = AutoProcessor.from_pretrained(name, do_image_splitting=False)
        self._model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32).eval()
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
        self._text = self._processor.apply_chat_template([turn], add_generation_prompt=True)

    def tell(self, photos: Sequence[Path]) -> list[str]:
        images = [[open_photo(path.read_bytes())] for path in photos]
        inputs = self._processor(text=[self._text] * len(photos), images=images, return_tensors="pt")
        tokens = self._model.generate(**inputs, max_new_tokens=_TOKENS, do_sample=False)
        texts = self._processor.batch_decode(
            tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        return [" ".join(split_sentences(normalise(text))[:1]) for text in texts]
