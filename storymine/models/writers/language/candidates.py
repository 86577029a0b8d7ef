"""From a language model's continuations to whole sentences, and their flaws of style."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from storymine.models.writers.language.completion import Continuation
from storymine.models.writers.language.prompt import plain

_PER_FLAW, _PER_WORD_TOO_MANY, _MOST_WORDS, _PER_CUT = 0.5, 0.1, 13, 0.15
# An owner does not call a friend "the man".
_STRANGER = re.compile(
    r"\b(the|an?|another) (other |two |group of )?(m[ae]n|wom[ae]n|boy|girl)\b|\bthree people\b",
    re.IGNORECASE,
)
_REPEATED_WORD = re.compile(r"\b(\w{5,})\b.*\b\1\b")
# A main clause of five words or more, and then a flourish such as ", its wings beating the air."
_FLOURISH = re.compile(
    r"((?:We|I|He|She|They|It|The|Our|My|Everyone)(?: [^ ,]+){4,}), (?:\w+ing|its|their|his|her|our) [^,]+"
)


def sentences(start: str, continuations: Iterable[Continuation]) -> Iterator[tuple[str, float]]:
    """Yield whole sentences with their fluency. One with a closing flourish also comes without it."""
    for each in continuations:
        # A small model sometimes writes more notes, or a remark in brackets, where the sentence belongs.
        if start or (any(map(str.isalpha, each.text)) and not each.text.startswith("(")):
            text = _ended(plain(start + ("" if each.text[:1] in ",.'’" else " ") + each.text))
            if cut := _FLOURISH.fullmatch(text):
                yield _ended(cut[1]), each.fluency - _PER_CUT
            yield text, each.fluency


def style_penalty(text: str, story: Sequence[str]) -> float:
    """What a sentence loses for its length, for repeating itself or the `story`, and for a cold tone."""
    flaws = sum(len(_phrases(text) & _phrases(earlier)) for earlier in story)
    flaws += len(_STRANGER.findall(text)) + len(_REPEATED_WORD.findall(text))
    return _PER_FLAW * flaws + _PER_WORD_TOO_MANY * max(0, len(text.split()) - _MOST_WORDS)


def _ended(text: str) -> str:
    is_ended = text.rstrip('"”’)').endswith((".", "!", "?", "…", "。", "！", "？"))
    return text if is_ended else text.rstrip(",;:") + "."


def _phrases(text: str) -> set[tuple[str, ...]]:
    """A sentence's word triples, and its first two words."""
    words = ["", *re.findall(r"\w+", text.lower())]
    return {(*first, second[1]) for first, second in pairwise(pairwise(words))}
