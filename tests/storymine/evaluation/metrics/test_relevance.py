import pytest

from storymine.errors import InputError
from storymine.evaluation.metrics.relevance import measure_relevance

CAPTIONS = [
    [["a dog is on the beach ."], ["a man holds a birthday cake .", "the cake is big ."]],
    [["a dog is on the beach ."], []],
    [],
]
HUMANS = ["the dogs ate the cake . the dog loved the birthday .", "the dog ran .", "the dog ran ."]


def test_a_head_noun_counts_once_a_story_on_fully_captioned_sequences():
    measured = measure_relevance({"ours": [["we saw a man .", "", ""], ["", "", ""]]}, HUMANS, CAPTIONS, None)
    assert measured.sequences == 1
    assert list(measured.figures.items()) == [
        ("ours", {"matches_per_story": 0.5, "matches": 0.5}),
        ("Human stories", {"matches_per_story": 2, "matches": 2}),
    ]


def test_glove_adds_near_nouns_and_keeps_equal_ones_that_it_lacks(tmp_path):
    glove = tmp_path / "glove.txt"
    # Cosines with dog: 0.894 for puppy, 0.832 for cat.
    glove.write_text("dog 3 0\npuppy 2 1\ncat 3 2\nman 0 0\n")
    systems = {"ours": [["the puppy and the cat ate the cake .", "", ""]]}
    assert measure_relevance(systems, HUMANS, CAPTIONS, None).figures["ours"]["matches"] == 1
    measured = measure_relevance(systems, HUMANS, CAPTIONS, glove)
    assert measured.figures["ours"]["matches"] == 2
    assert "GloVe" in measured.method


def test_vectors_of_other_words_are_refused(tmp_path):
    (tmp_path / "glove.txt").write_text("hund 1 0\n")
    with pytest.raises(InputError, match="none of the nouns"):
        measure_relevance({}, HUMANS, CAPTIONS, tmp_path / "glove.txt")


def test_no_fully_captioned_sequence_is_an_error():
    with pytest.raises(InputError, match="a caption for every photo"):
        measure_relevance({}, HUMANS[1:], CAPTIONS[1:], None)
