"""Writing a rule set in the form that `readers.rule_files` reads."""

import csv
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from storymine.errors import InputError
from storymine.readers.rule_files import FORMAT_VERSION, guarded
from storymine.rules.rule_set import RuleSet, antecedent_texts
from storymine.rules.search import ordered
from storymine.store.files import write_output


def write_rule_file(rule_set: RuleSet, path: Path) -> None:
    """Write CSV or Parquet, as the suffix says. Rules are sorted by word, and then by falling strength."""
    encode = {".csv": _csv, ".parquet": _parquet}.get(path.suffix.lower())
    if encode is None or path.is_dir():
        raise InputError(f"Cannot write a rule set to {path}. Name a file that ends in .csv or .parquet.")
    table, channels = ordered(rule_set.rules, "word"), rule_set.channels
    for name, value in {
        "backbone": pa.scalar(channels.backbone, pa.string()),
        "revision": pa.scalar(channels.revision, pa.string()),
        "photo_size": pa.scalar(channels.photo_size, pa.int64()),
        "top_k": channels.top_k,
        "format_version": FORMAT_VERSION,
    }.items():
        table = table.append_column(name, pa.repeat(value, len(table)))
    write_output(path, encode(table))


def _csv(table: pa.Table) -> bytes:
    table = table.set_column(0, "antecedent", antecedent_texts(table))
    columns = (
        [guarded(cell) if isinstance(cell, str) else cell for cell in column.to_pylist()]
        for column in table.columns
    )
    csv.writer(file := io.StringIO()).writerows([table.column_names, *zip(*columns, strict=True)])
    return file.getvalue().encode()


def _parquet(table: pa.Table) -> bytes:
    pq.write_table(table, file := io.BytesIO(), compression="zstd")
    return file.getvalue()
