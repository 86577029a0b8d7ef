"""What cameras, phones and photo managers do to the name of a shot's file."""

import re
import unicodedata
from pathlib import Path

from storymine.readers.names import without_photo_suffix

_RAW = re.compile(
    r"\.(3fr|arw|cr[23w]|dng|erf|iiq|mrw|n[er][fw]|orf|pef|ra[fw]|rw[2l]|sr[2fw]|x3f)$", re.IGNORECASE
)
# The "(1)" that tells two files of one name apart comes after every other mark.
_END = r"(?=( ?\(\d+\))?$)"
# What Google Photos in its main languages, Lightroom, Android and editors add to the name of an edit.
_EDITED = re.compile(
    r"([-_ ]\(?(edit(ed|ado|ada|at)?|bearbeitet|modifié|modificato|bewerkt|redigerad|redigert"
    r"|edytowane|muokattu|編集済み"
    rf"|enhanced(-nr)?|effects|cropped)\)?(-\d)?|~\d)+{_END}"
)
# An iPhone calls the edit of IMG_0001 or ABCD0001 IMG_E0001 or ABCDE0001.
_IPHONE_EDIT = re.compile(rf"^(img_|(?!imag)[a-z]{{4}})e(?=\d{{4}}{_END})")
_PIXEL_PART = re.compile(
    rf"\.(raw-\d\d\.\w+(\.\w+)?|\w+-\d\d\.(original|cover)|portrait(-\d\d)?(\.original|\.cover)?|mp|night){_END}"
)
_COPY = re.compile(r"^copy (\(\d+\) )?of |( ?\(\d+\)| (- )?copy( ?\(?\d+\)?)?| \d)$")


def is_raw(name: str) -> bool:
    return _RAW.search(name) is not None


def is_edit(path: Path) -> bool:
    return bool(_EDITED.search(stem := _stem(path)) or _IPHONE_EDIT.search(stem))


def is_phone_export(one: Path, other: Path) -> bool:
    suffixes = {one.suffix.lower(), other.suffix.lower()}
    return bool(suffixes & {".heic", ".heif", ".hif"} and suffixes & {".jpg", ".jpeg"})


def unedited(stem: str) -> str:
    """The stem of an edit's original. Both are in lower case."""
    return _IPHONE_EDIT.sub(r"\1", _EDITED.sub("", stem))


def shot_name(path: Path) -> str:
    """The name that a shot's files have in common."""
    return _PIXEL_PART.sub("", unedited(_stem(path)))


def copied_name(path: Path) -> str:
    """The name that a file and its copies have in common."""
    return _COPY.sub("", _stem(path)) + path.suffix.lower()


def _stem(path: Path) -> str:
    """A converter may keep the old suffix, as in `a.heic.jpg`."""
    stem = _RAW.sub("", without_photo_suffix(path.name))
    return unicodedata.normalize("NFC", _RAW.sub("", without_photo_suffix(stem))).casefold()
