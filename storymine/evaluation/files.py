"""Scores of a file of predictions against a file of references, with all that bears on them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.levels import Level, Reference
from storymine.evaluation.matching import Pairing, pair_by_id, pair_with_stories
from storymine.evaluation.scorer import METRICS, Scorer
from storymine.readers.corpus import Corpus
from storymine.readers.predictions import Entry, NotStories, read_entries
from storymine.readers.vist import add_stories
from storymine.text.tokens import drop_punctuation, normalise

# A full stop after a short word, within the text, may be an abbreviation's, which tokenised text keeps.
_ATTACHED_PUNCTUATION = re.compile(r"\w[,!?](\s|$)|\w\.\s*$|\w{4}\.\s")
_PLACEHOLDER = re.compile(r"\[(location|organization)\]")


@dataclass(frozen=True)
class Counts:
    scored: int
    missing: int
    extra: int
    repeated: int


@dataclass(frozen=True)
class Report:
    scores: dict[str, float]
    level: Level
    punctuation: str
    """`kept` or `dropped`."""
    normalised: list[str]
    """Which of `predictions` and `references` were not tokenised, and so were normalised."""
    counts: Counts
    notes: list[str]


def score_files(
    predictions: Path,
    references: Path,
    level: Level = "album",
    *,
    without_punctuation: bool = False,
    metrics: Collection[str] = METRICS,
) -> Report:
    """Score the items that both files have, and count the rest."""
    pairing = _pair_files(predictions, references, level)
    normalised = []
    if not _is_tokenised(pairing.predictions.values()):
        pairing = _edit_predictions(pairing, normalise)
        normalised.append("predictions")
    if not _is_tokenised(list(chain.from_iterable(pairing.references.values()))):
        pairing = _edit_references(pairing, normalise)
        normalised.append("references")
    if without_punctuation:
        pairing = _edit_references(_edit_predictions(pairing, drop_punctuation), drop_punctuation)
    with Scorer() as scorer:
        scores = scorer.score(pairing.predictions, pairing.references, metrics)
    counts = Counts(len(pairing.predictions), len(pairing.missing), len(pairing.extra), len(pairing.repeated))
    notes = list(_notes(pairing, level, normalised))
    return Report(scores, level, "dropped" if without_punctuation else "kept", normalised, counts, notes)


def _pair_files(predictions: Path, references: Path, level: Level) -> Pairing:
    entries = read_entries(predictions)
    try:
        reference_entries = read_entries(references)
    except NotStories as error:
        if "annotations" not in error.fields:
            raise
        return _pair_with_vist(entries, references, level)
    if level == "sequence":
        raise InputError(
            f"{references} does not say which photo sequence each story tells. "
            "For --level sequence, give an official VIST story-in-sequence file as --references."
        )
    by_id: dict[str, list[str]] = {}
    for entry in reference_entries:
        if entry.text.strip():
            by_id.setdefault(entry.id, []).append(entry.text)
    if not by_id:
        raise InputError(f"Every story in {references} is empty.")
    return pair_by_id(entries, by_id)


def _pair_with_vist(entries: Sequence[Entry], path: Path, level: Level) -> Pairing:
    corpus = Corpus([])
    add_stories(corpus, path, split="")
    if not corpus.stories:
        raise InputError(f"{path} holds no complete story.")
    if level == "album" and not all(story.album_id for story in corpus.stories):
        raise InputError(f"{path} has stories with no album_id. Add the ids, or use --level sequence.")
    stories = [
        Reference(story.story_id, story.album_id, tuple(story.photo_ids), " ".join(story.sentences))
        for story in corpus.stories
    ]
    broken = [f"{reject.key} ({reject.reason})" for reject in corpus.rejects]
    return replace(pair_with_stories(entries, stories, level), broken_references=broken)


def _is_tokenised(texts: Collection[str]) -> bool:
    """Whether most texts are in lower case with their punctuation set apart. VIST's own are not all so."""
    raw = sum(text != text.lower() or _ATTACHED_PUNCTUATION.search(text) is not None for text in texts)
    return 2 * raw < sum(bool(text.strip()) for text in texts) or not raw


def _edit_predictions(pairing: Pairing, edit: Callable[[str], str]) -> Pairing:
    return replace(pairing, predictions={key: edit(text) for key, text in pairing.predictions.items()})


def _edit_references(pairing: Pairing, edit: Callable[[str], str]) -> Pairing:
    edited: dict[str, Sequence[str]] = {key: [*map(edit, texts)] for key, texts in pairing.references.items()}
    return replace(pairing, references=edited)


def _notes(pairing: Pairing, level: Level, normalised: Sequence[str]) -> Iterator[str]:
    stories = pairing.predictions
    for side in normalised:
        yield f"The {side} were not tokenised, so they were normalised as VIST's text is."
    bare_references = not any(map(_PLACEHOLDER.search, chain.from_iterable(pairing.references.values())))
    kinds = {
        f"Missing, and left out of the scores ({level}s with no story)": pairing.missing,
        "Extra, and not scored (stories with no reference)": pairing.extra,
        f"Repeated, and not scored (each {level}'s first story stands for it)": pairing.repeated,
        "Broken references, left out": pairing.broken_references,
        "Empty, and scored as such": [key for key, text in stories.items() if not text.strip()],
        "With stray spaces, which lower ROUGE-L here as in the COCO toolkit": [
            key for key, text in stories.items() if text.strip() and len(text) > len(" ".join(text.split()))
        ],
        "With [location] or [organization], which the references write without brackets": [
            key for key, text in stories.items() if bare_references and _PLACEHOLDER.search(text)
        ],
    }
    for kind, ids in kinds.items():
        if ids:
            yield f"{kind}: {len(ids)}, such as {', '.join(list(dict.fromkeys(ids))[:3])}."
    if len(stories) == 1:
        yield f"CIDEr-D means nothing for one {level}: it weighs n-grams by their rarity among {level}s."
