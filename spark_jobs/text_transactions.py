"""Spark job: reduce the sentences about each photo to its text transaction, a set of content lemmas."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.ingest.convention import has_bare_placeholders
from storymine.pipeline import stages
from storymine.schemas import STORIES, TEXT_TRANSACTIONS
from storymine.spark_jobs.runtime.descriptions import sentences_by_photo
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.store.downloads.resources import spacy_model
from storymine.text.lemmas import content_lemmas

_ROW = ["dataset", "photo_id", "album_id", "split", "text_hash"]
_PHOTOS_PER_CALL = 256


def text_transactions(stories: DataFrame, earlier: DataFrame, bare_placeholders: bool = False) -> DataFrame:
    """The content lemmas of all sentences about each photo, split by split (VSCMR, section 3.1.1).

    Rows of `earlier` whose sentences are unchanged are kept without tagging them again.
    """
    photos = sentences_by_photo(stories)
    text = F.concat(F.lit(str(bare_placeholders)), F.array_join("sentences", "\n"))
    photos = photos.withColumn("text_hash", F.md5(text))
    # Adaptive execution would fold these few bytes into one task, and tagging is the slow part.
    tasks = 2 * stories.sparkSession.sparkContext.defaultParallelism
    changed = photos.join(earlier, _ROW, "left_anti").repartition(tasks)
    tagged = changed.mapInArrow(partial(_tag, bare_placeholders), spark_schema(TEXT_TRANSACTIONS))
    return tagged.unionByName(earlier.join(photos, _ROW, "left_semi"))


def _tag(bare_placeholders: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for start in range(0, len(batch), _PHOTOS_PER_CALL):
            photos = batch.slice(start, _PHOTOS_PER_CALL).to_pylist()
            distinct = sorted({sentence for photo in photos for sentence in photo["sentences"]})
            tagged = content_lemmas(distinct, spacy_model(), bare_placeholders)
            lemmas = dict(zip(distinct, tagged, strict=True))
            for photo in photos:
                photo["words"] = sorted(set().union(*(lemmas[sentence] for sentence in photo["sentences"])))
            yield pa.RecordBatch.from_pylist(photos, TEXT_TRANSACTIONS.schema)


def main(job: Job) -> None:
    spacy_model()  # downloaded on the driver, where a failure gives a clear message
    bare = has_bare_placeholders(job.tables, job.stage.output.dataset)
    job.write(text_transactions(job.read(STORIES), job.earlier(), bare))


if __name__ == "__main__":
    submit(stages.text_transactions)
