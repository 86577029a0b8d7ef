"""Spark job: mine the candidates for leak-free concepts, from the image and text transactions.

The candidates are the rules, and the near misses that could hold once one album is left out. Leaving an album
out never raises a count, and lowers an antecedent's count by at most its largest album.
"""

from storymine.pipeline import stages
from storymine.schemas import IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.mining import mine


def main(job: Job) -> None:
    images, texts = job.read(IMAGE_TRANSACTIONS), job.read(TEXT_TRANSACTIONS)
    job.write(mine(images, texts, job.settings.rules, near_misses=True))


if __name__ == "__main__":
    submit(stages.rule_candidates)
