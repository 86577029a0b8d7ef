"""Which words of a vocabulary a photo shows, and whether it bears out a sentence.

All scores are SigLIP's log-odds that a text is the photo's own caption. They are low even for a true word,
since a word is never the whole caption: what is plainly there scores above about −4, and what is absent
scores about −13. The thresholds were chosen for SigLIP 2's base model; docs/results.md says on what.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from storymine.errors import InputError
from storymine.hardware.device import once_per_device
from storymine.store.downloads.cache import cached
from storymine.store.lineage import fingerprint
from storymine.vision.backbone import load_backbone
from storymine.vision.extractor import Extractor
from storymine.vision.image_text import ImageText
from storymine.vision.seen.vocabulary import Kind, Mention, Vocabulary, shipped_vocabulary, stems

_LEAST = {"occasions": -6.5, "people": -7.0, "places": -5.2, "actions": -2.1, "things": -3.6}
_LEAST_FOR_ONLY_THING, _LEAST_FOR_PROP, _LEAST_IF_PLAIN = -4.7, -5.0, -6.0
# A place with a lower score is believed only if another photo of the album reaches this.
_LEAST_FOR_LONE_PLACE = -4.0
# Between these two, a word in a sentence is more and more in doubt.
_BORNE_OUT, _GUESSED = -5.5, -9.0
_SURE, _CLEAR_THING = -1.5, -2.8
_MOST_THINGS, _BELOW_BEST_THING = 3, 2.0
# The log-odds by which one entry must beat another to rule it out.
_MARGIN = 1.0
_SYNONYM_COSINE = 0.93
_TEXTS_AT_ONCE, _BLOCK = 8, 192


class Seeing(BaseModel, frozen=True):
    """All that decides which words are seen in a photo."""

    extractor: Extractor
    vocabulary: Vocabulary

    @classmethod
    def of(cls, extractor: Extractor | None, words: Sequence[str] = ()) -> "Seeing":
        """With the shipped vocabulary, and `words` as further things."""
        if extractor is None:
            raise InputError("Seen words need the network behind the vectors. Ingest them with --backbone.")
        return cls(extractor=extractor, vocabulary=shipped_vocabulary().with_things(words))


class WordScorer:
    def __init__(self, seeing: Seeing) -> None:
        self._seeing, self.vocabulary, self.entries = seeing, seeing.vocabulary, seeing.vocabulary.entries
        if not isinstance(model := load_backbone(seeing.extractor), ImageText):
            raise InputError(
                f"Seen words need an image-text model, and {model.name} is none. "
                "Set features.backbone=google/siglip2-base-patch16-224."
            )
        self.model, self._numbers = model, {x.phrase: number for number, x in enumerate(self.entries)}
        self._of_kind = {kind: np.array(self.vocabulary.numbers(kind), int) for kind in get_args(Kind)}

    @cached_property
    def embeddings(self) -> np.ndarray:
        """[entries, width]. They take about a minute on two cores, and are then kept in the cache.

        They are kept in blocks, so that a user's added words do not have all the others embedded again.
        """
        captions = [entry.caption for entry in self.entries]
        network, blocks = self._seeing.extractor.model_dump(include={"backbone", "revision"}), []
        for start in range(0, len(captions), _BLOCK):
            name = f"seen-words-{fingerprint([network, captions[start : start + _BLOCK]])}"
            blocks.append(np.load(cached(name, partial(self._embed_block, captions, start)) / "words.npy"))
        return np.concatenate(blocks)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """[photos, entries], from the photos' embeddings."""
        return self.model.logits(vectors, self.embeddings)

    def picture(self, scores: np.ndarray) -> int | None:
        """The entry for a photo that is no scene, such as a screenshot. None for a scene."""
        best = int(scores.argmax())
        return best if self.entries[best].kind == "pictures" else None

    def seen(self, scores: np.ndarray) -> list[int]:
        """The entries that one photo shows: who, doing what, where, and things. Weak ones are left out."""
        if (picture := self.picture(scores)) is not None:
            return [picture]
        people = self._people(scores)
        seen = [*people, *self._action(scores, people), *self._best("places", scores, 1)]
        seen += self._things(scores, people)
        return list(self._without_synonyms(seen))

    def occasion(self, album: np.ndarray) -> int | None:
        """The occasion of an album, from its scores [photos, entries]."""
        return next(iter(self._best("occasions", self._of_album(album), 1)), None)

    def fits(self, number: int, scores: np.ndarray, album: np.ndarray) -> bool:
        """Whether an entry that was seen in one photo is believable in its album."""
        if self.entries[number].kind == "places" and album[:, number].max() < _LEAST_FOR_LONE_PLACE:
            return False
        if (occasion := self._numbers.get(self.entries[number].only_at or "")) is None or scores[
            number
        ] > _SURE:
            return True
        overall = self._of_album(album)
        return overall[occasion] > overall[self._of_kind["occasions"]].max() - _MARGIN

    def doubts(self, sentence: str, scores: np.ndarray, album: np.ndarray) -> Iterator[tuple[Mention, float]]:
        """Yield what a sentence mentions, with the doubt that its photo shows it. From 1, it is a guess.

        A place or an occasion may be borne out by any photo of the album.
        """
        for mention in self.vocabulary.mentions(sentence):
            best = scores[mention.entries].max()
            if self.entries[mention.entries[0]].kind == "people":
                yield mention, float(scores[self._of_kind["people"]].max() - best) / _MARGIN
            else:
                wide = [x for x in mention.entries if self.entries[x].kind in ("places", "occasions")]
                best = max([best, *album[:, wide].flat])
                yield mention, doubt_of(best)

    def _embed_block(self, captions: Sequence[str], start: int, folder: Path) -> Path:
        print(f"Preparing the words to look for, once: {start / len(captions):.0%}", file=sys.stderr)
        block = captions[start : start + _BLOCK]
        parts = [
            self.model.embed(block[x : x + _TEXTS_AT_ONCE]) for x in range(0, len(block), _TEXTS_AT_ONCE)
        ]
        np.save(folder / "words.npy", np.concatenate(parts))
        return folder

    def _best(self, kind: Kind, scores: np.ndarray, count: int, least: float | None = None) -> list[int]:
        numbers = self._of_kind[kind]
        ranked = numbers[np.argsort(-scores[numbers])[:count]]
        return [int(x) for x in ranked if scores[x] > (least or _LEAST[kind])]

    def _of_album(self, album: np.ndarray) -> np.ndarray:
        """Each entry's score for all scenes together. A photo that shows it clearly counts extra."""
        scenes = album[[self.picture(scores) is None for scores in album]]
        return 0.7 * scenes.mean(0) + 0.3 * scenes.max(0) if len(scenes) else np.full(album.shape[1], -np.inf)

    def _people(self, scores: np.ndarray) -> list[int]:
        """An adult who is small or turned away looks like a child, so a child must win clearly."""
        numbers = self._of_kind["people"]
        handicaps = np.array([_MARGIN * self.entries[x].is_unlikely for x in numbers])
        best = numbers[(scores[numbers] - handicaps).argmax()]
        is_seen = scores[best] > max(_LEAST["people"], scores[numbers[0]] + _MARGIN / 2)
        return [int(best)] * bool(is_seen)

    def _action(self, scores: np.ndarray, people: Sequence[int]) -> list[int]:
        """Any photo of people scores well for many actions, so one must stand out, or else be a plain one."""
        if not (ranked := self._best("actions", scores, 3, _LEAST_IF_PLAIN)):
            return []
        first, *others = ranked
        lead = scores[first] - max(scores[others], default=-np.inf)
        is_clear = scores[first] > _SURE or (
            people and scores[first] > _LEAST["actions"] and lead > _MARGIN / 2
        )
        if is_clear and self._has_its_props(first, scores):
            return [first]
        return [x for x in ranked if people and self.entries[x].is_plain][:1]

    def _things(self, scores: np.ndarray, people: Sequence[int]) -> list[int]:
        first, *others = self._best("things", scores, _MOST_THINGS, -np.inf)
        if scores[first] < _CLEAR_THING:
            # A portrait gives about equally weak scores to many things that people wear.
            has_rival = people and any(scores[others] > scores[first] - _MARGIN)
            return [first] * bool(scores[first] > (_LEAST["things"] if has_rival else _LEAST_FOR_ONLY_THING))
        least = max(_LEAST["things"], scores[first] - _BELOW_BEST_THING)
        return [first, *(x for x in others if scores[x] > least)]

    def _has_its_props(self, number: int, scores: np.ndarray) -> bool:
        """A pose alone can look like "blowing out candles", so an action's object must be seen as well."""
        _, _, rest = self.entries[number].phrase.partition(" ")
        for mention in self.vocabulary.mentions(rest):
            things = [x for x in mention.entries if self.entries[x].kind == "things"]
            if things and scores[things].max() < _LEAST_FOR_PROP:
                return False
        return True

    def _without_synonyms(self, numbers: Sequence[int]) -> Iterator[int]:
        kept: list[int] = []
        for number in numbers:
            words = set(stems(self.entries[number].phrase))
            repeats = any(words <= set(stems(self.entries[x].phrase)) for x in kept)
            alike = [x for x in kept if self.entries[x].kind == self.entries[number].kind]
            if not repeats and not (self.embeddings[alike] @ self.embeddings[number] > _SYNONYM_COSINE).any():
                kept.append(number)
                yield number


def doubt_of(score: float) -> float:
    """0 for a word that a photo plainly shows, and 1 or more for a guess."""
    return max(0.0, float(_BORNE_OUT - score) / (_BORNE_OUT - _GUESSED))


@once_per_device
def load_scorer(seeing: Seeing) -> WordScorer:
    return WordScorer(seeing)


def seen_concepts(seeing: Seeing, vectors: np.ndarray) -> list[list[dict[str, Any]]]:
    """Each photo's rows of `schemas.CONCEPT`. The antecedent is the word's own channel.

    The score is shifted so that a word at the threshold for things has one half.
    """
    scorer = load_scorer(seeing)
    origin = {"count": 0, "antecedent_count": 0, "named_by": "the image-text model"}
    return [
        [
            {
                "word": scorer.entries[x].phrase,
                "score": float(expit(scores[x] - _LEAST["things"])),
                "antecedent": [x],
                **origin,
            }
            for x in scorer.seen(scores)
        ]
        for scores in scorer.scores(vectors)
    ]
