"""Every job under `spark-submit`, with the code and models shipped as docs/operations.md says."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from deltalake import DeltaTable
from huggingface_hub.constants import HF_HUB_CACHE

from storymine import Storyteller
from storymine.pipeline.plan import Plan
from storymine.store.downloads.cache import cache_root
from storymine.store.downloads.resources import delta_jars
from storymine.store.workspace import Workspace
from tests.cluster.servers import LOOPBACK, bare_python, kill, spark_cluster, wait_for
from tests.cluster.tables import FROM_TEXT, OVERRIDES, WEIGHTED, assert_same_tables
from tests.commands import run
from tests.tiny_storyteller import RESNET, save_tiny
from tests.wheel import ROOT, build_wheel

pytestmark = pytest.mark.cluster
JOBS = [
    "features",
    "image_transactions",
    "text_transactions",
    "mine_rules",
    "rule_candidates",
    "concepts",
    "scene_graphs",
]
WEIGHTED_JOBS = ["features", "text_transactions", "weighted_rules", "concepts"]
TEXT_JOBS = ["seen_words", *JOBS[1:-1]]
PROPERTIES = {
    "spark.executorEnv.HF_HUB_CACHE": "models",
    "spark.executorEnv.STORYMINE_CACHE": "models",
    "spark.executorEnv.HF_HUB_OFFLINE": "1",
    "spark.sql.shuffle.partitions": "4",
    "spark.driver.host": LOOPBACK,
    "spark.ui.enabled": "false",
}


def packed(folder):
    """Gives the archives of the code and of the models."""
    code, models = folder / "storymine.zip", folder / "models.tar"
    build_wheel(folder).rename(code)
    networks = [
        "models--timm--resnet18.a1_in1k",
        "models--facebook--detr-resnet-50",
    ]
    members = ["-C", HF_HUB_CACHE, *networks, "-C", cache_root(), "en_core_web_sm-3.8.0"]
    subprocess.run(["tar", "-chf", models, "--hard-dereference", *members], check=True)
    return code, models


@pytest.fixture
def cluster(source, local, tmp_path):
    """A workspace with the data ingested, a function that submits a job, and the workers.

    The local run comes first, because it fetches the networks that are packed here.
    """
    workspace, python = Workspace(tmp_path / "workspace"), bare_python(tmp_path)
    assert subprocess.run([python, "-c", "import storymine"], cwd=tmp_path, env={}).returncode
    run("storymine", "ingest", source, "--workspace", workspace.folder)
    code, models = packed(tmp_path)
    variables = {
        "PYSPARK_PYTHON": str(python),
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": LOOPBACK,
    }

    def submit(job, *arguments, overrides=OVERRIDES):
        options = ["--master", master, "--py-files", code, "--archives", f"{models}#models"]
        options += ["--jars", ",".join(jar.as_uri() for jar in delta_jars())]
        options += [part for pair in PROPERTIES.items() for part in ("--conf", "=".join(pair))]
        script = [ROOT / "spark_jobs" / f"{job}.py", "--workspace", workspace.folder, "--config", "demo"]
        script += [part for override in overrides for part in ("--set", override)]
        return run("spark-submit", *options, *script, *arguments, env=os.environ | variables, cwd=tmp_path)

    with spark_cluster(tmp_path) as (master, workers):
        yield workspace, submit, workers


def test_every_job_gives_the_tables_of_local_mode(cluster, stories_file, local, tmp_path):
    workspace, submit, _ = cluster
    for job in JOBS:
        submit(job)
    assert_same_tables(Plan(workspace, local.settings), local)

    model, output = save_tiny(tmp_path / "tiny", RESNET.pinned()), tmp_path / "told"
    submit("tell_albums", "--dataset", "few", "--model", model, "--output", output)
    folder, storyteller = stories_file.parent, Storyteller.load(model)
    rows = pa.table(DeltaTable(output).scan()).to_pylist()
    assert rows
    for row in rows:
        assert row["story"] == storyteller.tell([folder / f"{name}.jpg" for name in row["photo_ids"]]).text


def test_weighted_rules_give_the_tables_of_local_mode(cluster, local_weighted):
    workspace, submit, _ = cluster
    for job in WEIGHTED_JOBS:
        submit(job, overrides=WEIGHTED)
    assert_same_tables(Plan(workspace, local_weighted.settings), local_weighted)


def test_the_jobs_for_stories_without_photos_give_the_tables_of_local_mode(cluster, diary, local_from_text):
    workspace, submit, _ = cluster
    run("storymine", "ingest", diary, "--workspace", workspace.folder)
    for job in TEXT_JOBS:
        submit(job, overrides=FROM_TEXT)
    assert_same_tables(Plan(workspace, local_from_text.settings), local_from_text)


def test_a_job_that_loses_a_worker_gives_the_same_tables(cluster, local, tmp_path):
    workspace, submit, workers = cluster

    def python_tasks(worker):
        logs = "".join(log.read_text() for log in tmp_path.glob(f"{worker}/*/*/stderr"))
        return re.findall(r"Starting Python task execution - task (\d+)\.\d+ in stage (\d+)", logs)

    with ThreadPoolExecutor(1) as thread:
        graphs = thread.submit(submit, "scene_graphs")
        wait_for(lambda: graphs.done() or python_tasks("first"), "a task on the first worker")
        kill(workers[0])
        graphs.result()
    assert python_tasks("first")[0] in python_tasks("second")
    assert_same_tables(Plan(workspace, local.settings), local, "pretraining")
