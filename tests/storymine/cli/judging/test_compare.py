import json
from pathlib import Path

import numpy as np
import pytest

from storymine.store.registry import Registry
from storymine.store.workspace import Workspace
from tests.commands import storymine_json
from tests.story_files import written


def test_outside_files_are_ranked_tested_and_logged(tmp_path):
    references = {str(n): [f"we saw thing{n} at the park .", f"a day with thing{n} ."] for n in range(30)}
    vague = written(tmp_path / "vague.json", dict.fromkeys(list(references)[:-2], "We saw a day."))
    exact = written(tmp_path / "exact.json", {key: stories[0] for key, stories in references.items()})
    options = ["--references", written(tmp_path / "human.json", references), "--workspace", tmp_path / "w"]
    result = storymine_json("compare", vague, exact, "--common", "--no-meteor", "--diversity", *options)

    assert [system["name"] for system in result["systems"]] == ["exact", "vague"]
    assert (result["scored"], result["dropped"]) == (28, 2)
    assert result["systems"][0]["scores"]["rouge_l"]["value"] == pytest.approx(1)
    assert result["tests"][0]["differences"]["cider"]["p"] < 0.001
    assert result["diversity"]["exact"] == result["diversity"]["Human stories"]
    logged = Registry(Workspace(tmp_path / "w")).client.list_artifacts(result["run_id"], "report")
    assert {Path(each.path).suffix for each in logged} == {".md", ".tex", ".csv", ".html", ".png", ".json"}
    assert "On CIDEr-D, exact is above vague" in Path(result["report"], "report.html").read_text()


def test_an_overlap_in_a_given_split_reaches_the_run_and_the_report(tmp_path):
    photos = {"train": "abcd", "val": "ef", "test": "ag"}
    rows = [
        {
            "album_id": f"{split}-{photo}",
            "split": split,
            "photos": [photo],
            "sentences": [f"we saw {photo} ."],
        }
        for split, names in photos.items()
        for photo in names
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    np.savez(tmp_path / "vectors.npz", **dict(zip("abcdefg", np.eye(7, dtype=np.float32), strict=True)))
    here = ["--workspace", tmp_path / "w"]
    sources = [
        "--data",
        f"stories:{tmp_path / 'own.jsonl'}",
        "--data",
        f"features:{tmp_path / 'vectors.npz'}",
    ]
    small = ["--config", "demo", "--set", "model=baseline", "--set", "training.epochs=1"]
    result = storymine_json("run", *sources, *small, *here)

    logged = Registry(Workspace(tmp_path / "w")).client.get_run(result["run_id"]).data
    assert (logged.metrics["overlap/by_id"], logged.metrics["overlap/by_content"]) == (1, 0)
    report = Path(storymine_json("compare", "--no-meteor", *here)["report"], "report.md").read_text()
    assert "1 validation or test photos are also trained on" in report
