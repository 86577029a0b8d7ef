from itertools import combinations, groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.csgraph import connected_components

from storymine.albums import chapters
from storymine.albums.album import Photo
from storymine.albums.arranging import folder_album, listed_album
from storymine.albums.bursts import sharpest_alike
from storymine.albums.previews import look_alike, preview
from tests.albums import save, scene, trip


def no_network(photos):
    return None


def numbers(album):
    return [[int(Path(photo.name).stem) for photo in chapter] for chapter in album.chapters]


@pytest.mark.parametrize("dated", [True, False])
def test_a_large_folder_has_a_chapter_for_each_outing_and_one_sharp_frame_of_a_burst(tmp_path, dated):
    embedded = []
    album = folder_album(trip(tmp_path, dated), None, embedded.extend)
    told = numbers(album)
    assert [{number // 18 for number in chapter} for chapter in told] == [{0}, {1}, {2}]
    flat = [number for chapter in told for number in chapter]
    assert len({number // 3 for number in flat}) == len(flat) == 15 and all(number % 3 for number in flat)
    assert sorted([*flat, *(int(Path(each.path).stem) for each in album.left_out)]) == list(range(54))
    assert len(embedded) == (0 if dated else 18)


def test_a_pick_spreads_over_the_chapters_and_makes_one_story(tmp_path):
    (told,) = numbers(folder_album(trip(tmp_path), 3, no_network))
    assert [number // 18 for number in told] == [0, 1, 2]


def test_a_pick_passes_over_a_blank_and_a_blurred_photo():
    pictures = [Image.new("RGB", (320, 240)), scene(1), scene(2, blur=4), scene(3), scene(4)]
    album = listed_album([Photo.of(each, n) for n, each in enumerate(pictures)], 3, no_network)
    assert [photo.name for photo in album.chapters[0]] == ["Photo 1", "Photo 3", "Photo 4"]
    assert [each.reason for each in album.left_out] == ["blank", "blurred"]


def test_listed_photos_are_all_told_in_their_order_and_arranged_only_on_request(tmp_path):
    paths = sorted(trip(tmp_path).iterdir(), reverse=True)
    told = numbers(listed_album(list(map(Photo.of, paths)), None, no_network))
    assert [number for chapter in told for number in chapter] == list(range(53, -1, -1))
    assert max(map(len, told)) <= 32
    arranged = listed_album(list(map(Photo.of, paths)), None, no_network, arrange=True)
    assert numbers(arranged) == numbers(folder_album(tmp_path, None, no_network))


def test_undated_photos_with_meaningless_names_are_grouped_by_content(tmp_path):
    for name, number in enumerate(np.random.default_rng(0).permutation(36).tolist()):
        save(tmp_path / f"{name}_{number // 12}.jpg", scene(number, 85 * (number // 12)))
    album = folder_album(tmp_path, None, no_network)
    assert album.order == "content"
    outings = ["".join({photo.name[-5] for photo in chapter}) for chapter in album.chapters]
    assert sorted(outing for outing, _ in groupby(outings)) == list("012")


@pytest.mark.parametrize(
    ("gaps", "starts"),
    [
        ([60] * 4 + [3000] + [60] * 4, [5]),
        ([1200] * 4 + [3000] + [1200] * 4, []),
        ([60] * 8 + [90_000], []),
        ([86_400] * 30, []),
        ([10_800] * 3 + [54_000] + [10_800] * 3, [4]),
    ],
)
def test_a_gap_ends_a_chapter_if_it_stands_out_and_leaves_enough_photos(gaps, starts):
    assert chapters.starts_by_time(np.cumsum([0, *gaps])) == starts


def test_a_year_of_photos_has_no_more_chapters_than_the_limit():
    gaps = np.random.default_rng(0).choice([60, 50_000], 5000, p=[0.95, 0.05])
    assert len(chapters.starts_by_time(gaps.cumsum())) == chapters.MAX_CHAPTERS - 1


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_the_segmentation_is_the_best_of_all(seed):
    vectors = np.random.default_rng(seed).normal(size=(11, 2))

    def cost(starts):
        parts = np.split(vectors, starts)
        return sum(np.square(x - x.mean(0)).sum() + 1 if len(x) >= 3 else np.inf for x in parts)

    best = min((list(starts) for count in range(3) for starts in combinations(range(1, 11), count)), key=cost)
    assert chapters._segments(np.vstack([[0, 0], vectors.cumsum(0)]), 1) == best


def test_the_shortlist_finds_the_groups_of_comparing_every_pair():
    random = np.random.default_rng(0)
    previews = [
        preview(Photo.of(scene(n, shift=int(random.integers(15))))) for n in random.integers(12, size=40)
    ]
    best = sharpest_alike(previews)
    _, groups = connected_components(np.array([[look_alike(x, y) for x in previews] for y in previews]))
    assert len(set(groups)) == len(set(best)) == len(set(zip(groups, best, strict=True))) < 20


def test_a_slow_pan_keeps_more_than_one_frame():
    strip = Image.fromarray(np.hstack([np.asarray(scene(n)) for n in range(3)]))
    width, height = scene(0).size
    frames = [strip.crop((left, 0, left + width, height)) for left in range(0, 2 * width, width // 20)]
    best = sharpest_alike([preview(Photo.of(frame)) for frame in frames])
    assert max(abs(place - kept) for place, kept in enumerate(best)) < 20 and len(set(best)) < 20
