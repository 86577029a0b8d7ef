import json
from types import SimpleNamespace

import pytest

from storymine.comparing.systems import Choices, single_system
from storymine.errors import InputError
from storymine.evaluation.challenge import write_challenge
from storymine.evaluation.scorer import Scorer
from storymine.store.workspace import Workspace
from tests.story_files import ALBUMS, VIST, challenge, written

QUICK = ("bleu_1", "bleu_4", "rouge_l", "cider")


def scored(predictions, references, **choices):
    lineup, pairing = single_system(
        Workspace(predictions.parent), str(predictions), Choices(references, **choices)
    )
    ((stories,),) = lineup.systems.values()
    scores = Scorer().score(*lineup.as_scored(stories, reduced=False), QUICK)
    return SimpleNamespace(
        scores=scores, counts=tuple(pairing.counts.values()), lineup=lineup, pairing=pairing
    )


@pytest.fixture
def score(tmp_path):
    def score(predictions, references, level="album", **choices):
        paths = (
            written(tmp_path / "told.json", predictions),
            written(tmp_path / "references.json", references),
        )
        return scored(*paths, level=level, **choices)

    return score


def test_missing_extra_and_repeated_ids_are_counted_and_the_first_story_stands(score):
    report = score({"7": ["a hot day .", "zebras"], "99": "lost"}, ALBUMS)
    assert report.pairing.counts == {"scored": 1, "missing": 1, "extra": 1, "repeated": 1}
    assert report.scores["rouge_l"] == 1
    assert any("99" in note for note in report.lineup.notes)
    assert any("CIDEr-D means nothing" in note for note in report.lineup.notes)


def test_untokenised_predictions_are_normalised_and_the_report_says_so(score):
    report = score({"7": "We went to the beach.", "8": "The dog didn't run."}, ALBUMS)
    assert report.scores["rouge_l"] == 1
    assert "not tokenised" in report.lineup.notes[0]


def test_one_untokenised_story_among_tokenised_ones_is_normalised_and_counted(score):
    report = score({"1": "a dog .", "2": "a dog .", "3": "A dog."}, dict.fromkeys("123", "a dog ."))
    assert (report.scores["rouge_l"], report.pairing.untokenised) == (1, ["3"])


def test_tokenised_text_is_not_changed(score):
    report = score(
        {"7": "we did n't meet mr. li , didn't we"}, {"7": ["we did n't meet mr. li , did n't we"]}
    )
    assert not report.pairing.normalised
    assert report.scores["rouge_l"] < 1


@pytest.mark.parametrize("reference", ["[male] saw location .", "[male] saw [location] ."])
def test_placeholders_are_written_as_the_references_write_them(score, reference):
    assert score({"7": "[male] saw [location] ."}, {"7": [reference]}).scores["rouge_l"] == 1


def test_punctuation_is_dropped_on_both_sides_when_asked_or_for_captions(score):
    assert score({"7": "a hot , day !"}, ALBUMS, drop_punctuation=True).scores["rouge_l"] == 1
    told, coco = (
        [{"image_id": 7, "caption": "a cat"}],
        {"annotations": [{"image_id": 7, "caption": "A cat."}]},
    )
    assert score(told, coco).scores["rouge_l"] == 1
    assert score(told, coco, drop_punctuation=False).scores["rouge_l"] < 1


def test_an_official_file_gives_the_scores_of_its_albums(score):
    predictions = {"7": "we went to a hot beach .", "8": "the dog ran ."}
    assert score(predictions, VIST).scores == score(predictions, ALBUMS).scores


def test_story_ids_are_told_from_album_ids_that_overlap_them(score):
    predictions = {"8": "a hot day .", "9": "zebras", "10": "the dog did n't run ."}
    by_album, by_sequence = score(predictions, VIST), score(predictions, VIST, "sequence")
    assert (by_album.counts, by_album.scores["rouge_l"]) == ((2, 0, 0, 1), 1)
    assert by_sequence.counts == (3, 0, 0, 0)
    assert by_sequence.scores["rouge_l"] < 0.5


def test_the_challenge_format_is_matched_by_its_photos_at_sequence_level(score):
    report = score(challenge(("7", ["q", "p"], "a hot day .")), VIST, "sequence")
    assert (report.counts, report.scores["rouge_l"]) == ((1, 2, 0, 0), 1)


def test_the_challenge_format_is_written_with_a_tokenised_story_for_every_sequence(score, tmp_path):
    write_challenge(
        score({"8": "Sun,  sea.", "9": "Hot!", "10": "Dogs."}, VIST).pairing, tmp_path / "out.json"
    )
    expected = challenge(
        ("7", ["p", "q"], "sun , sea ."), ("7", ["q", "p"], "hot !"), ("8", ["r", "s"], "dogs .")
    )
    assert json.loads((tmp_path / "out.json").read_text())["output_stories"] == expected["output_stories"]
    with pytest.raises(InputError, match="those of 7 are unknown"):
        write_challenge(score({"7": "a", "8": "b"}, VIST).pairing, tmp_path / "guessed.json")


@pytest.mark.parametrize(
    ("predictions", "references", "level", "cause"),
    [
        ({"7": "a"}, ALBUMS, "sequence", "does not say which photo sequence"),
        ({"7": "a", "8": "b"}, VIST, "sequence", "predictions name albums"),
        ({"1": "a"}, ALBUMS, "album", "0 of 1 predictions match"),
        (dict.fromkeys(range(99, 199), "a"), dict.fromkeys(range(100), "a"), "album", "1 of 100 predictions"),
        ({"7": "a"}, {"7": [""]}, "album", "is empty"),
        ({"7": "a"}, {"annotations": [{"photo": 7}]}, "album", "references.json"),
    ],
)
def test_files_that_cannot_be_paired_are_refused(score, predictions, references, level, cause):
    with pytest.raises(InputError, match=cause):
        score(predictions, references, level)


@pytest.mark.parametrize(
    ("predictions", "repeated"), [("prediction_test.json", 0), ("prediction_test", 1007)]
)
def test_arels_files_give_its_published_scores(data, predictions, repeated):
    folder = data / "vist-outputs"
    report = scored(folder / "arel-IRL-init-iter100" / predictions, folder / "test_reference.json")
    assert report.counts == (1010, 0, 0, repeated)
    assert list(report.scores.values()) == pytest.approx([0.63818, 0.13812, 0.29437, 0.09542], abs=5e-5)


def test_cocos_raw_results_give_its_published_scores(data):
    folder = data / "coco-eval"
    files = folder / "captions_val2014_fakecap_results.json", folder / "references_tokenized.json"
    scores = scored(*files).scores
    assert list(scores.values()) == pytest.approx([0.579, 0.191, 0.396, 0.600], abs=5e-4)
