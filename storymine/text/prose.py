"""Detokenising stories for people to read, in the same form whichever system wrote them."""

import re
from collections.abc import Sequence
from itertools import cycle

from storymine.text.tokens import normalise

_QUOTE = re.compile(r"``|''|\"")
_NEEDLESS_SPACE = re.compile(
    r"""
      [ ](?= [.,;:!?%)\]}>”](?!\d) | (?:n't|'s|'m|'d|'re|'ve|'ll)\b )
    | (?<=s)[ ](?='(?:[ ]|$))
    | (?<=[(\[{<“$\#])[ ]
    | (?:(?<=\bgon)|(?<=\bwan))[ ](?=na\b) | (?<=\bgot)[ ](?=ta\b)
    """,
    re.VERBOSE,
)
_SENTENCE_START = re.compile(r"(^|[.!?]”? )[“(]?$")


def as_prose(text: str) -> str:
    """`"we did n't go ."` and `"We DIDN'T go."` both become `"We didn't go."`.

    Names lose their capitals, because a system that writes in lower case could not be given them.
    """
    return "".join(prose_pieces(normalise(text).split()))


def prose_pieces(tokens: Sequence[str]) -> list[str]:
    """Return each token as it appears in prose, with any space before it. An empty token stays empty."""
    marks = cycle("“”")
    words = [_QUOTE.sub(lambda _: next(marks), token) for token in tokens]
    closed = {space.start() for space in _NEEDLESS_SPACE.finditer(" ".join(filter(None, words)))}
    pieces, place, before = [], -1, ""
    for word in words:
        space = " " if word and place >= 0 and place not in closed else ""
        place += len(word) + 1 if word else 0
        if word == "i" or _SENTENCE_START.search(before + space):
            word = word[:1].upper() + word[1:]
        pieces.append(space + word)
        before = (before + space + word)[-8:]
    return pieces
