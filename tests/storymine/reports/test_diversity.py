import io

import pytest

from storymine.evaluation.metrics.diversity import measure_diversity
from storymine.reports.diversity import diversity_parts


@pytest.mark.filterwarnings("error::UserWarning")
def test_odd_names_stay_text_and_empty_stories_give_dashes_and_empty_panels():
    name = r"_run $\oops$"
    words, phrases, rest, *plots = diversity_parts(measure_diversity({name: [[""]]}, ["dogs ran ."], None))
    assert words.rows[0][0] == name
    assert {cell.text for table in (words, phrases, rest) for cell in table.rows[0][1:]} == {"–"}
    assert rest.rows[1][1].text == "1.000"
    assert "maximum likelihood" in words.notes[0]
    assert "not a constituency parser" in phrases.notes[1]
    for plot in plots:
        assert [text.get_text() for text in plot.figure.legends[0].get_texts()] == [name, "Human stories"]
    plots[0].figure.savefig(io.BytesIO(), format="png", dpi=30)
