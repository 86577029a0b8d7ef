import time

import pytest

from storymine.cli import heartbeat
from storymine.cli.heartbeat import Pace
from storymine.cli.progress import report_ingested, working_in
from storymine.ingest.updating import Ingested
from storymine.pipeline.launch.events import Event
from storymine.store.workspace import Workspace


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (Ingested("a", "photos", True, photos=1200, graphs=3), "1,200 photos, 3 graphs"),
        (
            Ingested("a", "relations", True, relations={"test": 5}, photos=2),
            "5 test relations, 2 annotated photos",
        ),
    ],
)
def test_a_source_without_stories_says_what_it_read_and_gets_no_hint(result, text):
    events = []
    report_ingested([result], events.append)
    assert [event.text for event in events] == [text]


def test_the_columns_of_a_table_are_listed():
    events = []
    columns = {"used": {"photo": "Bild", "sentence": "text"}, "ignored": ["date", "by"]}
    report_ingested([Ingested("a", "stories", False, photos=2, columns=columns)], events.append)
    assert events[1].text == "columns used: photo=Bild, sentence=text; ignored: date, by"


def test_a_count_of_one_takes_the_singular():
    events = []
    report_ingested([Ingested("a", "stories", True, {"train": 2, "val": 1}, photos=1)], events.append)
    assert events[0].text == "2 train stories, 1 val story, 1 photo"


def test_the_time_left_follows_from_the_rate_since_the_first_report():
    pace = Pace()
    pace.update("train", "starting", None, 100)
    assert pace.line(130).split() == ["train", "running", "for", "30", "s;", "starting"]
    pace.update("train", "epoch 3", 0.5, 140)
    pace.update("train", "epoch 3", 0.6, 200)
    assert pace.line(200).endswith("running for 2 min, 60% done, about 4 min left; epoch 3")


def test_piped_output_gets_lines_while_a_stage_says_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(heartbeat, "SECONDS", 0.01)
    with working_in(Workspace(tmp_path)) as listen:
        for event in ({"stage": "features", "items": 8}, {"kind": "finished_items", "completed": 2}) * 2:
            listen(Event(**{"kind": "progress"} | event))
        printed = ""
        for _ in range(3000):
            if (printed := printed + capsys.readouterr().err).count("25% done") >= 3:
                break
            time.sleep(0.01)
    assert printed.count("25% done") >= 3 and "\x1b" not in printed
