import json
import shutil
from pathlib import Path

import pytest

from storymine.albums.arranging import folder_album
from storymine.albums.folders import album_folders
from storymine.errors import InputError
from storymine.ingest.photos import check_folder
from tests.albums import save, scene

CASES = Path(__file__).parents[2] / "cases"


def read(folder):
    album = folder_album(folder, None, lambda photos: None)
    return [Path(photo.name).name for chapter in album.chapters for photo in chapter], album


@pytest.mark.parametrize(
    ("case", "names", "twins"),
    [
        ("iphone-twins", "IMG_9998.JPG IMG_E9999.HEIC IMG_0001.HEIC", 2),
        ("time-zones", "b.jpg d.jpg a.jpg c.jpg", 0),
        (
            "takeout-order",
            "PXL_20230610_090000000.jpg IMG-20230610-WA0003.jpg "
            "PXL_20230610_150000000-edited.jpg DSC_0042.JPG",
            1,
        ),
    ],
)
def test_a_phones_folder_gives_each_shot_once_in_the_order_taken(case, names, twins):
    found, album = read(CASES / case / "album")
    assert (found, [each.reason for each in album.left_out]) == (names.split(), ["same_shot"] * twins)


@pytest.mark.parametrize(
    ("case", "reasons"),
    [("iphone-twins/pairs", ["same_shot"] * 3), ("nas-thumbnails/library", ["thumbnail_folder"])],
)
def test_ingest_takes_the_same_shots(tmp_path, case, reasons):
    photos, rejects = check_folder(CASES / case, {}, tmp_path)
    assert (len(photos), [each.reason for each in rejects.values()]) == (3, reasons)


@pytest.mark.parametrize(
    "edit", ["a-edited.jpg", "a-Edit.tif", "A-bearbeitet.JPG", "a (edited).png", "a~2.jpg"]
)
def test_an_edit_without_a_time_replaces_its_original_and_takes_its_place(tmp_path, edit):
    (
        save(tmp_path / "a.jpg", minutes=5),
        save(tmp_path / "b.jpg", minutes=1),
        save(tmp_path / "c.jpg", minutes=9),
    )
    scene(1).save(tmp_path / edit)
    (tmp_path / "a.CR3").write_bytes(b"\0\0\0\x18ftypcrx ")
    assert read(tmp_path)[0] == ["b.jpg", edit, "c.jpg"]


def test_like_names_are_one_shot_only_if_times_pixels_or_bytes_agree(tmp_path):
    save(tmp_path / "1.jpg", minutes=1), save(tmp_path / "1.heic", minutes=90)
    save(tmp_path / "2.jpg", scene(1)), save(tmp_path / "2.png", scene(2))
    save(tmp_path / "3.jpg", scene(3)), save(tmp_path / "3.png", scene(3).reduce(2))
    (
        shutil.copy(save(tmp_path / "4.jpg", scene(4)), tmp_path / "4 copy.jpg"),
        save(tmp_path / "4 (2).jpg", scene(5)),
    )
    names, album = read(tmp_path)
    assert [Path(each.path).name for each in album.left_out] == ["4 copy.jpg", "3.png"] and len(names) == 7
    assert len(check_folder(tmp_path, {}, tmp_path / "none")[0]) == 7


def test_a_damaged_file_gives_way_to_its_twin_or_is_left_out_with_its_cause(tmp_path):
    save(tmp_path / "a.heic", minutes=1)
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_bytes(save(tmp_path / name, minutes=1).read_bytes()[:2000])
    names, album = read(tmp_path)
    assert names == ["a.heic"] and [each.reason for each in album.left_out] == ["same_shot", "unreadable"]


def test_any_date_tag_serves_and_a_camera_without_a_zone_takes_the_phones(tmp_path):
    save(
        tmp_path / "a.jpg",
        DateTimeOriginal="2024:05:02 12:00:00",
        OffsetTimeOriginal="+09:00",
        SubsecTimeOriginal="5",
    )
    save(tmp_path / "b.HIF", DateTimeOriginal="2024:05:02 12:00:00", SubsecTimeOriginal="25")
    save(tmp_path / "c.png", DateTimeDigitized="2024-05-02 11:00:00", DateTimeOriginal="0000:00:00 00:00:00")
    save(tmp_path / "d.jpg", DateTime="2024:05:01 21:00:00", OffsetTime="-04:00")
    save(tmp_path / "e 2024-05-02 at 11.30.00.png")
    assert [name[0] for name in read(tmp_path)[0]] == list("dceba")


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("z.jpg", "z.jpg.json"),
        ("z-edited.jpg", "z.jpg.supplemental-metadata.json"),
        ("z(1).jpg", "z.jpg.supplemental-metadata(1).json"),
        (f"{'z' * 36}.jpg", f"{'z' * 36}.jpg.suppl.json"),
        (f"{'z' * 60}.jpg", f"{'z' * 46}.json"),
    ],
)
def test_a_takeout_sidecar_is_found_under_each_of_its_names(tmp_path, name, sidecar):
    save(tmp_path / "a.jpg", minutes=0), save(tmp_path / name)
    (tmp_path / sidecar).write_text(json.dumps({"photoTakenTime": {"timestamp": "1000000000"}}))
    assert read(tmp_path)[0] == [name, "a.jpg"]


def test_an_undated_photo_follows_its_neighbour_by_name(tmp_path):
    for name, minutes in {"1": 50, "2": None, "3": 10, "4": 60}.items():
        save(tmp_path / f"{name}.jpg", minutes=minutes)
    names, album = read(tmp_path)
    assert (names, album.order) == (["3.jpg", "1.jpg", "2.jpg", "4.jpg"], "time taken")


def test_with_few_times_the_natural_name_decides_and_a_note_counts_what_is_passed_over(tmp_path):
    names = ["Día 2.JPG", "dia 10.webp", "Eve.tif"]
    for name, minutes in zip(names, [None, 5, None], strict=True):
        save(tmp_path / name, minutes=minutes)
    junk = [".DS_Store", "Thumbs.db", "._Eve.tif", "clip.MOV"]
    for name in junk:
        (tmp_path / name).write_bytes(b"junk")
    (tmp_path / "more.jpg").mkdir()
    found, album = read(tmp_path)
    assert (found, album.order) == (names, "file name")
    assert "2 of 3 photos" in album.notes[0]
    assert album.notes[1].endswith("not photos: 1 .mov file, 1 folder, 1 .db file.")


def test_too_many_photos_are_refused_without_opening_one(tmp_path):
    for number in range(5001):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(InputError, match="5,001 photos, and the limit is 5,000"):
        read(tmp_path)


def test_albums_are_found_under_folders_that_hold_no_photos(tmp_path):
    for name in ("2024/may/1.jpg", "2024/may/extra/1.jpg", "2024/@eaDir/1.jpg", "old/1.jpg", ".trash/1.jpg"):
        save(tmp_path / name)
    (tmp_path / "2024" / "loop").symlink_to(tmp_path)
    may = tmp_path / "2024" / "may"
    assert list(album_folders(tmp_path)) == [may, may / "extra", tmp_path / "old"]
    assert list(album_folders(may)) == [may]


@pytest.mark.parametrize(
    ("other", "kept"),
    [
        ("IMG_0001(1).jpg", "IMG_0001-edited(1).jpg"),
        ("IMG_0001 (1).JPG", "IMG_E0001 (1).JPG"),
        ("ABCD1234.JPG", "ABCDE1234.JPG"),
        ("DSC_1.jpg", "DSC_1-Enhanced-NR-Edit.jpg"),
        ("P.LONG_EXPOSURE-02.ORIGINAL.jpg", "P.LONG_EXPOSURE-01.COVER.jpg"),
        ("a (2).jpg", "a (1).jpg"),
        ("Copy of a.jpg", "a.jpg"),
    ],
)
def test_twins_are_one_shot(tmp_path, other, kept):
    save(tmp_path / other, scene(1), minutes=1), save(tmp_path / kept, scene(1), minutes=1)
    assert read(tmp_path)[0] == [kept]


@pytest.mark.parametrize("names", [("IMG_0001.HEIC", "IMG_0001.PNG"), ("HOLIDA~1.JPG", "HOLIDA~2.JPG")])
def test_different_pictures_with_like_names_are_both_kept(tmp_path, names):
    save(tmp_path / names[0], scene(1), minutes=1), save(tmp_path / names[1], scene(2))
    assert read(tmp_path)[0] == list(names)


def test_a_name_may_give_the_time_by_a_twelve_hour_clock(tmp_path):
    times = ["12.05.00 AM", "9.15.00 AM", "11.30.00 AM", "12.10.00 PM", "3.04.00\u202fPM", "10.20.00 PM"]
    names = [save(tmp_path / f"Image 2023-06-10 at {time}.jpeg").name for time in times]
    assert read(tmp_path)[0] == names
