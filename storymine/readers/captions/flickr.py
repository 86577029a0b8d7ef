"""Flickr8k's and Flickr30k's captions: the token file or Kaggle's table, and the split lists."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, Corpus, Reject
from storymine.readers.documents import as_text, open_text
from storymine.readers.names import without_photo_suffix
from storymine.readers.stories import split_of
from storymine.readers.tables.columns import CAPTIONED, Chosen
from storymine.readers.tables.flags import caption_flag
from storymine.readers.tables.overlooked_columns import check_caption_columns
from storymine.readers.tables.records import read_table
from storymine.readers.tables.spreadsheet_damage import check_unrounded

# Flickr30k's `results.csv` quotes nothing, though its captions hold quotes.
_NUMBERED_LINE = re.compile(r"(?P<file>[^|]+\.jpg)\| *(?P<number>\d+)[| ](?P<text>.*)", re.IGNORECASE)
_SPLIT_LIST = re.compile(rf"({'|'.join(SPLIT_NAMES)})images\.txt$")
_TOKEN_LINE = re.compile(r'"?(?P<file>[^\t#]+)#(?P<number>\d+)"?(?:[\s,;|](?P<text>.*))?')


class _Line(NamedTuple):
    where: str
    file: str
    number: str
    text: str
    split: str = ""
    flag: str | None = None


def add_flickr(corpus: Corpus, path: Path, columns: Chosen | None) -> None:
    splits = _split_lists(path.parent)
    unlisted = {}
    seen: Counter[str] = Counter()
    for line in (not columns and _numbered_lines(path)) or _table_lines(corpus, path, columns):
        photo_id = without_photo_suffix(line.file)
        split = splits.get(photo_id.casefold(), line.split)
        if splits and not split:
            unlisted[photo_id] = line.file
            continue
        corpus.file_names[photo_id] = line.file
        if line.flag:
            corpus.rejects.append(Reject(photo_id, "flagged_caption", f"{line.where} is marked {line.flag}"))
        else:
            story_id = f"{photo_id}#{line.number or seen[photo_id]}"
            corpus.add_caption_story(story_id, photo_id, split, line.text, line.where)
        seen[photo_id] += 1
    if not seen and not unlisted:
        raise InputError(f"{path} has no captions. Give a file with a photo and a caption on each line.")
    for photo_id, name in unlisted.items():
        # Flickr8k has captions for a `.jpg.1`, a second download that was never shipped.
        if re.search(r"\.jpg\.\d+$", name):
            corpus.rejects.append(Reject(photo_id, "caption_without_photo", f"{name} is not a photo's name"))
        else:
            corpus.rejects.append(Reject(photo_id, "no_split", f"{name} is in no split list"))
    captioned = {photo_id.casefold() for photo_id in corpus.file_names}
    for photo_id in sorted(splits.keys() - captioned):
        corpus.rejects.append(Reject(photo_id, "no_caption", f"it is in the {splits[photo_id]} list only"))


def _numbered_lines(path: Path) -> list[_Line]:
    """Return the captions of a token file (`photo.jpg#0`, a tab, a caption), or [] for any other file."""
    captions, unmatched = [], []
    with open_text(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if match := _TOKEN_LINE.fullmatch(line) or _NUMBERED_LINE.fullmatch(line):
                where = f"{path}, line {number}"
                text = _caption(match["text"] or "", where)
                captions.append(_Line(where, match["file"].strip(), match["number"], text))
            # A title or header may precede the captions, but a line that names a photo is neither.
            elif line.strip(",;") and (captions or re.search(r"\.jpe?g", line, re.IGNORECASE)):
                unmatched.append(number)
    # A caption in a table may contain "#1" too, so a file in which most lines do not match is a table.
    if len(unmatched) > len(captions):
        return []
    if unmatched:
        raise InputError(f"{path}, line {unmatched[0]}: expected `photo.jpg#0`, a tab and a caption.")
    return captions


def _table_lines(corpus: Corpus, path: Path, columns: Chosen | None) -> list[_Line]:
    table = read_table(path, CAPTIONED.choosing(columns))
    check_caption_columns(table)
    corpus.columns = table.columns
    lines = []
    for row in table.rows:
        check_unrounded(row.fields.get("photo"), row.where, "photo")
        file, text = (as_text(row.fields.get(role), row.where) for role in ("photo", "sentence"))
        lines.append(_Line(row.where, file, "", text, split_of(row), caption_flag(row.fields)))
    return lines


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


def _split_lists(folder: Path) -> dict[str, str]:
    """Map each case-folded photo id to its split, from files such as `Flickr_8k.trainImages.txt`."""
    splits: dict[str, str] = {}
    for path in sorted(folder.glob("[!.]*")):
        if match := _SPLIT_LIST.search(path.name.lower()):
            split = SPLIT_NAMES[match[1]]
            with open_text(path) as file:
                for name in filter(None, map(str.strip, file)):
                    first = splits.setdefault(without_photo_suffix(name).casefold(), split)
                    if first != split:
                        raise InputError(f"{path}: {name} is in the {first} list too. Keep it in one.")
    return splits
