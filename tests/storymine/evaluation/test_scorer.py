import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from storymine.conf.metrics import METRICS
from storymine.errors import InputError
from storymine.evaluation.scorer import Scorer

WITHOUT_METEOR = set(METRICS) - {"meteor"}
PUBLISHED_NAMES = dict(
    zip(METRICS, ["Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "METEOR", "ROUGE_L", "CIDEr"], strict=True)
)

# The empty word makes stray spaces.
texts = st.lists(st.sampled_from(["a", "b", "c", "dog", "é", ".", ""]), max_size=14).map(" ".join)
corpora = st.lists(
    st.tuples(texts, st.lists(texts, min_size=1, max_size=4).filter(lambda found: "".join(found).strip())),
    min_size=1,
    max_size=6,
)


@pytest.fixture(scope="module")
def scorer():
    with Scorer() as scorer:
        yield scorer


def first_stories(path):
    return {key: stories[0] for key, stories in json.loads(path.read_text()).items()}


@given(corpora)
def test_values_equal_pycocoevalcaps(corpus):
    predictions = {str(key): prediction for key, (prediction, _) in enumerate(corpus)}
    references = {str(key): stories for key, (_, stories) in enumerate(corpus)}
    listed = {key: [prediction] for key, prediction in predictions.items()}
    expected = [
        *Bleu().compute_score(references, listed, verbose=0)[0],
        Rouge().compute_score(references, listed)[0],
        Cider().compute_score(references, listed)[0],
    ]
    scores = Scorer().score(predictions, references, WITHOUT_METEOR)
    assert list(scores.values()) == pytest.approx(expected, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("run", ["arel-IRL-init-iter100", "arel-IRL-XE-ss-init"])
def test_arels_published_scores_are_reproduced(scorer, data, run):
    folder = data / "vist-outputs"
    references = json.loads((folder / "test_reference.json").read_text())
    published = json.loads((folder / run / "test_scores.json").read_text())
    scores = scorer.score(first_stories(folder / run / "prediction_test.json"), references)
    assert scores == pytest.approx({key: published[name] for key, name in PUBLISHED_NAMES.items()}, abs=5e-5)


def test_cocos_published_scores_are_reproduced(scorer, data):
    folder = data / "coco-eval"
    references = json.loads((folder / "references_tokenized.json").read_text())
    published = json.loads((folder / "published_scores.json").read_text())
    scores = scorer.score(first_stories(folder / "candidates_tokenized.json"), references, WITHOUT_METEOR)
    assert scores == pytest.approx({key: published[PUBLISHED_NAMES[key]] for key in WITHOUT_METEOR}, abs=5e-4)


@pytest.mark.parametrize(
    ("awkward", "plain"),
    [
        ("the dog\nran\rfar\u2028.", "the dog ran far ."),
        ("the ||| dog |||| ran |||", "the qqq dog zzz ran qqq"),
        ("the 犬 ran to naïve \ud800", "the qqq ran to zzz xxx"),
    ],
)
def test_awkward_characters_score_as_plain_ones(scorer, awkward, plain):
    references = {"1": ["the dog ran far ."], "2": ["we ate cake ."]}
    scores = scorer.score({"1": awkward, "2": "we ate pie ."}, references)
    assert scores == scorer.score({"1": plain, "2": "we ate pie ."}, references)


def test_non_ascii_words_are_told_apart(scorer):
    assert scorer.score({"1": "犬 猫"}, {"1": ["犬 猫"]}, ["meteor"]) == {"meteor": 1}
    assert scorer.score({"1": "鳥 魚"}, {"1": ["犬 猫"]}, ["meteor"]) == {"meteor": 0}


def test_empty_stories_score_zero(scorer):
    scores = scorer.score({"1": "", "2": " \n"}, {"1": ["a dog"], "2": ["a cat"]})
    assert scores == dict.fromkeys(METRICS, 0)


def test_only_meteor_needs_java(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with Scorer() as scorer:
        assert scorer.score({"1": "a b"}, {"1": ["a b"]}, ["rouge_l"]) == {"rouge_l": 1}
        with pytest.raises(InputError, match="Install Java 17"):
            scorer.score({"1": "a b"}, {"1": ["a b"]})


@pytest.mark.parametrize(
    ("predictions", "references", "metrics", "cause"),
    [
        ({}, {}, METRICS, "no stories"),
        ({"1": "a"}, {"1": ["a"], "2": ["b"]}, METRICS, "such as 2"),
        ({"1": "a"}, {"1": []}, METRICS, "such as 1"),
        ({"1": "a"}, {"1": ["a"]}, ["spice"], "no metric 'spice'"),
    ],
)
def test_what_cannot_be_scored_is_refused(predictions, references, metrics, cause):
    with pytest.raises(InputError, match=cause):
        Scorer().score(predictions, references, metrics)
