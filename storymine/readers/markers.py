"""Removing the special tokens with which a decoder marks the start and end of a text, and pads it."""

import re
from collections.abc import Sequence

_NAME = r"(?:[bse]os|start|end|pad|cls|sep|eot|(?:start|begin|end)_?of_?[a-z]+)"
# A tokeniser may have set the angle brackets apart. `_end_` and `[go]` may be prose, so those need capitals.
_MARKERS = re.compile(
    rf"""(?:
        <\ ?/?\ ?(?:s|go|stop|{_NAME})\ ?>
      | <\ ?\|\ ?(?:{_NAME}|im_start|im_end|eot_id)\ ?\|\ ?>
      | \[\ ?{_NAME}\ ?\]
      | \b__{_NAME}__\b
      | (?-i:\b_(?:[BSE]OS|START|END|GO|PAD)_?\b|\[(?:GO|STOP)\])
      | \b(?:(?:start|end)_?(?:seq|token)|[se]ostok)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_START = re.compile(r"^\s*(?:start|START|[bs]os|[BS]OS)\s")
_BARE_END = re.compile(r"(?<!\b[Tt]he)\s(?:end|END|eos|EOS)\s*$")


def without_markers(text: str) -> str:
    """Remove special tokens.

    Text without any keeps its spacing, and `<unk>` stays as it stands for a word.
    """
    stripped, count = _MARKERS.subn(" ", text)
    return " ".join(stripped.split()) if count else text


def all_without_markers(texts: Sequence[str]) -> list[str]:
    """Remove special tokens, and bare words like `start` and `end` if most texts begin or end with them."""
    for edge in (_BARE_START, _BARE_END):
        if sum(edge.search(text) is not None for text in texts) > max(2, 0.8 * len(texts)):
            texts = [edge.sub("", text) for text in texts]
    return list(map(without_markers, texts))
