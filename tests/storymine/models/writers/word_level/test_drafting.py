import numpy as np
import pytest
import torch

from storymine.conf.settings import Decoding, Network
from storymine.errors import InputError
from storymine.models.writers.wishes import Wishes
from storymine.models.writers.word_level.constraints import required_numbers
from storymine.models.writers.word_level.design import Design
from storymine.models.writers.word_level.writer import Config, WordLevelWriter
from storymine.text.vocabulary import Vocabulary
from tests.plain_story_network import WIDTH, Photo, columns_of, random_sequences

WRITTEN = [".", "[male]", "cake", "dog", "dogs", "[location]", "ran", "we"]
VOCABULARY = Vocabulary(
    WRITTEN, list("abxyz"), {"dogs": "dog"}, ["cake", "dog", "dogs"], bare_placeholders=True
)


def draft_of(seed, alternatives=0, require=(), forbid=(), names=(), photos=None):
    torch.manual_seed(seed)
    design = Design(
        network=Network(hidden=8, embedding=6, output=7), feature_width=WIDTH, concept_scope="photo"
    )
    writer = WordLevelWriter(Config(design=design, decoding=Decoding(beam=3), max_tokens=4), VOCABULARY)
    writer.network.eval().decoder.output[-1].weight.data *= 6
    wishes = Wishes.of(alternatives, require, forbid, dict(names))
    return writer.write(columns_of(VOCABULARY, photos or random_sequences(seed)[0]), wishes)


def words_of(story):
    return set(story.lower().replace(".", " ").split())


@pytest.mark.parametrize("seed", range(8))
def test_the_story_and_its_alternatives_differ_and_all_meet_the_wishes(seed):
    draft = draft_of(seed, 2, ["Cake, ran", "tom"], ["DOG", "place"], {"Male": "Tom"})
    stories = [draft.text, *draft.alternatives]
    assert len(set(stories)) == 3
    for story in stories:
        assert {"cake", "ran", "tom"} <= words_of(story) <= {"cake", "ran", "tom", "we"}
        assert story.endswith(".")


@pytest.mark.parametrize(
    ("concepts", "labels", "guesses"),
    [
        ([], [], {"cake", "dogs"}),
        (["dog"], [], {"cake"}),
        (["dog"], ["cake"], set()),
        (["ran"], ["dog"], {"cake"}),
    ],
)
def test_the_guesses_are_the_nouns_that_no_concept_or_object_has_in_any_form(concepts, labels, guesses):
    encode = VOCABULARY.encode_concepts
    photo = Photo(np.ones(WIDTH, np.float32), encode(concepts), labels=encode(labels))
    (sentence,) = draft_of(0, require=["cake", "dogs", "ran", "we"], photos=[photo]).sentences
    assert set(sentence.guesses) == guesses


@pytest.mark.parametrize("seed", range(4))
def test_wishes_that_a_story_meets_already_change_nothing(seed):
    plain = draft_of(seed)
    used = {token for sentence in plain.sentences for token in sentence.tokens}
    met = draft_of(seed, 3, used - {"location"}, {"cake", "ran", "we"} - used)
    assert met.sentences == plain.sentences


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ({"require": ["cakes"]}, "cannot write 'cakes'.* It knows cake"),
        ({"require": ["x"]}, "cannot write 'x'"),
        ({"require": ["dog"], "forbid": ["Dog"]}, "both required and forbidden"),
        ({"names": {"pet": "Rex"}}, "as in male=Tom"),
        ({"alternatives": 21}, "limits are 20"),
    ],
)
def test_a_wish_that_cannot_be_met_says_why(wishes, cause):
    with pytest.raises(InputError, match=cause):
        draft_of(0, **wishes)


@pytest.mark.parametrize(
    ("name", "token"), [("Tom Hyde", "[male]"), ("Hyde Park", "[location]"), ("park", "[location]")]
)
def test_a_required_name_brings_its_own_placeholder_and_no_other(name, token):
    wishes = Wishes.of(0, [name], [], {"male": "Tom Hyde", "location": "Hyde Park"})
    assert required_numbers(VOCABULARY, wishes) == [VOCABULARY.number(token)]


@pytest.mark.parametrize("seed", range(8))
def test_a_name_is_in_the_story_or_a_note_says_that_it_is_not(seed):
    draft = draft_of(seed, names={"male": "Tom", "female": "Ann"})
    story, notes = draft.text, " ".join(draft.notes)
    assert ("Tom" in story) != ("Tom was not used" in notes)
    assert "Ann was not used: this model's training stories had no [female]" in notes


def test_too_few_alternatives_and_a_broken_phrase_are_noted():
    phrase = "cake dogs cake dogs cake"
    draft = draft_of(0, 5, [phrase])
    assert [*draft.notes, *Wishes.of(5, [phrase], [], {}).unmet(draft.text, ("one", "two"))] == [
        "The story has the words of “cake dogs cake dogs cake”, but not as one phrase.",
        "The model found 2 of the 5 alternatives asked for.",
    ]


def test_a_comma_separates_wishes_except_within_a_number():
    assert Wishes.of(0, ["cake,10,000 dogs, ran"], [], {}).required == ("cake", "10,000 dogs", "ran")
