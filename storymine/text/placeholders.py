"""VIST's placeholders for names, such as `[male]`, and the words that replace them in a finished story."""

import re
from collections.abc import Iterable, Mapping, Sequence

from storymine.errors import InputError

KINDS = {f"[{kind}]": kind for kind in ("male", "female", "location", "organization")}
BARE = {"location": "[location]", "organization": "[organization]"}
"""VIST writes these two placeholders without brackets. In any other text they are ordinary words."""
PERSON = re.compile(r"\[(?:male|female)\]")
"""Matches the placeholders for people. Text that has one follows VIST's convention."""
NOUNS = {"male": "person", "female": "person", "location": "place", "organization": "group"}
SOMEONE = "someone"

_DETERMINER = "(?:an?|the|this|that|my|our|your|his|her|their|its|'s|another|each|every)"
_NO_ADJECTIVE = r"(?:at|[io]n|of|to|from|for|with|by|near|into|through|around|about|over|and|or|\w*(?:s|ed))"
# Matches text that ends in a noun's determiner: "the" or "the big", but not "the trip to".
_HAS_DETERMINER = re.compile(rf"(?:^| ){_DETERMINER}(?: (?!{_NO_ADJECTIVE}$)\w+)?$")
_ARTICLE = re.compile(rf"(?:^| ){_DETERMINER}$")
_COMPANION = re.compile(
    r"(?:friend|brother|sister|\bson|daughter|uncle|aunt|cousin|husband|wife|grandma|grandpa|nephew|niece"
    r"|buddy|baby|\bdog|\bcat|\bmom|\bdad|mother|father)$"
)


def bracketed(tokens: Iterable[str]) -> list[str]:
    """Put VIST's bare `location` and `organization` in brackets, like the other placeholders."""
    return [BARE.get(token, token) for token in tokens]


def unbracketed(token: str) -> str:
    """Return a token as VIST writes it: `[location]` and `[organization]` lose their brackets."""
    return KINDS[token] if token in BARE.values() else token


def for_spacy(token: str) -> str:
    """Replace a placeholder with an ordinary word that keeps the sentence's grammar."""
    return PERSON.sub(SOMEONE, unbracketed(token))


def checked_names(names: Mapping[str, str]) -> dict[str, str]:
    """Normalise and validate the user's name for each kind of placeholder."""
    checked = {kind.strip(" []").lower(): " ".join(name.split()) for kind, name in names.items()}
    for kind, name in checked.items():
        if kind not in NOUNS or not name:
            raise InputError(f"A name needs a kind ({', '.join(NOUNS)}) and some text, as in male=Tom.")
    return checked


def without_placeholders(tokens: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """Return the text of each token. A placeholder becomes the user's name for it, a neutral word, or ""."""
    words: list[str] = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        kind, before = KINDS.get(token), " ".join(filter(None, words))
        if kind is None:
            word = token
        elif KINDS.get(previous) == kind:  # a name of several words
            word = ""
        elif kind in names:
            word = names[kind]
            if previous in ("a", "an") or (previous == "the" and kind != "organization"):
                words[-1] = ""
        elif kind in ("male", "female"):
            word = "" if _COMPANION.search(before) else NOUNS[kind] if _ARTICLE.search(before) else SOMEONE
        else:
            word = NOUNS[kind] if _HAS_DETERMINER.search(before) else f"the {NOUNS[kind]}"
        if kind and previous == "an" and words[-1]:
            words[-1] = "a"
        words.append(word)
    return words
