import pytest

from storymine.cli.progress import report_ingested
from storymine.ingest.updating import Ingested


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
