"""Searching every file of a folder for text, as someone who wants to recover it would."""

import hashlib
import json

import pyarrow.parquet as pq


def decoded(path):
    """The raw bytes cover JSON, logs and all of SQLite's pages. Parquet's pages are compressed."""
    text = path.read_bytes().decode("latin-1")
    if text.startswith("PAR1") and text.endswith("PAR1"):
        text += json.dumps(pq.ParquetFile(path).read().to_pylist(), default=repr)
    return text.lower()


def holders(folder, values):
    """The files that hold one of the values, relative to the folder."""
    texts = ((path, decoded(path)) for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix()
        for path, text in texts
        if any(value.lower() in text for value in values)
    }


def digests(folder):
    """A hash of each file, except the locks that every command takes."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.endswith(".lock")
    }
