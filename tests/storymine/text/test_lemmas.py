from storymine.store.resources import spacy_model
from storymine.text.lemmas import content_lemmas


def test_content_words_are_kept_as_lemmas_without_auxiliaries_or_placeholders():
    sentences = ["the children were quickly eating delicious cakes .", "[male] had a dog in location .", ""]
    assert list(content_lemmas(sentences, spacy_model())) == [
        {"child", "quickly", "eat", "delicious", "cake"},
        {"dog"},
        set(),
    ]
