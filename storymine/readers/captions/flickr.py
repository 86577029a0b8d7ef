"""What is particular to Flickr8k and Flickr30k: captions numbered as `photo.jpg#0`, and split lists."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, Reject
from storymine.readers.documents import decoded
from storymine.readers.names import without_photo_suffix
from storymine.readers.tables.records import Row

# Flickr30k's `results.csv` quotes nothing, though its captions hold quotes.
_NUMBERED_LINE = re.compile(r"(?P<file>[^|]+\.jpg)\| *(?P<number>\d+)[| ](?P<text>.*)", re.IGNORECASE)
_SPLIT_LIST = re.compile(rf"({'|'.join(SPLIT_NAMES)})images\.txt$")
_TOKEN_LINE = re.compile(
    r'(?![^#]*\.\w{3,4}"?[,;|])"?(?P<file>[^\t#]+)#(?P<number>\d+)"?(?:[\s,;|](?P<text>.*))?'
)


def numbered_rows(path: Path) -> list[Row]:
    """Return the captions of a token file (`photo.jpg#0`, a tab, a caption), or [] for any other file."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm"):
        return []
    captions, unmatched = [], []
    for number, line in enumerate(map(str.strip, decoded(path).split("\n")), 1):
        if match := _TOKEN_LINE.fullmatch(line) or _NUMBERED_LINE.fullmatch(line):
            where, name = f"{path}, line {number}", match["file"].strip()
            story_id, text = f"{without_photo_suffix(name)}#{match['number']}", match["text"] or ""
            captions.append(
                Row(where, {"photo": name, "story": story_id, "sentence": [_caption(text, where)]})
            )
        # A title or header may precede the captions, but a line that names a photo is neither.
        elif line.strip(",;") and (captions or re.search(r"\.jpe?g", line, re.IGNORECASE)):
            unmatched.append(number)
    # A caption in a table may contain "#1" too, so a file in which most lines do not match is a table.
    if len(unmatched) > len(captions):
        return []
    if unmatched:
        raise InputError(f"{path}, line {unmatched[0]}: expected `photo.jpg#0`, a tab and a caption.")
    return captions


def _caption(cell: str, where: str) -> str:
    """Remove the quotes that a spreadsheet puts around a caption.

    Flickr8k's own quotes are separate tokens.
    """
    cell = cell.strip()
    if re.fullmatch(r'"(?! )([^"]|"")*"', cell):
        return cell[1:-1].replace('""', '"')
    if "\t" in cell:
        raise InputError(f"{where} has a third column. Keep only the photo and its caption.")
    return cell


def split_lists(folder: Path) -> dict[str, str]:
    """Map each case-folded photo id to its split, from files such as `Flickr_8k.trainImages.txt`."""
    splits: dict[str, str] = {}
    for path in sorted(folder.glob("[!.]*")):
        if match := _SPLIT_LIST.search(path.name.lower()):
            split = SPLIT_NAMES[match[1]]
            for name in filter(None, map(str.strip, decoded(path).split("\n"))):
                first = splits.setdefault(without_photo_suffix(name).casefold(), split)
                if first != split:
                    raise InputError(f"{path}: {name} is in the {first} list too. Keep it in one.")
    return splits


def unlisted_rejects(
    unlisted: Mapping[str, str], splits: Mapping[str, str], captioned: Iterable[str]
) -> Iterator[Reject]:
    """Reject the photos (id to name) that no split list has, and the listed ones that have no caption."""
    for photo_id, name in unlisted.items():
        # Flickr8k has captions for a `.jpg.1`, a second download that was never shipped.
        if re.search(r"\.jpg\.\d+$", name):
            yield Reject(photo_id, "caption_without_photo", f"{name} is not a photo's name")
        else:
            yield Reject(photo_id, "no_split", f"{name} is in no split list")
    for photo_id in sorted(splits.keys() - map(str.casefold, captioned)):
        yield Reject(photo_id, "no_caption", f"it is in the {splits[photo_id]} list only")
