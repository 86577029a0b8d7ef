"""A storyteller as it is stored: a manifest that lists its parts, and each part's data. It holds no code."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from storymine.errors import InputError
from storymine.evidence.kinds import evidence_kind
from storymine.evidence.protocol import EvidenceSource
from storymine.models.writers.kinds import writer_kind
from storymine.models.writers.protocol import Writer
from storymine.store.files import read_versioned, undamaged
from storymine.telling.migration import with_parts

FORMAT_VERSION = 3
MANIFEST = "storyteller.json"


class StoredPart(BaseModel):
    kind: str
    config: dict[str, Any]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    model: str
    synthetic: bool
    evidence: list[StoredPart]
    writer: StoredPart


@dataclass(frozen=True)
class Bundle:
    model: str
    """The value of the `model` setting that it was trained with."""
    synthetic: bool
    """Whether it learned only from the built-in sample."""
    evidence: Mapping[str, EvidenceSource]
    """The sources by kind, in the order in which they see a photo."""
    writer_kind: str
    writer: Writer

    @property
    def tags(self) -> dict[str, str]:
        return {name: text for source in self.evidence.values() for name, text in source.tags().items()}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        evidence = [StoredPart(kind=kind, config=each.save(folder)) for kind, each in self.evidence.items()]
        writer = StoredPart(kind=self.writer_kind, config=self.writer.save(folder))
        manifest = Manifest(model=self.model, synthetic=self.synthetic, evidence=evidence, writer=writer)
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def within(cls, folder: Path, name: str) -> "Bundle":
        """Load a bundle from its own folder, or from the MLflow model that holds it."""
        place = bundle_folder(folder, name)
        with undamaged(f"The model {name}"):
            return cls.load(place)

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        stored = read_versioned(folder / MANIFEST, FORMAT_VERSION)
        manifest = Manifest(**(with_parts(stored, folder) if stored["format_version"] < 3 else stored))
        evidence = {x.kind: evidence_kind(x.kind).source.load(folder, x.config) for x in manifest.evidence}
        writer = writer_kind(manifest.writer.kind).writer.load(folder, manifest.writer.config)
        return cls(manifest.model, manifest.synthetic, evidence, manifest.writer.kind, writer)


def bundle_folder(folder: Path, name: str) -> Path:
    for place in (folder, folder / "artifacts" / "storyteller"):
        if (place / MANIFEST).is_file():
            return place
    raise InputError(f"{name} is not a storymine storyteller: it has no {MANIFEST}.")
