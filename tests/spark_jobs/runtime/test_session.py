import pytest

from storymine.conf.loading import load_settings
from storymine.pipeline.launch.spark_submit import submit_options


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
