"""Which network turns photos into vectors, at which revision and size."""

import json
from pathlib import Path

from pydantic import BaseModel

from storymine.conf.settings import Features
from storymine.errors import InputError
from storymine.store.downloads.hub import (
    checked_commit,
    fetched,
    folder_revision,
    kept_revision,
    present_revision,
)

# At its own size, a 48-megapixel photo would need tens of gigabytes of activations.
LONGEST_SIDE = 2048


class Extractor(BaseModel, frozen=True):
    """The settings that determine a photo's feature vector."""

    backbone: str
    revision: str | None = None
    size: int | None = None
    """Side of the square that the whole photo is resized to. None keeps its own size."""
    reduced_decoding: bool = False

    @classmethod
    def kept(cls, settings: Features) -> "Extractor":
        """The settings' backbone, at the revision that this machine first fetched."""
        chosen = settings.model_dump(include={"backbone", "size", "reduced_decoding"})
        return cls(**chosen, revision=kept_revision(settings.backbone))

    @property
    def least_side(self) -> int | None:
        """The shortest side that `open_photo` may reduce a photo to, or None to decode it at full size."""
        return (self.size or LONGEST_SIDE) if self.reduced_decoding else None

    def pinned(self) -> "Extractor":
        """Return a copy with the backbone's current revision, unless a revision is already set."""
        revision = self.revision or folder_revision(self.backbone)
        return self.model_copy(update={"revision": revision or present_revision(self.repository)})

    @property
    def repository(self) -> str:
        """The backbone's repository on huggingface.co."""
        if "/" in self.backbone:
            return self.backbone
        from timm.models import get_pretrained_cfg

        try:
            config = get_pretrained_cfg(self.backbone)
        except RuntimeError:  # a known architecture with an unknown tag
            config = None
        if config is None or not config.hf_hub_id:
            raise InputError(
                f"timm has no pretrained model {self.backbone!r}. Name one such as resnet50.a1_in1k."
            )
        return str(config.hf_hub_id)

    @property
    def is_from_transformers(self) -> bool:
        """Whether the backbone's configuration is in the format of transformers, and not in timm's."""
        commit = checked_commit(self.backbone, self.pinned().revision)
        path = (
            fetched(self.repository, "config.json", commit) if commit else Path(self.backbone, "config.json")
        )
        return path.is_file() and "model_type" in json.loads(path.read_bytes())
