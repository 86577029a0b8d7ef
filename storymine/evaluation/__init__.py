"""Scores of stories against references."""

from storymine.evaluation.scorer import METRIC_NAMES, METRICS, Scorer

__all__ = ["METRICS", "METRIC_NAMES", "Scorer"]
