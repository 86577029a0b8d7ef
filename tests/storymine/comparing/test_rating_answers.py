import json

import pytest

from storymine.comparing.rating_answers import import_ratings, kept_key
from storymine.errors import InputError
from storymine.readers.ratings import ANSWERS_KIND, Key
from storymine.reports.rating_results import ratings_document
from storymine.store.files import write_atomically
from storymine.store.workspace import Workspace

OURS, OTHER = "a" * 12, "b" * 12


def keep_key(workspace, page):
    placements = [{"sequence": "7", "first": 0}, {"sequence": "8", "first": 1}]
    key = Key(page=page, systems=("new", "old"), seed=0, placements=placements)
    write_atomically(kept_key(workspace, page), key.model_dump_json().encode())


def send(path, rater, choices, page=OURS):
    stamp = {"kind": ANSWERS_KIND, "format_version": 1, "page": page, "saved": "2020-01-01T00:00:00Z"}
    choices = {number: {"relevance": choice} for number, choice in choices.items()}
    write_atomically(path, json.dumps(stamp | {"rater": rater, "choices": choices}).encode())
    return path


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    keep_key(workspace, OURS)
    return workspace


def test_repeats_strays_and_gaps_are_counted_and_told(workspace, tmp_path):
    inbox = tmp_path / "inbox"
    send(inbox / "answers.json", "r1", {1: "first"})
    send(inbox / "answers (1).json", "r1", {1: "first", 2: "first"})
    send(inbox / "stray.json", "r2", {1: "tie"}, page=OTHER)
    (inbox / "mail.txt").write_text("here they are")
    ratings = import_ratings(workspace, [inbox], None)
    document = ratings_document(ratings.key, ratings.verdicts, ratings.raters, list(ratings.notes()))
    rates = document.parts[0]
    assert [[cell.text for cell in row[1:]] for row in rates.rows] == [
        ["50.0 [0.0, 100.0]", "50.0 [0.0, 100.0]", "0.0 [0.0, 0.0]", "1.000", "–", "2", "2"]
    ]
    told = " ".join([*document.notes, *rates.notes])
    for words in (
        "another page: 1, such as stray.json",
        "no answers: 1, such as mail.txt",
        "2 files are from r1, who counts once",
        "4 of 6 questions",
        "Nobody answered on concreteness",
        "undefined with one rater",
    ):
        assert words in told


def test_files_of_two_known_pages_need_the_key_named(workspace, tmp_path):
    keep_key(workspace, OTHER)
    files = [send(tmp_path / "1.json", "r1", {1: "tie"}), send(tmp_path / "2.json", "r2", {1: "tie"}, OTHER)]
    with pytest.raises(InputError, match="several pages"):
        import_ratings(workspace, files, None)
    assert import_ratings(workspace, files, kept_key(workspace, OTHER)).left_out["another_page"] == files[:1]
    with pytest.raises(InputError, match=f"key of page {OTHER}, but the files answer page {OURS}"):
        import_ratings(workspace, files[:1], kept_key(workspace, OTHER))


@pytest.mark.parametrize(
    ("choices", "page", "message"),
    [({}, OURS, "before any question"), ({3: "tie"}, OURS, "the page has 2"), ({1: "tie"}, OTHER, "no key")],
)
def test_files_that_can_give_no_result_are_refused(workspace, tmp_path, choices, page, message):
    with pytest.raises(InputError, match=message):
        import_ratings(workspace, [send(tmp_path / "1.json", "r1", choices, page)], None)
