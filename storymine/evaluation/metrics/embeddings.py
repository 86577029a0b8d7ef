"""The networks behind Found and grounding. A scorer embeds each text and photo once, for all systems."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from storymine.conf.metrics import IMAGE_TEXT_MODEL
from storymine.store.downloads.hub import kept_revision
from storymine.vision.extractor import Extractor
from storymine.vision.image_text import ImageText
from storymine.vision.label_vectors import TextEncoder
from storymine.vision.photos import open_photo, read_uri

_BATCH_SIZE = 8


class Embeddings:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], np.ndarray] = {}
        """Maps a kind of input and an input to its embedding, at unit length."""
        self._encoders: dict[str, TextEncoder] = {}

    def of_stories(self, stories: Sequence[str], encoder: str) -> np.ndarray:
        """[stories, width], from the sentence encoder named `encoder`."""
        if encoder not in self._encoders:
            self._encoders[encoder] = TextEncoder.pinned(encoder)
        return self._embedded(encoder, stories, lambda batch: self._encoders[encoder].embed(batch).numpy())

    def log_odds(self, photos: Sequence[str], captions: Sequence[str]) -> np.ndarray:
        """[photos, captions]: the log-odds that a caption is that of the photo at a URI."""
        model = self._image_text
        return model.logits(
            self._embedded("photo", photos, self._embed_photos),
            self._embedded("caption", captions, model.embed),
        )

    def close(self) -> None:
        self._known.clear()

    @cached_property
    def _image_text(self) -> ImageText:
        revision = kept_revision(IMAGE_TEXT_MODEL)
        return ImageText(Extractor(backbone=IMAGE_TEXT_MODEL, revision=revision, size=224))

    def _embed_photos(self, uris: Sequence[str]) -> np.ndarray:
        model = self._image_text
        return model.vectors([model.resize(open_photo(read_uri(uri))) for uri in uris])

    def _embedded(
        self, kind: str, inputs: Sequence[str], embed: Callable[[Sequence[str]], np.ndarray]
    ) -> np.ndarray:
        # Texts of like length need less padding.
        new = sorted((each for each in dict.fromkeys(inputs) if (kind, each) not in self._known), key=len)
        for start in range(0, len(new), _BATCH_SIZE):
            batch = new[start : start + _BATCH_SIZE]
            self._known |= {(kind, each): vector for each, vector in zip(batch, embed(batch), strict=True)}
        return np.stack([self._known[kind, each] for each in inputs])
