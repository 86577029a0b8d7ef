from storymine.evaluation.metrics.relevance import Relevance
from storymine.reports.relevance import relevance_table


def test_the_table_says_how_many_sequences_count_and_how_nouns_match():
    figures = {"ours": {"matches_per_story": 2.5, "matches": 2525.0}}
    table = relevance_table(Relevance(1010, "equal lemmas", figures))
    assert [cell.text for cell in table.rows[0][1:]] == ["2.50", "2,525"]
    assert "1,010" in table.notes[0]
    assert "equal lemmas" in table.notes[1]
