"""Pretrained networks, named by revision so that they cannot change under a table or a model.

The revision of a repository on huggingface.co is a commit. That of a local folder is a hash of its files.
"""

import hashlib
from functools import cache
from pathlib import Path

from storymine.errors import InputError

_FOLDER_REVISION = "sha256:"
_MODEL_FILES = (".safetensors", ".json", ".txt", ".model")


def revision_of(name: str | None) -> str | None:
    """Return the current revision of a repository or a folder, or None if `name` is None."""
    return folder_revision(name) or present_revision(name) if name else None


def local_weights(*networks: str | None) -> dict[str, list[str]]:
    """Return a stage setting with the hash of each network that is a local folder, or {} if none is."""
    revisions = [revision for name in networks if name and (revision := folder_revision(name))]
    return {"local_weights": revisions} if revisions else {}


def folder_revision(name: str) -> str | None:
    """A hash of a folder's weights, configuration and tokeniser. None if `name` is not a folder."""
    if not Path(name).is_dir():
        return None
    digest = hashlib.sha256()
    for path in sorted(Path(name).iterdir()):
        if path.suffix in _MODEL_FILES and not path.name.startswith(".") and path.is_file():
            stat = path.stat()
            digest.update(_file_hash(path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return _FOLDER_REVISION + digest.hexdigest()[:16]


def checked_commit(name: str, revision: str | None) -> str | None:
    """Return the commit to load `name` at, or None for a folder. A folder that has changed is refused."""
    if not (revision or "").startswith(_FOLDER_REVISION):
        return revision
    if (present := folder_revision(name)) != revision:
        raise InputError(
            f"The network in {name} {'has changed' if present else 'is gone'}, and this model or table "
            "was made with it. Put the earlier files back, or train again with `storymine run`."
        )
    return None


def present_revision(repository: str) -> str:
    """The commit that the repository's main branch points to or, offline, pointed to when last fetched."""
    return fetched(repository, "config.json").parent.name


def fetched(repository: str, name: str, revision: str | None = None) -> Path:
    """Download a repository's file, and return its path in the cache.

    Its folder is named after the commit.
    """
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} of {repository} could not be fetched from huggingface.co: {str(error).splitlines()[0]} "
            "Check the name and the network, or name a local folder."
        ) from None


@cache
def _file_hash(path: Path, *stamp: int) -> bytes:
    """Hash a file. The result is cached for each `stamp`, which changes whenever the file is written."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
