"""Stories for raw photos from a trained model. It needs neither Spark nor DeepSpeed."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from storymine.albums.folders import read_folder
from storymine.errors import InputError
from storymine.models.writers.wishes import Endpoint, Wishes
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.telling.finding import found_storyteller
from storymine.telling.narration import PhotoSource, narrate

SYNTHETIC = "This model learned only from the synthetic sample, and knows nothing of real photos."


@dataclass(frozen=True)
class Story:
    """Each field up to `objects` has one entry for each photo, in the story's order."""

    photos: tuple[str, ...]
    """Their paths, or "Photo 1" and so on for those given as bytes."""
    sentences: tuple[str, ...]
    tokens: tuple[tuple[str, ...], ...]
    """The sentences as the decoder wrote them, and as they are scored."""
    concepts: tuple[tuple[str, ...], ...]
    """The words that rules inferred, the best score first, or else the seen words."""
    objects: tuple[tuple[str, ...], ...]
    """The labels of the scene graph's objects, the most confident first."""
    alternatives: tuple[str, ...]
    """Other whole stories."""
    notes: tuple[str, ...]
    """How a folder was ordered, which of its files were skipped, and which wishes were not met."""
    guesses: tuple[tuple[str, ...], ...] = ()
    """For each photo, the nouns of its sentence that none of its concepts or objects supports."""
    title: str | None = None
    """None from a writer that gives no titles."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


class Storyteller:
    """A trained model. Get one with `Storyteller.load`."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    @classmethod
    def load(
        cls,
        uri: str | int | os.PathLike[str] | None = None,
        *,
        workspace: str | os.PathLike[str] = "workspace",
    ) -> "Storyteller":
        """Load "starter", or a model by its folder, version, alias or MLflow URI.

        The default is `champion`, else the newest model that learned from real data, else the starter.
        A model is looked up at `MLFLOW_TRACKING_URI` when that is set, and else in the workspace's own store.
        """
        with found_storyteller(Workspace(Path(workspace)), uri) as (folder, name):
            return cls(Bundle.within(folder, name))

    def tell(
        self,
        photos: Iterable[PhotoSource] | PhotoSource,
        *,
        alternatives: int = 0,
        require: Iterable[str] = (),
        forbid: Iterable[str] = (),
        names: Mapping[str, str] | None = None,
        temperature: float | None = None,
        seed: int = 0,
        style: str | None = None,
        language: str | None = None,
        writer: str | None = None,
        writer_model: str | None = None,
        send_photos: bool = False,
    ) -> Story:
        """Tell the story of 1 to 32 photos: paths or files' contents in the order given, or a folder.

        Each word of `require` is somewhere in the story, and none of `forbid` is. `names` gives the name to
        write for `male`, `female`, `location` and `organization`. A `temperature` above 0 samples the story,
        with the random `seed`. A language model also takes a `style` and a `language`. `writer` is the URL
        of an OpenAI-compatible server whose `writer_model` writes instead. It is sent only words, unless
        `send_photos`. Raises `InputError` with the cause if the story cannot be told.
        """
        endpoint = Endpoint.of(writer, writer_model, send_photos)
        wishes = Wishes.of(
            alternatives, require, forbid, names or {}, temperature, seed, style, language, endpoint
        )
        sources = [photos] if isinstance(photos, str | bytes | os.PathLike) else list(photos)
        if others := [each for each in sources if not isinstance(each, str | bytes | os.PathLike)]:
            raise InputError(
                f"A photo is a path, or its file's contents as bytes, not {type(others[0]).__name__}."
            )
        notes: list[str] = []
        if (
            len(sources) == 1
            and not isinstance(only := sources[0], bytes)
            and (folder := Path(only).expanduser()).is_dir()
        ):
            album = read_folder(folder)
            sources, notes = list(album.paths), album.notes
        narration = narrate(self._bundle, sources, wishes)
        if self._bundle.synthetic:
            warnings.warn(SYNTHETIC, stacklevel=2)
        found, draft = narration.photos, narration.draft
        return Story(
            photos=tuple(photo.name for photo in found),
            sentences=tuple(sentence.text for sentence in draft.sentences),
            tokens=tuple(sentence.tokens for sentence in draft.sentences),
            concepts=tuple(tuple(each["word"] for each in photo.concepts) for photo in found),
            objects=tuple(tuple(each["label"] for each in photo.objects) for photo in found),
            alternatives=draft.alternatives,
            notes=(*notes, *draft.notes),
            guesses=tuple(sentence.guesses for sentence in draft.sentences),
            title=draft.title,
        )
