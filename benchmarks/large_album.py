"""Chapters and picks on a folder that is joined from real albums, and the cost of arranging large folders.

    python benchmarks/large_album.py quality VIST FOLDER [--model starter]
    python benchmarks/large_album.py scale VIST FOLDER --photos 500 5000

VIST is a folder in the official layout, with its photos. FOLDER is made, and may be reused.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from PIL import ExifTags, Image, ImageFilter, ImageOps

from storymine import Storyteller
from storymine.albums.arranging import folder_album
from storymine.readers.vist import read_vist
from storymine.telling.narration import embedder

ALBUMS, FILES = 12, 300


def albums_of(vist: Path) -> list[list[Path]]:
    files, albums = {path.stem: path for path in vist.rglob("*.jpg")}, defaultdict(dict)
    for story in read_vist(vist).stories:
        albums[story.split, story.album_id] |= dict.fromkeys(files[name] for name in story.photo_ids)
    return [list(albums[key]) for key in sorted(albums)]


def exif_at(moment: datetime | None) -> bytes:
    exif = Image.Exif()
    if moment:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{moment:%Y:%m:%d %H:%M:%S}"}
    return exif.tobytes()


def frames(photo: Image.Image, count: int, random: Random) -> Iterator[tuple[Image.Image, bool]]:
    """Yield a burst's frames, which are shifted by up to 4%, each with whether it is blurred."""
    blurred = random.sample(range(count), random.randrange(min(count, 3)))
    for number in range(count):
        left, top = (random.uniform(0, 0.04) * side for side in photo.size)
        frame = photo.crop((left, top, left + 0.96 * photo.width, top + 0.96 * photo.height))
        radius = random.uniform(0.004, 0.012) * photo.width * (number in blurred)
        yield frame.filter(ImageFilter.GaussianBlur(radius)), number in blurred


def join(albums: list[list[Path]], folder: Path, dated: bool, seed: int) -> dict[str, tuple[int, str, bool]]:
    """Write three albums a day, and return each file's album, burst and whether it is blurred."""
    random, truth = Random(seed), {}
    chosen = random.sample(albums, ALBUMS)
    folder.mkdir(parents=True, exist_ok=True)
    for number, album in enumerate(chosen):
        moment = datetime(2024, 6, 1 + number // 3, 8 + 5 * (number % 3), random.randrange(60))
        for path in album:
            moment += timedelta(minutes=random.expovariate(1 / 8))
            count = random.randint(1, 2 * round(FILES / sum(map(len, chosen))) - 1)
            for frame, is_blurred in frames(Image.open(path).convert("RGB"), count, random):
                moment += timedelta(seconds=1)
                truth[name := f"IMG_{len(truth):04}.jpg"] = number, path.stem, is_blurred
                frame.save(folder / name, quality=88, exif=exif_at(moment if dated else None))
    return truth


def quality(arguments: argparse.Namespace) -> None:
    albums = albums_of(arguments.vist)
    embed = embedder(Storyteller.load(arguments.model)._bundle.evidence.values())
    for seed in arguments.seeds:
        for dated in (True, False):
            truth = join(
                albums, folder := arguments.folder / f"{seed}-{'dated' if dated else 'undated'}", dated, seed
            )
            chapters = [
                [truth[Path(x.name).name] for x in each]
                for each in folder_album(folder, None, embed).chapters
            ]
            told = [photo for chapter in chapters for photo in chapter]
            figures = {
                "files": len(truth),
                "chapters": len(chapters),
                "of_one_album": sum(len({photo[0] for photo in chapter}) == 1 for chapter in chapters),
                "told": len(told),
                "bursts_told_twice": sum(count > 1 for count in Counter(x[1] for x in told).values()),
                "blurred_told": sum(photo[2] for photo in told),
            }
            print(folder.name, json.dumps(figures), flush=True)


def scale(arguments: argparse.Namespace) -> None:
    """Each size is arranged in a process of its own. The files share the pixels of a few dozen."""
    random, bodies = Random(0), []
    for album in albums_of(arguments.vist):
        large = ImageOps.fit(Image.open(album[0]).convert("RGB"), (4000, 3000))
        large.save(
            sample := arguments.folder.with_suffix(".jpg"), quality=85, exif=exif_at(datetime(2000, 1, 1))
        )
        bodies.append(sample.read_bytes())
    for count in arguments.photos:
        (folder := arguments.folder / str(count)).mkdir(parents=True, exist_ok=True)
        moment = datetime(2024, 6, 1)
        for number in range(count):
            moment += timedelta(minutes=random.expovariate(1 / 3) + 300 * (random.random() < 0.02))
            stamp = f"{moment:%Y:%m:%d %H:%M:%S}".encode()
            (folder / f"IMG_{number:04}.jpg").write_bytes(
                random.choice(bodies).replace(b"2000:01:01 00:00:00", stamp, 1)
            )
        subprocess.run([sys.executable, __file__, "arrange", os.devnull, folder], check=True)


def arrange(arguments: argparse.Namespace) -> None:
    started, album = time.monotonic(), folder_album(arguments.folder, None, lambda photos: None)
    seconds = time.monotonic() - started
    # `getrusage` would report the peak of the parent process, if that was higher.
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])
    print(f"{arguments.folder.name} photos: {seconds:.1f} s, {peak >> 10} MiB, {album.notes}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["quality", "scale", "arrange"])
    parser.add_argument("vist", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--photos", type=int, nargs="+", default=[500, 5000])
    given = parser.parse_args()
    {"quality": quality, "scale": scale, "arrange": arrange}[given.task](given)
