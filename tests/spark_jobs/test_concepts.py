from functools import partial

import numpy as np
import pytest

from storymine.conf.settings import Rules
from storymine.rules.calibration import Calibration
from storymine.rules.index import RuleIndex
from storymine.rules.stored import StoredRules
from storymine.schemas import RULE_CANDIDATES
from storymine.spark_jobs.calibration import calibration
from storymine.spark_jobs.concepts import concepts, leak_free_concepts
from storymine.spark_jobs.runtime.mining import mine
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables
from tests import brute_force_rules as brute
from tests.brute_force_rules import Photo

SETTINGS = Rules(min_count=2)


@pytest.fixture
def photos():
    return [*brute.two_datasets(seed=0), Photo("unlike any other", [99], ["w"], "t")]


@pytest.fixture
def small_batches(spark):
    name = "spark.sql.execution.arrow.maxRecordsPerBatch"
    before = spark.conf.get(name)
    spark.conf.set(name, 3)
    yield
    spark.conf.set(name, before)


def by_photo(frame):
    return sorted(tuple(row.values()) for row in frame.toArrow().to_pylist())


def test_every_photo_gets_the_concepts_of_a_scan(spark, photos):
    rules = brute.mine(photos, SETTINGS)
    found = concepts(brute.frames(spark, photos)[0], partial(RuleIndex, brute.rule_table(rules)))
    assert by_photo(found) == sorted((p.dataset, p.photo_id, brute.scan(rules, p.channels)) for p in photos)


def test_only_training_photos_lose_their_album(spark, photos, small_batches, tmp_path):
    images, texts = brute.frames(spark, photos)
    tables, part = Tables(str(tmp_path)), Part(RULE_CANDIDATES, key="key")
    tables.write(part, mine(images, texts, SETTINGS, near_misses=True).toArrow(), Record(digest="digest"))
    candidates = StoredRules(tables.root, tables.snapshot(part)).index
    rules = brute.mine(photos, SETTINGS)

    def expected(photo):
        if photo.split == "train":
            return brute.without_own_album(photos, photo, SETTINGS)
        return brute.scan(rules, photo.channels)

    assert any(expected(photo) != brute.scan(rules, photo.channels) for photo in photos)
    found = leak_free_concepts(
        images, texts, partial(RuleIndex, brute.rule_table(rules)), candidates, SETTINGS
    )
    assert by_photo(found) == sorted((photo.dataset, photo.photo_id, expected(photo)) for photo in photos)


def test_the_calibration_is_fitted_on_the_training_photos_leak_free_concepts(spark, photos, small_batches):
    candidates = partial(RuleIndex, brute.rule_table(brute.mine(photos, SETTINGS, near_misses=True)))
    rows = np.array(brute.outcomes(photos, SETTINGS))
    expected = Calibration.fit(rows[:, :3], np.ones(len(rows)), rows[:, 3])
    assert any(expected)
    assert calibration(*brute.frames(spark, photos), candidates, SETTINGS) == pytest.approx(
        expected, abs=1e-5
    )
