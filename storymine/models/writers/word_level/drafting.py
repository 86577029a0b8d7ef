"""One album's story under a user's wishes, with the attention weights behind each word."""

from collections.abc import Iterator
from functools import cache
from itertools import compress

import torch

from storymine.conf.settings import Decoding
from storymine.errors import InputError
from storymine.models.batch import Batch
from storymine.models.search.guided_search import Candidate, guided_search
from storymine.models.search.story_search import StorySearch
from storymine.models.writers.protocol import Draft, Sentence, Word
from storymine.models.writers.wishes import Wishes
from storymine.models.writers.word_level.constraints import forbidden_numbers, required_numbers
from storymine.models.writers.word_level.network import StoryNetwork
from storymine.text.placeholders import without_placeholders
from storymine.text.prose import prose_pieces
from storymine.text.tokens import normalise
from storymine.text.vocabulary import NO_CONCEPT, UNKNOWN

Words = tuple[int, ...]
_MIN_BEAM = 5
_ENDS = (".", "!", "?")


class Drafting:
    """Writes a story with the same search that is used for scoring.

    A sentence that breaks one of the user's wishes is then written again by constrained beam search.
    """

    def __init__(
        self, network: StoryNetwork, batch: Batch, decoding: Decoding, max_tokens: int, wishes: Wishes
    ) -> None:
        self._network, self._batch, self._max_tokens, self._wishes = network, batch, max_tokens, wishes
        self._vocabulary = vocabulary = network.vocabulary
        required = required_numbers(vocabulary, wishes)
        self._forbidden = forbidden_numbers(vocabulary, wishes)
        if wishes.temperature is not None:
            decoding = decoding.model_copy(update={"temperature": wishes.temperature})
        self._samples = decoding.temperature > 0
        self._story = StorySearch(network, batch, decoding)
        self._searches = cache(self._guided)
        fixed = {row: self._encoded(text) for row, text in wishes.fixed.items()}
        self._sentences = list(map(tuple, self._story.stories(decoding.beam, max_tokens, wishes.seed, fixed)))
        self._required_in: list[frozenset[int]] = [frozenset()] * len(self._sentences)
        for row, words in enumerate(self._sentences):
            if row not in fixed and (self._forbidden.intersection(words) or self._is_redone(row, words)):
                self._sentences[row] = self._best(row)
        for word in sorted(required, key=lambda word: not any(word in each for each in self._sentences)):
            self._require(word)

    @torch.inference_mode()
    def draft(self) -> Draft:
        sentences = list(map(self._sentence, range(len(self._sentences))))
        return Draft(sentences, self._alternatives(), list(self._unmet_wishes()))

    def _encoded(self, text: str) -> list[int]:
        words = normalise(text).split()[: self._max_tokens]
        return [self._vocabulary.number(word) or UNKNOWN for word in words]

    def _is_redone(self, row: int, words: Words) -> bool:
        return row in self._wishes.redone and self._prose(words) == self._wishes.redone[row]

    def _text(self, row: int) -> str:
        return self._wishes.fixed.get(row) or self._prose(self._sentences[row])

    def _sentence(self, row: int) -> Sentence:
        if row in self._wishes.fixed:
            return Sentence.of(self._wishes.fixed[row])
        numbers = self._sentences[row]
        tokens = tuple(self._vocabulary.decode(numbers).split())
        guessed = self._story.support.guesses[row, list(numbers)].tolist()
        words = list(map(Word, self._pieces(numbers), self._concept_attention(row), guessed))
        objects = self._network.photo_encoder.object_attention(self._batch, row)
        return Sentence(words, tokens, tuple(dict.fromkeys(compress(tokens, guessed))), objects)

    def _concept_attention(self, row: int) -> list[dict[str, float]]:
        batch = self._batch
        weights = self._network.concept_attention(batch, self._story.padded(self._sentences), row)
        if weights is None:
            return [{} for _ in self._sentences[row]]
        visible = batch.concept_mask[row] & (batch.concepts != NO_CONCEPT)
        names = self._vocabulary.tokens(batch.concepts[visible].tolist())
        return [
            dict(sorted(zip(names, each, strict=True), key=lambda pair: -pair[1]))
            for each in weights[:, visible].tolist()
        ]

    def _pieces(self, words: Words) -> list[str]:
        """The sentence as prose, in one piece for each word."""
        pieces = prose_pieces(without_placeholders(self._vocabulary.tokens(words), self._wishes.names))
        if not "".join(pieces).rstrip("”)").endswith(_ENDS):
            pieces[-1] = pieces[-1].rstrip(",;:") + "."
        return pieces

    def _prose(self, words: Words) -> str:
        return "".join(self._pieces(words))

    def _alternatives(self) -> tuple[str, ...]:
        """Alternative n has each photo's nth runner-up sentence. There may be fewer than were asked for."""
        count, others = self._wishes.alternatives, []
        for row in range(len(self._sentences) if count else 0):
            is_free = row not in self._wishes.fixed
            found = self._search(row, self._required_in[row], 2 * count + _MIN_BEAM) if is_free else []
            texts = list(dict.fromkeys([self._text(row), *(self._prose(each.words) for each in found)]))
            others.append(texts[1:] or texts)
        stories = (" ".join(texts[number % len(texts)] for texts in others) for number in range(count))
        first = " ".join(map(self._text, range(len(self._sentences))))
        return tuple(story for story in dict.fromkeys(stories) if story != first)

    def _unmet_wishes(self) -> Iterator[str]:
        for kind, name in self._wishes.names.items():
            if (placeholder := self._vocabulary.number(f"[{kind}]")) is None:
                yield f"The name {name} was not used: this model's training stories had no [{kind}]."
            elif not any(placeholder in words for words in self._sentences):
                yield f"The name {name} was not used: the story names no {kind}. Require {name} to add it."
        if self._wishes.fixed and not (self._wishes.has_title or self._network.reads_history):
            yield "This model writes each sentence without reading the others, so none follows a fixed one."
        if self._wishes.seed and not self._samples:
            yield "The seed changed nothing: a story is sampled only at a temperature above 0."

    def _require(self, word: int) -> None:
        """Assign the word to a sentence that has it, or else to the one whose score falls least with it."""
        row = next((row for row, words in enumerate(self._sentences) if word in words), None)
        if row is None:
            losses = {}
            for at, required in enumerate(self._required_in):
                if at in self._wishes.fixed:
                    continue
                before = self._search(at, required, _MIN_BEAM)
                after = self._search(at, required | {word}, _MIN_BEAM)
                if before and after:
                    losses[at] = before[0].score - after[0].score
            if not losses:
                raise InputError("The required words do not fit in this story. Require fewer, or add photos.")
            row = min(losses, key=losses.__getitem__)
        self._required_in[row] |= {word}
        if word not in self._sentences[row]:
            self._sentences[row] = self._best(row)

    def _best(self, row: int) -> Words:
        if not (found := self._search(row, self._required_in[row], _MIN_BEAM)):
            raise InputError("The model can write no sentence without the forbidden words. Forbid fewer.")
        return found[0].words

    def _search(self, row: int, required: frozenset[int], beam: int) -> list[Candidate]:
        story = tuple(self._sentences) if self._story.is_sequential else ((),) * len(self._sentences)
        return [
            each
            for each in self._searches(story, row, required, beam)
            if not self._is_redone(row, each.words)
        ]

    def _guided(
        self, story: tuple[Words, ...], row: int, required: frozenset[int], beam: int
    ) -> list[Candidate]:
        cursor, limit = self._story.cursor(story, [row]), self._max_tokens
        return guided_search(cursor, beam, limit, required, self._forbidden)
