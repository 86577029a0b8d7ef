"""A user's required and forbidden words, as vocabulary ids."""

import difflib

from storymine.errors import InputError
from storymine.models.writers.wishes import Wishes, distinct_words, plurals
from storymine.text.placeholders import KINDS, NOUNS, SOMEONE
from storymine.text.vocabulary import Vocabulary


def required_numbers(vocabulary: Vocabulary, wishes: Wishes) -> list[int]:
    """The ids of the required words. A word of a name that the user gave becomes that name's placeholder."""
    wanted = distinct_words(wishes.required)
    # A word that is in two names goes to the name of which more words are required.
    named = [
        (len(set(words) & set(wanted)) / len(words), number, words)
        for token, kind in KINDS.items()
        if (number := vocabulary.number(token)) and (words := distinct_words([wishes.names.get(kind, "")]))
    ]
    by_name = {word: number for _, number, words in sorted(named) for word in words}
    return list(dict.fromkeys(by_name.get(word) or _number(vocabulary, word) for word in wanted))


def forbidden_numbers(vocabulary: Vocabulary, wishes: Wishes) -> frozenset[int]:
    """The forbidden words, their plurals, and the placeholders that would be shown as one of them."""
    unwanted = set(distinct_words(wishes.forbidden))
    unwanted |= plurals(unwanted).difference(distinct_words(wishes.required))
    for token, kind in KINDS.items():
        neutral = f"{NOUNS[kind]} {SOMEONE if token.endswith('male]') else 'the'}"
        if unwanted.intersection(distinct_words([wishes.names.get(kind, neutral)])):
            unwanted.add(token)
    return frozenset(filter(None, map(vocabulary.number, unwanted)))


def _number(vocabulary: Vocabulary, word: str) -> int:
    if (number := vocabulary.number(word)) is None:
        if vocabulary.number(f"[{word}]"):
            raise InputError(f"{word!r} stands for a name, and is never written. Give a name and require it.")
        near = difflib.get_close_matches(word, vocabulary.written, n=3)
        advice = f" It knows {', '.join(near)}." if near else ""
        raise InputError(
            f"This model cannot write {word!r}, which its training stories seldom or never had.{advice}"
        )
    return number
