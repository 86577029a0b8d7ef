import csv

import numpy as np
import pytest

from storymine.evaluation.reference_sets import read_references
from storymine.evaluation.scorer import Scorer


def non_redundancy(*stories):
    told = dict(enumerate(stories))
    return Scorer().statistics(told, dict.fromkeys(told, ("x",)), ["non_redundancy"]).rows["non_redundancy"]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("we ate . they ran .", 1),
        ("we ate . we ate .", 1 - 1 / 2),
        # Of three pairs of sentences, one shares one word of three.
        ("we ate . we ran . dogs bark", 1 - 1 / 3 / 3 / 2),
        # The runs "we saw a dog" and "and a cat" share one word of six.
        ("we saw a dog and a cat .", 1 - 1 / 6 / 2),
        # A word that a sentence has twice matches twice.
        ("go go on . go home .", 1 - 2 / 3 / 2),
        ("no no no . no no no .", 0),
        ("", 0),
        (". !", 0),
    ],
)
def test_hand_worked_stories(story, expected):
    assert non_redundancy(story) == pytest.approx([expected])


def test_case_and_tokenisation_do_not_matter():
    forms = (
        'The dog didn\'t say "hi." We didn\'t say "the end", Mr. Fox!',
        "the dog did n't say `` hi . '' we did n't say `` the end '' , mr. fox !",
        'THE DOG DID N\'T SAY " HI . "  WE DID N\'T SAY " THE END " , MR. FOX !',
    )
    (score,) = set(non_redundancy(*forms))
    assert score < 1


def test_the_published_scores_of_vists_human_stories_are_reproduced(data):
    with (data / "vist-outputs/llava-scores/gt_test_R.csv").open() as file:
        published = {row["story_id"]: float(row["R_score"]) for row in csv.DictReader(file)}
    stories = read_references(data / "vist-text/sis/test.story-in-sequence.json").stories
    ours = non_redundancy(*(story.text for story in stories if story.story_id in published))
    theirs = np.array([published[story.story_id] for story in stories if story.story_id in published])
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.003)
    # The rest differ by NLTK's tokens: it splits VIST's placeholders, for one.
    assert np.isclose(ours, theirs).mean() > 0.75
