"""What the language model is told about an album: its occasion, and a few words for each photo."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from storymine.store.arrays.matrices import Columns, to_matrix
from storymine.text.plain_words import is_plain, root
from storymine.vision.seen.scoring import Seeing, load_scorer
from storymine.vision.seen.vocabulary import Entry

_GRAPH_KINDS = ("people", "actions")
_MOST_IMPLIED = 1


class Notes(NamedTuple):
    occasion: str | None
    photos: list[list[str]]
    pictures: dict[int, str]
    """For the place of each photo that is no scene, what it is instead, such as "a screenshot"."""

    @classmethod
    def of(cls, photos: Columns, seeing: Seeing, graphs: bool, sentences: Sequence[str] = ()) -> "Notes":
        """`graphs` keeps the words for who is there and what they do.

        A story without photos has no vectors. Its occasion is the first that its `sentences` name.
        """
        entries = seeing.vocabulary.entries
        seen = [[row["antecedent"][0] for row in rows] for rows in photos["concepts"].to_pylist()]
        implied = photos["implied"].to_pylist() if "implied" in photos else [[] for _ in seen]
        if (vectors := photo_vectors(photos)) is None:
            named = (x for sentence in sentences for x in seeing.vocabulary.named(sentence))
            occasion = next((x for x in named if entries[x].kind == "occasions"), None)
        else:
            scorer = load_scorer(seeing)
            album = scorer.scores(vectors)
            occasion = scorer.occasion(album)
            for place, own in enumerate(album):
                seen[place] = [x for x in seen[place] if scorer.fits(x, own, album)]
                doubted = {
                    row["word"]
                    for row in implied[place]
                    for _, x in scorer.doubts(row["word"], own, album)
                    if x
                }
                implied[place] = [row for row in implied[place] if row["word"] not in doubted]
        words = []
        for numbers, rows in zip(seen, implied, strict=True):
            shown = [entries[x].phrase for x in numbers if graphs or entries[x].kind not in _GRAPH_KINDS]
            said = [entries[x] for x in (*numbers, occasion) if x is not None]
            fired = (row["word"] for row in rows if set(row["antecedent"]) <= set(numbers))
            words.append([*shown, *_new_words(fired, said)[:_MOST_IMPLIED]])
        pictures = {
            n: entries[x].phrase for n, each in enumerate(seen) for x in each if entries[x].kind == "pictures"
        }
        return cls(None if occasion is None else entries[occasion].phrase, words, pictures)


def _new_words(words: Iterable[str], said: Sequence[Entry]) -> list[str]:
    """Those of the rules' words that add something concrete to the entries in the notes."""
    known = {root(word) for each in said for form in (each.phrase, *each.synonyms) for word in form.split()}
    return [word for word in words if not is_plain(word) and root(word) not in known]


def photo_vectors(photos: Columns) -> np.ndarray | None:
    """The photos' embeddings, or None for a story without photos."""
    return None if photos["vector"].null_count else to_matrix(photos["vector"])
