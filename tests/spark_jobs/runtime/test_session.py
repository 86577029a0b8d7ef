import random
from itertools import product

import pyarrow as pa
import pytest

from storymine.conf.loading import load_settings
from storymine.pipeline.launch.spark_submit import submit_options
from storymine.schemas import CAPTIONS
from storymine.spark_jobs.runtime.session import _few_plain_files, load_part
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables


def test_the_driver_s_heap_is_set_although_properties_come_in_a_file(spark):
    heap = spark._jvm.java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()
    assert "-Xmx4g" in heap.toString()


@pytest.mark.parametrize("key", ["a/b+c=", 'two words: #1 \\ é 🌄\t"!'])
def test_a_property_reaches_java_whole_and_stays_off_the_command_line(spark, tmp_path, key):
    settings = load_settings().spark.model_copy(
        update={"properties": {"spark.hadoop.fs.s3a.secret.key": key}}
    )
    options = submit_options(settings, tmp_path)
    assert key not in " ".join(options)
    read = spark._jvm.org.apache.spark.util.Utils.getPropertiesFromFile(options[-1])
    assert read.apply("spark.hadoop.fs.s3a.secret.key") == key


def test_a_part_read_from_its_files_has_the_rows_that_deltas_reader_gives(spark, tmp_path):
    tables, choose = Tables(str(tmp_path)), random.Random(0)
    parts = [Part(CAPTIONS, name) for name in ("a", "007", "b [*] é", "a", "007")]
    for part in parts:
        rows = [{"dataset": part.dataset, "photo_id": str(choose.random())} for _ in range(3)]
        tables.write(part, pa.Table.from_pylist(rows, CAPTIONS.schema), Record(digest=""))
    for part, version in [*product(parts[:3], (3, 5)), (parts[1], 1), (Part(CAPTIONS), 4)]:
        plain = spark.read.format("delta").option("versionAsOf", version).load(tables.uri(part))
        found, expected = load_part(spark, tables, part, version), plain.where(part.predicate() or "true")
        assert (found.dtypes, sorted(found.collect())) == (expected.dtypes, sorted(expected.collect()))
    assert _few_plain_files(tables.open(parts[0]), parts[0])
