"""Fixing and redoing sentences, context, voice and chapters, with both kinds of writer."""

import io

import pytest
from PIL import Image

from storymine import InputError, Storyteller
from storymine.models.writers.wishes import proper_names
from storymine.telling.request import Request
from tests.albums import scene, trip
from tests.seen import drawn, small_starter
from tests.tiny_storyteller import RESNET, save_tiny

pytestmark = pytest.mark.xdist_group("seen")
PHOTOS = [drawn("house"), drawn("sailboat"), drawn("house")]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return Storyteller.load(save_tiny(tmp_path_factory.mktemp("tiny") / "model", RESNET.pinned()))


@pytest.fixture(params=["word level", "language"])
def storyteller(request, tiny):
    return tiny if request.param == "word level" else Storyteller(small_starter())


def changed(one, other):
    return [
        number
        for number, pair in enumerate(zip(one.sentences, other.sentences, strict=True), 1)
        if len(set(pair)) > 1
    ]


def test_a_redo_changes_only_the_sentences_named(storyteller):
    fixed = "Zoë's <b>boat</b>  sank!"
    first = storyteller.tell(PHOTOS, sentences={1: fixed})
    second = storyteller.tell(PHOTOS, previous=first.as_json(), redo=[2])
    assert first.sentences[0] == "Zoë's <b>boat</b> sank!"
    assert (changed(first, second), second.title) == ([2], first.title)


def test_later_sentences_follow_from_a_fixed_one():
    storyteller = Storyteller(small_starter())
    one, other = (
        storyteller.tell(PHOTOS[:2], sentences={1: x}) for x in ("I hated the rain.", "Tom got a gift.")
    )
    assert changed(one, other) == [1, 2]


def test_a_voice_holds_throughout_and_in_a_redo():
    storyteller = Storyteller(small_starter())
    first = storyteller.tell(PHOTOS[:2], voice="They")
    for story in (first, storyteller.tell(PHOTOS[:2], previous=first, redo=[1, 2])):
        assert story.text.startswith("They")
        assert not {"i", "my", "we", "our", "us"} & {word for words in story.tokens for word in words}


def test_a_name_from_the_context_is_used_or_reported():
    story = Storyteller(small_starter()).tell(PHOTOS[:2], about="our week in Whitby")
    assert ("Whitby" in story.text) != any("Whitby was not used" in note for note in story.notes)


@pytest.mark.parametrize(
    ("about", "names"),
    [
        ("Grandma's 90th birthday, in Leeds", ["Grandma", "Leeds"]),
        ("Summer with Jean-Luc and I in New York", ["Jean-Luc", "New York"]),
        ("Our Lake District trip", ["Lake District"]),
        ("Zoë and Tom get married", ["Zoë", "Tom"]),
    ],
)
def test_the_names_in_a_context_are_its_capitalised_words(about, names):
    assert proper_names(about) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"about": "Leeds"}, "takes no context"),
        ({"voice": "we"}, "takes no voice"),
        ({"voice": "you"}, "one of we, i, they"),
        ({"sentences": {4: "Hi."}}, "no sentence 4 to fix"),
        ({"sentences": {0: "Hi."}}, "no sentence 0 to fix"),
        ({"sentences": {1: " "}}, "is empty"),
        ({"redo": [1]}, "needs the previous story"),
        ({"previous": {"albums": []}}, "not one album's story"),
        ({"previous": {"photos": [{"path": "a", "sentence": "A."}]}}, "has 1 photo, and not these 3"),
        ({"sentences": dict.fromkeys((1, 2, 3), "Hi."), "require": ["b"]}, "No sentence is left free"),
    ],
)
def test_a_direction_that_cannot_be_followed_is_refused(tiny, options, message):
    with pytest.raises(InputError, match=message):
        tiny.tell(PHOTOS, **options)


def test_sentences_are_numbered_through_the_chapters_and_a_redo_keeps_the_picks(tiny, tmp_path):
    first = tiny.tell(trip(tmp_path), sentences={7: "Then it rained."}, require=["k"], alternatives=1)
    assert [(x.title, x.photos) for x in first.chapters] == [
        (f"Chapter {n + 1}", tuple(range(5 * n, 5 * n + 5))) for n in range(3)
    ]
    assert first.sentences[6] == "Then it rained." in first.alternatives[0] and "k" in first.text.lower()
    assert first.text == " ".join(chapter.story for chapter in first.chapters)
    second = tiny.tell(tmp_path, previous=first, redo=[2, 14])
    assert (changed(first, second), second.photos, second.left_out) == ([2, 14], first.photos, first.left_out)


def test_a_pil_image_is_told_as_its_file_and_left_as_it_was(tiny):
    exif = Image.Exif()
    exif[0x0112] = 6
    scene(3).convert("P").save(file := io.BytesIO(), "PNG", exif=exif)
    image = Image.open(file)
    assert tiny.tell(image) == tiny.tell([file.getvalue()])
    assert (image.mode, image.size) == ("P", (320, 240))


def test_forbidden_words_add_up_over_redos():
    photos = [{"path": "a.jpg", "sentence": "We ran."}]
    earlier = {"photos": photos, "direction": {"forbid": ["dog"]}}
    assert set(Request.of(previous=earlier, redo=[1], forbid=["cat"]).wishes.forbidden) == {"dog", "cat"}
