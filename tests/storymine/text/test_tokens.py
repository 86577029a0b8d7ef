import json

import pytest

from storymine.text.tokens import drop_punctuation, normalise


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("We didn't go.  It’s late!", "we did n't go . it 's late !"),
        ("[Male]'s dog, (Rex), ran...", "[male] 's dog , ( rex ) , ran ..."),
        ('She said "go".', "she said `` go '' ."),
        ("Mr. Lee paid $10,000 at 9:45.", "mr. lee paid $ 10,000 at 9:45 ."),
        ("The kids' T-shirts", "the kids ' t-shirts"),
        ("Un CAFE\u0301 à Москва.", "un café à москва ."),
        (" \t", ""),
    ],
)
def test_text_is_tokenised_as_in_vist_and_then_stays(text, tokens):
    assert normalise(text) == tokens
    assert normalise(tokens) == tokens


def test_only_tokens_without_letters_or_digits_are_dropped():
    assert drop_punctuation("`` [male] 's 2 cafés , '' -- ok .") == "[male] 's 2 cafés ok"


def test_vist_s_own_tokens_are_reproduced(data):
    document = json.loads((data / "vist-text/sis/test.story-in-sequence.json").read_bytes())
    pairs = [(entry["original_text"], entry["text"]) for (entry,) in document["annotations"]]
    assert sum(normalise(text) != text.lower() for _, text in pairs) <= 5
    unnamed = [pair for pair in pairs if not any(w in pair[1] for w in ("male]", "location", "organization"))]
    assert sum(normalise(original) == text for original, text in unnamed) > 0.998 * len(unnamed)
