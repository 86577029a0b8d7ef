"""Whole runs that are killed or interrupted, and then run again."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest

from storymine.pipeline import stages
from tests.cluster.servers import kill
from tests.cluster.tables import assert_same_tables
from tests.faults.runs import arguments, assert_same_weights, finish, new_epoch, plan_of, reach, start

pytestmark = pytest.mark.faults


def written(*tables):
    """A table's data file comes before its commit."""
    return [f"tables/{name}/**/*.parquet" for name in tables]


# In the order in which a run reaches them.
MOMENTS = [
    *written("photos", "features"),
    "tables/features/*/_delta_log/*2.json",
    *written("image_transactions", "text_transactions", "rules", "rule_candidates", "concepts"),
    "tables/objects/*/_delta_log/*1.json",
    *written("scene_graphs"),
    "mlflow/**/mlflow.db",
    "checkpoints/*/latest-2",
    *written("graph_embeddings"),
    "checkpoints/fused-*/latest-1",
    "checkpoints/fused-*/latest-3/*optim*",
    "mlflow/artifacts/*/artifacts/stories/val.json",
]


def kill_at(moments, folder, words):
    for moment in moments:
        process = start(words)
        reach(process, lambda moment=moment: any(folder.glob(moment)))
        kill(process)
        process.wait()
    finish(start(words))


def assert_none_left(family):
    alive = psutil.wait_procs(family, timeout=20)[1]
    assert [each.cmdline() for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_a_run_killed_in_every_stage_ends_with_the_same_tables_and_weights(source, undisturbed, tmp_path):
    kill_at(MOMENTS, tmp_path, arguments(tmp_path, data=[source]))
    plan, expected = plan_of(tmp_path), plan_of(undisturbed)
    assert_same_tables(plan, expected)
    assert_same_weights(plan, expected)
    for part in (stages.features(plan, "few"), stages.objects(plan, "few")):  # no chunk was committed twice
        assert plan.tables.open(part).version() == expected.tables.open(part).version() == 3


def test_so_does_a_run_with_weighted_rules(source, finished, tmp_path):
    overrides, data = ["model=vscmr", "concepts.method=weighted"], [source]
    killed = shutil.copytree(finished, tmp_path / "killed")
    finish(start(arguments(finished, *overrides, data=data)))
    moments = written("weighted_rules")
    kill_at(moments, killed, arguments(killed, *overrides, data=data))
    assert_same_weights(plan_of(killed, *overrides), plan_of(finished, *overrides))


@pytest.mark.parametrize(
    ("override", "busy"), [("rules.top_k=9", "pyspark.daemon"), ("seed=1", "train.py --local_rank")]
)
@pytest.mark.parametrize(("send", "sent"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_ctrl_c_or_a_kill_of_the_command_alone_leaves_no_process(finished, override, busy, send, sent):
    process = start(arguments(finished, override, "training.epochs=500"))

    def at_work():
        return subprocess.run(["pgrep", "-s", str(process.pid), "-f", busy], capture_output=True).stdout

    family = reach(process, at_work)
    send(process.pid, sent)
    finish(process, 130 if sent == signal.SIGINT else -sent)
    assert_none_left(family)


def test_a_rank_that_dies_ends_the_run_with_its_cause(finished):
    begun = new_epoch(finished)
    process = start(arguments(finished, "deepspeed.ranks=2", "training.epochs=500"))
    family = reach(process, begun)
    next(each for each in family if "--local_rank=1" in each.cmdline()).kill()
    assert "It was killed" in finish(process, 1)
    assert_none_left(family)
