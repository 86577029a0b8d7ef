import json
from pathlib import Path

import pytest
from PIL import Image

from tests.commands import storymine_json


def write_inputs(folder):
    annotations = [
        {
            "story_id": n,
            "album_id": f"a{n}",
            "photo_flickr_id": n,
            "worker_arranged_photo_order": 0,
            "text": "x",
        }
        for n in range(4)
    ]
    (folder / "sis.json").write_text(json.dumps({"annotations": [[each] for each in annotations]}))
    for number in range(4):
        Image.new("RGB", (8, 8)).save(folder / f"{number}.jpg")
    (folder / "new.json").write_text(json.dumps({f"a{n}": f"Cats, day {n}." for n in range(4)}))
    (folder / "old.json").write_text(json.dumps({f"a{n}": f"  dogs , day {n} ." for n in range(4)}))


def rate(tab, name, sequences, file):
    """Cats win on relevance but for day 0, dogs win on expressiveness, and concreteness is a tie."""
    tab.fill("#name", name)
    tab.keyboard.press("Enter")
    for number in range(sequences):
        first = tab.inner_text("#stories p")
        cats, dogs = "12" if first.startswith("Cats, day") else "21"
        tab.keyboard.type(f"{dogs if first.endswith('0.') else cats}{dogs}")
        tab.click("label:has([name=concreteness][value=tie])")
        tab.keyboard.press("n")
        if number == 1:
            tab.reload()
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(file)
    tab.click("#leave")


def test_choices_made_in_a_browser_come_back_as_the_known_win_rates(page, tmp_path):
    write_inputs(tmp_path)
    workspace = ["--workspace", tmp_path / "work space"]
    sources = ["--references", tmp_path / "sis.json", "--photos", tmp_path]
    systems = [f"<b>new</b>={tmp_path / 'new.json'}", tmp_path / "old.json"]
    made = storymine_json("rate", "export", *systems, *sources, *workspace)
    page.goto(Path(made["page"]).as_uri())
    rate(page, "r1", 4, tmp_path / "inbox" / "answers.json")
    rate(page, "r2", 4, tmp_path / "inbox" / "other.json")
    rate(page, "r1", 0, tmp_path / "inbox" / "answers (1).json")

    result = storymine_json("rate", "import", tmp_path / "inbox", *workspace)
    assert (result["systems"], result["raters"]) == (["<b>new</b>", "old"], ["r1", "r2"])
    criteria = result["criteria"]
    assert {
        name: [each[side]["value"] for side in ("win", "loss", "tie")] for name, each in criteria.items()
    } == {
        "relevance": [0.75, 0.25, 0],
        "expressiveness": [0, 1, 0],
        "concreteness": [0, 0, 1],
    }
    assert [each["alpha"] for each in criteria.values()] == [1, None, None]
    assert criteria["expressiveness"]["p_value"] == pytest.approx(2 / 2**4)
    (report,) = Path(result["report"]).glob("*.html")
    page.goto(report.as_uri())
    assert "<b>new</b> against old" in page.inner_text("body")
