"""Tokenising sentences as VIST does: lower case, Penn Treebank tokens, single spaces."""

import re
import unicodedata
from collections.abc import Collection

_TYPOGRAPHIC_TO_ASCII = {"‘": "'", "’": "'", "“": " `` ", "”": " '' ", "…": "...", "—": "--", "–": "-"}
_INVISIBLE = "\ufeff\u200b\0"
_PLAIN = str.maketrans(_TYPOGRAPHIC_TO_ASCII | dict.fromkeys(_INVISIBLE, ""))
_OPENING_QUOTE = re.compile(r'(?<![^\s(\[{])"(?=\S)')
# A quote mark that stands alone is already a token, as in Flickr8k.
_CLOSING_QUOTE = re.compile(r'(?<=\S)"')
_MARK = re.compile(
    r"""
      \[[a-z]+\]                            # placeholders such as [male] stay whole
    | \.{3} | -- | `` | ''
    | [,:](?!\d) | (?<!\d)[,:]              # but not within 10,000 or 9:45
    | [;!?()\[\]{}<>@\#$%¿¡«»„。、！？，]
    """,
    re.VERBOSE,
)
_CLITIC = re.compile(r"(.*[^'])(n't|'s|'m|'d|'re|'ve|'ll|')")
_FUSED = {"cannot": "can not", "gonna": "gon na", "wanna": "wan na", "gotta": "got ta"}
_ABBREVIATION = re.compile(r"(mr|mrs|ms|dr|st|jr|sr|mt|ft|vs|prof|[a-z](\.[a-z])*)\.")
# A full stop after a short word, within the text, may be an abbreviation's, which tokenised text keeps.
_ATTACHED_PUNCTUATION = re.compile(r"\w[,!?](\s|$)|\w\.\s*$|\w{4}\.\s")


def normalise(text: str) -> str:
    """Tokenise `text`: `"We didn't go."` becomes `"we did n't go ."`. Tokenised text stays as it is."""
    text = unicodedata.normalize("NFC", text).lower().translate(_PLAIN)
    text = _CLOSING_QUOTE.sub(" '' ", _OPENING_QUOTE.sub(" `` ", text))
    words = _MARK.sub(r" \g<0> ", text).split()
    return " ".join(
        word if word.isalpha() and word not in _FUSED else _split(word, ends_text=place == len(words))
        for place, word in enumerate(words, 1)
    )


def are_tokenised(texts: Collection[str]) -> bool:
    """Whether most texts are in lower case with separate punctuation. Even in VIST, not all of them are."""
    raw = sum(text != text.lower() or _ATTACHED_PUNCTUATION.search(text) is not None for text in texts)
    return 2 * raw < sum(bool(text.strip()) for text in texts) or not raw


def drop_punctuation(text: str) -> str:
    """Drop the tokens that have no letter or digit."""
    return " ".join(token for token in text.split() if any(map(str.isalnum, token)))


def _split(word: str, ends_text: bool) -> str:
    """Take full stops and clitics off the end of a word."""
    endings: list[str] = []
    while any(map(str.isalnum, word)):
        if word[-1] == "." and word[-2] != "." and (ends_text or not _ABBREVIATION.fullmatch(word)):
            word, ending = word[:-1], "."
        elif clitic := _CLITIC.fullmatch(word):
            word, ending = clitic.groups()
        else:
            break
        endings.append(ending)
    return " ".join([_FUSED.get(word, word), *reversed(endings)])
