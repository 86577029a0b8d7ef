import pytest

from storymine.errors import InputError
from storymine.store.downloads import resources
from storymine.text import parses
from storymine.text.parses import parse


def test_a_sentence_gives_its_word_classes_phrases_and_head_nouns():
    sentence = "we ate the big birthday cakes in the garden ."
    parsed = parse([sentence])[sentence]
    assert parsed.words == (
        ("pronoun", "we"),
        ("verb", "ate"),
        ("adjective", "big"),
        ("noun", "birthday"),
        ("noun", "cakes"),
        ("noun", "garden"),
    )
    assert parsed.head_nouns == ("cake", "garden")
    assert {("np", "we"), ("pp", "in the garden"), ("np", "the garden")} < set(parsed.phrases)
    assert ("vp", "ate the big birthday cakes in the garden") in parsed.phrases


def test_a_phrase_stops_at_a_conjunction_and_keeps_its_modifiers():
    sentence = "the dog was very happy and ran very quickly ."
    assert parse([sentence])[sentence].phrases == (
        ("np", "the dog"),
        ("vp", "was very happy"),
        ("adjp", "very happy"),
        ("vp", "ran very quickly"),
        ("advp", "very quickly"),
    )


def test_placeholders_stay_in_phrases_but_are_neither_nouns_nor_pronouns():
    sentence = "[male] went to [location] ."
    parsed = parse([sentence])[sentence]
    assert parsed.words == (("verb", "went"),)
    assert parsed.head_nouns == ()
    assert {("np", "[male]"), ("pp", "to [location]")} < set(parsed.phrases)


def test_a_sentence_is_parsed_once():
    assert parse(["a cat sat ."])["a cat sat ."] is parse(["it ran .", "a cat sat ."])["a cat sat ."]


def test_without_spacy_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(resources, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install"):
        parses._pipeline.__wrapped__()
