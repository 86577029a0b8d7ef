"""Pretrained networks, named by revision so that they cannot change under a table or a model.

The revision of a repository on huggingface.co is a commit. That of a local folder is a hash of its files.
"""

import hashlib
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from storymine.errors import InputError, machine_error
from storymine.store.downloads.cache import cache_root
from storymine.store.files import write_atomically

_FOLDER_REVISION = "sha256:"
_MODEL_FILES = (".safetensors", ".json", ".txt", ".model", ".jinja")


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
        raise _not_fetched(f"{name} of {repository}", error) from None


def kept_revision(name: str) -> str | None:
    """The revision that this machine first fetched, so that a later one is not downloaded unasked."""
    if Path(name).is_dir():
        return folder_revision(name)
    markers = sorted(_markers(name).glob("[0-9a-f]*"), key=lambda path: path.stat().st_mtime)
    return markers[0].name if markers else present_revision(name)


def _markers(name: str) -> Path:
    """A folder with a file for each downloaded commit of a repository, which lists that commit's files."""
    return cache_root() / "fetched" / name.replace("/", "--")


def checkpoint_folder(name: str, revision: str | None) -> Path:
    """The folder of a transformers model's files. Before it downloads any, it says how large they are."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import DryRunError
    from huggingface_hub.utils import enable_progress_bars

    if (commit := checked_commit(name, revision or revision_of(name))) is None:
        return Path(name)
    folder, marker = fetched(name, "config.json", commit).parent, _markers(name) / commit
    listed = marker.read_text(encoding="utf-8").splitlines() if marker.exists() else []
    if listed and all((folder / file).exists() for file in listed):
        return folder
    # Subfolders hold copies in other formats.
    files: dict[str, Any] = {"allow_patterns": [f"*{x}" for x in _MODEL_FILES], "ignore_patterns": "*/*"}
    try:
        needed = snapshot_download(name, revision=commit, dry_run=True, **files)
        if size := sum(file.file_size for file in needed if file.will_download):
            print(f"Downloading {name} from huggingface.co, once: {size / 1e9:.1f} GB.", file=sys.stderr)
            if "HF_HUB_DISABLE_PROGRESS_BARS" not in os.environ:
                enable_progress_bars()  # silencing transformers' own bars turns these off too
        snapshot_download(name, revision=commit, **files)
    except (DryRunError, OSError, ValueError) as error:
        if not listed and not machine_error(error) and _has_all_weights(folder):
            return folder  # offline, with a cache that was filled elsewhere
        raise machine_error(error) or _not_fetched(name, error) from None
    write_atomically(marker, "\n".join(file.filename for file in needed).encode())
    return folder


def _has_all_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    names = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return all((folder / name).exists() for name in names)


def _not_fetched(what: str, error: Exception) -> InputError:
    return InputError(
        f"{what} could not be fetched from huggingface.co: {str(error).splitlines()[0]} "
        "Check the name and the network, or name a local folder."
    )


@cache
def _file_hash(path: Path, *stamp: int) -> bytes:
    """Hash a file. The result is cached for each `stamp`, which changes whenever the file is written."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
