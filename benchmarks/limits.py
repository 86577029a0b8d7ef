"""Input far past each stated limit, given to the commands under a cap on memory and processor time.

Then the largest photos inside the limits, with the peak memory of ingesting each and of decoding it.

Usage: python benchmarks/limits.py
"""

import json
import resource
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyvips
from figures import timed
from PIL import Image

_BYTES, _SECONDS = 2**30, 20
_PHOTO_BYTES = 1.5e9
_DECODE = """
import sys
from storymine.vision.photos import open_photo, open_uri
with open_uri(sys.argv[1]) as file:
    open_photo(file)
"""
# A child's peak counts its parent's at the fork, so a small process starts the one that is measured.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cases(folder: Path) -> Iterator[tuple[str, list[str], str]]:
    """What is too large, the command that meets it, and words that its refusal must have."""

    def file(name: str, text: str = "", size: int = 0) -> str:
        with (folder / name).open("w") as written:
            written.write(text)
            written.truncate(size or None)
        return name

    def story(name: str, photos: list[str], sentence: str = "Look.") -> list[str]:
        row = {"photos": photos, "sentences": [sentence] * len(photos)}
        return ["ingest", f"stories:{file(f'{name}.jsonl', json.dumps(row))}"]

    def transaction(name: str, **items: list) -> list[str]:
        row = {"photo_id": "a", "channels": [1], "words": ["dog"]} | items
        return ["mine", "--transactions", file(f"{name}.jsonl", json.dumps(row))]

    Image.new("1", (20_000, 20_000)).save(folder / "wide.png")
    long, deep = "and so on " * 10**6, file("deep.json", "[" * 10**6)
    yield "400 million pixels", story("pixels", ["wide.png"]), "unreadable_photo"
    yield "A photo of 3 GiB", story("bytes", [file("heavy.jpg", size=3 << 30)]), "unreadable_photo"
    yield "100,000 photos in a story", story("photos", [f"{n}.jpg" for n in range(10**5)]), "too_many_photos"
    yield "A sentence of 10 MB", story("sentence", ["a.jpg"], long), "sentence_too_long"
    yield "The same in CSV", ["ingest", "stories:" + file("a.csv", f"photo,text\na.jpg,{long}")], "limit"
    yield "The same as text", ["ingest", f"text:{file('a.txt', long)}"], "sentence_too_long"
    yield "A million channels", transaction("channels", channels=[*range(10**6)]), "limit"
    yield "A million words", transaction("words", words=[*map(str, range(10**6))]), "limit"
    yield "JSON a million deep", ["ingest", f"captions:{deep}"], "deep"
    yield "The same as predictions", ["evaluate", deep, "--references", file("r.json", '{"1": "a"}')], "depth"
    yield "A text file of 5 GiB", ["ingest", f"stories:{file('huge.csv', size=5 << 30)}"], "limit"
    yield "The same as settings", ["run", "--config", "huge.csv"], "limit"


def large_photos(folder: Path) -> Iterator[Path]:
    """Write each in turn. All are sideways where the format can say so, since turning them takes a copy."""

    def write(
        name: str, megapixels: int, colour: list[float], kind: str = "uchar", **options: object
    ) -> Path:
        side = int((megapixels * 1e6) ** 0.5)
        space = "cmyk" if "cmyk" in name else "b-w" if len(colour) < 3 else "srgb"
        image = pyvips.Image.black(side, side).cast(kind).new_from_image(colour)
        image = image.copy(interpretation="rgb16" if kind == "ushort" else space)
        image.set_type(pyvips.GValue.gint_type, "orientation", 6)
        image.write_to_file(folder / name, **options)
        return folder / name

    rgb, rgba = [200, 30, 60], [200, 30, 60, 128]
    Image.new("1", (20_000, 12_000)).save(folder / "transparent-1-bit.png", transparency=0)
    yield folder / "transparent-1-bit.png"
    yield write("transparent.png", 250, rgba, compression=1)
    yield write("interlaced.png", 250, rgba, compression=1, interlace=True)
    yield write("unshrunk-transparent-p3.png", 52, rgba, compression=1, profile="p3")
    yield write("p3.jpg", 250, rgb, profile="p3")
    yield write("cmyk.jpg", 250, rgba, profile="cmyk")
    yield write("progressive.jpg", 250, rgb, interlace=True)
    yield write("uncompressed-16-bit.tif", 250, [50_000, 8_000, 15_000], "ushort")
    yield write("float.tif", 250, [0.8, 0.1, 0.2], "float", compression="deflate", level=1)
    yield write("unshrunk-float.tif", 52, [0.5], "float", compression="deflate", level=1)
    yield write("lossy.webp", 250, rgb, effort=0)
    yield write("lossless.webp", 250, rgba, lossless=True, effort=0)
    Image.new("P", (20_000, 12_500)).save(folder / "transparent.gif", transparency=0)
    yield folder / "transparent.gif"
    Image.new("RGB", (20_000, 12_500)).save(folder / "uncompressed.bmp")
    yield folder / "uncompressed.bmp"


def peak_bytes(*command: str | Path) -> int:
    kibibytes = subprocess.run(
        [sys.executable, "-c", _PEAK, *command], capture_output=True, check=True
    ).stdout
    return int(kibibytes) * (1 if sys.platform == "darwin" else 1024)


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_BYTES, _BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS, _SECONDS))


if __name__ == "__main__":
    storymine = Path(sys.executable).with_name("storymine")
    with TemporaryDirectory() as name:
        run = partial(subprocess.run, cwd=name, capture_output=True, text=True, preexec_fn=cap)
        for what, words, cause in cases(Path(name)):
            seconds, ended = timed(partial(run, [storymine, *words]))
            if ended.returncode not in (0, 2) or cause not in ended.stderr:
                sys.exit(f"{what} was not refused for its cause: {ended.returncode} {ended.stderr[-500:]}")
            print(f"{what}: refused in {seconds:.1f} s", flush=True)
    with TemporaryDirectory() as name, TemporaryDirectory() as workspace:
        for photo in large_photos(Path(name)):
            ingesting = peak_bytes(storymine, "ingest", f"photos:{name}", "--workspace", workspace)
            decoding = peak_bytes(sys.executable, "-c", _DECODE, photo)
            print(
                f"{photo.name}: ingest {ingesting / 1e9:.2f} GB, decoding {decoding / 1e9:.2f} GB", flush=True
            )
            if max(ingesting, decoding) > _PHOTO_BYTES:
                sys.exit(f"{photo.name} took more than {_PHOTO_BYTES / 1e9} GB.")
            photo.unlink()
