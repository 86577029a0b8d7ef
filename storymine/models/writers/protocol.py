"""What a writer is given, what it gives back, and the methods that it must have."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from torch import Tensor, nn

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.models.writers.wishes import Wishes
from storymine.store.arrays.matrices import Columns
from storymine.text.tokens import normalise
from storymine.vision.extractor import Extractor


class Albums(NamedTuple):
    """The evidence about some photo sequences."""

    photos: Columns
    """One row for each photo, sequence after sequence. `storymine.evidence.kinds` describes the columns."""
    lengths: list[int]
    """The number of photos in each sequence."""


class TrainingStories(Protocol):
    """The stories that a writer may learn from, numbered from 0."""

    lengths: np.ndarray
    """The number of photos in each story."""
    columns: list[str]
    """The names of the evidence columns."""
    extractor: Extractor | None
    """The network that made the photos' vectors, if it is known."""
    bare_placeholders: bool
    """Whether the stories follow VIST, which writes "location" and "organization" for names."""

    def chunks(self) -> Iterator[np.ndarray]:
        """Yield the numbers of all stories, in chunks that fit in memory."""

    def albums(self, numbers: np.ndarray, columns: Iterable[str] | None = None) -> Albums:
        """The evidence about some stories' photos, in all columns or in those named."""

    def sentences(self, numbers: np.ndarray) -> list[str]:
        """One tokenised sentence for each photo of those stories, with every placeholder in brackets."""


@dataclass(frozen=True)
class Word:
    piece: str
    """The word as prose, with any space before it. A sentence is its words' pieces joined."""
    attention: dict[str, float] = field(default_factory=dict)
    """The attention weight of each concept as the word was written, the highest first."""
    guessed: bool = False
    """Whether it is a noun that no evidence supports."""


@dataclass(frozen=True)
class Sentence:
    words: Sequence[Word]
    tokens: tuple[str, ...]
    """The sentence as it is scored against references."""
    guesses: tuple[str, ...] = ()
    """The distinct nouns that no evidence supports."""
    object_attention: Sequence[float] = ()
    """The attention weight of each of the photo's objects, if the writer attends to them."""

    @classmethod
    def of(cls, text: str) -> "Sentence":
        """A sentence from a writer that produces plain prose."""
        words = [Word(" " * bool(place) + word) for place, word in enumerate(text.split())]
        return cls(words, tuple(normalise(text).split()))

    @property
    def text(self) -> str:
        return "".join(word.piece for word in self.words)


@dataclass(frozen=True)
class Draft:
    sentences: Sequence[Sentence]
    """One for each photo."""
    alternatives: tuple[str, ...] = ()
    """Other whole stories."""
    notes: Sequence[str] = ()
    """A sentence for each wish that was not met."""
    title: str | None = None

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


class Writer(Protocol):
    """A writer chooses its own tokeniser, and need not have any weights."""

    takes_sentences: bool = False
    """Whether `write` keeps `wishes.fixed`, and writes others in place of `wishes.redone`."""

    @classmethod
    def create(cls, settings: Settings, stories: TrainingStories, folder: Path) -> "Writer":
        """Make a new writer. Every rank calls this. Files in `folder` outlast an interrupted training."""

    def write(self, photos: Columns, wishes: Wishes) -> Draft:
        """Write the story of one album. Raise `InputError` for a wish that cannot be met."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any data files, and return the JSON configuration that the model's manifest will hold."""

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self: ...

    def refuse_unmet(self, wishes: Wishes) -> None:
        """Raise `InputError` for a kind of wish that this writer can never honour."""
        asked = {
            "style": wishes.style,
            "language": wishes.language,
            "writer by URL": wishes.endpoint,
            "context (about)": wishes.about,
            "voice": wishes.voice,
            "fixed or redone sentences": (wishes.fixed or wishes.redone) and not self.takes_sentences,
        }
        if refused := [name for name, wish in asked.items() if wish]:
            raise InputError(f"This model's writer takes no {' and no '.join(refused)}. Use --model starter.")

    def headline(self, chapters: Sequence[str], wishes: Wishes) -> str | None:
        """A title for a whole album, from those of its chapters."""
        return None

    def describe(self) -> str | None:
        """A note for the user on what a new writer has learned, if there is anything to say."""
        return None

    def albums_at_once(self, longest: int) -> int:
        """How many sequences of at most `longest` photos one call of `predict` should get."""
        return 1

    def predict(self, albums: Albums, seed: int, steered: bool) -> list[str]:
        """Write tokenised stories for scoring. Checkpoints are compared with `steered` false."""
        sentences = self.write(albums.photos, Wishes(seed=seed)).sentences
        return [" ".join(token for sentence in sentences for token in sentence.tokens)]


@runtime_checkable
class TrainableWriter(Writer, Protocol):
    """A writer whose `network` the DeepSpeed loop fits to the training stories."""

    network: nn.Module

    def count_tokens(self, sentences: Sequence[str]) -> np.ndarray:
        """The number of terms that each sentence adds to the loss."""

    def prepare(self, albums: Albums, sentences: Sequence[str]) -> Any:
        """Make a batch. This runs in another thread, and must draw no random numbers."""

    def loss(self, forward: Callable[..., Tensor], prepared: Any, epoch: int) -> Tensor:
        """The summed loss of a batch. `forward` calls the network, and every parameter must take part.

        Validation passes epoch 0.
        """

    def finish(self, stories: TrainingStories) -> dict[str, float]:
        """Make the trained writer ready to be stored, and return figures about it for MLflow."""
