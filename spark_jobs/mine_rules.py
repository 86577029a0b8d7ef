"""Spark job: mine cross-modal association rules from the image and text transactions."""

from pyspark.sql import DataFrame

from storymine.conf.settings import Rules
from storymine.pipeline import stages
from storymine.schemas import IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.mining import mine


def mine_rules(image_transactions: DataFrame, text_transactions: DataFrame, settings: Rules) -> DataFrame:
    """Every rule from a set of channels to a word that holds on the training split (VSCMR, section 3.1.2)."""
    return mine(image_transactions, text_transactions, settings, near_misses=False)


def main(job: Job) -> None:
    job.write(mine_rules(job.read(IMAGE_TRANSACTIONS), job.read(TEXT_TRANSACTIONS), job.settings.rules))


if __name__ == "__main__":
    submit(stages.mine_rules)
