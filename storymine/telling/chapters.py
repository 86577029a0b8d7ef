"""Telling an album chapter by chapter, under wishes that are about the whole of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from storymine.albums.album import Album, Photo
from storymine.errors import InputError
from storymine.evidence.protocol import Findings
from storymine.models.writers.protocol import Draft, Sentence
from storymine.models.writers.wishes import Wishes, has_phrase
from storymine.telling.bundle import Bundle
from storymine.telling.narration import observe, sent_pictures
from storymine.telling.revision import Direction, Previous
from storymine.telling.story import Chapter, Story
from storymine.text.plain_words import is_plain

Progress = Callable[[int, int], None]
"""Is told the numbers of chapters that are done, and of all."""


@dataclass
class Telling:
    """A story with all that was found in its photos."""

    bundle: Bundle
    album: Album
    wishes: Wishes
    previous: Previous | None = None
    pictures: bool = False
    """Whether to keep a small copy of each photo, for a page."""
    findings: list[Findings] = field(default_factory=list, init=False)
    drafts: list[Draft] = field(default_factory=list, init=False)
    has_concepts: bool = field(default=False, init=False)
    """Whether the model infers concepts at all."""

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for draft in self.drafts for sentence in draft.sentences]

    def tell(self, progress: Progress = lambda done, total: None) -> Story:
        count = sum(map(len, self.album.chapters))
        if outside := [place for place in self.wishes.fixed if not 0 <= place < count]:
            raise InputError(f"There is no sentence {outside[0] + 1} to fix: the story has {count:,}.")
        self._free = [place for place in range(count) if place not in self.wishes.fixed]
        if not self._free and (missing := self._missing(self.wishes.required)):
            raise InputError(f"No sentence is left free for the required {missing[0]!r}. Redo one.")
        for photos in self.album.chapters:
            progress(len(self.drafts), len(self.album.chapters))
            self._tell_chapter(photos)
        return self._story()

    def _tell_chapter(self, photos: Sequence[Photo]) -> None:
        wishes, places = self.wishes, range(len(self.findings), len(self.findings) + len(photos))
        sends_photos = bool(wishes.endpoint and wishes.endpoint.sends_photos)
        columns, found = observe(self.bundle.evidence.values(), photos, self.pictures or sends_photos)
        columns = {**columns, "picture": sent_pictures(found)} if sends_photos else columns
        # A required word waits for a chapter in which it is seen, or else for the last that is written.
        seen = " ".join(each["word"] for photo in found for each in photo.concepts)
        is_free, is_last = any(x in places for x in self._free), max(self._free, default=-1) in places
        required = [x for x in self._missing(wishes.required) if is_last or (is_free and has_phrase(seen, x))]
        own = replace(
            wishes,
            required=tuple(required),
            mentions=tuple(self._missing(wishes.mentions)),
            fixed=_within(wishes.fixed, places),
            redone=_within(wishes.redone, places),
        )
        draft = self.bundle.writer.write(columns, own)
        if self.previous:
            draft = replace(draft, title=self.previous.chapters[len(self.drafts)].title)
        elif not draft.title and len(self.album.chapters) > 1:
            draft = replace(draft, title=_title_from(found) or f"Chapter {len(self.drafts) + 1}")
        self.findings += found
        self.drafts.append(draft)
        self.has_concepts = "concepts" in columns

    def _missing(self, phrases: Iterable[str]) -> list[str]:
        written = " ".join([*self.wishes.fixed.values(), *(draft.text for draft in self.drafts)])
        return [phrase for phrase in phrases if not has_phrase(written, phrase)]

    def _story(self) -> Story:
        sentences, chapters, start = self.sentences, [], 0
        for draft in self.drafts:
            chapters.append(
                Chapter(draft.title, draft.text, tuple(range(start, start := start + len(draft.sentences))))
            )
        guesses = [sentence.guesses for sentence in sentences]
        for place, earlier in enumerate(self.previous.photos if self.previous else ()):
            if earlier.sentence == sentences[place].text:
                guesses[place] = tuple(word for word in earlier.guesses if has_phrase(earlier.sentence, word))
        alternatives = tuple(
            " ".join((*draft.alternatives[number:], draft.text)[0] for draft in self.drafts)
            for number in range(max(len(draft.alternatives) for draft in self.drafts))
        )
        return Story(
            photos=tuple(photo.name for photo in self.findings),
            sentences=tuple(sentence.text for sentence in sentences),
            tokens=tuple(sentence.tokens for sentence in sentences),
            concepts=tuple(tuple(each["word"] for each in photo.concepts) for photo in self.findings),
            objects=tuple(tuple(each["label"] for each in photo.objects) for photo in self.findings),
            alternatives=alternatives,
            notes=tuple(dict.fromkeys(self._notes(chapters, alternatives))),
            guesses=tuple(guesses),
            title=self._title([chapter.title or "" for chapter in chapters]),
            chapters=tuple(chapters),
            left_out=tuple(self.album.left_out),
            direction=Direction.of(self.wishes).model_dump(exclude_defaults=True),
        )

    def _title(self, titles: list[str]) -> str | None:
        if self.previous:
            return self.previous.title
        if len(titles) == 1:
            return titles[0] or None
        return self.wishes.about or self.bundle.writer.headline(titles, self.wishes)

    def _notes(self, chapters: Sequence[Chapter], alternatives: Sequence[str]) -> Iterable[str]:
        text = " ".join(chapter.story for chapter in chapters)
        yield from self.album.notes
        used = tuple(f"The name {name} " for name in self.wishes.names.values() if has_phrase(text, name))
        for chapter, draft in zip(chapters, self.drafts, strict=True):
            yield from (
                _renumbered(note, chapter.photos[0]) for note in draft.notes if not note.startswith(used)
            )
        for name in self._missing(self.wishes.mentions):
            yield f"The name {name} was not used. Require {name} to add it."
        yield from self.wishes.unmet(text, alternatives)


def _within(by_place: Mapping[int, str], places: range) -> dict[int, str]:
    return {place - places.start: by_place[place] for place in places if place in by_place}


def _renumbered(note: str, first: int) -> str:
    """A writer counts a chapter's photos from 1, and the user counts the album's."""
    return re.sub(r"(?<=photo )\d+|(?<=^Sentence )\d+", lambda number: str(int(number[0]) + first), note)


def _title_from(found: Sequence[Findings]) -> str:
    """A title for a writer that gives none: the two words that most of the chapter's photos have."""
    words = (each["word"] for photo in found for each in photo.concepts[:5])
    counts = Counter(
        word
        for word in (*words, *(x["label"] for photo in found for x in photo.objects))
        if not is_plain(word)
    )
    return ", ".join(word for word, _ in counts.most_common(2)).capitalize()
