import pytest

from storymine.models.writers.language.candidates import sentences
from storymine.models.writers.language.checking import Check
from storymine.models.writers.language.completion import Continuation
from storymine.store.arrays.matrices import to_matrix
from storymine.telling.narration import observe
from storymine.text.plain_words import root
from storymine.vision.seen.scoring import load_scorer
from tests.seen import drawn, small_starter

pytestmark = pytest.mark.xdist_group("seen")


@pytest.mark.parametrize(
    ("sentence", "given", "guesses"),
    [
        ("We loved the little yacht.", "", []),
        ("We played with a trombone.", "", ["trombone"]),
        ("We played with the trombones.", "a trombone", []),
        ("Our happiness was a wonderful surprise.", "", []),
    ],
)
def test_a_noun_outside_the_vocabulary_is_a_guess_unless_it_is_seen_given_or_abstract(
    sentence, given, guesses
):
    columns, _ = observe(small_starter().evidence.values(), [drawn("sailboat")])
    check = Check(load_scorer(small_starter().writer.config.seeing), to_matrix(columns["vector"]))
    check.score_words([sentence], given)
    assert [claim.text for claim in check.claims(0, sentence, given) if claim.doubt >= 1] == guesses


@pytest.mark.parametrize(
    "forms", ["dance danced dancing dances", "stop stopped stops", "party parties", "miss missed"]
)
def test_a_words_inflections_have_one_root(forms):
    assert len(set(map(root, forms.split()))) == 1


def test_a_closing_flourish_may_be_cut_but_no_main_clause():
    flourish, opening = (
        "We all saw a hawk, its wings beating.",
        "After a very long walk, our dinner was welcome.",
    )
    written = [text for text, _ in sentences("", map(Continuation, [flourish, opening, "(a dog)"]))]
    assert written == ["We all saw a hawk.", flourish, opening]
