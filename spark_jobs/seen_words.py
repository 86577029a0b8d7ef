"""Spark job: the words that an image-text backbone sees in each photo."""

import pyarrow as pa
from pyspark.sql import DataFrame

from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.schemas import FEATURES, SEEN_WORDS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches
from storymine.store.arrays.matrices import to_matrix
from storymine.vision.seen.scoring import Seeing, load_scorer, seen_concepts


def seen_words(features: DataFrame, seeing: Seeing) -> DataFrame:
    def see(batch: pa.RecordBatch) -> pa.RecordBatch:
        concepts = seen_concepts(seeing, to_matrix(batch["vector"]))
        return pa.record_batch([batch["dataset"], batch["photo_id"], concepts], SEEN_WORDS.schema)

    return map_batches(features.select("dataset", "photo_id", "vector"), see, SEEN_WORDS)


def main(job: Job) -> None:
    extractor = PinnedTables(job.plan, job.pinned).extractor(job.stage.output.dataset)
    seeing = Seeing.of(extractor, job.settings.seen.words)
    # Tried on the driver, where a failure gives a clear message. This also fills the cache of embeddings.
    (scorer := load_scorer(seeing)).scores(scorer.embeddings[:1])
    job.write(seen_words(job.read(FEATURES), seeing))


if __name__ == "__main__":
    submit(stages.seen_words)
