"""The folder of the storyteller that a user names, which may be the starter."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from storymine.store.registry import Registry
from storymine.store.trained import has_real_model, storyteller_folder
from storymine.store.workspace import Workspace

STARTER = "starter"


@contextmanager
def found_storyteller(
    workspace: Workspace, spec: str | int | os.PathLike[str] | None, servable: bool = False
) -> Iterator[tuple[Path, str]]:
    """Yield a model's folder and its name. The default is the starter until a real model is trained.

    `servable` asks for the starter as an MLflow model, which a registered one always is.
    """
    is_named = isinstance(spec, str) and spec.lower() == STARTER
    if not (is_named or (spec in (None, "") and not has_real_model(Registry(workspace)))):
        with storyteller_folder(workspace, spec) as found:
            yield found
        return
    from storymine.telling.registering import save_storyteller  # these import torch, which takes seconds
    from storymine.telling.starter import starter

    with TemporaryDirectory() as scratch:
        starter().save(folder := Path(scratch, "storyteller"))
        if servable:
            save_storyteller(folder, Path(scratch, "model"))
        yield Path(scratch, "model") if servable else folder, STARTER
