"""Spark job: image and text transactions to the candidates behind leak-free concepts."""

from pyspark.sql import DataFrame

from storymine.conf.settings import Rules
from storymine.pipeline import stages
from storymine.schemas import IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.mining import mine


def rule_candidates(
    image_transactions: DataFrame, text_transactions: DataFrame, settings: Rules
) -> DataFrame:
    """The rules, and the near misses that could hold once one album is left out.

    Leaving an album out never raises a count, and lowers an antecedent's count by at most its largest album.
    """
    return mine(image_transactions, text_transactions, settings, near_misses=True)


def main(job: Job) -> None:
    job.write(rule_candidates(job.read(IMAGE_TRANSACTIONS), job.read(TEXT_TRANSACTIONS), job.settings.rules))


if __name__ == "__main__":
    submit(stages.rule_candidates)
