from pyspark.sql import functions as F

from storymine.schemas import TEXT_VECTORS
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.text_vectors import text_vectors
from storymine.vision.label_vectors import TextEncoder


def test_only_new_and_changed_text_is_embedded_again(spark):
    encoder = TextEncoder.pinned("sentence-transformers/all-MiniLM-L6-v2")

    def embedded(earlier, **texts):
        rows = [("own", name, [text], None) for name, text in texts.items()]
        columns = "dataset string, photo_id string, texts array<string>, captions array<string>"
        return text_vectors(spark.createDataFrame(rows, columns), earlier, encoder)

    first = embedded(spark.createDataFrame([], spark_schema(TEXT_VECTORS)), kept="a", changed="b", gone="c")
    second = embedded(first.withColumn("vector", F.array(F.lit(0.0))), kept="a", changed="d", new="e")
    assert {row.photo_id: len(row.vector) for row in second.collect()} == {
        "kept": 1,
        "changed": 384,
        "new": 384,
    }
