import shutil
from contextlib import closing
from importlib.metadata import distribution
from random import Random

import numpy as np
import pytest

from storymine.errors import InputError
from storymine.evaluation.metrics.meteor import Meteor, scores


def score(sums):
    return scores(sums, np.ones(len(sums)))["meteor"]


def test_works_in_a_path_with_spaces_under_a_decimal_comma_locale(tmp_path, monkeypatch):
    folder = tmp_path / "my tools"
    shutil.copytree(distribution("pycocoevalcap").locate_file("pycocoevalcap/meteor"), folder)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE -Duser.language.format=de")
    monkeypatch.setenv("LC_ALL", "C")
    with closing(Meteor(folder)) as meteor:
        same = meteor.statistics(["café", "cake"], [["café", "cake"]])
        unlike = meteor.statistics(["犬", "猫"], [["鳥", "魚"]])
        assert score(np.array([same, np.add(same, unlike)])) == pytest.approx([1, 0.5])

        # The same process, as it takes seconds to start: our formula against the jar's own.
        random, words = (
            Random(0),
            [
                "the",
                "a",
                "dog",
                "dogs",
                "hound",
                "ran",
                "runs",
                "running",
                "quickly",
                "fast",
                "to",
                "home",
                "house",
                ".",
            ],
        )
        for size in (1, 1, 1, 2, 5, 40):
            texts = [[random.choices(words, k=random.randrange(5)) for _ in range(3)] for _ in range(size)]
            texts += [[words, words]] * (size == 5)
            ours = np.sum([meteor.statistics(first, rest) for first, *rest in texts], axis=0)
            counts = [meteor._request(["SCORE", *map(" ".join, [*rest, first])]) for first, *rest in texts]
            meteor._request(["EVAL", *counts])
            theirs = [meteor._stdout.readline() for _ in counts][-1]
            assert score(ours[None]) == pytest.approx([float(theirs)], abs=1e-12)


def test_a_process_that_dies_is_reported_in_its_own_words(tmp_path):
    with closing(Meteor(tmp_path)) as meteor, pytest.raises(InputError, match="jarfile"):
        meteor.statistics(["a"], [["a"]])
