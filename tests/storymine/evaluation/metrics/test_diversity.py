import json

import pytest

from storymine.errors import InputError
from storymine.evaluation.levels import Reference, items
from storymine.evaluation.metrics.diversity import measure_diversity
from storymine.readers.corpus import Corpus
from storymine.readers.vist import add_stories
from storymine.text.parses import WORD_CLASSES


def test_figures_are_means_over_the_seeds_that_define_them_and_humans_come_last():
    seeds = [["the dog saw the dog ."], ["the dog saw a cat ."], [""]]
    measured = measure_diversity({"ours": seeds}, ["we ran ."], ["hello ! the dog saw a cat ."])
    assert list(measured) == ["ours", "Human stories"]
    ours = measured["ours"]
    assert ours.figures["distinct_1"] == pytest.approx((3 / 5 + 1) / 2)
    assert ours.figures["copied"] == 0.5
    assert ours.frequencies["zipf_words_all"] == [2, 2, 1, 1]
    assert ours.frequencies["zipf_words_noun"] == [2]
    json.dumps(ours.figures, allow_nan=False)


def test_empty_stories_define_nothing():
    measured = measure_diversity({"mute": [["", " "]]}, ["we ran .", "it fell ."], None)
    assert set(measured["mute"].figures.values()) == {None}


@pytest.mark.parametrize(
    ("systems", "message"),
    [({"Human stories": [["a"]]}, "another"), ({"ours": [["a", "b"]]}, "each"), ({"ours": []}, "each")],
)
def test_the_humans_name_and_unequal_samples_are_refused(systems, message):
    with pytest.raises(InputError, match=message):
        measure_diversity(systems, ["a"], None)


def test_humans_are_more_diverse_than_arel_as_in_sgemb_table_3(data):
    corpus = Corpus([])
    add_stories(corpus, data / "vist-text/sis/test.story-in-sequence.json", "test")
    references = (
        Reference(story.story_id, story.album_id, tuple(story.photo_ids), tuple(story.sentences))
        for story in corpus.stories
    )
    albums = items(references, "album")
    told = json.loads((data / "vist-outputs/arel-IRL-init-iter100/prediction_test.json").read_text())
    assert len(told) == 1010
    humans = [albums[album].references[0] for album in told]
    measured = measure_diversity({"AREL": [[stories[0] for stories in told.values()]]}, humans, None)
    arel, human = (diversity.figures for diversity in measured.values())
    for word_class in WORD_CLASSES:
        assert human[f"zipf_words_{word_class}"] < arel[f"zipf_words_{word_class}"]
    assert human["zipf_words_all"] == pytest.approx(1.011, abs=0.06)
    assert arel["zipf_words_all"] == pytest.approx(1.185, abs=0.06)
