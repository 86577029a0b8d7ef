"""Scores depend on the captions, and not on how their files are laid out."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.evaluation.scorer import Scorer
from storymine.ingest.updating import ingest, parse_source
from storymine.readers.markers import all_without_markers
from storymine.readers.predictions import read_entries
from storymine.store.workspace import Workspace
from tests.story_files import written
from tests.storymine.evaluation.test_matching import scored

CASES = Path(__file__).parents[2] / "cases"
PHOTOS = ("1", "2", "3")
WORDS = st.sampled_from(["a", "dog", "dog's", "didn't", "run", "wet,", "café", '"red"', "(big)", "t-shirt;"])
STYLES = st.sampled_from([lambda text: f"{text.capitalize()}.", lambda text: f"{text} .", str])
CAPTIONS = st.builds(
    lambda words, style: style(" ".join(words)), st.lists(WORDS, min_size=2, max_size=6), STYLES
)


def table(path, header, rows, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*filter(None, [header]), *rows])
    return path


def plain_layouts(folder, pairs):
    folder.mkdir()
    by_id = {photo: [text for key, text in pairs if key == photo] for photo, _ in pairs}
    (folder / "c.jsonl").write_text("\n".join(json.dumps({"id": key, "text": text}) for key, text in pairs))
    return [
        written(folder / "by-id.json", by_id),
        written(folder / "results.json", [{"image_id": int(key), "caption": text} for key, text in pairs]),
        folder / "c.jsonl",
        table(folder / "a.tsv", None, pairs, "\t"),
        table(folder / "b.csv", ["id", "story"], pairs, ";"),
        table(folder / "captions.txt", ["image", "caption"], [(f"{key}.jpg", text) for key, text in pairs]),
    ]


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(CAPTIONS, min_size=9, max_size=9))
def test_the_same_captions_score_the_same_in_every_layout(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("layouts")
    human = list(zip(PHOTOS * 2, texts[3:], strict=True))
    # Photos 4 and 5 have no reference, though captions have those ids.
    predictions = plain_layouts(
        folder / "told", [*zip(PHOTOS, texts[:3], strict=True), ("4", "a"), ("5", "a")]
    )
    annotations = [{"id": n, "image_id": key, "caption": text} for n, (key, text) in enumerate(human)]
    references = [
        written(folder / "coco.json", {"annotations": annotations}),
        *plain_layouts(folder / "human", human),
    ]
    expected = scored(predictions[0], references[0])
    assert expected.counts == (3, 0, 2, 0)
    for path in predictions:
        assert scored(path, references[0]).scores == pytest.approx(expected.scores), path.name
    for path in references:
        assert scored(predictions[0], path).scores == pytest.approx(expected.scores), path.name

    for photo in PHOTOS:
        Image.new("RGB", (8, 8), (80 * int(photo), 0, 0)).save(folder / f"{photo}.jpg")
    rows = [(f"{key}.jpg", text, "test") for key, text in human]
    source = parse_source(f"captions:{table(folder / 'own.csv', ['image', 'caption', 'split'], rows)}")
    ingest(Workspace(predictions[0].parent), [source], Settings())
    assert scored(predictions[0], None).scores == pytest.approx(expected.scores)


def test_a_caption_scores_fully_against_itself_though_it_looks_tokenised(tmp_path):
    path = written(tmp_path / "same.json", {"1": "the dog's ball", "2": "it didn't run"})
    assert scored(path, path).scores["rouge_l"] == 1


def test_stories_keep_their_punctuation(tmp_path):
    path = written(tmp_path / "same.json", {"1": "We came. We left.", "2": "It rained. We ran."})
    assert scored(path, path).lineup.punctuation == "kept"


def case(tmp_path, folder, predictions, references):
    (tmp_path / predictions).write_bytes((CASES / folder / predictions).read_bytes())
    return scored(tmp_path / predictions, CASES / folder / references)


def test_flagged_captions_are_no_references(tmp_path):
    report = case(tmp_path, "flagged-captions", "results.json", "val.json")
    assert (report.scores["bleu_4"], report.scores["cider"]) == pytest.approx((0.3656, 2.3469), abs=5e-5)
    assert any(": 12," in note and "flagged_caption" in note for note in report.lineup.notes)


def test_the_case_of_marked_predictions_scores_as_the_plain_ones(tmp_path):
    report = case(tmp_path, "start-end-markers", "marked.json", "refs.json")
    assert (report.scores["bleu_4"], report.scores["cider"]) == pytest.approx((0.7071, 3.8766), abs=5e-5)
    assert any("markers were dropped from stories: 6" in note for note in report.lineup.notes)


@pytest.mark.parametrize(
    "form",
    [
        "<s>{}</s><pad><pad>",
        "</s><s> {} </s>",
        "<BOS> {} <EOS>",
        "< start > {} < end >",
        "[CLS] {} [SEP] [PAD]",
        "startseq {} endseq",
        "{}<|endoftext|>",
        "<|begin_of_text|>{}<|eot_id|>",
        "_START_ {} _END_",
        "sos {} eos",
        "start {} end",
        "{} end",
    ],
)
def test_markers_of_every_spelling_are_dropped_from_either_side(tmp_path, form):
    texts = {"1": "the start of a <unk> race", "2": "a dead end", "3": "dogs stop"}
    plain = written(tmp_path / "plain.json", {key: f"{text} ." for key, text in texts.items()})
    marked = written(tmp_path / "marked.json", {key: form.format(f"{text} .") for key, text in texts.items()})
    annotations = [{"image_id": key, "caption": form.format(f"{text} .")} for key, text in texts.items()]
    coco = written(tmp_path / "coco.json", {"annotations": annotations})
    for pair in ((marked, plain), (plain, marked), (plain, coco)):
        assert scored(*pair).scores == scored(plain, plain).scores


def test_prose_that_resembles_markers_is_kept():
    texts = [f"Start here, and [go] to the _end_ of road {number}. The end" for number in range(5)]
    assert all_without_markers(texts) == texts


@pytest.mark.parametrize(
    "header",
    ["id,story,prediction", "ID,Reference,Text", "id,story,generated_story", "id,gt_caption,pred_caption"],
)
def test_the_models_column_is_scored_and_not_the_human_one_beside_it(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n1,we came home,a dog ran\n2,we left,a cat sat\n")
    assert [entry.text for entry in read_entries(tmp_path / "a.csv")] == ["a dog ran", "a cat sat"]


@pytest.mark.parametrize("name", ["Vorhersage", "model_output"])
def test_of_two_columns_of_text_the_user_chooses(tmp_path, name):
    (tmp_path / "a.csv").write_text(f"id,story,{name}\n1,we came home,a dog ran\n2,we left,a cat sat\n")
    with pytest.raises(InputError, match=f"--column text={name}"):
        read_entries(tmp_path / "a.csv")
    assert read_entries(tmp_path / "a.csv", {"text": name})[0].text == "a dog ran"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('1,a\n2,"b\n3,c\n', "line 3: a quote opens here and is never closed"),
        ('1,a\n2,"b\n3,c\n4,d"\n', "line 3: a quote opens here.*line 5"),
        ('rome,"a\noslo,b\nbern,c"\n', "line 2: a quote opens here.*line 4"),
        ('1,"a\n2,"b, c"\n', "line 2: a quote opens here and is not closed"),
        ("1,a\n2,#N/A\n", "line 3 has the spreadsheet error"),
        ("1,a\n7.21576E+16,b\n", "line 3.*rounded"),
    ],
)
def test_a_damaged_table_of_predictions_is_refused_at_its_line(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"id,story\n{rows}")
    with pytest.raises(InputError, match=message):
        read_entries(tmp_path / "a.csv")


def test_a_runaway_story_is_named_and_can_be_scored_without_meteor():
    texts = {"loop": "a " * 100_000, "fine": "a dog"}, {"fine": ["a dog"], "loop": ["a dog"]}
    with Scorer() as scorer:
        with pytest.raises(InputError, match=r"story for loop has 100,000 words.*--no-meteor"):
            scorer.score(*texts)
        assert scorer.score(*texts, ["bleu_1"])["bleu_1"] == pytest.approx(3 / 100_002)


@pytest.mark.parametrize(
    "lines",
    [
        ["[male] came, at last.", "We left; it rained.", "Today, we ran, and ran."],
        ["today , we came .", "we left , wet .", "the end , at last ."],
        ['"Go," he said.', "", "We paid 1,000 dollars.", "We left.", "The end."],
    ],
)
def test_a_line_is_one_text_with_its_commas_and_an_empty_line_keeps_its_place(tmp_path, lines):
    (tmp_path / "hyp.txt").write_text("\r\n".join([*lines, "", ""]))
    assert [entry.text for entry in read_entries(tmp_path / "hyp.txt")] == lines


@pytest.mark.parametrize(
    ("told", "human", "message"),
    [
        ("a dog\na cat\n", "a dog\na cow\na cat\n", "hyp.txt ends at line 2, and ref.txt at line 3"),
        ("a dog\na cat\n", "1\ta dog\n2\ta cat\n", "hyp.txt has a text on each line and no ids"),
        ("1\ta dog\n2\ta cat\n", "a dog\na cat\n", "ref.txt has a text on each line and no ids"),
    ],
)
def test_lines_are_paired_only_with_as_many_lines(tmp_path, told, human, message):
    (tmp_path / "hyp.txt").write_text(told)
    (tmp_path / "ref.txt").write_text(human)
    with pytest.raises(InputError, match=message):
        scored(tmp_path / "hyp.txt", tmp_path / "ref.txt")


@pytest.mark.parametrize("name", ["train.json", "test.json", "coco_raw.json"])
def test_coco_results_find_their_photos_in_blips_and_neuraltalks_lists(tmp_path, name):
    results = [{"image_id": 1, "caption": "a dog is in the park"}, {"image_id": 2, "caption": "a boat is"}]
    report = scored(written(tmp_path / "results.json", results), CASES / "caption-lists" / name)
    assert report.counts == (2, 4, 0, 0)
    assert report.lineup.items[next(iter(report.lineup.items))].references[0].startswith("a dog")
