"""The settings and annotations of the one whole run that the tests share."""

import json
from random import Random

OVERRIDES = ["model=fused", "pretraining.layers=1,2", "pretraining.ablations=true", "relations.batch_size=32"]
DEMO = ["--config", "demo", *(part for override in OVERRIDES for part in ("--set", override))]


def write_annotations(folder):
    """In VRD's layout: a kite that is over a house, or beside it, and a far tree beside a bush."""
    random = Random(0)

    def thing(category, top, left):
        top, left = top + random.randrange(20), left + random.randrange(20)
        return {"category": category, "bbox": [top, top + 80, left, left + 80]}

    def photo(predicate):
        return [
            {
                "predicate": predicate,
                "subject": thing(0, 100 * predicate, 100 * predicate),
                "object": thing(1, 100, 0),
            },
            {"predicate": 1, "subject": thing(2, 500, 600), "object": thing(3, 500, 500)},
        ]

    files = {
        "objects": ["kite", "house", "tree", "bush"],
        "predicates": ["over", "beside"],
        "annotations_train": {f"{number}.jpg": photo(number % 2) for number in range(100)},
        "annotations_test": {f"{number}.jpg": photo(number % 2) for number in range(100, 120)},
    }
    folder.mkdir()
    for name, contents in files.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    return folder
