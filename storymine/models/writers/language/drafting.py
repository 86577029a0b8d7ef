"""An album's story, a sentence at a time: candidates are written and checked, and the best is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from storymine.errors import InputError
from storymine.models.writers.language.completion import Continuation, LanguageModel, Request
from storymine.models.writers.language.prompt import TITLE, Prompt, directions, openings, plain
from storymine.models.writers.language.sensitive import SENSITIVE
from storymine.models.writers.protocol import Draft, Sentence, Word
from storymine.models.writers.wishes import Wishes, distinct_words, plurals
from storymine.store.lineage import fingerprint
from storymine.text.tokens import normalise
from storymine.vision.seen.scoring import WordScorer
from storymine.vision.seen.vocabulary import Mention

_ROUNDS, _TEMPERATURE = 2, 0.8
# A candidate's merit is its mean log probability, plus and minus these.
_PER_DOUBT = 0.8
_PER_LOG_ODDS, _PER_GUESS, _PER_FLAW, _PER_WORD_TOO_MANY = 0.07, 2.0, 0.5, 0.1
_MOST_WORDS = 13
# Thai, Japanese and Chinese put no space between words.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_UNCLEAR = "a moment"
# An owner does not call a friend "the man".
_STRANGER = re.compile(
    r"\b(the|an?|another) (two |three |group of )?(m[ae]n|wom[ae]n|boy|girl)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    text: str
    merit: float
    guesses: list[Mention]
    forced: bool = False
    """Whether it was made to begin with its required words."""


@dataclass
class Drafting:
    model: LanguageModel
    prompt: Prompt
    scorer: WordScorer
    vectors: np.ndarray
    """The photos' embeddings."""
    concepts: Sequence[Sequence[str]]
    wishes: Wishes
    candidates: int
    checks: bool
    _scores: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self._scores, wishes = self.scorer.scores(self.vectors), self.wishes
        self._in_english = (wishes.language or "en").lower() in ("en", "english")
        self._asked = set(distinct_words([*wishes.required, *wishes.names.values()]))
        forbidden = distinct_words(wishes.forbidden)
        self._banned = {*forbidden, *plurals(forbidden), *SENSITIVE} - self._asked
        self._unspaced = [word for word in forbidden if _UNSPACED.search(word)]
        self.concepts = [
            [word for word in words if self._allows(word) and self.scorer.fits(word, own, self._scores)]
            for words, own in zip(self.concepts, self._scores, strict=True)
        ]
        self._required = self._required_by_photo()
        occasion = self.scorer.occasion(self._scores)
        phrase = None if occasion is None else self.scorer.entries[occasion].phrase
        extra = directions(wishes.names, wishes.forbidden, wishes.style, wishes.language)
        notes = list(map(self._notes, self.concepts, self._required))
        self._openings = openings(notes)
        self._messages = self.prompt.messages(
            phrase if phrase and self._allows(phrase) else None, notes, extra
        )

    def draft(self) -> Draft:
        chosen = self._story(self.wishes.seed, [])
        stories = [[each.text for each in chosen]]
        for number in range(1, self.wishes.alternatives + 1):
            stories.append([each.text for each in self._story(self.wishes.seed + number, stories)])
        alternatives = tuple(dict.fromkeys(map(" ".join, stories)))[1:]
        return Draft(
            list(map(_sentence, chosen)),
            alternatives,
            list(self._remarks(chosen)),
            self._title(stories[0]),
        )

    def _story(self, seed: int, earlier: Sequence[Sequence[str]]) -> list[Candidate]:
        """`earlier` are the stories already told of this album, whose sentences are avoided."""
        story: list[Candidate] = []
        for place in range(len(self.vectors)):
            story.append(self._next([each.text for each in story], seed, {each[place] for each in earlier}))
        return story

    def _next(self, story: list[str], seed: int, avoided: set[str]) -> Candidate:
        """The best candidate. Another round is written, without the guessed words, if none is borne out."""
        found: list[Candidate] = []
        required = self._required[len(story)]
        for attempt in range(_ROUNDS):
            guessed = distinct_words(x.text for each in found for x in each.guesses if " " not in x.text)
            found += self._candidates(story, "", seed, attempt, guessed)
            found = [each for each in found if all(_has(each.text, phrase) for phrase in required)]
            if any(not each.guesses and each.text not in avoided for each in found):
                break
        if required and not found:  # a sentence that begins with the words is sure to have them
            start = (" and " if self._in_english else ", ").join(map(plain, required))
            start = start[0].upper() + start[1:] if start[:1] and start.split()[0].islower() else start
            found = [replace(x, forced=True) for x in self._candidates(story, start, seed, _ROUNDS, [])]
        if not found:
            raise InputError(
                f"Every sentence for photo {len(story) + 1} had a forbidden word, or one for a person's "
                "ethnicity, religion or health. Change the seed, forbid less, or require that word."
            )
        return max(found, key=lambda each: (each.text not in avoided, each.merit))

    def _candidates(
        self, story: list[str], start: str, seed: int, attempt: int, guessed: list[str]
    ) -> list[Candidate]:
        temperature, place = self.wishes.temperature, len(story)
        temperatures = [_TEMPERATURE if temperature is None else temperature] * self.candidates
        if temperature is None and not seed:
            temperatures[0] = 0
        draw = int(fingerprint([seed, place, attempt]), 16) % 2**31
        banned = sorted(self._banned.union(guessed) - self._asked)
        request = Request(
            self._messages, self._lines(story), self._openings[place], temperatures, draw, banned, start
        )
        written = self.model.continuations(request)
        by_text = {_finished(start, each): each.fluency for each in written if _is_prose(each.text, start)}
        texts = [text for text in by_text if self._allows(text)]
        if not texts:
            return []
        matches = np.zeros(len(texts))
        if self.checks and len(texts) > 1:
            matches = self.scorer.model.logits(self.vectors[[place]], self.scorer.model.embed(texts))[0]
            matches -= matches.max()
        return [
            self._judged(text, by_text[text] + _PER_LOG_ODDS * match, story)
            for text, match in zip(texts, matches, strict=True)
        ]

    def _judged(self, text: str, merit: float, story: list[str]) -> Candidate:
        found = (
            self.scorer.doubts(text, self._scores[len(story)], self._scores)
            if self.checks and self._in_english
            else ()
        )
        doubts = [(x, doubt) for x, doubt in found if not self._asked.issuperset(distinct_words([x.text]))]
        guesses = [mention for mention, doubt in doubts if doubt >= 1]
        merit -= _PER_DOUBT * sum(min(doubt, 1) for _, doubt in doubts)
        flaws = sum(len(_phrases(text) & _phrases(earlier)) for earlier in story) + len(
            _STRANGER.findall(text)
        )
        merit -= _PER_WORD_TOO_MANY * max(0, len(text.split()) - _MOST_WORDS)
        return Candidate(text, merit - _PER_GUESS * len(guesses) - _PER_FLAW * flaws, guesses)

    def _title(self, story: list[str]) -> str | None:
        request = Request(self._messages, self._lines(story), TITLE, [0], 0, sorted(self._banned))
        titles = (plain(each.text).strip('"*. ') for each in self.model.continuations(request))
        return next((title for title in titles if title and self._allows(title)), None)

    def _lines(self, story: list[str]) -> list[tuple[str, str]]:
        return list(zip(self._openings, story, strict=False))

    def _required_by_photo(self) -> list[list[str]]:
        """Each required phrase goes to the photo that matches it best, among those that have the fewest."""
        required: list[list[str]] = [[] for _ in self.vectors]
        for phrase in self.wishes.required:
            matches = self.vectors @ self.scorer.model.embed([f"a photo of {phrase}."])[0]
            required[max(range(len(required)), key=lambda x: (-len(required[x]), matches[x]))].append(phrase)
        return required

    def _notes(self, concepts: Sequence[str], required: Sequence[str]) -> str:
        notes = "; ".join(concepts) or _UNCLEAR
        return notes + "".join(f'; this sentence must say "{phrase}"' for phrase in required)

    def _allows(self, text: str) -> bool:
        if any(word in text for word in self._unspaced):
            return False
        return self._banned.isdisjoint([*distinct_words([text]), *re.findall(r"\w+", text.lower())])

    def _remarks(self, story: list[Candidate]) -> Iterator[str]:
        for number, concepts in enumerate(self.concepts, 1):
            if (picture := self.scorer.picture(self._scores[number - 1])) is not None:
                phrase = self.scorer.entries[picture].phrase
                yield f"Little was seen in photo {number}: it looks like {phrase}."
            elif not concepts:
                yield f"Little was seen in photo {number}, so its sentence only carries the story on."
        for number in (number for number, each in enumerate(story, 1) if each.forced):
            yield f"Sentence {number} was made to begin with its required words, and may read badly."
        if not self._in_english:
            yield f"The check reads English words, so no guess is marked in {self.wishes.language}."
        for name in self.wishes.names.values():
            if not _has(" ".join(each.text for each in story), name):
                yield f"The name {name} was not used. Require {name} to add it."


def _finished(start: str, continuation: Continuation) -> str:
    joint = "" if continuation.text[:1] in ",.'’" else " "
    text = plain(start + joint + continuation.text)
    return (
        text
        if text.rstrip('"”’)').endswith((".", "!", "?", "…", "。", "！", "？"))
        else text.rstrip(",;:") + "."
    )


def _is_prose(text: str, start: str) -> bool:
    """A small model sometimes writes more notes, or a remark in brackets, where the sentence belongs."""
    return bool(start) or (any(map(str.isalpha, text)) and not text.startswith("("))


def _has(text: str, phrase: str) -> bool:
    if _UNSPACED.search(text):
        return plain(phrase).lower() in text.lower()
    return re.search(rf"(?<!\w){re.escape(plain(phrase))}(?!\w)", text, re.IGNORECASE) is not None


def _phrases(text: str) -> set[tuple[str, ...]]:
    """A sentence's word triples, and its first two words."""
    words = ["", *re.findall(r"\w+", text.lower())]
    return {(*first, second[1]) for first, second in pairwise(pairwise(words))}


def _sentence(candidate: Candidate) -> Sentence:
    text, guesses = candidate.text, candidate.guesses
    words = [
        Word(piece[0], guessed=any(piece.start() < x.end and x.start < piece.end() for x in guesses))
        for piece in re.finditer(r" ?[^ ]+", text)
    ]
    guessed = tuple(dict.fromkeys(x.text.lower() for x in guesses))
    return Sentence(words, tuple(normalise(text).split()), guessed)
