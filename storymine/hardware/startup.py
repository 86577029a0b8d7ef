"""Sparing a short command the work that Python and its libraries would do around it for nothing."""

import atexit
import gc
import sys

_NEW_OBJECTS_PER_COLLECTION = 100_000


def collect_garbage_seldom() -> None:
    """Imports make a million objects that all stay, and Python would search them for cycles many times."""
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def spare_arrow_pandas() -> None:
    """Keep pyarrow from importing pandas only to ask whether a list is a `Series`, which takes 0.3 s.

    pyarrow tries that import once, and afterwards only for a call that needs pandas, such as `to_pandas`.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)


class _WithoutPandas:
    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(fullname)
