"""Pairing one system's stories with reference items, and counting the ids that do not match."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from storymine.errors import InputError
from storymine.evaluation.levels import Item, Level, Reference, items
from storymine.evaluation.reference_sets import ReferenceSet
from storymine.readers.markers import all_without_markers
from storymine.readers.names import match_names, without_photo_suffix
from storymine.readers.predictions import Entry
from storymine.text.sentences import split_sentences
from storymine.text.tokens import are_tokenised, normalise

_CHANCE = 0.02
_CLITIC = r"(n['’]t|['’](s|m|d|re|ve|ll))\b"
_ATTACHED_CLITIC, _SPLIT_CLITIC = re.compile(rf"(?<=\w){_CLITIC}(?<! n't)"), re.compile(rf" {_CLITIC}")
# COCO's results name a photo by the number in its file's name, which Karpathy's file calls `cocoid`.
_COCO_PREFIX = re.compile(r"^(.*/)?coco_([a-z]+\d{4}_)?(?=\d+(\.\w+)?$)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\[(location|organization)\]")


@dataclass(frozen=True)
class Output:
    """The predictions of one file or one training, with the references to score them against."""

    origin: str
    entries: Sequence[Entry]
    references: ReferenceSet


@dataclass(frozen=True)
class Pairing:
    output: Output
    items: dict[str, Item]
    """Every item of the references."""
    predictions: dict[str, list[Entry]]
    """The tokenised stories of each item that has any, in file order, with their photo ids if known."""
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
        return [key for key in self.items if key not in self.predictions]

    @property
    def repeated(self) -> list[str]:
        """The id of each story that is not the first for its item."""
        return [entry.id for entries in self.predictions.values() for entry in entries[1:]]

    @property
    def counts(self) -> dict[str, int]:
        kinds = {"missing": self.missing, "extra": self.extra, "repeated": self.repeated}
        return {"scored": len(self.predictions), **{kind: len(ids) for kind, ids in kinds.items()}}

    def notes(self, level: Level) -> Iterator[str]:
        if self.output.references.lines:
            yield "Neither file has ids, so they were paired by line."
        if self.normalised:
            yield "The predictions were not tokenised, so they were normalised as VIST's text is."
        yield from count_note("A decoder's start and end markers were dropped from stories", self.marked)
        yield from count_note(
            "Stories with capitals, which were normalised like VIST's text", self.untokenised
        )
        if all(
            len(each) > 1 and len(split_sentences(each[0].text)) <= 1 for each in self.predictions.values()
        ):
            yield "Each id has several one-sentence stories. If they are one story's sentences, join them."
        yield from count_note(f"Missing, and not scored ({level}s with no story)", self.missing)
        yield from count_note("Extra, and not scored (stories with no reference)", self.extra)
        yield from count_note(f"Repeated, and not scored (each {level} gets one story)", self.repeated)
        yield from count_note(
            "[location] or [organization] made bare, as in the references", self.unbracketed
        )


def count_note(kind: str, ids: Sequence[str]) -> Iterator[str]:
    """Yield a note that counts the ids and shows up to three. Yield nothing if there are none."""
    if ids:
        yield f"{kind}: {len(ids):,}, such as {', '.join(list(dict.fromkeys(ids))[:3])}."


def pair(output: Output, level: Level) -> Pairing:
    """Match predictions to the items of `level`. The file may name albums, stories or photo sequences."""
    references = output.references
    _check_level(references, level)
    _check_lines(output)
    scored = items(references.stories, level)
    texts = all_without_markers([entry.text for entry in output.entries])
    marked = [entry.id for entry, text in zip(output.entries, texts, strict=True) if text != entry.text]
    entries = [replace(entry, text=text) for entry, text in zip(output.entries, texts, strict=True)]
    raw = not are_tokenised(texts) or _keeps_clitics(texts)
    bare = not any(_PLACEHOLDER.search(story.text) for story in references.stories)
    predictions: dict[str, list[Entry]] = {}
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
        predictions.setdefault(key, []).append(replace(entry, text=text))
    # Ids of another kind can match a few by chance.
    if len(predictions) <= _CHANCE * min(len(scored), len(output.entries)):
        raise InputError(
            f"{len(predictions):,} of {len(output.entries):,} predictions match a reference: "
            f"{output.origin} has ids such as {output.entries[0].id!r}, "
            f"and {references.origin} {next(iter(scored))!r}. Check that both are of the same split. "
            "Predictions by story id need an official VIST file as references."
        )
    return Pairing(output, scored, predictions, extra, raw, [] if raw else untokenised, unbracketed, marked)


def _keeps_clitics(texts: Sequence[str]) -> bool:
    """Whether most clitics are attached. Such text may look tokenised, but `dog's` never matches `dog 's`."""
    attached, split = (sum(map(bool, map(each.search, texts))) for each in (_ATTACHED_CLITIC, _SPLIT_CLITIC))
    return attached > split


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


def _check_lines(output: Output) -> None:
    """Refuse to pair by line unless both files lack ids and are equally long, as a slip shifts every pair."""
    names = output.origin, output.references.origin
    lines = sum(entry.by_line for entry in output.entries), output.references.lines
    if all(lines) and lines[0] != lines[1]:
        raise InputError(
            f"{names[0]} ends at line {lines[0]:,}, and {names[1]} at line {lines[1]:,}. Files without ids "
            "are paired by line, so give both the same lines, or start each line with an id and a tab."
        )
    if any(lines) and not all(lines):
        bare, other = names if lines[0] else reversed(names)
        raise InputError(
            f"{bare} has a text on each line and no ids, so it cannot be paired with {other}, which has ids. "
            "Start each line with an id and a tab, or give both as a text on each line."
        )


def _with_reference_ids(entries: Sequence[Entry], stories: Sequence[Reference]) -> list[Entry]:
    """Rewrite ids as the references spell them: only one of the files may give a photo's extension.

    If no id matches even then, they are matched as photos' names are, and by COCO's numbers.
    """
    albums, ids = {story.album_id for story in stories}, {entry.id for entry in entries}
    stems = {without_photo_suffix(album): album for album in sorted(albums)}
    spelled = {key: key if key in albums else stems.get(without_photo_suffix(key), key) for key in ids}
    if albums.isdisjoint(spelled.values()) and ids.isdisjoint(story.story_id for story in stories):
        offered = {_COCO_PREFIX.sub("", album): album for album in sorted(albums)}
        matches = match_names({key: _COCO_PREFIX.sub("", key) for key in ids}, offered)
        spelled |= {key: offered[found[0]] for key, found in matches.items() if len(found) == 1}
    return [replace(entry, id=spelled[entry.id]) for entry in entries]


def _keyed(output: Output, scored: dict[str, Item], level: Level) -> Iterator[tuple[str | None, Entry]]:
    """Yield each entry's item key, and the entry with its photo sequence filled in if its id implies one."""
    stories = output.references.stories
    entries = _with_reference_ids(output.entries, stories)
    by_id = {story.story_id: story for story in stories}
    sequences: dict[str, set[tuple[str, ...]]] = {}
    for story in stories:
        sequences.setdefault(story.album_id, set()).add(story.photo_ids)
    # VIST's album ids and story ids are overlapping numbers, so the kind of id is decided for the whole file.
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
        key = album if level == "album" else key_of.get(photos or ())
        yield key, replace(entry, photo_ids=photos or None)
