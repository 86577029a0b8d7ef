"""Captions as JSON: COCO's annotations, and Karpathy's split files."""

from collections import Counter
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, Corpus, Reject
from storymine.readers.documents import as_text, read_json
from storymine.readers.names import without_photo_suffix
from storymine.readers.tables.flags import FLAGS, caption_flag

_COCO_KEYS = frozenset({"images", "annotations", "id", "file_name", "image_id", "caption", *FLAGS})
_KARPATHY_KEYS = frozenset({"images", "filename", "filepath", "split", "sentences", "raw"})


def add_json(corpus: Corpus, path: Path) -> None:
    """Add the captions of a COCO annotation file or a Karpathy split file to `corpus`."""
    document = read_json(path, _COCO_KEYS | _KARPATHY_KEYS)
    has_no_annotations = isinstance(document, dict) and "annotations" not in document
    if has_no_annotations and isinstance(document.get("images"), list):
        _add_karpathy(corpus, path, document["images"])
    else:
        _add_coco(corpus, path, document)


def _add_karpathy(corpus: Corpus, path: Path, images: list[Any]) -> None:
    """Karpathy's `restval` split is the rest of COCO's validation photos, which are usually trained on."""
    for number, image in enumerate(images, 1):
        where = f"{path}, image {number}"
        has_sentences = isinstance(image, dict) and isinstance(image.get("sentences"), list)
        if not has_sentences or not image.get("filename"):
            raise InputError(f'{where} needs "filename" and "sentences". Is this a Karpathy split file?')
        name, split = as_text(image["filename"], where), as_text(image.get("split"), where).lower()
        if split not in (splits := SPLIT_NAMES | {"restval": "train", "": ""}):
            raise InputError(f"{where}: the split {split!r} is unknown. Write train, val, test or restval.")
        photo_id = without_photo_suffix(name)
        corpus.file_names[photo_id] = "/".join(filter(None, [as_text(image.get("filepath"), where), name]))
        for place, sentence in enumerate(image["sentences"]):
            text = as_text(sentence.get("raw") if isinstance(sentence, dict) else sentence, where)
            corpus.add_caption_story(f"{photo_id}#{place}", photo_id, splits[split], text, where)
        if not image["sentences"]:
            corpus.rejects.append(Reject(photo_id, "no_caption", where))


def add_coco(corpus: Corpus, path: Path) -> None:
    _add_coco(corpus, path, read_json(path, _COCO_KEYS))


def _add_coco(corpus: Corpus, path: Path, document: Any) -> None:
    if not isinstance(document, dict) or not isinstance(document.get("annotations"), list):
        raise InputError(
            f'{path} has no "annotations" list, so it is not a COCO captions file. '
            "Give a list of records with a photo and a caption each as stories:FILE."
        )
    images = document.get("images")
    for number, image in enumerate(images if isinstance(images, list) else (), 1):
        where = f"{path}, image {number}"
        if not isinstance(image, dict) or "id" not in image:
            raise InputError(f'{where} has no "id". Add it, or remove the image.')
        if name := as_text(image.get("file_name"), where):
            corpus.file_names[as_text(image["id"], where)] = name
    seen: Counter[str] = Counter()
    for number, annotation in enumerate(document["annotations"], 1):
        where = f"{path}, annotation {number}"
        if not isinstance(annotation, dict) or not {"image_id", "caption"} <= annotation.keys():
            raise InputError(f'{where} needs "image_id" and "caption". Is this a COCO captions file?')
        photo_id = as_text(annotation["image_id"], where)
        story_id = as_text(annotation.get("id"), where) or f"{photo_id}#{seen[photo_id]}"
        seen[photo_id] += 1
        if flag := caption_flag(annotation):
            corpus.rejects.append(Reject(photo_id, "flagged_caption", f"{where} is marked {flag}"))
        else:
            corpus.add_caption_story(story_id, photo_id, "", as_text(annotation["caption"], where), where)
