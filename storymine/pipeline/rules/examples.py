"""What a workspace can show for a word's rules: its training photos, and where their channels fire."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc

from storymine.errors import InputError
from storymine.pipeline.rules.choosing import ChosenRules, channels_of
from storymine.reports.rule_page import PICTURE_SIDE, Picture, WordRules
from storymine.rules.rule_set import SEEN_WORDS, Channels
from storymine.rules.search import best_distinct, near_words, no_rule_for, of_word
from storymine.rules.support import Support, TrainingPhoto, sentence_with, supports
from storymine.schemas import FEATURES, IMAGE_TRANSACTIONS, PHOTOS, STORIES, TEXT_TRANSACTIONS
from storymine.store.arrays.matrices import to_matrix
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Workspace
from storymine.vision.photos import UnreadablePhoto, content_hash, open_photo, read_uri

if TYPE_CHECKING:
    from storymine.vision.backbone import Backbone


def explain_word(workspace: Workspace, chosen: ChosenRules, word: str, rules: int, photos: int) -> WordRules:
    """Gather the word's `rules` best rules, each with at most `photos` supporting photos to show."""
    matching, channels = of_word(chosen.rule_set.rules, word), chosen.rule_set.channels
    if not len(matching):
        raise InputError(no_rule_for(word, near_words(chosen.rule_set.rules, word)))
    best, notes = best_distinct(matching, rules), []
    parts = chosen.mined_from or _comparable_transactions(workspace, channels)
    if not parts:
        notes.append("No photos: this workspace has no transactions with these rules' channels.")
    elif not chosen.mined_from:
        notes.append("The counts are those of each rule's source. The photos are this workspace's.")
    training = _training_photos(workspace.tables, parts, best)
    supported = supports(best, training, photos)
    pictures = _pictures(workspace.tables, supported, channels, notes)
    return WordRules(
        best[0]["word"], len(matching), channels, supported, pictures, list(dict.fromkeys(notes))
    )


def _comparable_transactions(workspace: Workspace, channels: Channels) -> dict[Part, int]:
    """Return the latest transaction parts whose channels mean the same as `channels`, with their versions."""
    state, tables = workspace.state(), workspace.tables
    parts: dict[Part, int] = {}
    for name in state.datasets:
        images, texts = (
            Part(table, name, state.last_keys.get(table.name, ""))
            for table in (FEATURES if channels.top_k is None else IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS)
        )
        versions = {part: seen.version for part in (images, texts) if (seen := tables.snapshot(part))}
        if len(versions) == 2 and not channels.differences(channels_of(tables, images)):
            parts |= versions
    return parts


def _training_photos(
    tables: Tables, parts: Mapping[Part, int], rules: Sequence[dict[str, Any]]
) -> list[TrainingPhoto]:
    """Return the training photos whose sentences have the word of any of the rules."""
    images = {part.dataset: part for part in parts if part.table is not TEXT_TRANSACTIONS}
    words, photos = {rule["word"] for rule in rules}, []
    for part in (part for part in parts if part.table is TEXT_TRANSACTIONS):
        name = part.dataset
        channels = dict(_firing(tables, images[name], parts[images[name]], rules))
        sentences = _sentences(tables, name)
        texts = tables.read(part, version=parts[part]).filter(pc.field("split") == "train")
        for row in texts.sort_by("photo_id").to_pylist():
            photo, matched = row["photo_id"], frozenset(words.intersection(row["words"]))
            if matched and photo in channels:
                sentence = sentence_with(min(matched), sentences[photo])
                fired = frozenset(channels[photo])
                photos.append(TrainingPhoto(name, photo, row["album_id"], fired, matched, sentence))
    return photos


def _firing(
    tables: Tables, images: Part, version: int, rules: Sequence[dict[str, Any]]
) -> Iterator[tuple[str, list[int]]]:
    """Yield each photo's id with its strongest channels, or those of the weighted rules that fire on it."""
    column = "vector" if images.table is FEATURES else "channels"
    for batch in filter(len, tables.batches(images, ["photo_id", column], version)):
        if images.table is FEATURES:
            own = np.array([rule["antecedent"][0] for rule in rules])
            fired = to_matrix(batch[column])[:, own] > [rule["threshold"] for rule in rules]
            channels = [own[row].tolist() for row in fired]
        else:
            channels = batch[column].to_pylist()
        yield from zip(batch["photo_id"].to_pylist(), channels, strict=True)


def _sentences(tables: Tables, dataset: str) -> defaultdict[str, list[str]]:
    sentences = defaultdict(list)
    for story in tables.read(Part(STORIES, dataset)).filter(pc.field("split") == "train").to_pylist():
        for photo, sentence in zip(story["photo_ids"], story["sentences"], strict=True):
            sentences[photo].append(sentence)
    return sentences


def _pictures(
    tables: Tables, supported: Sequence[Support], channels: Channels, notes: list[str]
) -> dict[TrainingPhoto, Picture]:
    """Load the photos to show, with their heat maps. Whatever is unavailable is explained in `notes`."""
    files = _read_files(tables, dict.fromkeys(photo for each in supported for photo in each.shown), notes)
    wanted = {channel for each in supported for channel in each.rule["antecedent"]}
    backbone, pictures = None, {}
    try:
        backbone = _backbone(channels, max(wanted)) if files and channels.backbone != SEEN_WORDS else None
    except InputError as error:
        notes.append(f"No heat maps: {error}")
    for photo, contents in files.items():
        image = open_photo(contents)
        maps = backbone.heat_maps(backbone.resize(image), wanted) if backbone else {}
        if backbone and not maps:
            notes.append(f"No heat maps: the channels of {backbone.name} are not those of a feature map.")
        image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        pictures[photo] = Picture(image, maps)
    return pictures


def _read_files(
    tables: Tables, photos: Collection[TrainingPhoto], notes: list[str]
) -> dict[TrainingPhoto, bytes]:
    rows = {(row["dataset"], row["photo_id"]): row for row in tables.read(Part(PHOTOS)).to_pylist()}
    files = {}
    for photo in photos:
        if (row := rows.get((photo.dataset, photo.photo_id))) is None:
            notes.append(
                "No pictures where only text, transactions or vectors were imported, without the photos."
            )
            continue
        try:
            contents = read_uri(row["uri"])
        except UnreadablePhoto:
            notes.append(f"No picture of {photo.photo_id}: {row['uri']} cannot be read.")
            continue
        if content_hash(contents) == row["content_hash"]:
            files[photo] = contents
        else:
            notes.append(f"No picture of {photo.photo_id}: {row['uri']} has changed since it was ingested.")
    return files


def _backbone(channels: Channels, highest: int) -> "Backbone":
    if channels.backbone is None:
        raise InputError("the network behind the imported vectors was not declared with --backbone.")
    from storymine.vision.backbone import load_cnn  # PyTorch takes seconds to import
    from storymine.vision.extractor import Extractor

    extractor = Extractor(backbone=channels.backbone, revision=channels.revision, size=channels.photo_size)
    backbone = load_cnn(extractor)
    if highest >= backbone.network.head_hidden_size:
        raise InputError(f"{backbone.name} has no channel {highest}, so it did not make these vectors.")
    return backbone
