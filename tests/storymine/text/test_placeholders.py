import pytest

from storymine.text.placeholders import bracketed, without_placeholders
from storymine.text.prose import prose_pieces
from storymine.text.vocabulary import Vocabulary

NAMES = {"male": "Jean-Luc", "location": "New York", "organization": "NASA"}


@pytest.mark.parametrize(
    ("written", "neutral", "named"),
    [
        ("[male] [male] 's dog met [female] .", "Someone's dog met someone.", "Jean-Luc's dog met someone."),
        ("my friend [male] came .", "My friend came.", "My friend Jean-Luc came."),
        ("a trip to location location .", "A trip to the place.", "A trip to New York."),
        ("i saw the location .", "I saw the place.", "I saw New York."),
        ("the family visited location .", "The family visited the place.", "The family visited New York."),
        ("a remote location", "A remote place", "A remote New York"),
        ("an organization met the organization", "A group met the group", "NASA met the NASA"),
    ],
)
def test_no_placeholder_is_left_and_each_token_keeps_its_piece(written, neutral, named):
    for names, expected in (({}, neutral), (NAMES, named)):
        pieces = prose_pieces(without_placeholders(bracketed(written.split()), names))
        assert ("".join(pieces), len(pieces)) == (expected, len(written.split()))


@pytest.mark.parametrize(
    ("words", "prose"),
    [([], "Good organization is key on location"), (["[female]"], "Good the group is key on the place")],
)
def test_a_model_of_format_1_has_bare_placeholders_only_if_it_knows_a_person_placeholder(words, prose):
    tokens = ["good", "organization", "is", "key", "on", "location"]
    vocabulary = Vocabulary.from_stored({"written": tokens + words, "cliches": []}, format_version=1)
    for each in (vocabulary, Vocabulary.from_stored(vocabulary.stored, format_version=2)):
        assert "".join(prose_pieces(without_placeholders(each.tokens(range(3, 9)), {}))) == prose
        assert each.decode(range(3, 9)).split() == tokens
