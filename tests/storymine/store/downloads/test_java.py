import pytest

from storymine.errors import InputError
from storymine.store.downloads.java import java_version, require_java


def test_the_installed_java_is_accepted():
    require_java()
    assert java_version() >= 17


def test_java_home_wins_over_the_path_as_it_does_for_spark(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="JAVA_HOME is"):
        require_java()


def test_no_java_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt install"):
        require_java()
