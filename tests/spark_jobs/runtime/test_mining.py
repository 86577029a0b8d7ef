import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from storymine.conf.settings import Rules
from storymine.errors import InputError
from storymine.spark_jobs.runtime.mining import mine, photos_per_task
from tests import brute_force_rules as brute
from tests.brute_force_rules import Photo


# Channels have about 17 training photos, so a limit of 18 splits some and leaves others whole.
@pytest.mark.parametrize(("near_misses", "task_photos"), [(False, None), (True, 18)])
@pytest.mark.parametrize("engine", ["fpgrowth", "kernel"])
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=st.integers(0, 1000), thresholds=brute.THRESHOLDS)
def test_spark_mines_what_brute_force_does(spark, seed, thresholds, near_misses, task_photos, engine):
    thresholds = thresholds.model_copy(update={"engine": engine})
    photos = brute.two_datasets(seed)
    found = mine(*brute.frames(spark, photos), thresholds, near_misses, task_photos).toArrow()
    spark.catalog.clearCache()
    assert brute.rule_tuples(found) == brute.mine(photos, thresholds, near_misses)


def test_an_album_without_the_word_makes_a_near_miss_from_another_shard(spark):
    photos = [Photo(f"dog {i}", [1], ["dog"], f"album {i}") for i in range(3)]
    photos += [Photo(f"silent {i}", [1], [], "silent") for i in range(9)]
    found = mine(*brute.frames(spark, photos), Rules(), near_misses=True, task_photos=4).toArrow()
    assert brute.rule_tuples(found) == [((1,), "dog", 3, 12, 0.25)]


def test_three_shots_of_one_scene_with_32_channels_are_refused_before_mining(spark):
    photos = [Photo(str(shot), list(range(32)), ["dog"]) for shot in range(3)]
    with pytest.raises(InputError, match="more than 100,000 frequent sets"):
        mine(*brute.frames(spark, photos), Rules(max_itemsets=100_000), near_misses=False)


@pytest.mark.parametrize(
    ("photos", "cores", "expected"),
    [
        (10**3, 2, 10**4),
        (10**6, 2, 5 * 10**6),
        (10**7, 2, 10**6),
        (10**7, 1600, 500_000),
        (10**9, 2, 5 * 10**6),
    ],
)
def test_tasks_are_few_but_fit_in_memory_and_split_only_common_channels(photos, cores, expected):
    assert photos_per_task(photos, 10 * photos, cores) == expected
