from pyspark.sql import functions as F

from storymine.schemas import STORIES, TEXT_TRANSACTIONS
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.text_transactions import text_transactions


def test_a_photos_sentences_are_pooled_by_split_and_tagged_only_when_they_change(spark):
    def words(last_sentence, earlier):
        rows = [
            ("own", "1", "album", "train", ["a", "b"], ["the dogs barked .", "it was there ."]),
            ("own", "2", "album", "train", ["a"], ["we ate cake ."]),
            ("own", "3", "other", "test", ["a"], [last_sentence]),
        ]
        made = text_transactions(
            spark.createDataFrame(rows, spark_schema(STORIES)), earlier
        ).localCheckpoint()
        return made, {(row.photo_id, row.split): row.words for row in made.collect()}

    made, first = words("a secret garden .", spark.createDataFrame([], spark_schema(TEXT_TRANSACTIONS)))
    assert first["a", "train"] == ["bark", "cake", "dog", "eat"]
    assert first["a", "test"] == ["garden", "secret"]

    _, second = words("a red car .", made.withColumn("words", F.array(F.lit("kept"))))
    assert second == {("a", "train"): ["kept"], ("b", "train"): ["kept"], ("a", "test"): ["car", "red"]}
