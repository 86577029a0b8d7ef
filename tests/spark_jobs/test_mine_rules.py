import pyarrow.compute as pc
import pytest

from storymine.conf.settings import Rules
from storymine.errors import InputError
from storymine.readers.transactions import read_transactions
from storymine.rules.index import RuleIndex
from storymine.rules.quality import concept_quality, rule_counts
from storymine.schemas import RULES
from storymine.spark_jobs.mine_rules import mine_rules
from tests.brute_force_rules import Photo, frames, rule_tuples


def test_three_of_five_is_a_rule_and_test_photos_do_not_count(spark):
    words = [["dog", "cat"], ["dog", "cat"], ["dog"], [], []]
    photos = [Photo(str(i), [4], said) for i, said in enumerate(words)]
    photos.append(Photo("held out", [4], ["cat"], split="test"))
    rules = mine_rules(*frames(spark, photos), Rules()).toArrow()
    assert rules.schema.names == RULES.schema.names
    assert rule_tuples(rules) == [((4,), "dog", 3, 5, 0.6)]


def test_fewer_photos_than_the_least_count_give_no_rules(spark):
    assert mine_rules(*frames(spark, [Photo("a", [1], ["dog"])]), Rules()).count() == 0


def test_no_training_photos_is_an_input_error(spark):
    with pytest.raises(InputError, match="no training transactions"):
        mine_rules(*frames(spark, [Photo("a", [1], ["dog"], split="test")]), Rules())


@pytest.mark.parametrize(
    ("count", "confidence", "sizes", "num", "scores"),
    [
        (3, 0.6, [176_765, 68_048, 580], 16.2, [0.321, 0.314, 0.304]),
        (3, 0.7, [133_362, 59_689, 517], 11.3, [0.371, 0.257, 0.288]),
        (3, 0.8, [90_396, 48_035, 435], 7.3, [0.426, 0.197, 0.254]),
        (5, 0.6, [37_428, 18_659, 250], 8.1, [0.428, 0.215, 0.272]),
        (10, 0.6, [6_564, 3_972, 115], 4.1, [0.494, 0.139, 0.206]),
    ],
)
def test_flickr8k_gives_the_rule_sets_that_pyfim_does(data, spark, count, confidence, sizes, num, scores):
    images, texts = read_transactions(data / "flickr8k" / "transactions.jsonl", "flickr8k")
    settings = Rules(min_count=count, min_confidence=confidence)
    rules = mine_rules(spark.createDataFrame(images), spark.createDataFrame(texts), settings).toArrow()
    spark.catalog.clearCache()
    assert list(rule_counts(rules).values()) == sizes

    held_out = pc.equal(texts["split"], "test")
    found = RuleIndex(rules).infer(images["channels"].filter(held_out).to_pylist())
    quality = concept_quality(
        [{concept["word"] for concept in concepts} for concepts in found.to_pylist()],
        [set(words) for words in texts["words"].filter(held_out).to_pylist()],
    )
    assert quality["num"] == pytest.approx(num, abs=0.05)
    assert [quality[name] for name in ("precision", "recall", "f1")] == pytest.approx(scores, abs=0.0005)
