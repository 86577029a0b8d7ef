import errno
import sqlite3

import pytest

from storymine.errors import machine_error


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("java.io.IOException: No space left on device", "disk is full"),
        ("java.io.FileNotFoundException: /data/a.parquet (Permission denied)", "may not open"),
        ("Unable to create dir /w/tables: Read-only file system (os error 30)", "read-only"),
        ("Generic S3 error: Error performing GET http://127.0.0.1:9/b", "object store"),
        ("API request to http://127.0.0.1:9/api/2.0/mlflow/runs/get failed with exception", "MLflow server"),
    ],
)
def test_a_fault_of_the_machine_is_found_in_a_jobs_output_and_quoted(output, cause):
    said = str(machine_error(f"Starting\n  {output}\nEnding"))
    assert cause in said and said.endswith(f"\n{output}")


def test_sqlites_own_errors_are_recognised(tmp_path):
    database = sqlite3.connect(tmp_path / "runs.db")
    database.execute("pragma max_page_count = 1")
    with pytest.raises(sqlite3.Error) as full:
        database.execute("create table runs (id)")
    with pytest.raises(sqlite3.Error) as read_only:
        sqlite3.connect(f"file:{tmp_path / 'runs.db'}?mode=ro", uri=True).execute("create table runs (id)")
    assert "disk is full" in str(machine_error(full.value))
    assert "may not open" in str(machine_error(read_only.value))


def test_a_denied_file_is_named_and_the_workspace_is_not_blamed():
    said = str(machine_error(PermissionError(errno.EACCES, "Keine Berechtigung", "/photos/a.jpg")))
    assert "/photos/a.jpg" in said and "workspace" not in said


@pytest.mark.parametrize(
    "error",
    [
        FileNotFoundError(errno.ENOENT, "No such file or directory", "Permission denied.jpg"),
        ValueError("shapes do not match"),
        "me@host: Permission denied (publickey).",
    ],
)
def test_another_error_is_not_taken_for_a_fault_of_the_machine(error):
    assert machine_error(error) is None


def test_a_password_in_a_quoted_uri_is_left_out():
    assert "secret" not in str(machine_error("API request to http://me:secret@127.0.0.1:9/api failed"))
