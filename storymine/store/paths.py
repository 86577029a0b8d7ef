"""The characters that the path of a table root or of an MLflow database cannot hold."""

import re

from storymine.errors import InputError

# Python decodes the bytes of a name that is not UTF-8 to these surrogates.
_NOT_UTF8 = "\udc80-\udcff"
# Both libraries put the path in a URL. deltalake cannot escape these characters, and rejects control codes.
_NOT_IN_TABLES = re.compile(rf"[\[\]|?#\\\x00-\x1f\x7f{_NOT_UTF8}]")
_NOT_IN_DATABASE = re.compile(f"[?{_NOT_UTF8}]")
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")


def require_no_escape(path: str) -> None:
    _refuse(_ESCAPE, path, "Delta Lake and MLflow")


def require_table_root(root: str) -> None:
    if "://" not in root:
        require_no_escape(root)
    _refuse(_NOT_IN_TABLES, root, "Delta Lake")


def require_database_path(path: str) -> None:
    _refuse(_NOT_IN_DATABASE, path, "MLflow")


def _refuse(unusable: re.Pattern[str], path: str, library: str) -> None:
    if found := unusable.search(path):
        what = "a byte that is not UTF-8" if re.match(f"[{_NOT_UTF8}]", found[0]) else repr(found[0])
        raise InputError(
            f"The path {path!r} holds {what}, which {library} cannot use. Rename the folder, or use another."
        )
