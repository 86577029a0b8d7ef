import pytest

from storymine.comparing.systems import Choices, line_up_systems
from storymine.errors import InputError
from storymine.evaluation.comparison import compare
from storymine.evaluation.text_measures import relevance_of
from storymine.store.workspace import Workspace
from tests.story_files import VIST, challenge, written

BOTH = {"9": "nine", "8": "eight", "10": "ten"}


@pytest.fixture
def line_up(tmp_path):
    def line_up(*systems, references=VIST, **choices):
        specs = [
            str(written(tmp_path / f"{name}.json", each)) for name, each in zip("abc", systems, strict=False)
        ]
        path = written(tmp_path / "sis" / "test.story-in-sequence.json", references)
        return line_up_systems(Workspace(tmp_path), specs, Choices(path, **choices))

    return line_up


def test_all_tell_the_sequence_of_the_lowest_story_id_whatever_their_order(line_up):
    other = challenge(("7", ["q", "p"], "qp"), ("7", ["p", "q"], "  pq"), ("8", ["r", "s"], "rs"))
    assert line_up(BOTH, other).systems == {"a": [["eight", "ten"]], "b": [["pq", "rs"]]}


def test_a_sequence_that_all_have_comes_before_the_lowest_and_brings_its_human_story(line_up):
    lineup = line_up(BOTH, challenge(("7", ["q", "p"], "qp"), ("8", ["r", "s"], "rs")))
    assert lineup.systems["a"] == [["nine", "ten"]]
    assert (lineup.items["7"].photo_ids, lineup.humans[0]) == (("q", "p"), "a hot day .")


def test_the_notes_say_who_may_have_told_another_sequence(line_up):
    lineup = line_up({"8": "a", "10": "b"}, {"9": "a", "10": "b"}, {"7": "a", "8": "b"})
    assert [note[:22] for note in lineup.notes] == ["b: It has no story for", "c: Its file does not s"]
    assert lineup.mismatched == {"7"}


def test_a_human_caption_is_not_matched_with_itself(line_up):
    captions = [{"image_id": 1, "caption": text} for text in ("A dog on a sofa.", "A dog in a room.")]
    measured = relevance_of(line_up({"1": "a sofa ."}, references={"annotations": captions}))
    assert [each["matches"] for each in measured.figures.values()] == [0, 1]


def test_different_test_sets_are_refused_unless_the_common_albums_are_asked_for(line_up):
    with pytest.raises(InputError, match=r"different test sets.*--common ranks them on the 1"):
        line_up(BOTH, {"10": "ten"})
    lineup = line_up(BOTH, {"10": "ten"}, common=True)
    assert (list(lineup.items), lineup.dropped) == (["8"], 1)
    with pytest.raises(InputError, match="They share none"):
        line_up({"9": "nine"}, {"10": "ten"}, common=True)


def test_a_human_story_is_a_reference_for_nobody(line_up):
    references = {"1": ["a b", "a c"], "2": ["d e", "d f"], "3": ["alone"]}
    lineup = line_up({"1": "a b", "2": "d e", "3": "alone"}, references=references)
    comparison = compare(lineup, ["bleu_1"], human=True)
    assert [each["bleu_1"].value for each in comparison.scores.values()] == pytest.approx([0.5, 0.5])
    assert "one human story): 1, such as 3" in comparison.lineup.notes[-1]


def test_the_comprehensive_score_runs_between_its_stated_bounds(line_up):
    references = {"1": ["a b c d"], "2": ["e f g h"]}
    systems = [
        {"1": one, "2": two}
        for one, two in (("a x x x", "e x x x"), ("a b x x", "e f x x"), ("a b c d", "e f g h"))
    ]
    comparison = compare(line_up(*systems, references=references), ["bleu_1", "bleu_2", "rouge_l"])
    overall = comparison.comprehensive()
    assert overall.bounds == {"bleu_1": pytest.approx((0.25, 1)), "rouge_l": pytest.approx((0.25, 1))}
    assert [overall.seeds(each)[0] for each in comparison.scores.values()] == pytest.approx([0, 2 / 3, 2])
    assert comparison.comprehensive("b").seeds(comparison.scores["a"]) == pytest.approx([-1])


def test_files_of_one_name_are_seeds_and_a_file_given_twice_is_two_systems(tmp_path):
    a, b = (written(tmp_path / folder / "told.json", BOTH) for folder in "ab")
    choices = Choices(written(tmp_path / "references.json", VIST))
    lineup = line_up_systems(Workspace(tmp_path), [f"ours={a}", str(a), f"ours={b}", str(a)], choices)
    seeds = {name: len(each) for name, each in lineup.systems.items()}
    assert seeds == {"ours": 2, "a/told.json": 1, "a/told.json (2)": 1}


def test_captions_and_training_stories_are_found_in_vists_layout(line_up, tmp_path):
    with pytest.raises(InputError, match="Give --captions"):
        relevance_of(line_up(BOTH))
    captions = {"annotations": [[{"photo_flickr_id": "p", "text": "A cat."}]]}
    written(tmp_path / "dii" / "test.description-in-isolation.json", captions)
    written(tmp_path / "sis" / "train.story-in-sequence.json", VIST)
    references = line_up(BOTH).references
    assert (references.captions(), len(references.training())) == ([("p", "a cat .")], 3)


def test_stories_under_the_wrong_ids_are_pointed_out(line_up):
    references = {str(n): [f"a day{n % 7} with thing{n} ."] for n in range(140)}
    right, wrong = ({key: f"a day0 with thing{int(key) + shift} ." for key in references} for shift in (0, 1))
    notes = line_up(right, wrong, references=references).notes
    assert [note[:2] for note in notes if "mixed up" in note] == ["b:"]
