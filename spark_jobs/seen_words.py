"""Spark job: the words that an image-text backbone sees in each photo, or that stand in for it."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.schemas import CAPTIONS, FEATURES, SEEN_WORDS, STORIES
from storymine.spark_jobs.runtime.descriptions import PHOTO, captions_by_photo, sentences_by_photo
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches
from storymine.store.arrays.matrices import to_matrix
from storymine.vision.seen.scoring import Seeing, load_scorer, seen_concepts
from storymine.vision.seen.stand_ins import named_concepts
from storymine.vision.seen.vocabulary import Vocabulary, shipped_vocabulary

_CAPTIONS = 3


def seen_words(features: DataFrame, seeing: Seeing) -> DataFrame:
    def see(batch: pa.RecordBatch) -> pa.RecordBatch:
        concepts = seen_concepts(seeing, to_matrix(batch["vector"]))
        return pa.record_batch([batch["dataset"], batch["photo_id"], concepts], SEEN_WORDS.schema)

    return map_batches(features.select("dataset", "photo_id", "vector"), see, SEEN_WORDS)


def stand_ins(stories: DataFrame, captions: DataFrame, vocabulary: Vocabulary) -> DataFrame:
    """The words that a missing photo's captions name, or else those of its sentences.

    A photo that is in several splits keeps its training sentences, so that no other split's words leak in.
    """

    def name(batch: pa.RecordBatch) -> pa.RecordBatch:
        concepts = [named_concepts(vocabulary, texts) for texts in batch["texts"].to_pylist()]
        return pa.record_batch([batch["dataset"], batch["photo_id"], concepts], SEEN_WORDS.schema)

    order = F.struct(F.col("split") != "train", "split")
    photos = sentences_by_photo(stories).groupBy(PHOTO).agg(F.min_by("sentences", order).alias("sentences"))
    photos = photos.join(captions_by_photo(captions, _CAPTIONS), PHOTO, "left")
    return map_batches(
        photos.select(*PHOTO, F.coalesce("captions", "sentences").alias("texts")), name, SEEN_WORDS
    )


def main(job: Job) -> None:
    if job.stage.reads(STORIES):
        vocabulary = shipped_vocabulary().with_things(job.settings.seen.words)
        job.write(stand_ins(job.read(STORIES), job.read(CAPTIONS), vocabulary))
        return
    extractor = PinnedTables(job.plan, job.pinned).extractor(job.stage.output.dataset)
    seeing = Seeing.of(extractor, job.settings.seen.words)
    # Tried on the driver, where a failure gives a clear message. This also fills the cache of embeddings.
    (scorer := load_scorer(seeing)).scores(scorer.embeddings[:1])
    job.write(seen_words(job.read(FEATURES), seeing))


if __name__ == "__main__":
    submit(stages.seen_words)
