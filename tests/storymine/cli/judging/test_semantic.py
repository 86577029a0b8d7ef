"""The commands run in this process, so that torch is imported once."""

import io
import json
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from PIL import Image, ImageDraw
from typer.testing import CliRunner

from storymine.cli import app
from storymine.comparing.photos import in_folder, in_workspace_if_any
from storymine.comparing.semantic import with_albums
from storymine.comparing.systems import Choices, line_up_systems
from storymine.errors import InputError
from storymine.evaluation.formats import vist_document
from storymine.evaluation.levels import Reference
from storymine.evaluation.metrics.noun_phrases import noun_phrases
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.story_files import written

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SIGLIP = "google/siglip2-base-patch16-224"
# Each album's second story is about its subject. The first story of "zoo" is not.
HUMANS = {
    "home": [("we bought a house .", "it has a lawn ."), ("our new home .", "the roof is red .")],
    "sea": [("we went sailing .", "the boat was fast ."), ("a yacht at sea .", "the sails were up .")],
    "zoo": [("we sailed a boat .", "the sea was calm ."), ("lions at the zoo .", "the tigers slept .")],
}
RIGHT = {"home": "We saw a house. It wasn't for a piano.", "sea": "We saw a sailboat. It was fun."}


def drawing(subject):
    picture = Image.new("RGB", (320, 240), "skyblue")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 175, 320, 240), "green" if subject == "home" else "navy")
    if subject == "home":
        draw.rectangle((90, 110, 230, 195), "wheat", "black")
        draw.polygon([(75, 110), (160, 45), (245, 110)], "firebrick")
        draw.rectangle((148, 145, 172, 195), "saddlebrown")
        for left in (105, 190):
            draw.rectangle((left, 125, left + 24, 150), "lightblue", "black")
    else:
        draw.polygon([(90, 160), (230, 160), (205, 190), (115, 190)], "saddlebrown")
        draw.polygon([(163, 30), (163, 152), (228, 152)], "white")
        draw.polygon([(157, 50), (157, 152), (100, 152)], "white")
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working directory with references in two files, and photos of all albums but "zoo"."""
    monkeypatch.chdir(tmp_path)
    for split, albums in {"val": ["home"], "test": ["sea", "zoo"]}.items():
        stories = [
            Reference(f"{album}{number}", album, ("black", album), sentences)
            for album in albums
            for number, sentences in enumerate(HUMANS[album])
        ]
        written(Path("sis", f"{split}.story-in-sequence.json"), vist_document(stories))
    Path("photos").mkdir()
    Image.new("RGB", (64, 64)).save("photos/black.png")
    for album in ("home", "sea"):
        Path("photos", f"{album}.png").write_bytes(drawing(album))
    written(Path("right.json"), RIGHT)


def storymine(*arguments):
    options = ["--references", "sis", "--no-meteor", "--workspace", "w", "--json"]
    return json.loads(CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False).stdout)


def right_lineup():
    return line_up_systems(Workspace(Path("w")), ["right.json"], Choices(Path("sis")))


def test_compare_leads_with_found_and_grounds_phrases_in_each_storys_own_photos():
    right = RIGHT | {"zoo": "We saw lions."}
    written(Path("right.json"), right)
    written(Path("swapped.json"), {"home": RIGHT["sea"], "sea": RIGHT["home"], "zoo": ""})
    tokens = {
        "home": "we saw a house . it was n't for a piano .",
        "sea": "we saw a sailboat . it was fun .",
    }
    written(Path("tokens.json"), tokens | {"zoo": "we saw lions ."})
    options = ["--photos", "photos", "--sentence-encoder", ENCODER, "--human"]
    result = storymine("compare", "swapped.json", "right.json", "tokens.json", *options)

    scores = {system["name"]: system["scores"] for system in result["systems"]}
    assert (result["ranked_by"], list(scores)[-1]) == ("found", "swapped")
    found = {name: each["found"]["value"] for name, each in scores.items()}
    assert found == pytest.approx({"right": 1, "tokens": 1, "Human stories": 2 / 3, "swapped": 0})
    # The house is there and the piano is not; the sailboat is there; the zoo has no photo.
    assert scores["right"]["grounding"]["value"] == (1 / 2 + 1) / 2
    assert scores["swapped"]["grounding"]["value"] == 0
    assert scores["tokens"] == scores["right"]
    difference = result["tests"][0]["differences"]["found"]
    assert (difference["value"], difference["p"] < 0.01) == (1, True)
    report = Path(result["report"], "report.md").read_text()
    assert report.index("| Found") < report.index("| Grounding") < report.index("| BLEU-1")
    assert "grounding favours its stories" in report
    assert any(
        note.startswith("Left out of grounding") and ": 1, such as zoo" in note for note in result["notes"]
    )


def test_evaluate_without_photos_gives_found_among_all_albums_and_says_why_not_grounding():
    written(Path("told.json"), {"home": RIGHT["home"], "sea": "Tigers and lions slept at the zoo."})
    result = storymine("evaluate", "told.json", "--semantic", "--sentence-encoder", ENCODER)
    assert result["found"] == 1 / 2
    assert result["intervals"]["found"]["low"] < 1 / 2 < result["intervals"]["found"]["high"]
    assert "grounding" not in result
    assert "3 albums" in " ".join(result["notes"])
    assert "holds no photos). Give their folder with --photos." in result["notes"][-1]


def test_nothing_is_added_unless_it_is_asked_for():
    plain = storymine("evaluate", "right.json")
    assert not {"found", "grounding", "non_redundancy", "intervals"} & set(plain)
    assert set(storymine("evaluate", "right.json", "--non-redundancy")) - set(plain) == {
        "non_redundancy",
        "intervals",
    }


def test_dropping_punctuation_leaves_the_sentences_and_one_album_has_no_interval():
    written(Path("told.json"), {"home": "We ate. We ate."})
    result = storymine("evaluate", "told.json", "--non-redundancy", "--drop-punctuation")
    assert (result["non_redundancy"], "intervals" in result) == (1 / 2, False)


@pytest.mark.parametrize("option", [("--photos", "sis"), ("--metric", "grounding")])
def test_asking_for_grounding_without_photos_is_an_error(option):
    with pytest.raises(InputError, match="Grounding cannot be measured: no album has all its photos"):
        storymine("compare", "right.json", *option)


def test_a_folder_without_stories_is_refused_as_references():
    with pytest.raises(InputError, match="folder with no"):
        line_up_systems(Workspace(Path("w")), ["right.json"], Choices(Path("photos")))


def test_the_workspaces_photos_are_used_unless_they_have_gone():
    workspace = Workspace(Path("w"))
    uris = {name: Path("photos", f"{name}.png").resolve().as_uri() for name in ("black", "home", "sea")}
    sizes = {"width": 1, "height": 1, "file_size": 1, "modified_ns": 1}
    rows = [
        {"dataset": "x", "photo_id": x, "content_hash": x, "uri": uri, **sizes} for x, uri in uris.items()
    ]
    table = pa.Table.from_pylist(rows, PHOTOS.schema)
    write_deltalake(workspace.tables.create(Part(PHOTOS)), table, mode="append")
    Path("photos/sea.png").unlink()
    lineup, albums = with_albums(right_lineup(), in_workspace_if_any(workspace, None), ENCODER, False)
    assert albums.photos == {"home": [uris["black"], uris["home"]]}
    assert "such as sea" in lineup.notes[-1]


def test_a_model_that_shares_a_measures_network_is_named():
    settings = {"seen": {"features.backbone": SIGLIP}, "cnn": {"features.backbone": "resnet50.a1_in1k"}}
    lineup, _ = with_albums(
        replace(right_lineup(), settings=settings), in_folder(Path("photos")), ENCODER, True
    )
    (note,) = (note for note in lineup.notes if "the same network" in note)
    assert note.startswith(f"seen: Its settings name {SIGLIP} (features.backbone). Grounding")


def test_noun_phrases_keep_their_modifiers_and_omit_names_pronouns_and_abstractions():
    story = (
        "[male] cut the big birthday cake . everyone had a great time . john fed two dogs and two dogs ran ."
    )
    assert noun_phrases([story, ""]) == [["big birthday cake", "two dogs"], []]
