import json

import pytest

from storymine.errors import InputError
from storymine.evaluation.files import Counts, score_files

QUICK = ("bleu_1", "bleu_4", "rouge_l", "cider")
ALBUMS = {"7": ["we went to the beach .", "a hot day ."], "8": ["the dog did n't run ."]}
STORIES = [
    ("8", "7", ["p", "q"], ["we went", "to the beach ."]),
    ("9", "7", ["q", "p"], ["a hot", "day ."]),
    ("10", "8", ["r", "s"], ["the dog", "did n't run ."]),
]
VIST = {
    "annotations": [
        [
            {
                "story_id": story,
                "album_id": album,
                "photo_flickr_id": photo,
                "worker_arranged_photo_order": order,
                "text": text,
            }
        ]
        for story, album, photos, sentences in STORIES
        for order, (photo, text) in enumerate(zip(photos, sentences, strict=True))
    ]
}


@pytest.fixture
def score(tmp_path):
    def score(predictions, references, level="album", **options):
        paths = tmp_path / "predictions.json", tmp_path / "references.json"
        for path, document in zip(paths, (predictions, references), strict=True):
            path.write_text(json.dumps(document), encoding="utf-8-sig")
        return score_files(*paths, level, metrics=QUICK, **options)

    return score


def test_missing_extra_and_repeated_ids_are_counted_and_the_first_story_stands(score):
    report = score({"7": ["a hot day .", "zebras"], "99": "lost"}, ALBUMS)
    assert report.counts == Counts(scored=1, missing=1, extra=1, repeated=1)
    assert report.scores["rouge_l"] == 1
    assert any("99" in note for note in report.notes)
    assert any("CIDEr-D means nothing" in note for note in report.notes)


def test_untokenised_predictions_are_normalised_and_the_report_says_so(score):
    report = score({"7": "We went to the beach.", "8": "The dog didn't run."}, ALBUMS)
    assert report.normalised == ["predictions"]
    assert report.scores["rouge_l"] == 1
    assert "not tokenised" in report.notes[0]


def test_tokenised_text_is_not_changed(score):
    report = score({"7": "we met mr. li , didn't we"}, {"7": ["we met mr. li , did n't we"]})
    assert report.normalised == []
    assert report.scores["rouge_l"] < 1


def test_punctuation_is_dropped_on_both_sides(score):
    report = score({"7": "a hot , day !"}, ALBUMS, without_punctuation=True)
    assert (report.punctuation, report.scores["rouge_l"]) == ("dropped", 1)


def test_an_official_file_gives_the_scores_of_its_albums(score):
    predictions = {"7": "we went to a hot beach .", "8": "the dog ran ."}
    assert score(predictions, VIST) == score(predictions, ALBUMS)


def test_story_ids_are_told_from_album_ids_that_overlap_them(score):
    predictions = {"8": "a hot day .", "9": "zebras", "10": "the dog did n't run ."}
    by_album, by_sequence = score(predictions, VIST), score(predictions, VIST, "sequence")
    assert (by_album.counts, by_album.scores["rouge_l"]) == (Counts(2, 0, 0, 1), 1)
    assert by_sequence.counts == Counts(3, 0, 0, 0)
    assert by_sequence.scores["rouge_l"] < 0.5


def test_the_challenge_format_is_matched_by_its_photos_at_sequence_level(score):
    story = {"album_id": "7", "photo_sequence": ["q", "p"], "story_text_normalized": "a hot day ."}
    report = score({"output_stories": [story]}, VIST, "sequence")
    assert (report.counts, report.scores["rouge_l"]) == (Counts(1, 2, 0, 0), 1)


@pytest.mark.parametrize(
    ("predictions", "references", "level", "cause"),
    [
        ({"7": "a"}, ALBUMS, "sequence", "does not say which photo sequence"),
        ({"7": "a", "8": "b"}, VIST, "sequence", "predictions name albums"),
        ({"1": "a"}, ALBUMS, "album", "No prediction matches"),
        ({"7": "a"}, {"7": [""]}, "album", "is empty"),
        ({"7": "a"}, {"annotations": [{"image_id": 7, "caption": "a"}]}, "album", "references.json"),
    ],
)
def test_files_that_cannot_be_paired_are_refused(score, predictions, references, level, cause):
    with pytest.raises(InputError, match=cause):
        score(predictions, references, level)


@pytest.mark.parametrize(
    ("predictions", "references", "repeated"),
    [
        ("prediction_test.json", "vist-outputs/test_reference.json", 0),
        ("prediction_test", "vist-outputs/test_reference.json", 1007),
    ],
)
def test_arels_files_give_its_published_scores(data, predictions, references, repeated):
    report = score_files(
        data / "vist-outputs/arel-IRL-init-iter100" / predictions, data / references, metrics=QUICK
    )
    assert report.counts == Counts(1010, 0, 0, repeated)
    assert list(report.scores.values()) == pytest.approx([0.63818, 0.13812, 0.29437, 0.09542], abs=5e-5)
