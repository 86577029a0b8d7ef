"""The tokens with which a decoder marks the start and the end of a text, and pads it."""

import re
from collections.abc import Sequence

_NAME = r"(?:[bse]os|start|end|stop|go|pad|cls|sep|eot|(?:start|begin|end)_?of_?[a-z]+)"
# A tokeniser may have set the brackets apart.
_MARKERS = re.compile(
    rf"""(?:
        <\ ?/?\ ?(?:s|{_NAME})\ ?>
      | <\ ?\|\ ?(?:{_NAME}|im_start|im_end|eot_id)\ ?\|\ ?>
      | \[\ ?{_NAME}\ ?\]
      | \b_{{1,2}}{_NAME}_{{0,2}}\b
      | \b(?:(?:start|end)_?(?:seq|token)|[se]ostok)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_PAIR = re.compile(r"\s*(?:start\s.*\send|[bs]os\s.*\seos)\s*", re.IGNORECASE | re.DOTALL)
_BARE = re.compile(r"^\s*(?:start|[bs]os)\s|\s(?:end|eos)\s*$", re.IGNORECASE)


def without_markers(text: str) -> str:
    """A text that has no marker keeps its spacing. `<unk>` stands for a word, so it stays."""
    stripped, count = _MARKERS.subn(" ", text)
    return " ".join(stripped.split()) if count else text


def all_without_markers(texts: Sequence[str]) -> list[str]:
    """Ordinary words such as `start` and `end` are markers too, where they enclose most of the texts."""
    if 2 * sum(_BARE_PAIR.fullmatch(text) is not None for text in texts) > max(len(texts), 2):
        texts = [_BARE.sub("", text).strip() for text in texts]
    return list(map(without_markers, texts))
