"""The manual's own lines for reading tables, run on the stored workspace of the first release."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from storymine import InputError, read_table, table_path

ROOT = Path(__file__).parents[3]


@pytest.fixture
def rows(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests" / "stored" / "formats-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "expected.json").read_bytes())["rows"]


def run_example(call, **names):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "data.md").read_text(), re.DOTALL)
    (code,) = (block for block in blocks if call in block)
    assert len(code.splitlines()) <= 3
    exec(code, names)
    return names


def test_pandas_reads_a_derived_table(rows):
    rules = run_example("read_table")["rules"]
    assert len(rules) == rows["rules"] and rules["confidence"].between(0.6, 1).all()


def test_a_users_spark_session_reads_a_derived_table(rows, spark):
    assert run_example("table_path", spark=spark)["concepts"].count() == rows["concepts"]


def test_an_unknown_table_or_column_is_named_beside_the_known(rows):
    with pytest.raises(InputError, match=r"no table 'seen_words'\. It has: photos, stories"):
        table_path("seen_words")
    with pytest.raises(InputError, match=r"no column 'text'\. It has: dataset, story_id"):
        read_table("stories", columns=["text"])
