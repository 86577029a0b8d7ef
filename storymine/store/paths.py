"""The characters that the path of a table root or of an MLflow database cannot hold."""

import re

from storymine.errors import InputError

# Python decodes the bytes of a name that is not UTF-8 to these surrogates.
_NOT_UTF8 = "\udc80-\udcff"
# Both libraries put the path in a URL, and then read a "%" before two hexadecimal digits as an escape.
_ESCAPE = "%[0-9a-fA-F]{2}"
# deltalake panics on most of these. After "?" or "#" it reads the rows, but finds no history.
_NOT_IN_TABLES = rf"[\[\]|?#\\\x00-\x1f\x7f{_NOT_UTF8}]"
_NOT_IN_DATABASE = f"[?{_NOT_UTF8}]"


def require_table_root(root: str) -> None:
    _refuse(_NOT_IN_TABLES if "://" in root else f"{_NOT_IN_TABLES}|{_ESCAPE}", root, "Delta Lake")


def require_database_path(path: str) -> None:
    _refuse(f"{_NOT_IN_DATABASE}|{_ESCAPE}", path, "MLflow")


def _refuse(unusable: str, path: str, library: str) -> None:
    if found := re.search(unusable, path):
        what = "a byte that is not UTF-8" if re.match(f"[{_NOT_UTF8}]", found[0]) else repr(found[0])
        raise InputError(
            f"The path {path!r} holds {what}, which {library} cannot use. Rename the folder, or use another."
        )
