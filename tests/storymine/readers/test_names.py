import pytest

from storymine.readers.names import files_under, match_names


@pytest.mark.parametrize(
    ("wanted", "offered", "expected"),
    [
        (["img1.jpg"], ["deep/IMG1.PNG"], {"img1.jpg": ["deep/IMG1.PNG"]}),
        (["42"], ["00042.jpg"], {"42": ["00042.jpg"]}),
        (["7", "007"], ["7.jpg"], {"7": ["7.jpg"]}),
        (["a/1.jpg", "b/1.jpg"], ["x/b/1.jpg"], {"b/1.jpg": ["x/b/1.jpg"]}),
        (["a/1.jpg", "b/1.jpg", "b/2.jpg"], ["1", "2"], {"b/2.jpg": ["2"]}),
        (["1"], ["a/1.jpg", "b/1.jpg"], {"1": ["a/1.jpg", "b/1.jpg"]}),
    ],
)
def test_names_match_loosely_but_never_another_photo_s(wanted, offered, expected):
    assert match_names({name: name for name in wanted}, offered) == expected


def test_a_link_to_a_parent_folder_is_not_followed_for_ever(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1.jpg").touch()
    (tmp_path / "a/._1.jpg").touch()
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert list(files_under(tmp_path)) == ["a/1.jpg"]
