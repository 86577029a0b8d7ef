"""Stories for raw photos from a trained model. It needs neither Spark nor DeepSpeed."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from storymine.albums.album import PhotoSource
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.telling.finding import found_storyteller
from storymine.telling.request import Request
from storymine.telling.serving.answers import answer
from storymine.telling.story import Story as Story

SYNTHETIC = "This model learned only from the synthetic sample, and knows nothing of real photos."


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
        about: str | None = None,
        voice: str | None = None,
        sentences: Mapping[int, str] | None = None,
        previous: Story | Mapping[str, Any] | None = None,
        redo: Iterable[int] = (),
        pick: int | None = None,
        arrange: bool = False,
    ) -> Story:
        """Tell the story of a folder, or of a list of paths, files' contents or PIL images.

        Listed photos are all told in their order, unless `arrange` treats them as a folder's. A folder of
        over 32 photos is cut into chapters, and a few are picked for each. `pick` asks for that many in all.

        Each word of `require` is somewhere in the story, and none of `forbid` is. `names` gives the name to
        write for `male`, `female`, `location` and `organization`. A `temperature` above 0 samples the story,
        with the random `seed`. `sentences` fixes some by their numbers from 1. With a `previous` story of the
        same photos, only the sentences numbered in `redo` are written again.

        A language model also takes a `style`, a `language`, a `voice` ("we", "i" or "they"), and what the
        album is `about`. `writer` is the URL of an OpenAI-compatible server whose `writer_model` writes
        instead. It is sent only words, unless `send_photos`. Raises `InputError` with the cause if the story
        cannot be told.
        """
        options = {name: value for name, value in locals().items() if name not in ("self", "photos")}
        story = Request.of(**options).telling(self._bundle, photos).tell()
        if self._bundle.synthetic:
            warnings.warn(SYNTHETIC, stacklevel=2)
        return story

    def answer(
        self, albums: Iterable[Mapping[str, Any]], params: Mapping[str, Any] | None = None, **fixed: Any
    ) -> list[dict[str, Any]]:
        """What a served model answers to rows with `photos` as bytes, base64 or `data:` URLs.

        `params` are the request's options, and `fixed` are further options of `tell` that the server chose.
        """
        return answer(
            lambda photos, options: self.tell(photos, **options, **fixed), list(albums), params or {}
        )
