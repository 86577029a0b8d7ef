"""The sentences and captions of each photo."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

PHOTO = ["dataset", "photo_id"]


def sentences_by_photo(stories: DataFrame) -> DataFrame:
    """A row for each photo and split, with its `album_id` and distinct `sentences`."""
    return (
        stories.select("dataset", "album_id", "split", F.inline(F.arrays_zip("photo_ids", "sentences")))
        .groupBy("dataset", F.col("photo_ids").alias("photo_id"), "split")
        .agg(F.min("album_id").alias("album_id"), F.sort_array(F.collect_set("sentences")).alias("sentences"))
    )


def captions_by_photo(captions: DataFrame, limit: int) -> DataFrame:
    """A row for each photo with at most `limit` of its `captions`, chosen reproducibly by their hashes."""
    drawn = F.sort_array(F.collect_set(F.struct(F.xxhash64("text"), "text")))
    return captions.groupBy(PHOTO).agg(F.slice(drawn["text"], 1, limit).alias("captions"))
