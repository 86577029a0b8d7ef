from storymine.store.downloads.resources import spacy_model
from storymine.text.lemmas import content_lemmas, word_forms


def test_content_words_are_kept_as_lemmas_without_auxiliaries_or_placeholders():
    sentences = ["the children were quickly eating delicious cakes .", "[male] had a dog in location .", ""]
    assert list(content_lemmas(sentences, spacy_model(), bare_placeholders=True)) == [
        {"child", "quickly", "eat", "delicious", "cake"},
        {"dog"},
        set(),
    ]


def test_a_words_form_is_its_commonest():
    texts = [
        "the dogs walk to the park .",
        "we walk home with [male] .",
        "it was a long walk at [location] .",
    ]
    lemmas, nouns = word_forms(map(str.split, texts), spacy_model())
    assert lemmas == {"dogs": "dog", "was": "be"}
    assert nouns - {"home"} == {"dogs", "park"}


def test_location_and_organization_are_ordinary_nouns_in_other_text():
    text = "the organization chose a location ."
    assert list(content_lemmas([text], spacy_model(), False)) == [{"organization", "choose", "location"}]
    assert word_forms([text.split()], spacy_model())[1] == {"organization", "location"}
