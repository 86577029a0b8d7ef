"""The sentences of a story."""

import re
from itertools import pairwise

from storymine.text.tokens import normalise

# Closing marks stay with the sentence that they close.
_SENTENCE = re.compile(r"(?=\S).*?(?:(?<!\S)[.!?](?: (?:[.!?)]|'')(?!\S))*(?!\S)|$)")
_PROSE_BREAK = re.compile(r"""(?<=[.!?…])["”’')]*\s+(?=["“‘'(]*(\w))""")
_TITLE = re.compile(r"\b(Mr|Mrs|Ms|Dr|St|Jr|Sr|Mt|Ft|Prof|vs|[A-HJ-Z])\.$")


def split_sentences(text: str) -> list[str]:
    """Split tokenised text after each token that is a full stop, question mark or exclamation mark."""
    return _SENTENCE.findall(" ".join(text.split()))


def split_prose(text: str) -> list[str]:
    """Split prose where a capital follows a sentence's end. Text without capitals is split at every end."""
    if text == text.lower():
        return split_sentences(normalise(text))
    cuts = [
        found.end()
        for found in _PROSE_BREAK.finditer(text)
        if not found[1].islower() and not _TITLE.search(text[max(0, found.start() - 6) : found.start()])
    ]
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]
