"""Store a small workspace and its models with today's code, for later releases to open.

Usage: python -m tests.stored.make EMPTY_FOLDER tests/stored/formats-N.tar.xz

The folder's path goes into the archive, so choose a neutral one. All is learned from the sample.
"""

import json
import re
import sys
import tarfile
from pathlib import Path

from storymine import Storyteller
from storymine.readers.sample.albums import read_sample
from storymine.store.workspace import Workspace
from tests.commands import storymine_json
from tests.demo import write_annotations

SMALL = [
    "network={hidden: 16, embedding: 8, output: 16}",
    "training={epochs: 30, batch_size: 2, learning_rate: 0.02, decay: 1, patience: 30}",
    "pretraining={epochs: 1, widths: [8], lstm_widths: [8]}",
    "rules={top_k: 4}",
    "relations={epochs: 1, hidden: 8}",
    "graphs={max_objects: 2}",
]
MODELS = {
    "fused": ["model=fused", "data.train=few"],
    "weighted": [
        "data.train=few",
        "concepts={method: weighted, scores: true, count: 4, sparsity: 2}",
        "network.history=true",
        "decoding={no_repeat: 3, grounding: 1}",
    ],
}
# Logs and DeepSpeed's files are no stored format. The drawings are made again by the sample's reader.
_LEFT_OUT = re.compile(r"^drawn|/logs|^[^/]*/mlflow/\.|/latest-|/zero_to_|\.crc$|\.lock$|__pycache__")


def main(folder, archive):
    stories = list({story.album_id: story for story in read_sample(folder / "drawn").stories}.values())
    rows = [
        {"photos": [f"drawn/{name}.jpg" for name in story.photo_ids], "sentences": story.sentences}
        for story in stories[:8]
    ]
    (folder / "few.jsonl").write_text("\n".join(map(json.dumps, rows)))
    here = ["--workspace", folder / "workspace"]
    storymine_json("ingest", f"stories:{folder / 'few.jsonl'}", *here)
    storymine_json("ingest", f"relations:{write_annotations(folder / 'marked')}", *here)
    photos, told = rows[0]["photos"], {}
    for overrides in MODELS.values():
        sets = [part for override in (*SMALL, *overrides) for part in ("--set", override)]
        uri = storymine_json("run", "--config", "demo", *sets, *here)["model"]
        story = Storyteller.load(uri, workspace=folder / "workspace").tell([folder / name for name in photos])
        told[uri] = {"tokens": story.tokens, "concepts": story.concepts}
    rules = storymine_json("rules", "export", folder / "rules.parquet", *here)["rules"]
    tables = storymine_json("status", *here)["tables"]
    expected = {
        "photos": photos,
        "told": told,
        "rules": rules,
        "rows": {name: table["rows"] for name, table in tables.items()},
        "state": Workspace(folder / "workspace").state().model_dump(exclude={"last_settings"}),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))

    def anonymous(member):
        return None if _LEFT_OUT.search(member.name) else member.replace(uname="", gname="", deep=False)

    with tarfile.open(archive, "w:xz") as packed:
        for path in sorted(folder.iterdir()):
            packed.add(path, path.name, filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
