"""Parts that storymine does not ship, registered in the tables of kinds and put in a bundle."""

import io
import json
import sys
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

from storymine import InputError, Storyteller
from storymine.evidence.kinds import EVIDENCE, EvidenceKind
from storymine.evidence.protocol import EvidenceSource
from storymine.models.writers.kinds import WRITERS, WriterKind
from storymine.models.writers.protocol import Albums, Draft, Sentence, TrainableWriter, Word, Writer
from storymine.telling.bundle import MANIFEST, Bundle


@dataclass
class Brightness(EvidenceSource):
    threshold: int

    def shrink(self, decode):
        return np.asarray(decode(8)).mean()

    def observe(self, shrunk, earlier, findings):
        words = ["day" if mean > self.threshold else "night" for mean in shrunk]
        for photo, word in zip(findings, words, strict=True):
            photo.concepts = [{"word": word, "score": 1.0}]
        return {"light": pa.array(words)}

    def save(self, folder):
        return {"threshold": self.threshold}

    @classmethod
    def load(cls, folder, config):
        return cls(**config)


@dataclass
class Syllables(Writer):
    """Fills in a template whose tokens are separated by bars, and need not be whole words."""

    template: str

    def write(self, photos, wishes):
        tokens = (self.template.format(word).split("|") for word in photos["light"].to_pylist())
        return Draft([Sentence(list(map(Word, each)), tuple(map(str.strip, each))) for each in tokens])

    def save(self, folder):
        (folder / "template.txt").write_text(self.template)
        return {}

    @classmethod
    def load(cls, folder, config):
        return cls((folder / "template.txt").read_text())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "storymine.evidence.brightness", sys.modules[__name__])
    monkeypatch.setitem(EVIDENCE, "brightness", EvidenceKind("brightness:Brightness", {"light": "features"}))
    monkeypatch.setitem(WRITERS, "syllables", WriterKind(f"{__name__}:Syllables"))
    writer = Syllables("A| love|ly| {}|.")
    Bundle("baseline", False, {"brightness": Brightness(100)}, "syllables", writer).save(tmp_path / "model")
    return tmp_path / "model"


def photo(grey):
    Image.new("L", (16, 16), grey).save(contents := io.BytesIO(), "PNG")
    return contents.getvalue()


def test_a_new_source_and_a_writer_without_weights_are_saved_loaded_and_tell_a_story(folder):
    assert sorted(path.name for path in folder.iterdir()) == [MANIFEST, "template.txt"]
    manifest = json.loads((folder / MANIFEST).read_bytes())
    assert manifest["evidence"] == [{"kind": "brightness", "config": {"threshold": 100}}]

    story = Storyteller.load(folder).tell([photo(110), photo(90)], alternatives=1)
    assert story.text == "A lovely day. A lovely night."
    assert story.tokens[0] == ("A", "love", "ly", "day", ".")
    assert story.concepts == (("day",), ("night",))
    assert story.notes == ("The model found 0 of the 1 alternatives asked for.",)


def test_a_writer_without_weights_is_not_trained_and_is_scored_on_its_own_tokens(folder):
    writer = Bundle.load(folder).writer
    assert not isinstance(writer, TrainableWriter)
    albums = Albums({"light": pa.array(["day", "night"])}, [2])
    assert writer.predict(albums, seed=0, steered=True) == ["A love ly day . A love ly night ."]


@pytest.mark.parametrize(("kinds", "name"), [(EVIDENCE, "brightness"), (WRITERS, "syllables")])
def test_a_part_that_this_release_lacks_is_named(folder, monkeypatch, kinds, name):
    monkeypatch.delitem(kinds, name)
    with pytest.raises(InputError, match=f"This release has no .* '{name}'"):
        Storyteller.load(folder)
