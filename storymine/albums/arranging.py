"""From a folder or a list of photos to an `Album`: ordered, cut into chapters and picked from."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from storymine.albums import chapters, picking
from storymine.albums.album import Album, LeftOut, Photo, PhotoError, require_count
from storymine.albums.bursts import sharpest_alike
from storymine.albums.folders import read_folder
from storymine.albums.previews import Preview, of_each, preview
from storymine.albums.shots import Shot
from storymine.albums.times import moment_of, on_one_clock
from storymine.counts import counted
from storymine.schemas import MAX_PHOTOS

Embed = Callable[[Sequence[Photo]], np.ndarray | None]
"""Gives a network's vectors for some photos, or None if the model has no such network."""
_PER_CHAPTER, _MOST_EMBEDDED, _LISTED_PER_CHAPTER = 5, 400, 16
_COLOUR_WEIGHT = 0.4


def folder_album(folder: Path, pick: int | None, embed: Embed) -> Album:
    shots, left_out, notes = read_folder(folder)
    return _Arranging(shots, pick, embed, left_out, notes).album()


def listed_album(photos: Sequence[Photo], pick: int | None, embed: Embed, arrange: bool = False) -> Album:
    """All the photos in their order, unless some are to be picked, or all arranged as a folder's are."""
    require_count(len(photos))
    if not arrange and min(pick or len(photos), len(photos)) == len(photos):
        return Album(_short_enough(photos), "given")
    shots = [Shot(photo, moment_of(photo, {})) for photo in photos]
    return _Arranging(shots, pick, embed).album(keeps_order=not arrange)


@dataclass
class _Arranging:
    shots: Sequence[Shot]
    pick: int | None
    embed: Embed
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def album(self, keeps_order: bool = False) -> Album:
        self._previews = self._readable()
        shots = [shot for shot in self.shots if shot.photo in self._previews]
        photos, self._order, self._keeps_order = [shot.photo for shot in shots], "given", keeps_order
        self._times = _filled(photos, times := on_one_clock([shot.moment for shot in shots]))
        if not keeps_order:
            photos = self._ordered(photos, times.count(None))
        if self.pick is None and len(photos) <= MAX_PHOTOS:
            told = [photos]
        else:
            told = self._picked(photos) if (self.pick or 0) < len(photos) else _short_enough(photos)
        counts = Counter(each.reason.replace("_", " ") for each in self.left_out)
        listed = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        return Album(told, self._order, self.left_out, self.notes + [f"Left out: {listed}."] * bool(listed))

    def _readable(self) -> dict[Photo, Preview]:
        photos, previews = [shot.photo for shot in self.shots], {}
        for photo, found in zip(photos, of_each(preview, photos), strict=True):
            if isinstance(found, PhotoError):
                self.left_out.append(LeftOut(photo.name, "unreadable", found.args[1]))
            else:
                previews[photo] = found
        if not previews:
            raise PhotoError(self.left_out[-1].path, self.left_out[-1].detail)
        return previews

    def _ordered(self, photos: list[Photo], undated: int) -> list[Photo]:
        lacking = (
            f"{undated:,} of {counted(len(photos), 'photo')} {'has' if undated == 1 else 'have'} no time"
        )
        if not self._times:
            self._order = "file name" if isinstance(photos[0].source, Path) else "given"
            self.notes.insert(
                0, f"Ordered {'as' if self._order == 'given' else 'by'} {self._order}: {lacking}."
            )
            return photos
        self._order = "time taken"
        placed = f" {lacking}, and went beside the nearest by name." if undated else ""
        self.notes.insert(0, f"Ordered by the time taken.{placed}")
        return sorted(photos, key=self._times.__getitem__)

    def _picked(self, photos: list[Photo]) -> list[list[Photo]]:
        """Collapse bursts, cut chapters, and pick from each. `pick` photos of up to 32 make one story."""
        best = sharpest_alike([self._previews[photo] for photo in photos])
        distinct = [photo for place, photo in enumerate(photos) if best[place] == place]
        for photo, kept in zip(photos, (photos[place] for place in best), strict=True):
            if photo is not kept:
                self.left_out.append(
                    LeftOut(photo.name, "near_duplicate", f"nearly the same as {Path(kept.name).name}")
                )
        groups = self._chapters(distinct) if len(photos) > MAX_PHOTOS else [distinct]
        counts = (
            picking.shares(list(map(len, groups)), self.pick) if self.pick else [_PER_CHAPTER] * len(groups)
        )
        told = [
            chosen for group, count in zip(groups, counts, strict=True) if (chosen := self._few(group, count))
        ]
        everything = [photo for chapter in told for photo in chapter]
        self.notes.append(f"Picked {len(everything):,} of {len(photos):,} photos.")
        if self.pick and len(everything) <= MAX_PHOTOS:
            return [everything]
        return [part for chapter in told for part in _short_enough(chapter)]

    def _few(self, photos: list[Photo], count: int) -> list[Photo]:
        previews = [self._previews[photo] for photo in photos]
        reasons = [
            ("blank", "it shows nothing")
            if each.is_blank
            else ("blurred", "it is blurred")
            if is_blurred
            else None
            for each, is_blurred in zip(previews, picking.is_blurred(previews), strict=True)
        ]
        # A number that the user asked for is filled up with poor photos, and a chapter's own is not.
        picked = set(picking.pick(previews, count if self.pick else max(1, min(count, reasons.count(None)))))
        for place, photo in enumerate(photos):
            if place not in picked:
                reason = reasons[place] or ("not_picked", "others were sharper or more varied")
                self.left_out.append(LeftOut(photo.name, *reason))
        return [photos[place] for place in sorted(picked)]

    def _chapters(self, photos: list[Photo]) -> list[list[Photo]]:
        # Scans, and exports that were all stamped at once, have times that say nothing.
        if self._times and np.ptp(times := [self._times[photo] for photo in photos]) > len(photos):
            return [
                photos[x.start : x.stop] for x in chapters.cut(len(photos), chapters.starts_by_time(times))
            ]
        step = math.ceil(len(photos) / _MOST_EMBEDDED)
        vectors = self._content(photos[::step])
        if step == 1 and not self._keeps_order and (order := chapters.order_by_content(vectors)):
            photos, vectors, self._order = [photos[place] for place in order], vectors[order], "content"
            self.notes[0] = "Ordered by content: neither the photos' times nor their names give an order."
        starts = [step * place for place in chapters.starts_by_content(vectors)]
        return [photos[x.start : x.stop] for x in chapters.cut(len(photos), starts)]

    def _content(self, photos: Sequence[Photo]) -> np.ndarray:
        parts = [_COLOUR_WEIGHT * _directions(np.stack([self._previews[photo].colours for photo in photos]))]
        return np.hstack(parts if (vectors := self.embed(photos)) is None else [*parts, _directions(vectors)])


def _filled(photos: Sequence[Photo], times: Sequence[float | None]) -> dict[Photo, float]:
    """Give each undated photo the time of the dated one before it. Empty unless at least half have a time."""
    known = [time for time in times if time is not None]
    if 2 * len(known) < len(times):
        return {}
    filled, last = {}, known[0]
    for photo, time in zip(photos, times, strict=True):
        filled[photo] = last = last if time is None else time
    return filled


def _directions(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0, dtype=np.float64)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)


def _short_enough(photos: Sequence[Photo]) -> list[list[Photo]]:
    """One chapter if a writer can take it, and else equal ones of about 16 photos."""
    parts = 1 if len(photos) <= MAX_PHOTOS else math.ceil(len(photos) / _LISTED_PER_CHAPTER)
    return [[photos[place] for place in part] for part in np.array_split(range(len(photos)), parts)]
