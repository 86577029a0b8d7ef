from random import Random

import pyarrow as pa
import pytest
from hypothesis import assume, given

from storymine.conf.settings import Rules
from storymine.errors import InputError
from storymine.rules.mining.explosion import Sample, may_exceed, refuse_explosion, with_engine
from storymine.rules.mining.parcels import Photos
from tests import brute_force_rules as brute
from tests.brute_force_rules import Photo


def sample(photos, share=1.0):
    routes, transactions = brute.routed(photos, 1, 10**6)
    return Sample(Photos.of(pa.table(routes.numbered(transactions))), share)


def bursts(albums, channels):
    """Each album is three shots of one scene, which share all their channels."""
    scenes = [sorted(Random(album).sample(range(10**6), channels)) for album in range(albums)]
    return [Photo(f"{n}-{shot}", scene, [], str(n)) for n, scene in enumerate(scenes) for shot in range(3)]


@given(brute.photos(), brute.THRESHOLDS)
def test_the_estimate_from_all_albums_is_the_count(photos, rules):
    assume(any(photo.channels for photo in photos))
    expected = len(brute.frequent_itemsets(photos, rules.min_count, rules.max_length))
    assert sample(photos).itemsets(rules.min_count, rules.max_length, 10**6) == expected
    if expected > 1:
        lengths = {n: sum(len(photo.channels) == n for photo in photos) for n in range(7)}
        assert may_exceed(expected - 1, lengths, rules.min_count)


def test_a_tenth_of_the_albums_shows_the_itemsets_of_near_duplicates():
    tenth = sample(bursts(20, 8), share=0.1)
    assert tenth.itemsets(3, None, 10**6) == pytest.approx(200 * (2**8 - 1))
    assert tenth.itemsets(4, None, 10**6) == 0


def test_an_explosion_is_refused_with_settings_that_fit():
    photos, limit = sample(bursts(2, 32)), {"max_itemsets": 20_000}
    # Two scenes have 10,976 itemsets of up to 3 channels, 82,896 of up to 4, and 8.6 billion in all.
    with pytest.raises(InputError, match=r"min_count to 6, set rules.engine=kernel with rules.max_length=3,"):
        refuse_explosion(photos, Rules(**limit))
    with pytest.raises(InputError):
        refuse_explosion(photos, Rules(engine="fpgrowth", max_length=3, **limit))
    refuse_explosion(photos, Rules(engine="kernel", max_length=3, **limit))
    refuse_explosion(photos, Rules(min_count=6, **limit))


@pytest.mark.parametrize(
    ("lengths", "scenes", "channels", "engine"),
    [
        ({10: 64_934}, 50, 10, "fpgrowth"),  # VIST's size, with few itemsets
        ({10: 650_000}, 50, 10, "kernel"),
        ({24: 3}, 1, 24, "kernel"),  # three photos, but 17 million itemsets
        ({20: 3}, 1, 20, "fpgrowth"),
    ],
)
def test_auto_takes_fpgrowth_wherever_it_is_practical(lengths, scenes, channels, engine):
    assert with_engine(Rules(), lengths, lambda: sample(bursts(scenes, channels))).engine == engine


def test_a_named_engine_is_kept():
    assert with_engine(Rules(engine="fpgrowth"), {10: 650_000}, pytest.fail).engine == "fpgrowth"
