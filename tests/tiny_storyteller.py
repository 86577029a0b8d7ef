"""A registered model with random weights, whose stories differ from photo to photo."""

import io
from functools import cache
from pathlib import Path

import torch
from PIL import Image

from storymine.conf.settings import Decoding, Network
from storymine.evidence.cnn import CnnVector
from storymine.models.writers.word_level.design import Design
from storymine.models.writers.word_level.writer import Config, WordLevelWriter
from storymine.store.registry import Registry
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.telling.registering import register_storyteller
from storymine.text.vocabulary import Vocabulary
from storymine.vision.extractor import Extractor

RESNET = Extractor(backbone="resnet18.a1_in1k", size=64)


def save_tiny(folder, extractor):
    torch.manual_seed(0)
    design = Design(network=Network(hidden=16, embedding=6, output=16), feature_width=512, concept_scope=None)
    config = Config(design=design, decoding=Decoding(beam=2), max_tokens=5)
    writer = WordLevelWriter(config, Vocabulary(list("bcdefghjklmn")))
    with torch.no_grad():
        writer.network.decoder.output[-1].weight *= 20
    Bundle("baseline", False, {"cnn": CnnVector(extractor, 512)}, "word_level", writer).save(folder)
    return folder


@cache
def tiny_workspace(parent: Path):
    """A workspace whose version 1 is the tiny model. Making a store takes seconds, so tests share it."""
    workspace = Workspace(parent / "tiny workspace")
    bundle = save_tiny(parent / "tiny" / "storyteller", RESNET.pinned())
    register_storyteller(Registry(workspace).new_run("tiny", {}), bundle, {})
    return workspace


def photo(colour, kind="PNG"):
    """Its top is black, so that as a BMP it ends in zeros."""
    picture = Image.new("RGB", (40, 30), colour)
    picture.paste("black", (0, 0, 40, 10))
    picture.save(contents := io.BytesIO(), kind)
    return contents.getvalue()
