"""Pairing one system's stories with reference items, and counting those that find no partner."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from storymine.errors import InputError
from storymine.evaluation.levels import Item, Level, items
from storymine.evaluation.reference_sets import ReferenceSet
from storymine.readers.markers import all_without_markers
from storymine.readers.names import without_photo_suffix
from storymine.readers.predictions import Entry
from storymine.text.sentences import split_sentences
from storymine.text.tokens import are_tokenised, normalise

_CHANCE = 0.02
_CLITIC = r"(n['’]t|['’](s|m|d|re|ve|ll))\b"
_ATTACHED_CLITIC, _SPLIT_CLITIC = re.compile(rf"(?<=\w){_CLITIC}(?<! n't)"), re.compile(rf" {_CLITIC}")
_PLACEHOLDER = re.compile(r"\[(location|organization)\]")


@dataclass(frozen=True)
class Output:
    """What one file or one training holds, and the references that it is meant for."""

    origin: str
    entries: Sequence[Entry]
    references: ReferenceSet


@dataclass(frozen=True)
class Pairing:
    output: Output
    items: dict[str, Item]
    """Every item of the references."""
    told: dict[str, list[Entry]]
    """The tokenised stories for each item that has any, in the file's order, with their sequence if known."""
    extra: list[str]
    """The id of each story that belongs to no item."""
    normalised: bool
    untokenised: list[str]
    """In a file that is mostly tokenised, the id of each story that was not."""
    unbracketed: list[str]
    """The id of each story whose placeholders were rewritten."""
    marked: list[str]
    """The id of each story that held a decoder's start or end markers."""

    @property
    def missing(self) -> list[str]:
        return [key for key in self.items if key not in self.told]

    @property
    def repeated(self) -> list[str]:
        """The id of each story whose item already had one."""
        return [entry.id for entries in self.told.values() for entry in entries[1:]]

    @property
    def counts(self) -> dict[str, int]:
        kinds = {"scored": self.told, "missing": self.missing, "extra": self.extra, "repeated": self.repeated}
        return {kind: len(ids) for kind, ids in kinds.items()}

    def notes(self, level: Level) -> Iterator[str]:
        if self.normalised:
            yield "The predictions were not tokenised, so they were normalised as VIST's text is."
        yield from listed("A decoder's start and end markers were dropped from stories", self.marked)
        yield from listed("With capitals, and so normalised as VIST's text is", self.untokenised)
        if all(len(entries) > 1 and _is_one_sentence(entries[0].text) for entries in self.told.values()):
            yield "Each id has several one-sentence stories. If they are one story's sentences, join them."
        yield from listed(f"Missing, and left out of the scores ({level}s with no story)", self.missing)
        yield from listed("Extra, and not scored (stories with no reference)", self.extra)
        yield from listed(f"Repeated, and not scored (one story stands for each {level})", self.repeated)
        yield from listed("[location] or [organization] written bare, as in the references", self.unbracketed)


def listed(kind: str, ids: Sequence[str]) -> Iterator[str]:
    """A note that counts the ids and shows a few, if there are any."""
    if ids:
        yield f"{kind}: {len(ids):,}, such as {', '.join(list(dict.fromkeys(ids))[:3])}."


def pair(output: Output, level: Level) -> Pairing:
    """Pair with the items of a level. The file may name albums, stories or photo sequences."""
    references = output.references
    _check_level(references, level)
    scored = items(references.stories, level)
    texts = all_without_markers([entry.text for entry in output.entries])
    marked = [entry.id for entry, text in zip(output.entries, texts, strict=True) if text != entry.text]
    entries = [replace(entry, text=text) for entry, text in zip(output.entries, texts, strict=True)]
    raw = not are_tokenised(texts) or _keeps_clitics(texts)
    bare = not any(_PLACEHOLDER.search(story.text) for story in references.stories)
    told: dict[str, list[Entry]] = {}
    extra, unbracketed, untokenised = [], [], []
    for key, entry in _keyed(replace(output, entries=entries), scored, level):
        if key is None or key not in scored:
            extra.append(entry.id)
            continue
        capitals = entry.text != entry.text.lower()
        text = normalise(entry.text) if raw or capitals else entry.text
        untokenised += [entry.id] * capitals
        if bare and _PLACEHOLDER.search(text):
            text = _PLACEHOLDER.sub(r"\1", text)
            unbracketed.append(entry.id)
        told.setdefault(key, []).append(replace(entry, text=text))
    # Ids of another kind can match a few by chance.
    if len(told) <= _CHANCE * min(len(scored), len(output.entries)):
        raise InputError(
            f"{len(told):,} of {len(output.entries):,} predictions match a reference: "
            f"{output.origin} has ids such as {output.entries[0].id!r}, "
            f"and {references.origin} {next(iter(scored))!r}. Check that both are of the same split. "
            "Predictions by story id need an official VIST file as references."
        )
    return Pairing(output, scored, told, extra, raw, [] if raw else untokenised, unbracketed, marked)


def _keeps_clitics(texts: Sequence[str]) -> bool:
    """Lower-case text without punctuation looks tokenised, but its `dog's` would never match `dog 's`."""
    attached, split = (sum(map(bool, map(each.search, texts))) for each in (_ATTACHED_CLITIC, _SPLIT_CLITIC))
    return attached > split


def _is_one_sentence(text: str) -> bool:
    return len(split_sentences(text)) <= 1


def _check_level(references: ReferenceSet, level: Level) -> None:
    if level == "sequence" and not references.knows_sequences:
        raise InputError(
            f"{references.origin} does not say which photo sequence each story tells. "
            "For --level sequence, give an official VIST story-in-sequence file as --references."
        )
    if level == "album" and not all(story.album_id for story in references.stories):
        raise InputError(
            f"{references.origin} has stories with no album_id. Add the ids, or use --level sequence."
        )


def _with_reference_ids(entries: Sequence[Entry], albums: set[str]) -> list[Entry]:
    """One file may name a photo with its extension, and the other without."""
    stems = {without_photo_suffix(album): album for album in sorted(albums)}
    return [
        entry
        if entry.id in albums
        else replace(entry, id=stems.get(without_photo_suffix(entry.id), entry.id))
        for entry in entries
    ]


def _keyed(output: Output, scored: dict[str, Item], level: Level) -> Iterator[tuple[str | None, Entry]]:
    """Each entry's item, and the entry with its photo sequence where its id tells that."""
    stories = output.references.stories
    entries = _with_reference_ids(output.entries, {story.album_id for story in stories})
    by_id = {story.story_id: story for story in stories}
    sequences: dict[str, set[tuple[str, ...]]] = {}
    for story in stories:
        sequences.setdefault(story.album_id, set()).add(story.photo_ids)
    # VIST's album and story ids are both numbers and overlap, so the whole file decides which it holds.
    story_hits = sum(
        entry.id in by_id and entry.photo_ids in (None, by_id[entry.id].photo_ids) for entry in entries
    )
    album_hits = sum(entry.id in sequences for entry in entries)
    names_stories = story_hits > album_hits or (story_hits == album_hits > 0 and level == "sequence")
    # COCO's caption ids overlap its photo ids too, and results never name captions.
    if album_hits and all(story.photo_ids == (story.album_id,) for story in stories):
        names_stories = False
    key_of = {item.photo_ids: key for key, item in scored.items()}

    for entry in entries:
        album: str | None = entry.id
        photos = entry.photo_ids
        if names_stories:
            named = by_id.get(entry.id)
            album, photos = (named.album_id, named.photo_ids) if named else (None, None)
        elif not photos and len(sequences.get(entry.id, ())) == 1:
            (photos,) = sequences[entry.id]
        elif not photos and entry.id in sequences and level == "sequence":
            raise InputError(
                f"The predictions name albums, so the photo sequences of {output.origin} are unknown. "
                "Use --level album, or give them by story id or in the VIST challenge format."
            )
        yield (
            album if level == "album" else key_of.get(photos or ()),
            replace(entry, photo_ids=photos or None),
        )
