"""A whole run with its tables on S3-compatible storage, set up as docs/operations.md says."""

import json
import shutil

import pytest

from storymine.conf.loading import load_settings
from storymine.pipeline.plan import Plan
from storymine.store.workspace import Workspace
from tests.cluster.servers import s3_store
from tests.cluster.tables import OVERRIDES, assert_same_tables
from tests.commands import storymine_json

pytestmark = [pytest.mark.cluster, pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")]


def test_spark_and_the_trainer_work_on_tables_in_a_bucket(source, local, tmp_path, monkeypatch):
    workspace, config = Workspace(tmp_path / "workspace"), tmp_path / "s3.yaml"
    with s3_store(tmp_path, "stories") as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        properties = {
            "spark.jars.packages": "org.apache.hadoop:hadoop-aws:3.5.0",
            "spark.hadoop.fs.s3a.endpoint": variables["AWS_ENDPOINT_URL"],
            "spark.hadoop.fs.s3a.path.style.access": True,
        }
        settings = {"extends": "demo", "tables": "s3a://stories/tables", "spark": {"properties": properties}}
        config.write_text(json.dumps(settings))
        overrides = [part for override in OVERRIDES for part in ("--set", override)]
        result = storymine_json(
            "run", "--data", source, "--config", config, *overrides, "--workspace", workspace.folder
        )
        assert result["model"] == "models:/storymine/1"
        assert not (workspace.folder / "tables").exists()
        assert_same_tables(Plan(workspace, load_settings(str(config), OVERRIDES)), local)
