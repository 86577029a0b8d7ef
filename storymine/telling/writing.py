"""Sentences for one album, as the user wishes them."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress

from torch import Tensor

from storymine.errors import InputError
from storymine.models.batch import Photo
from storymine.models.guided_search import Candidate, guided_search
from storymine.models.story_search import StorySearch
from storymine.telling.bundle import Bundle
from storymine.telling.wishes import Wishes
from storymine.text.placeholders import without_placeholders
from storymine.text.prose import prose_pieces
from storymine.text.tokens import drop_punctuation, normalise

Words = tuple[int, ...]
_LEAST_BEAM = 5
_ENDS = (".", "!", "?")


class Writer:
    def __init__(self, bundle: Bundle, photos: Sequence[Photo], wishes: Wishes) -> None:
        self._network, self._manifest, self._wishes = bundle.network, bundle.manifest, wishes
        self.batch = self._network.collate([photos])
        steering = self._manifest.steering
        if wishes.temperature is not None:
            steering = steering.model_copy(update={"temperature": wishes.temperature})
        self._samples = steering.temperature > 0
        self._story = StorySearch(self._network, self.batch, steering)
        self._searches = cache(self._guided)
        # The batch pipeline's own search, whose sentences stand wherever they meet the wishes.
        plain = self._story.stories(self._manifest.beam, self._manifest.max_tokens, wishes.seed)
        self._duties: list[frozenset[int]] = [frozenset()] * len(photos)
        self.sentences: list[Words] = list(map(tuple, plain))
        for row, words in enumerate(plain):
            if wishes.forbidden.intersection(words):
                self.sentences[row] = self._best(row)
        for word in sorted(
            wishes.required, key=lambda word: not any(word in each for each in self.sentences)
        ):
            self._require(word)

    def tokens(self, words: Words) -> tuple[str, ...]:
        return tuple(self._network.vocabulary.decode(words).split())

    def guessed(self, row: int) -> list[bool]:
        """For each word of a photo's sentence, whether it is a noun that no concept or object supports."""
        return self._story.support.guesses[row, list(self.sentences[row])].tolist()

    def guesses(self, row: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(compress(self.tokens(self.sentences[row]), self.guessed(row))))

    def attended(self, row: int) -> Tensor | None:
        return self._network.attended(self.batch, self._story.padded(self.sentences), row)

    def pieces(self, words: Words) -> list[str]:
        """Prose, in one piece for each word."""
        tokens = self._network.vocabulary.tokens(words)
        pieces = prose_pieces(without_placeholders(tokens, self._wishes.names))
        if not "".join(pieces).rstrip("”)").endswith(_ENDS):
            pieces[-1] = pieces[-1].rstrip(",;:") + "."
        return pieces

    def prose(self, words: Words) -> str:
        return "".join(self.pieces(words))

    def alternatives(self) -> tuple[str, ...]:
        """The nth has each photo's nth other sentence. There may be fewer than were asked for."""
        count, others = self._wishes.alternatives, []
        for row, chosen in enumerate(self.sentences if count else ()):
            found = self._search(row, self._duties[row], 2 * count + _LEAST_BEAM)
            texts = list(dict.fromkeys([self.prose(chosen), *(self.prose(each.words) for each in found)]))
            others.append(texts[1:] or texts)
        stories = (" ".join(texts[number % len(texts)] for texts in others) for number in range(count))
        told = " ".join(map(self.prose, self.sentences))
        return tuple(story for story in dict.fromkeys(stories) if story != told)

    def unmet_wishes(self, alternatives: Sequence[str]) -> Iterator[str]:
        """A note for each wish that the story, with these alternatives, does not meet."""
        wishes, vocabulary = self._wishes, self._network.vocabulary
        written = {word for words in self.sentences for word in words}
        for kind, name in wishes.names.items():
            if (placeholder := vocabulary.number(f"[{kind}]")) is None:
                yield f"The name {name} was not used: this model's training stories had no [{kind}]."
            elif placeholder not in written:
                yield f"The name {name} was not used: the story names no {kind}. Require {name} to add it."
        story = f" {drop_punctuation(normalise(' '.join(map(self.prose, self.sentences))))} "
        for phrase in wishes.phrases:
            if (
                len(words := drop_punctuation(normalise(phrase)).split()) > 1
                and f" {' '.join(words)} " not in story
            ):
                yield f"The story has the words of “{phrase}”, but not as one phrase."
        if len(alternatives) < wishes.alternatives:
            yield f"The model found {len(alternatives)} of the {wishes.alternatives} alternatives asked for."
        if wishes.seed and not self._samples:
            yield "The seed changed nothing: a story is sampled only at a temperature above 0."

    def _require(self, word: int) -> None:
        """Give the word to a sentence that has it, or else to the one that loses least by it."""
        row = next((row for row, words in enumerate(self.sentences) if word in words), None)
        if row is None:
            losses = {}
            for at, duties in enumerate(self._duties):
                before, after = (self._search(at, each, _LEAST_BEAM) for each in (duties, duties | {word}))
                if before and after:
                    losses[at] = before[0].score - after[0].score
            if not losses:
                raise InputError("The required words do not fit in this story. Require fewer, or add photos.")
            row = min(losses, key=losses.__getitem__)
        self._duties[row] |= {word}
        if word not in self.sentences[row]:
            self.sentences[row] = self._best(row)

    def _best(self, row: int) -> Words:
        if not (found := self._search(row, self._duties[row], _LEAST_BEAM)):
            raise InputError("The model can write nothing without the forbidden words.")
        return found[0].words

    def _search(self, row: int, required: frozenset[int], beam: int) -> list[Candidate]:
        told = tuple(self.sentences) if self._story.takes_turns else ((),) * len(self.sentences)
        return self._searches(told, row, required, beam)

    def _guided(
        self, told: tuple[Words, ...], row: int, required: frozenset[int], beam: int
    ) -> list[Candidate]:
        cursor, limit = self._story.cursor(told, [row]), self._manifest.max_tokens
        return guided_search(cursor, beam, limit, required, self._wishes.forbidden)
