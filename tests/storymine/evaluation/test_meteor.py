import shutil
from contextlib import closing
from importlib.metadata import distribution

import pytest

from storymine.errors import InputError
from storymine.evaluation.meteor import Meteor


def test_works_in_a_path_with_spaces_under_a_decimal_comma_locale(tmp_path, monkeypatch):
    folder = tmp_path / "my tools"
    shutil.copytree(distribution("pycocoevalcap").locate_file("pycocoevalcap/meteor"), folder)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE -Duser.language.format=de")
    monkeypatch.setenv("LC_ALL", "C")
    with closing(Meteor(folder)) as meteor:
        same = meteor.statistics(["café", "cake"], [["café", "cake"]])
        unlike = meteor.statistics(["犬", "猫"], [["鳥", "魚"]])
        assert meteor.score([same]) == 1
        assert meteor.score([same, unlike]) == pytest.approx(0.5)


def test_a_process_that_dies_is_reported_in_its_own_words(tmp_path):
    with closing(Meteor(tmp_path)) as meteor, pytest.raises(InputError, match="jarfile"):
        meteor.statistics(["a"], [["a"]])
