import pytest
from PIL import ExifTags, Image

from storymine.albums.folders import read_folder
from storymine.errors import InputError


def save(path, taken=None, fraction=None):
    exif = Image.Exif()
    fields = {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.SubsecTimeOriginal: fraction}
    exif[ExifTags.IFD.Exif] = {tag: value for tag, value in fields.items() if value}
    Image.new("RGB", (16, 16)).save(path, exif=exif.tobytes())


def test_photos_go_by_the_time_taken_when_all_have_one(tmp_path):
    save(tmp_path / "a.jpg", "2024:05:02 09:00:00", "5")
    save(tmp_path / "b.HIF", "2024:05:02 09:00:00", "25")
    save(tmp_path / "c.png", "2024:05:01 23:59:59")
    album = read_folder(tmp_path)
    assert ([path.stem for path in album.paths], album.order) == (["c", "b", "a"], "time taken")


def test_else_by_natural_name_with_a_note_of_all_that_is_passed_over(tmp_path):
    names = ["Día 2.JPG", "dia 10.webp", "Eve.tif"]
    for name, taken in zip(
        names, ["2024:05:02 09:00:00", "2020:01:01 09:00:00", "0000:00:00 00:00:00"], strict=True
    ):
        save(tmp_path / name, taken)
    junk = [".DS_Store", "Thumbs.db", "._Eve.tif", "clip.MOV"]
    for name in junk:
        (tmp_path / name).write_bytes(b"junk")
    (tmp_path / "more.jpg").mkdir()
    album = read_folder(tmp_path)
    assert ([path.name for path in album.paths], album.order) == (names, "file name")
    assert "1 of the 3 photos" in album.notes[0]
    assert all(name in album.notes[1] for name in [*junk, "more.jpg/"])


def test_a_folder_without_photos_says_what_it_has(tmp_path):
    (tmp_path / "2024").mkdir()
    with pytest.raises(InputError, match="holds no photo, only 2024/"):
        read_folder(tmp_path)
