"""The transactions that rules are mined from, in parcels, with the counts of their items."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from storymine.errors import InputError
from storymine.rules.mining.explosion import SAMPLE_PHOTOS, Sample
from storymine.rules.mining.parcels import (
    ITEM_COUNTS,
    PARCELS,
    Photos,
    count_items,
    pack,
    pack_transactions,
    unpack,
)
from storymine.rules.mining.routes import Routes
from storymine.spark_jobs.runtime.session import configured

_LOTS = 1_000_003
# Transactions are small, so they go in large batches, and are joined without sorting.
_SMALL_ROWS = {
    "spark.sql.parquet.columnarReaderBatchSize": "4096",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "32768",
    "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": "64m",
}


class TrainingTransactions:
    def __init__(self, image_transactions: DataFrame, text_transactions: DataFrame, min_count: int) -> None:
        # Albums whose hashes collide count as one larger album, which can only add candidates.
        album = F.xxhash64("dataset", "album_id").alias("album")
        texts = text_transactions.where(F.col("split") == "train").select(
            "dataset", "photo_id", album, "words"
        )
        joined = texts.join(image_transactions, ["dataset", "photo_id"]).select("album", "channels", "words")
        with configured(joined.sparkSession, _SMALL_ROWS):
            self.parcels = joined.mapInArrow(pack_transactions, from_arrow_schema(PARCELS)).persist(
                StorageLevel.DISK_ONLY
            )
            counts = (
                self.parcels.mapInArrow(count_items, from_arrow_schema(ITEM_COUNTS))
                .groupBy("channel", "word", "length")
                .agg(F.sum("photos").alias("photos"))
                .where(F.col("length").isNotNull() | (F.col("photos") >= min_count))
                .toArrow()
                .to_pylist()
            )
        self.channels: dict[int, int] = {
            r["channel"]: r["photos"] for r in counts if r["channel"] is not None
        }
        """The photos of each frequent channel."""
        self.words: list[str] = sorted(row["word"] for row in counts if row["word"] is not None)
        """The frequent words."""
        self.lengths: dict[int, int] = {r["length"]: r["photos"] for r in counts if r["length"] is not None}
        """The photos with each number of channels."""
        self.photos = sum(self.lengths.values())
        if not self.photos:
            raise InputError(
                "There are no training transactions to mine: no photo has both channels and words in the "
                "train split. Check that the data has one, and that its photo ids match the features'."
            )

    def channel_lists(self) -> DataFrame:
        def channels(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            return (rows.select(["channels"]) for rows in unpack(batches))

        return self.parcels.mapInArrow(channels, "channels array<int>")

    def sample(self, routes: Routes) -> Sample:
        share = min(1, SAMPLE_PHOTOS / self.photos)

        def draw(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for rows in unpack(batches):
                drawn = rows.filter(rows["album"].to_numpy() % _LOTS < share * _LOTS)
                yield pa.record_batch([[pack(routes.numbered(drawn))]], PARCELS)

        parcels = self.parcels.mapInArrow(draw, from_arrow_schema(PARCELS)).toArrow()
        return Sample(Photos.of(pa.Table.from_batches(unpack(parcels.to_batches())).sort_by("album")), share)
