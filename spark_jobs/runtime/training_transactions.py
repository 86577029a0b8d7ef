"""The transactions that rules are mined from, packed into binary parcels, with their item counts."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from storymine.errors import InputError
from storymine.rules.mining import parcels
from storymine.rules.mining.explosion import SAMPLE_PHOTOS, Sample
from storymine.rules.mining.parcels import ITEM_COUNTS, PARCELS, Photos, pack, unpack
from storymine.rules.mining.routes import Routes
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.session import configured

_HASH_BUCKETS = 1_000_003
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
        texts = text_transactions.where(F.col("split") == "train").select(*PHOTO, album, "words")
        joined = texts.join(image_transactions, PHOTO).select("album", "channels", "words")
        with configured(joined.sparkSession, _SMALL_ROWS):
            packed = joined.mapInArrow(parcels.pack_transactions, from_arrow_schema(PARCELS))
            self.parcels = packed.persist(StorageLevel.DISK_ONLY)
            counts = (
                self.parcels.mapInArrow(parcels.count_items, from_arrow_schema(ITEM_COUNTS))
                .groupBy("channel", "word", "length")
                .agg(F.sum("photos").alias("photos"))
                .where(F.col("length").isNotNull() | (F.col("photos") >= min_count))
                .toArrow()
                .to_pylist()
            )
        self.channels = {row["channel"]: row["photos"] for row in counts if row["channel"] is not None}
        """The number of photos that have each frequent channel."""
        self.words: list[str] = sorted(row["word"] for row in counts if row["word"] is not None)
        """The frequent words."""
        self.lengths: dict[int, int] = {r["length"]: r["photos"] for r in counts if r["length"] is not None}
        """The number of photos for each length of transaction."""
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
                drawn = rows.filter(rows["album"].to_numpy() % _HASH_BUCKETS < share * _HASH_BUCKETS)
                yield pa.record_batch([[pack(routes.numbered(drawn))]], PARCELS)

        sample = self.parcels.mapInArrow(draw, from_arrow_schema(PARCELS)).toArrow()
        return Sample(Photos.of(pa.Table.from_batches(unpack(sample.to_batches())).sort_by("album")), share)
