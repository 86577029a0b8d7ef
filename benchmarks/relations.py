"""Recall at 50 from raw photos, on VRD's test triples whose two labels the detector has.

Usage: python benchmarks/relations.py VRD_FOLDER --model URI_OR_FOLDER
"""

import json
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from storymine.conf.loading import load_settings
from storymine.conf.settings import Graphs
from storymine.errors import InputError
from storymine.evaluation.relations import Thing, Triple, detected, recalled
from storymine.pipeline.launch.arguments import script_parser
from storymine.pipeline.relaters import load_relater
from storymine.readers.relations import AnnotatedPhoto, read_relations
from storymine.store.workspace import Workspace
from storymine.vision.detector import Detection, Detector
from storymine.vision.photos import UnreadablePhoto, open_photo, read_uri
from storymine.vision.relation_classifier import RelationClassifier
from storymine.vision.scene_graph import Relater

TOP = 50
# COCO's names for VRD's labels, where they differ, and the second names that VRD has for one thing.
# This serves only for scoring: the classifier is given the detector's own labels.
VRD_NAMES = {
    "bicycle": "bike",
    "couch": "sofa",
    "dining table": "table",
    "tv": "monitor",
    "cell phone": "phone",
    "fire hydrant": "hydrant",
    "sports ball": "ball",
    "potted plant": "plant",
    "backpack": "bag",
    "handbag": "bag",
    "plane": "airplane",
    "luggage": "suitcase",
}


def things(objects: list[dict]) -> list[Thing]:
    return [Thing(VRD_NAMES.get(each["label"], each["label"]), each["box"]) for each in objects]


def annotated(photo: AnnotatedPhoto, labels: Collection[str]) -> list[Triple]:
    marked = things(photo.objects)
    triples = (Triple(marked[r["subject"]], r["label"], marked[r["object"]]) for r in photo.relations)
    return [each for each in triples if each.subject.label in labels and each.object.label in labels]


def photographed(folder: Path) -> list[tuple[Path, AnnotatedPhoto]]:
    """The test photos that have both a file and annotations."""
    files = {path.stem: path for path in (folder / "photos").glob("*")}
    test = [photo for photo in read_relations(folder).photos if photo.split == "test"]
    return sorted((files[photo.photo_id], photo) for photo in test if photo.photo_id in files)


def measure(photos: list[tuple[Path, AnnotatedPhoto]], relater: Relater, graphs: Graphs) -> dict[str, float]:
    detector = Detector(
        Detection(
            model=graphs.detector,
            size=graphs.size,
            threshold=graphs.threshold,
            max_objects=graphs.max_objects,
        )
    )
    labels = {VRD_NAMES.get(label, label) for label in detector.labels}
    relaters = {"recall_at_50": relater}
    if isinstance(relater, RelationClassifier):
        # The literature fills all 50 places, however unsure.
        relaters["recall_at_50_without_threshold"] = replace(relater, threshold=0)
    hits: Counter[str] = Counter()
    scored = triples = 0
    for path, marked in photos:
        if not (truth := annotated(marked, labels)):
            continue
        try:
            photo = open_photo(read_uri(str(path)))
        except UnreadablePhoto as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        [objects] = detector.detect([detector.prepare(photo)])
        found, names = things(objects), [each["label"] for each in objects]
        boxes = np.array([each["box"] for each in objects]).reshape(-1, 4)
        for name, each in relaters.items():
            relations = each.relate(names, boxes, photo.width / photo.height, TOP)
            hits[name] += recalled(
                truth, [Triple(found[r.subject], r.label, found[r.object]) for r in relations]
            )
        hits["both_detected"] += detected(truth, found)
        scored, triples = scored + 1, triples + len(truth)
    if not triples:
        raise InputError("No test photo in `photos` has a triple whose two labels the detector has.")
    return {
        "photos": len(photos),
        "all_triples": sum(len(marked.relations) for _, marked in photos),
        "scored_photos": scored,
        "scored_triples": triples,
        **{name: count / triples for name, count in hits.items()},
    }


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("folder", type=Path, help="VRD's annotations, with test photos in `photos`")
    parser.add_argument("--model", required=True, help="a relation classifier's URI or folder")
    parser.add_argument("--limit", type=int, help="use only the first photos")
    arguments = parser.parse_args()
    try:
        graphs = load_settings(arguments.config, arguments.overrides).graphs
        relater = load_relater(Workspace(arguments.workspace), arguments.model)
        figures = measure(photographed(arguments.folder)[: arguments.limit], relater, graphs)
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
