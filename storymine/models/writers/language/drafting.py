"""An album's story, a sentence at a time: candidates are written and checked, and the best is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from storymine.errors import InputError
from storymine.models.writers.language.candidates import sentences, style_penalty
from storymine.models.writers.language.checking import Check, Claim
from storymine.models.writers.language.completion import LanguageModel, Request
from storymine.models.writers.language.notes import Notes
from storymine.models.writers.language.prompt import TITLE, Prompt, directions, joined, openings, plain
from storymine.models.writers.protocol import Draft, Sentence, Word
from storymine.models.writers.wishes import UNSPACED, Wishes, distinct_words, has_phrase, plurals
from storymine.store.lineage import fingerprint
from storymine.text.sensitive import SENSITIVE
from storymine.text.tokens import normalise

_ROUNDS, _TEMPERATURE, _FINALISTS, _LONGEST_TITLE = 2, 0.8, 3, 10
# A candidate's merit is its mean log probability, plus and minus these.
_PER_DOUBT, _PER_GUESS, _PER_LOG_ODDS = 0.6, 1.5, 0.07
_PER_MENTION, _MOST_MENTIONS = 1.5, 4
_SINGULAR, _PLURAL = {"i", "me", "my", "mine", "myself"}, {"we", "us", "our", "ours", "ourselves"}
_NOT_IN_VOICE = {"we": _SINGULAR, "i": _PLURAL, "they": _SINGULAR | _PLURAL}


@dataclass(frozen=True)
class Candidate:
    text: str
    merit: float
    guesses: list[Claim]
    forced: bool = False
    """Whether it was made to begin with its required words."""


@dataclass
class Drafting:
    model: LanguageModel
    prompt: Prompt
    notes: Notes
    check: Check | None
    wishes: Wishes
    candidates: int

    def __post_init__(self) -> None:
        wishes, occasion = self.wishes, self.notes.occasion
        self._in_english = (wishes.language or "en").lower() in ("en", "english")
        forbidden = distinct_words(wishes.forbidden)
        self._asked = set(distinct_words([*wishes.required, *wishes.names.values()]))
        self._context = set(distinct_words([wishes.about or ""]))
        out_of_voice = _NOT_IN_VOICE[wishes.voice] if wishes.voice and self._in_english else ()
        self._banned = {
            *forbidden,
            *plurals(forbidden),
            *out_of_voice,
            *(SENSITIVE - self._context),
        } - self._asked
        self._free = [place for place in range(len(self.notes.photos)) if place not in wishes.fixed]
        self._unspaced = [word for word in forbidden if UNSPACED.search(word)]
        self._occasion = occasion if occasion and self._allows(occasion) else None
        self._seen = [joined(filter(self._allows, words)) for words in self.notes.photos]
        self._required = self._by_photo(wishes.required)
        self._mentions = self._by_photo(wishes.mentions[:_MOST_MENTIONS] if self._free else ())
        notes = [
            seen + "".join(f'; this sentence must say "{phrase}"' for phrase in (*required, *mentions))
            for seen, required, mentions in zip(self._seen, self._required, self._mentions, strict=True)
        ]
        self._openings = openings(notes)
        self._shared, self._own = self.prompt.messages(
            wishes.about or self._occasion, notes, directions(wishes)
        )

    def draft(self) -> Draft:
        chosen = self._story(self.wishes.seed, [])
        stories = [[each.text for each in chosen]]
        for number in range(1, self.wishes.alternatives + 1):
            stories.append([each.text for each in self._story(self.wishes.seed + number, stories)])
        alternatives = tuple(dict.fromkeys(map(" ".join, stories)))[1:]
        remarks = list(self._remarks(chosen))
        return Draft(
            list(map(_sentence, chosen)),
            alternatives,
            remarks,
            None if self.wishes.has_title else self.title(stories[0]),
        )

    def _story(self, seed: int, earlier: Sequence[Sequence[str]]) -> list[Candidate]:
        """`earlier` are the stories already told of this album, whose sentences are avoided."""
        story: list[Candidate] = []
        for place in range(len(self._seen)):
            if place in self.wishes.fixed:
                story.append(Candidate(self.wishes.fixed[place], 0, []))
            else:
                avoided = {self.wishes.redone.get(place, ""), *(each[place] for each in earlier)}
                story.append(self._next([each.text for each in story], seed, avoided))
        return story

    def _next(self, story: list[str], seed: int, avoided: set[str]) -> Candidate:
        """The best candidate. Another round is written, without the guessed words, if none is borne out."""
        found: list[Candidate] = []
        required, voice = self._required[len(story)], self.wishes.voice
        # The pronoun opens the story, and the sentences after it keep to its voice.
        opening = voice.capitalize() if voice and self._in_english and not story and not required else ""
        for attempt in range(_ROUNDS):
            guessed = distinct_words(x.text for each in found for x in each.guesses if " " not in x.text)
            found += self._ranked(story, self._written(story, opening, seed, attempt, guessed), avoided)
            usable = (each.text for each in found if not each.guesses and each.text not in avoided)
            if any(all(_has(text, name) for name in self._mentions[len(story)]) for text in usable):
                break
        if required and not found:  # a sentence that begins with the words is sure to have them
            start = (" and " if self._in_english else ", ").join(map(plain, required))
            start = start[0].upper() + start[1:] if start[:1] and start.split()[0].islower() else start
            written = self._written(story, start, seed, _ROUNDS, [])
            found = [replace(each, forced=True) for each in self._ranked(story, written, avoided)]
        if found and all(each.text == self.wishes.redone.get(len(story)) for each in found):
            raise InputError(
                f"Sentence {len(story) + 1} came out the same. Change the seed, or raise the temperature."
            )
        if not found:
            raise InputError(
                f"Every sentence for photo {len(story) + 1} had a forbidden word, or one for a person's "
                "ethnicity, religion or health. Change the seed, forbid less, or require that word."
            )
        return max(found, key=lambda each: (each.text not in avoided, each.merit))

    def _written(
        self, story: list[str], start: str, seed: int, attempt: int, guessed: list[str]
    ) -> dict[str, float]:
        """One round's sentences that meet the wishes, each with its fluency less its flaws of style."""
        temperature, place = self.wishes.temperature, len(story)
        temperatures = [_TEMPERATURE if temperature is None else temperature] * self.candidates
        # Each redo of a sentence draws afresh, or a second one would lead back to the first.
        redone = [self.wishes.redone[place]] if place in self.wishes.redone else []
        if temperature is None and not (seed or redone):
            temperatures[0] = 0
        draw = int(fingerprint([seed, place, attempt, *redone]), 16) % 2**31
        request = self._request(story, self._openings[place], temperatures, guessed)
        written = sentences(start, self.model.continuations(request._replace(seed=draw, start=start)))
        others = [*story, *redone, *(text for later, text in self.wishes.fixed.items() if later > place)]
        return {
            text: fluency
            - style_penalty(text, others)
            + _PER_MENTION * sum(_has(text, x) for x in self._mentions[place])
            for text, fluency in written
            if self._allows(text) and (start or all(_has(text, x) for x in self._required[place]))
        }

    def _ranked(self, story: list[str], written: dict[str, float], avoided: set[str]) -> list[Candidate]:
        """The candidates with their merits. Only the most promising few are worth the text encoder's time."""
        place, found = len(story), [self._judged(len(story), *each) for each in written.items()]
        if not (self.check and found):
            return found
        found.sort(key=lambda each: (each.text in avoided, -each.merit))
        texts = [each.text for each in found[:_FINALISTS]]
        if self._in_english:
            self.check.score_words(texts, self._given(place))
        matches = self.check.matches(place, texts) if len(texts) > 1 else np.zeros(1)
        return [
            self._judged(place, text, written[text] + _PER_LOG_ODDS * float(match))
            for text, match in zip(texts, matches - matches.max(), strict=True)
        ]

    def _judged(self, place: int, text: str, merit: float) -> Candidate:
        claims = (
            list(self.check.claims(place, text, self._given(place)))
            if self.check and self._in_english
            else []
        )
        guesses = [claim for claim in claims if claim.doubt >= 1]
        doubt = sum(min(claim.doubt, 1) for claim in claims)
        return Candidate(text, merit - _PER_DOUBT * doubt - _PER_GUESS * len(guesses), guesses)

    def _given(self, place: int) -> str:
        """Text whose words need no further evidence in a photo's sentence."""
        return " ".join(
            [
                self._occasion or "",
                self._seen[place],
                *self._asked,
                *self._context,
                *self.wishes.fixed.values(),
            ]
        )

    def title(self, story: list[str]) -> str | None:
        """The model's title, or the occasion if the model went on with the story instead."""
        written = self.model.continuations(self._request(story, TITLE, [0], []))
        titles = (plain(each.text).strip('"*. ') for each in written)
        fallback = self._occasion and self._occasion[0].upper() + self._occasion[1:]
        return next((x for x in titles if 0 < len(x.split()) <= _LONGEST_TITLE and self._allows(x)), fallback)

    def _request(
        self, story: list[str], opening: str, temperatures: list[float], guessed: list[str]
    ) -> Request:
        lines, banned = (
            list(zip(self._openings, map(plain, story), strict=False)),
            self._banned.union(guessed) - self._asked,
        )
        return Request(self._shared, self._own, lines, opening, temperatures, 0, sorted(banned))

    def _by_photo(self, phrases: Sequence[str]) -> list[list[str]]:
        """Each phrase goes to the photo that matches it best, among the free ones that have the fewest."""
        assigned: list[list[str]] = [[] for _ in self._seen]
        for phrase in phrases:
            places = self.check.best_places(phrase).tolist() if self.check else self._free
            min((assigned[place] for place in places if place in self._free), key=len).append(phrase)
        return assigned

    def _allows(self, text: str) -> bool:
        if any(word in text for word in self._unspaced):
            return False
        return self._banned.isdisjoint([*distinct_words([text]), *re.findall(r"\w+", text.lower())])

    def _remarks(self, story: list[Candidate]) -> Iterator[str]:
        for place in self._free:
            words, number = self.notes.photos[place], place + 1
            if picture := self.notes.pictures.get(place):
                yield f"Little was seen in photo {number}: it looks like {picture}."
            elif not words:
                yield f"Little was seen in photo {number}, so its sentence only carries the story on."
        for number in (number for number, each in enumerate(story, 1) if each.forced):
            yield f"Sentence {number} was made to begin with its required words, and may read badly."
        if not self._in_english:
            yield f"The check reads English words, so no guess is marked in {self.wishes.language}."
        for name in self.wishes.names.values():
            if not _has(" ".join(each.text for each in story), name):
                yield f"The name {name} was not used. Require {name} to add it."


def _has(text: str, phrase: str) -> bool:
    return has_phrase(text, plain(phrase))


def _sentence(candidate: Candidate) -> Sentence:
    text, guesses = candidate.text, candidate.guesses
    words = [
        Word(piece[0], guessed=any(piece.start() < x.end and x.start < piece.end() for x in guesses))
        for piece in re.finditer(r" ?[^ ]+", text)
    ]
    guessed = tuple(dict.fromkeys(x.text.lower() for x in guesses))
    return Sentence(words, tuple(normalise(text).split()), guessed)
