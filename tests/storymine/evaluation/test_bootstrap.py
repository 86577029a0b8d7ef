import numpy as np
import pytest
from scipy import stats

from storymine.conf.metrics import METRICS
from storymine.errors import InputError
from storymine.evaluation.bootstrap import Bootstrap, Estimate
from storymine.evaluation.comparison import Comprehensive
from storymine.evaluation.scorer import Scorer, Statistics

WORDS = list("abcdefgh")


def mean_of(values):
    return Statistics({"cider": values}, ["cider"])


def texts(random, count):
    return [" ".join(random.choice(WORDS, random.integers(5, 14))) for _ in range(count)]


def test_a_resample_scores_as_the_corpus_that_it_stands_for():
    random, metrics = np.random.default_rng(0), set(METRICS) - {"meteor", "cider"}
    predictions, references = dict(enumerate(texts(random, 9))), {key: texts(random, 3) for key in range(9)}
    statistics = Scorer().statistics(predictions, references, metrics)
    for drawn in random.integers(9, size=(5, 9)):
        plain = Scorer().score(
            *({at: side[key] for at, key in enumerate(drawn)} for side in (predictions, references)), metrics
        )
        fast = statistics.scores(np.bincount(drawn, minlength=9)[None] * 1.0)
        assert {metric: values[0] for metric, values in fast.items()} == pytest.approx(plain)


def test_a_system_does_not_differ_from_itself():
    values = mean_of(np.random.default_rng(0).random(50))
    test = Bootstrap({"a": [values], "b": [values]}, range(50), 1000).difference("a", "b", "cider")
    assert (test.value, test.low, test.high, test.p) == (0, 0, 0, 1)


@pytest.mark.parametrize("albums", [8, 200])
def test_a_mean_gets_students_interval_and_paired_test(albums):
    random = np.random.default_rng(albums)
    a = 5 + random.normal(size=albums)
    b = a + random.normal(0.03, 0.3, albums)
    bootstrap = Bootstrap({"a": [mean_of(a)], "b": [mean_of(b)]}, range(albums), 20_000)
    score = bootstrap.estimate("a", "cider")
    interval = stats.ttest_1samp(a, 0).confidence_interval()
    assert (score.low, score.high) == pytest.approx(interval, abs=0.06 * np.ptp(interval))
    assert bootstrap.difference("b", "a", "cider").p == pytest.approx(stats.ttest_rel(b, a).pvalue, abs=0.02)


def test_equal_systems_are_told_apart_about_one_time_in_twenty():
    random, metrics = np.random.default_rng(0), ["bleu_2", "rouge_l", "cider"]
    references = [texts(random, 3) for _ in range(60)]
    told = Scorer().statistics(
        dict(enumerate(texts(random, 3000))), {key: references[key % 60] for key in range(3000)}, metrics
    )
    rejections = []
    for trial in range(400):
        # Each system draws each album's story from the same 50.
        rows = random.integers(50, size=(2, 60)) * 60 + np.arange(60)
        systems = {
            name: [Statistics({key: each[own] for key, each in told.rows.items()}, metrics)]
            for name, own in zip("ab", rows, strict=True)
        }
        bootstrap = Bootstrap(systems, range(60), 300, trial)
        rejections.append([bootstrap.difference("a", "b", metric).p < 0.05 for metric in metrics])
    assert np.mean(rejections, axis=0) == pytest.approx([0.05] * 3, abs=0.025)


@pytest.mark.parametrize(("seed_noise", "album_noise"), [(0, 0), (1, 0), (0, 3)])
def test_nor_more_often_when_seeds_differ_or_an_albums_sequences_are_alike(seed_noise, album_noise):
    random, albums = np.random.default_rng(1), np.arange(120) // 3

    def seeds():
        own = random.normal(0, album_noise, 40)[albums]
        return [mean_of(own + random.normal(random.normal(0, seed_noise), 1, 120)) for _ in range(3)]

    tests = [
        Bootstrap({"a": seeds(), "b": seeds()}, albums, 300, trial).difference("a", "b", "cider")
        for trial in range(400)
    ]
    assert 0.01 < np.mean([test.p < 0.05 for test in tests]) < 0.075


def test_where_only_seeds_vary_the_test_is_welchs_and_agrees_with_its_interval():
    a, b = [1.0, 1.2, 1.1], [0.6, 0.9, 1.0]
    systems = {name: [mean_of(np.full(4, value)) for value in seeds] for name, seeds in (("a", a), ("b", b))}
    test, welch = (
        Bootstrap(systems, range(4), 1000).difference("a", "b", "cider"),
        stats.ttest_ind(a, b, equal_var=False),
    )
    assert (test.p, test.low, test.high) == pytest.approx(
        (welch.pvalue, *welch.confidence_interval()), abs=0.005
    )


def test_a_trace_of_bleu_is_worth_no_point_of_the_comprehensive_score():
    bounds = {"bleu_4": (1e-9, 2e-5), "meteor": (0.3, 0.301)}
    best = {metric: Estimate(high, high, high, [high], None) for metric, (_, high) in bounds.items()}
    assert Comprehensive(bounds, None).seeds(best) == [1]


def test_seeds_give_their_mean_and_spread_and_one_album_is_refused():
    score = Bootstrap(
        {"a": [mean_of(np.full(4, value)) for value in (1.0, 2.0, 6.0)]}, range(4), 100
    ).estimate("a", "cider")
    assert (score.value, score.seeds, score.spread) == (3, [1, 2, 6], pytest.approx(7**0.5))
    with pytest.raises(InputError, match="One album"):
        Bootstrap({"a": [mean_of(np.ones(2))]}, ["same", "same"], 100)
