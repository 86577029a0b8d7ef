"""A transformers model that embeds photos and texts in one space, as SigLIP 2 and CLIP do."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from storymine.errors import InputError
from storymine.hardware.device import worker_device
from storymine.hardware.int8 import has_int8, use_int8
from storymine.store.downloads.hub import checkpoint_folder
from storymine.vision.extractor import Extractor

_KINDS = ("siglip", "clip")


class ImageText:
    """It serves as a backbone, whose vector is the photo's embedding at unit length."""

    def __init__(self, extractor: Extractor) -> None:
        from transformers import AutoConfig, AutoImageProcessor, AutoModel, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.name, self.least_side, self.device = extractor.backbone, extractor.least_side, worker_device()
        self._folder = checkpoint_folder(extractor.backbone, extractor.revision)
        if (config := AutoConfig.from_pretrained(self._folder)).model_type not in _KINDS:
            raise InputError(
                f"{self.name} is a {config.model_type} model. A backbone is a timm model, or a SigLIP or "
                "CLIP model of fixed size, such as google/siglip2-base-patch16-224."
            )
        self.size = config.vision_config.image_size
        if extractor.size != self.size:
            raise InputError(f"{self.name} takes only photos of size {self.size}. Set that size.")
        network = AutoModel.from_pretrained(self._folder, dtype=torch.float32, use_safetensors=True)
        if has_int8(self.device):
            use_int8(network, self._folder)
        self._network = network.eval().requires_grad_(False).to(self.device)
        pixels = AutoImageProcessor.from_pretrained(self._folder)
        self._mean, self._deviation = (
            torch.tensor(x).view(3, 1, 1) for x in (pixels.image_mean, pixels.image_std)
        )

    def resize(self, photo: Image.Image) -> np.ndarray:
        """The pixels that the network sees: uint8 [size, size, 3]."""
        return np.asarray(photo.resize((self.size, self.size), Image.Resampling.BILINEAR))

    def vectors(self, pixels: Sequence[np.ndarray]) -> np.ndarray:
        """float32 [photos, width]"""
        return normalize(self._network.get_image_features(self._batch(pixels)).pooler_output).cpu().numpy()

    def heat_maps(self, pixels: np.ndarray, channels: Iterable[int]) -> dict[int, np.ndarray]:
        """An embedding's channels have no place in the photo. `places` shows where a text is seen."""
        return {}

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """float32 [texts, width], at unit length. SigLIP was trained on lower case, padded to full length."""
        length = self._network.config.text_config.max_position_embeddings
        options = {"padding": "max_length", "max_length": length, "truncation": True, "return_tensors": "pt"}
        tokens = self._tokenizer([text.lower() for text in texts], **options).input_ids.to(self.device)
        return normalize(self._network.get_text_features(tokens).pooler_output).cpu().numpy()

    def logits(self, photos: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """[photos, texts]: SigLIP's calibrated log-odds that a text is a photo's own caption."""
        if not hasattr(self._network, "logit_bias"):
            raise InputError(
                f"Seen words need the calibrated scores of a SigLIP model, and {self.name} is none."
            )
        return photos @ texts.T * self._network.logit_scale.exp().item() + self._network.logit_bias.item()

    def places(self, pixels: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """[texts, rows, columns], from 0 to 1: by how much each patch matches a text above the median."""
        vision = self._network.vision_model
        patches = normalize(vision.head(vision(self._batch([pixels])).last_hidden_state.transpose(0, 1)))
        scores = texts @ patches.cpu().numpy().T
        scores = np.maximum(scores - np.median(scores, 1, keepdims=True), 0)
        side = round(len(patches) ** 0.5)
        return (scores / scores.max(1, keepdims=True).clip(1e-9)).reshape(-1, side, side)

    @cached_property
    def _tokenizer(self) -> Any:
        """It is loaded only when it is needed, which it never is in the features job."""
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self._folder, split_special_tokens=True)

    def _batch(self, pixels: Sequence[np.ndarray]) -> torch.Tensor:
        batch = torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2)
        return ((batch / 255 - self._mean) / self._deviation).to(self.device)
