"""Tasks that run a network. In local mode Spark assigns no GPUs, and would start one task for each core."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from storymine.hardware.device import VISIBLE_GPUS, gpu_faults, report_gpu_faults, usable_gpus


def map_with_network(
    rows: DataFrame, run: Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]], schema: StructType
) -> DataFrame:
    """`mapInArrow`, in no more Python workers than there are GPUs if Spark is local and has any."""
    context = rows.sparkSession.sparkContext
    if str(context.master).partition("[")[0] != "local" or not gpu_faults():
        return rows.mapInArrow(run, schema)
    report_gpu_faults()
    gpus, ordinary = usable_gpus(), context.environment
    # Spark keeps a pool of Python workers for each environment. In the default pool any idle worker could get
    # the next task, and in time every worker would hold a copy of the network.
    context.environment = ordinary | {VISIBLE_GPUS: ",".join(gpus)}
    try:
        mapped = rows.mapInArrow(run, schema)
    finally:
        context.environment = ordinary
    # `coalesce` makes a task process its partitions in turn, so the batches do not change.
    return mapped.coalesce(len(gpus)) if gpus else mapped
