import pytest

from storymine.evaluation.metrics.repetition import repetition_figures


def test_shares_are_pooled_over_stories_and_never_cross_a_sentence():
    figures = repetition_figures(["a b c a b c . a b , c d !", "a b c ."], {("a", "b", "c")})
    assert figures == pytest.approx(
        {
            "distinct_1": 4 / 13,
            "distinct_2": 4 / 10,
            "distinct_3": 4 / 7,
            "distinct_4": 4 / 4,
            "repetition_within": 1 / 7,
            "repetition_between": 1 / 2,
            "copied": 1 / 3,
        }
    )


def test_one_short_sentence_and_no_training_text_leave_figures_undefined():
    figures = repetition_figures(["a b c ."], set())
    assert {key for key in figures if figures[key] is None} == {"distinct_4", "repetition_between", "copied"}
