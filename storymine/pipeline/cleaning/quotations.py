"""Finding removed ids and sentences in text that was capitalised, escaped or tokenised in another way."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable


class Quotations:
    def __init__(self, values: Iterable[str] | None) -> None:
        """`values` is None if the removed values are unknown. Every text then counts as quoting one."""
        squeezed = {"".join(_words(value)) for value in values or ()}
        self._unknown, self._any = values is None, bool(squeezed)
        # A short number identifies nobody, and would match every table of scores.
        self._values = sorted(value for value in squeezed if not re.fullmatch(r"\d{0,4}", value))

    def __bool__(self) -> bool:
        return self._unknown or self._any

    def are_in(self, text: str) -> bool:
        """Whether some consecutive words of the text spell one of the values."""
        words = _words(html.unescape(text))
        for start in range(len(words)):
            spelled = ""
            for end in range(start, len(words)):
                spelled += words[end]
                place = bisect_left(self._values, spelled)
                if place == len(self._values) or not self._values[place].startswith(spelled):
                    break
                if self._values[place] == spelled:
                    return True
        return self._unknown


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
