"""Several systems' stories on the same items, against the same references."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from storymine.errors import InputError
from storymine.evaluation.levels import Item, Level, Reference, in_id_order
from storymine.evaluation.matching import Pairing, count_note
from storymine.evaluation.reference_sets import ReferenceSet
from storymine.readers.predictions import Entry
from storymine.text.sentences import split_sentences
from storymine.text.tokens import drop_punctuation

_EMPTY = "Empty stories, scored as they are"


@dataclass(frozen=True)
class Lineup:
    level: Level
    drops_punctuation: bool
    references: ReferenceSet
    items: dict[str, Item]
    systems: dict[str, list[list[str]]]
    """For each system and each of its seeds, a tokenised story for each item."""
    dropped: int
    """The number of items that were left out because only some systems had them."""
    notes: list[str]
    mismatched: frozenset[str] = frozenset()
    """The keys of the items for which some system is known to describe a different photo sequence."""
    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The logged settings of each system that storymine trained."""

    @property
    def punctuation(self) -> str:
        return "dropped" if self.drops_punctuation else "kept"

    def describe(self) -> str:
        return (
            f"{len(self.items):,} {self.level}{'s' * (len(self.items) > 1)} of {self.references.origin}, "
            f"at {self.level} level, with punctuation {self.punctuation}."
        )

    @property
    def humans(self) -> list[str]:
        """One human story for each item, written for the photo sequence that the systems describe."""
        return [item.references[0] for item in self.items.values()]

    @property
    def album_ids(self) -> list[str]:
        """Each item's album, which is the unit that the bootstrap draws."""
        return [item.album_id or key for key, item in self.items.items()]

    def as_scored(self, stories: Sequence[str], reduced: bool) -> tuple[dict[str, str], dict[str, list[str]]]:
        """Return predictions and references for `Scorer`. `reduced` leaves the `humans` stories out."""
        prepare = drop_punctuation if self.drops_punctuation else str
        return (
            dict(zip(self.items, map(prepare, stories), strict=True)),
            {key: list(map(prepare, item.references[reduced:])) for key, item in self.items.items()},
        )

    def with_second_references(self) -> "Lineup":
        """Keep only the items that have two references, so that one can be scored against the other."""
        kept = [len(item.references) > 1 for item in self.items.values()]
        if not any(kept):
            raise InputError(f"No {self.level} has two human stories, so none can be scored against another.")
        lone = [key for key, item in self.items.items() if len(item.references) == 1]
        return replace(
            self,
            items={key: item for key, item in self.items.items() if len(item.references) > 1},
            systems={
                name: [[story for story, keep in zip(seed, kept, strict=True) if keep] for seed in seeds]
                for name, seeds in self.systems.items()
            },
            notes=[*self.notes, *count_note(f"Left out ({self.level}s with one human story)", lone)],
        )


def alone(name: str, pairing: Pairing, level: Level, drops_punctuation: bool) -> Lineup:
    """Line up one output as the field's tools do: each item's first story, with its spacing unchanged."""
    firsts = {key: entries[0] for key, entries in pairing.predictions.items()}
    stories = _stories_by_album(pairing.output.references)
    items = {key: _for_sequence(pairing.items[key], e.photo_ids, stories) for key, e in firsts.items()}
    spaced = [key for key, e in firsts.items() if e.text.strip() and len(e.text) > len(_spaced(e.text))]
    empty = [key for key, entry in firsts.items() if not entry.text.strip()]
    notes = [
        *pairing.notes(level),
        *_reference_notes(pairing.output.references, items, level),
        *count_note(_EMPTY, empty),
        *count_note("Stories with stray spaces, which lower ROUGE-L here as in the COCO toolkit", spaced),
    ]
    systems = {name: [[entry.text for entry in firsts.values()]]}
    return Lineup(level, drops_punctuation, pairing.output.references, items, systems, 0, notes)


def line_up(
    systems: Mapping[str, Sequence[Pairing]], level: Level, drops_punctuation: bool, common: bool
) -> Lineup:
    """Line up systems that have one pairing for each seed. Unless `common`, all must cover the same items."""
    pairings = list(chain.from_iterable(systems.values()))
    first, references = pairings[0], pairings[0].output.references
    shared, dropped = _shared_items(pairings, level, common)
    stories = _stories_by_album(references)
    predicted = {key: [each.predictions[key] for each in pairings] for key in shared}
    sequences = {key: _shared_sequence(predicted[key], stories[first.items[key].album_id]) for key in shared}
    items = {key: _for_sequence(first.items[key], sequences[key], stories) for key in shared}
    notes = list(_reference_notes(references, items, level))
    notes += count_note(f"Dropped {level}s, which some system lacks or has other references for", dropped)
    texts: dict[str, list[list[str]]] = {}
    mismatched: set[str] = set()
    for name, seeds in systems.items():
        for pairing in seeds:
            chosen = {key: _entry_for(pairing.predictions[key], sequences[key]) for key in shared}
            texts.setdefault(name, []).append([_spaced(entry.text) for entry in chosen.values()])
            other = [key for key, e in chosen.items() if e.photo_ids not in (None, items[key].photo_ids)]
            mismatched.update(other)
            own_notes = [*pairing.notes(level), *_choice_notes(chosen, other, pairing.output.references)]
            notes += [f"{name}: {note}" for note in own_notes]
    notes = list(dict.fromkeys(notes))
    return Lineup(
        level, drops_punctuation, references, items, texts, len(dropped), notes, frozenset(mismatched)
    )


def _shared_items(pairings: Sequence[Pairing], level: Level, common: bool) -> tuple[list[str], list[str]]:
    first = pairings[0]
    shared = [
        key
        for key, item in first.items.items()
        if all(key in each.predictions and each.items[key].references == item.references for each in pairings)
    ]
    dropped = sorted({key for each in pairings for key in each.predictions}.difference(shared))
    if dropped and not (common and shared):
        sets: dict[str, list[str]] = {}
        for each in pairings:
            covered = f"{len(each.predictions):,} {level}s of {each.output.references.origin}"
            sets.setdefault(covered, []).append(each.output.origin)
        sizes = "; ".join(f"{covered} in {', '.join(names)}" for covered, names in sets.items())
        cure = f"--common ranks them on the {len(shared):,} that they share" if shared else "They share none"
        raise InputError(
            f"These results are from different test sets, so they cannot be ranked ({sizes}; "
            f"{len(dropped):,} differ, such as {dropped[0]}). {cure}."
        )
    return shared, dropped


def _stories_by_album(references: ReferenceSet) -> dict[str, list[Reference]]:
    albums: dict[str, list[Reference]] = {}
    for story in in_id_order(references.stories):
        albums.setdefault(story.album_id, []).append(story)
    return albums


def _shared_sequence(outputs: Sequence[list[Entry]], stories: Sequence[Reference]) -> tuple[str, ...] | None:
    """Choose the photo sequence that most outputs describe. Ties go to the lowest story id."""
    offered = [dict.fromkeys(entry.photo_ids for entry in entries if entry.photo_ids) for entries in outputs]
    in_order = [*(story.photo_ids for story in stories), *chain.from_iterable(offered)]
    best = max(in_order, key=lambda photos: sum(photos in each for each in offered))
    return best if any(offered) else None


def _for_sequence(item: Item, photos: tuple[str, ...] | None, stories: Mapping[str, list[Reference]]) -> Item:
    """Return the item for the given photo sequence, with a reference written for that sequence first."""
    if not photos or photos == item.photo_ids:
        return item
    own = next((story.text for story in stories[item.album_id] if story.photo_ids == photos), None)
    references = list(item.references)
    if own is not None:
        references.insert(0, references.pop(references.index(own)))
    return Item(item.album_id, photos, references)


def _entry_for(entries: Sequence[Entry], photos: tuple[str, ...] | None) -> Entry:
    return next((entry for entry in entries if entry.photo_ids == photos), entries[0])


def _spaced(text: str) -> str:
    """Collapse white space. Stray spaces count as words in ROUGE-L, and must not decide a ranking."""
    return " ".join(text.split())


def _choice_notes(chosen: dict[str, Entry], other: list[str], references: ReferenceSet) -> Iterator[str]:
    unknown = [key for key, entry in chosen.items() if not entry.photo_ids]
    if references.knows_sequences or any(len(split_sentences(s.text)) > 2 for s in references.stories):
        yield from count_note("Its file does not say which photos it describes, so they may differ", unknown)
    yield from count_note("It has no story for the others' photo sequence, so its first is used", other)
    yield from count_note(_EMPTY, [key for key, e in chosen.items() if not e.text.strip()])


def _reference_notes(references: ReferenceSet, items: Mapping[str, Item], level: Level) -> Iterator[str]:
    if references.normalised:
        yield "The references were not tokenised, so they were normalised as VIST's text is."
    known = {story.photo_ids for story in references.stories}
    if references.knows_sequences:
        unknown = [key for key, item in items.items() if item.photo_ids not in known]
        yield from count_note("Stories for a photo sequence that no reference has", unknown)
    yield from count_note("Broken references, left out", references.broken)
    if len(items) == 1:
        yield f"CIDEr-D means nothing for one {level}: it weighs n-grams by their rarity among {level}s."
