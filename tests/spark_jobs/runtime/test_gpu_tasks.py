import os

import pyarrow as pa
from pyspark.sql.types import StructType

from storymine.spark_jobs.runtime.gpu_tasks import map_with_network


def workers(spark):
    """The process and variables that each of six partitions meets."""

    def run(batches):
        list(batches)
        names = ("CUDA_VISIBLE_DEVICES", "OMP_WAIT_POLICY")
        yield pa.record_batch([[os.getpid()], *([os.environ.get(name, "")] for name in names)], schema.names)

    schema = StructType().add("pid", "long").add("gpus", "string").add("policy", "string")
    rows = map_with_network(spark.range(6, numPartitions=6), run, schema)
    return rows.rdd.getNumPartitions(), rows.collect()


def test_in_local_mode_one_task_at_a_time_opens_each_gpu_that_works(spark, monkeypatch):
    for module in ("storymine.spark_jobs.runtime.gpu_tasks", "storymine.hardware.device"):
        monkeypatch.setattr(f"{module}.gpu_faults", lambda: {"4": "no kernel image", "5": None})
    tasks, rows = workers(spark)
    assert (tasks, len(rows)) == (1, 6)
    assert {(row.pid, row.gpus) for row in rows} == {(rows[0].pid, "5")}


def test_without_a_gpu_every_core_works_and_its_threads_sleep(spark, monkeypatch):
    monkeypatch.setattr("storymine.spark_jobs.runtime.gpu_tasks.gpu_faults", dict)
    tasks, rows = workers(spark)
    assert (tasks, {row.policy for row in rows}) == (6, {"PASSIVE"})
