"""What a run redoes after a change to the data."""

import shutil

import pytest
from PIL import Image

from storymine.pipeline import stages
from tests.faults.runs import arguments, done, finish, plan_of, start

pytestmark = pytest.mark.faults


def rows_added(plan, part, since):
    commits = [each for each in plan.tables.open(part).history() if each["version"] > since]
    return sum(int(c["operationMetrics"]["numOutputRows"]) for c in commits if c["operation"] == "WRITE")


def test_each_change_redoes_only_what_depends_on_it(stories_file, finished, tmp_path):
    folder = shutil.copytree(stories_file.parent / "sample", tmp_path / "moved" / "sample").parent
    stories, text = folder / "few.csv", stories_file.read_text()

    def redone(text):
        stories.write_text(text)
        words = [*arguments(finished, data=[f"stories:{stories}"]), "--dataset", "few"]
        return done(finish(start(words)))

    assert redone(text) == []
    text = text.replace("then we saw", "and then we saw")  # no content word changes
    assert redone(text) == ["ingest", "text_transactions", "train"]

    plan = plan_of(finished)
    parts = {
        part: plan.tables.open(part).version()
        for part in (stages.features(plan, "few"), stages.objects(plan, "few"))
    }
    Image.new("RGB", (90, 90), "pink").save(folder / text.splitlines()[1].split(",")[2])
    Image.new("RGB", (90, 90), "green").save(folder / "new.jpg")
    assert {"features", "objects", "pretrain", "train"} < {*redone(text + "new,new,new.jpg,Look.\n")}
    assert [rows_added(plan, part, since) for part, since in parts.items()] == [2, 2]
