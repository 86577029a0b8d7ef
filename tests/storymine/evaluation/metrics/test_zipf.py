import numpy as np
import pytest

from storymine.evaluation.metrics.zipf import zipf_coefficient


@pytest.mark.parametrize(
    ("counts", "expected"), [([6, 3, 2], 1), ([4, 36, 9], 2), ([5, 5, 5], 0), ([7], None), ([], None)]
)
def test_counts_that_follow_the_law_give_its_exponent(counts, expected):
    assert zipf_coefficient(counts) == pytest.approx(expected)


@pytest.mark.parametrize("exponent", [0.7, 1.0, 1.6])
def test_the_fit_recovers_the_exponent_of_a_sample(exponent):
    weights = np.arange(1, 501) ** -exponent
    counts = np.random.default_rng(0).multinomial(200_000, weights / weights.sum())
    assert zipf_coefficient(counts[counts > 0].tolist()) == pytest.approx(exponent, abs=0.01)
