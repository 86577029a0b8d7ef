from storymine.telling.shelf import Shelf
from tests.albums import save


def test_only_photos_and_sidecars_make_a_story_stale_and_every_replaced_one_is_kept(tmp_path):
    album, shelf = [save(tmp_path / "trip" / "a.jpg").parent], Shelf(tmp_path / "out", [])
    shelf.keep("trip", album, {"story": "first"}, b"Told by storymine")
    (album[0] / ".DS_Store").touch()
    assert shelf.finished("trip", album)["story"] == "first"
    for name in ("a.jpg.json", "b.jpg"):
        (album[0] / name).touch()
        assert shelf.finished("trip", album) is None
        shelf.keep("trip", album, {"story": name}, b"Told by storymine")
    first, second = sorted((tmp_path / "out").glob("*.earlier-*"))
    assert "first" in first.read_text() and "a.jpg.json" in second.read_text()
