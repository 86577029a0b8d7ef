"""What the writer asks of a language model, whether that runs here or behind a URL."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

Message = dict[str, str]


class Request(NamedTuple):
    shared: Sequence[Message]
    """The start of the chat, which is the same for all albums."""
    own: Sequence[Message]
    """The rest of the chat. Its last message is the user's, about this album."""
    lines: Sequence[tuple[str, str]]
    """The settled lines of the answer, each as its opening and its sentence."""
    opening: str
    """What the next line has before its sentence, such as `3. (a lake; a canoe)` or `Title:`."""
    temperatures: Sequence[float]
    """One for each continuation that is wanted. 0 asks for the likeliest."""
    seed: int
    banned: Sequence[str] = ()
    """Words in lower case that should not be written."""
    start: str = ""
    """The sentence's first words, if they are given."""


class Continuation(NamedTuple):
    text: str
    """The rest of the line, after its opening and any given words."""
    fluency: float = 0.0
    """The mean log probability of its tokens, where that is known."""


class LanguageModel(Protocol):
    def continuations(self, request: Request) -> list[Continuation]: ...
