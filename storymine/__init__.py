"""storymine: stories from photo sequences, with the mined rules that explain their words.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from storymine.errors import InputError
from storymine.hardware.cores import share_cores

if TYPE_CHECKING:
    from storymine.store.public_tables import read_table, table_path
    from storymine.telling.storyteller import Story, Storyteller

__version__ = "0.1.0"
__all__ = ["InputError", "Story", "Storyteller", "__version__", "read_table", "table_path"]

share_cores()


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `storymine --help` must not pay.
    if name in ("Story", "Storyteller"):
        from storymine.telling import storyteller

        return getattr(storyteller, name)
    if name in ("read_table", "table_path"):
        from storymine.store import public_tables

        return getattr(public_tables, name)
    raise AttributeError(f"module 'storymine' has no attribute {name!r}")
