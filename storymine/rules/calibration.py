"""Turning all the mined rules that fire for a word into the probability that the photo has that word.

The confidence of the best rule overstates it: many rules hold on three photos of three by chance.
"""

from typing import NamedTuple

import numpy as np

TOTALS = ("rules", "joint_count", "antecedent_count")
"""What is summed over the rules that fire for one word on one photo: one for each, and their two counts."""
_RIDGE, _STEPS = 1.0, 25


class Calibration(NamedTuple):
    """logit P(word) = intercept + the sum of each weight times the logarithm of its one of `TOTALS`."""

    intercept: float
    rules: float
    joint_count: float
    antecedent_count: float

    @classmethod
    def fit(cls, totals: np.ndarray, concepts: np.ndarray, hits: np.ndarray) -> "Calibration":
        """Fit a logistic regression by Newton's method.

        `concepts` [N] had each row of `totals` [N, 3], and the photos of `hits` [N] of them had the word.
        The ridge keeps the weights finite for few concepts, and at zero for none.
        """
        features, weights = _features(totals), np.zeros(len(cls._fields))
        for _ in range(_STEPS):
            chances = _logistic(features @ weights)
            gradient = features.T @ (concepts * chances - hits) + _RIDGE * weights
            curvature = features.T * (concepts * chances * (1 - chances)) @ features
            step = np.linalg.solve(curvature + _RIDGE * np.eye(len(weights)), gradient)
            weights -= step / max(1, np.abs(step).max())  # a long step could overshoot
        return cls(*weights.round(6).tolist())

    def scores(self, totals: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose last digit would depend on a row's place in the batch.
        return _logistic((_features(totals) * self).sum(1))


def _features(totals: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(totals)), np.log(totals)])


def _logistic(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
