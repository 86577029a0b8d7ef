import io
import re
from base64 import b64decode
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from storymine.albums.album import LeftOut
from storymine.models.writers.protocol import Word
from storymine.reports.story_page import story_page
from storymine.rules.weighted import Reason
from storymine.telling.explanation import Concept, ExplainedPhoto, Explanation, SeenObject
from storymine.telling.story import Chapter
from storymine.vision.pictures import Picture
from storymine.vision.scene_graph import Relation

MARKUP = "</script><script>x=1</script><i>\"'&amp;<!--{{7}}"
TOP_RIGHT = np.array([[0, 0, 1], [0, 0.2, 0]])
DOG = ExplainedPhoto(
    name="dog.jpg",
    picture=Picture.of(Image.new("RGB", (300, 200), "teal")),
    words=[
        Word("The", {"grass": 0.5, "dog": 0.3, "cake": 0.2}),
        Word(" dog", {"dog": 0.9, "grass": 0.075, "cake": 0.025}),
        Word(" ate", {"cake": 0.6, "dog": 0.3, "grass": 0.1}),
        Word(".", {"grass": 0.4, "dog": 0.35, "cake": 0.25}),
    ],
    concepts=[Concept("dog", 0.8, 12, 15, (7, 458)), Concept("grass", 0.6, 3, 5, (7,))],
    objects=[
        SeenObject("dog", 0.9, (0.1, 0.2, 0.4, 0.9), 0.25),
        SeenObject("ball", 0.7, (0.7, 0.5, 0.9, 0.8), 0.75),
    ],
    relations=[Relation(0, 1, "chases", 0.5)],
    heat_maps={7: TOP_RIGHT, 458: 1 - TOP_RIGHT},
)
CAKE = ExplainedPhoto(
    name="cake.jpg",
    picture=Picture.of(Image.new("RGB", (100, 200), "pink")),
    words=[Word("Yum", {"cake": 1.0})],
    concepts=[Concept("cake", 0.75, 3, 4, (7,))],
    objects=[],
    relations=[],
    heat_maps={7: np.ones((4, 4))},
)


def explanation(*photos, **changes):
    return replace(Explanation("storymine/5", list(photos), (), True, "a detector", []), **changes)


def crowded(size):
    corners = np.random.default_rng(0).uniform(0, 0.7, (16, 2))
    objects = [
        SeenObject("person", 1 - place / 20, (*corner, *(corner + 0.3)), np.float32(1 / 16))
        for place, corner in enumerate(corners)
    ]
    relations = [Relation(each % 16, (each + 1 + each // 16) % 16, "near", each / 40) for each in range(32)]
    return replace(
        DOG, picture=Picture.of(Image.new("RGB", size, "grey")), objects=objects, relations=relations
    )


@pytest.fixture
def show(page, tmp_path):
    def load(story, width=1366, why=True):
        (tmp_path / "a story.html").write_text(story_page(story), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 768})
        page.goto((tmp_path / "a story.html").as_uri())
        if why:
            page.click("#why > summary")
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    return load


def texts(tab, selector):
    return tab.eval_on_selector_all(selector, "all => all.map(each => each.textContent.trim())")


def rectangles(tab, selector):
    sides = "({left, top, right, bottom}) => [left, top, right, bottom]"
    return tab.eval_on_selector_all(
        selector, f"all => all.map(each => each.getBoundingClientRect()).map({sides})"
    )


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def overflows(tab):
    return tab.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_a_photo_is_stored_once_reduced_and_stripped():
    picture = Image.new("RGB", (2048, 512))
    picture.info["comment"] = b"private"
    html = story_page(explanation(replace(DOG, picture=Picture.of(picture), name="caf\udce9.jpg")))
    (stored,) = re.findall(rb'base64,([^"]+)', html.encode())
    photo = Image.open(io.BytesIO(b64decode(stored)))
    assert (photo.size, photo.info.get("comment"), picture.size) == ((1024, 256), None, (2048, 512))


def test_a_heat_map_is_stored_once_however_many_rules_have_its_channel():
    concepts = [Concept(f"word{number}", 0.5, 1, 2, (7,)) for number in range(9)]
    html = story_page(explanation(replace(DOG, concepts=concepts, heat_maps={7: TOP_RIGHT})))
    assert [b64decode(cells) for cells in re.findall('"cells":"(.*?)"', html)] == [
        bytes([0, 0, 255, 0, 51, 0])
    ]


def test_the_keyboard_leads_from_a_word_to_its_concepts_and_their_rules(page, show):
    show(explanation(DOG, CAKE))
    assert texts(page, "#story") == ["The dog ate. Yum"]
    assert texts(page, "#photo-1 .attended label") == ["dog 90%", "grass 7.5%", "cake photo 2 2.5%"]
    assert texts(page, "#photo-1 .statement > *") == [
        "Channels 7 + 458 ⇒ dog",
        "Confidence 80%: 12 of 15 training photos with these channels had the word.",
    ]

    press(page, "n", "Tab", "Tab", "Tab", "Tab", "ArrowLeft")
    assert texts(page, "label:has(:focus-visible)") == ["The"]
    assert (
        page.eval_on_selector("label:has(:focus)", "label => getComputedStyle(label).outlineStyle") == "solid"
    )
    assert texts(page, "#photo-1 .statement h3") == ["Channel 7 ⇒ grass"]
    press(page, "Tab", "ArrowDown")
    assert texts(page, "#photo-1 .told label:has(:checked)") == ["The", "dog 30%", "dog"]
    assert texts(page, "#photo-1 figcaption") == ["Channel 7", "Channel 458"]
    press(page, "Tab", "ArrowRight")
    assert texts(page, "#photo-1 .statement h3") == ["Channel 7 ⇒ grass"]
    press(page, "n", "n", "p")
    assert page.evaluate("document.activeElement.id") == "photo-1"


def test_boxes_and_masks_lie_on_their_photo_and_a_pooled_concept_uses_its_own(page, show):
    show(
        explanation(
            replace(DOG, picture=Picture.of(Image.new("RGB", (100, 200)))), replace(CAKE, picture=DOG.picture)
        )
    )
    ((left, top, right, bottom),) = rectangles(page, "#photo-1 .stage img")
    boxes = (np.array(sorted(rectangles(page, ".box"))) - [left, top] * 2) / (
        [right - left, bottom - top] * 2
    )
    assert boxes == pytest.approx(np.array([each.box for each in DOG.objects]), abs=0.01)
    assert sorted(texts(page, "svg text")) == ["ball · 75%", "chases", "dog · 25%"]

    shade = "mask => [...mask.getContext('2d').getImageData(0, 0, 3, 2).data].filter((_, at) => at % 4 == 3)"
    assert page.eval_on_selector(".mask", shade) == [190, 190, 90, 190, 170, 190]
    assert rectangles(page, ".mask") == rectangles(page, ".masked img")

    page.get_by_role("radio", name="ate", exact=True).check()
    assert "comes from photo 2" in page.inner_text("#photo-1 .pooled")
    assert page.get_attribute("#photo-1 .masked img", "src") == page.get_attribute(
        "#photo-2 .stage img", "src"
    )
    assert page.get_attribute("#photo-1 .mask", "width") == "4"


@pytest.mark.parametrize(("width", "labelled"), [(1366, 16), (375, 12)])
def test_a_crowded_graph_shows_its_surest_part_and_no_label_covers_another(page, show, width, labelled):
    show(explanation(*map(crowded, [(300, 200), (200, 300), (600, 100)])), width)
    assert [len(texts(page, f"#photo-1 {part}")) for part in (".box", ".arrow")] == [6, 5]
    press(page, "g")
    assert [len(texts(page, f"#photo-1 {part}")) for part in (".box", ".relations li")] == [16, 32]
    assert len(texts(page, "#photo-1 .object")) >= labelled
    assert f"No room for {16 + 32 - len(texts(page, '#photo-1 svg text'))} label" in page.inner_text(".drawn")
    for a, b in combinations(rectangles(page, "svg g rect"), 2):
        assert min(a[2], b[2]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[1], b[1])
    assert not overflows(page)

    page.locator("#photo-1 .object", has_text="person 3").click()
    assert texts(page, "#photo-1 .relations summary") == ["4 relations of person 3"]
    assert len(texts(page, "#photo-1 .box")) == 5
    press(page, "g")
    assert texts(page, "svg *") == []


def test_many_concepts_are_summed_up_or_folded(page, show):
    concepts = [Concept(f"c{number}", 0.5, 1, 2, (number,)) for number in range(20)]
    words = [Word("Hi", {concept.word: 0.05 for concept in concepts})]
    show(explanation(replace(CAKE, words=words, concepts=concepts, heat_maps={})))
    assert page.inner_text(".others").startswith("12 other concepts had 60%.")
    page.get_by_role("button", name="6 more").press("Enter")
    press(page, "ArrowRight")
    assert texts(page, ".statement :is(h3, .hint)") == [
        "Channel 15 ⇒ c15",
        "This model’s backbone gives no heat maps.",
    ]


def test_what_a_photo_lacks_is_said_and_what_a_model_lacks_is_left_out(page, show):
    bare = replace(CAKE, words=[Word("Yum", {})], concepts=[], heat_maps={})
    unweighed = replace(DOG, words=[], objects=[replace(each, attention=None) for each in DOG.objects])
    show(explanation(bare, unweighed))
    assert texts(page, "#photo-1 :is(.seen, .told) > p") == [
        "No object was found in this photo.",
        "Yum",
        "This photo has no concept.",
    ]
    assert texts(page, "main summary")[0] == "Objects, with the detector’s confidence"
    assert texts(page, ".objects label") == ["dog 90%", "ball 70%"]
    assert sorted(texts(page, "svg .object")) == ["ball", "dog"]
    assert texts(page, "#photo-2 .statement h3") == ["Channels 7 + 458 ⇒ dog"]

    show(explanation(*[bare] * 32, has_concepts=False, graphs=None), 375)
    assert texts(page, ".sentence") == ["Yum"] * 32
    assert not re.search("concept|graph|object", page.inner_text("body"))
    assert not overflows(page)


def test_markup_stays_text_and_long_words_fit_a_phone(page, show):
    text = MARKUP + "w" * 80
    photo = replace(
        DOG,
        name=text,
        words=[Word(text, {text: 0.6, "__proto__": 0.4})],
        concepts=[Concept(text, 0.5, 1, 2, (7,))],
        objects=[replace(each, label=text) for each in DOG.objects],
        relations=[Relation(0, 1, text, 0.5)],
    )
    show(explanation(photo, model=text, alternatives=(text,), graphs=text, notes=[text]), 320)
    places = (
        "#story, [role=note], #alternatives li, .name, .sentence, .concepts, .statement b, li b, footer b"
    )
    assert texts(page, places) == [text] * 9
    assert page.get_attribute(".stage img", "alt") == text
    assert (len(texts(page, "script")), texts(page, "i")) == (2, [])
    assert not overflows(page)


def test_guesses_are_marked_and_a_concept_shows_its_weighted_rules_or_its_name(page, show):
    dog = Concept("dog", 0.8, 12, 15, (7, 458), (Reason(7, 0.4, 12, 15), Reason(458, 0.125, 3, 50)))
    named = Concept("cake", 0.75, 0, 0, (), named_by=f"the class {MARKUP}")
    words = [*DOG.words[:2], Word(" ate", {}), Word(" supper", {}, guessed=True), DOG.words[3]]
    show(explanation(replace(DOG, words=words, concepts=[dog]), replace(CAKE, concepts=[named])))
    assert texts(page, "#story, #story mark, .guesses") == [
        "The dog ate supper. Yum",
        "supper",
        "Guessed: supper",
    ]
    assert texts(page, ".statement > *") == [
        "Channels 7, 458 ⇒ dog",
        "Score 80%. Of the rules that fired, these added most:",
        "Channel 7 added 40%: 12 of 15 training photos with it had the word.",
        "Channel 458 added 13%: 3 of 50 training photos with it had the word.",
        "A name ⇒ cake",
        f"From the class {MARKUP}, with a score of 75%.",
    ]


@pytest.mark.parametrize("width", [1366, 390])
def test_the_page_opens_on_the_story_and_prints_only_that(page, show, width):
    chapters = [Chapter(MARKUP, "", (0,)), Chapter("Tea", "", (1,))]
    left_out = [LeftOut(f"/home/private/{MARKUP.replace('/', '')}.jpg", "blurred", "it is blurred")]
    show(
        explanation(DOG, CAKE, title=MARKUP, about=f"{MARKUP}!", chapters=chapters, left_out=left_out),
        width,
        False,
    )
    expected = [MARKUP, f"{MARKUP}!", f"Chapter 1 {MARKUP}", "The dog ate.", "Chapter 2 Tea", "Yum"]
    assert texts(page, "#book :is(h1, h2, .about, figcaption span)") == expected
    assert not page.is_visible("#photo-2") and not overflows(page)
    assert "private" not in page.content() and texts(page, "i") == []
    page.click("#chapter-2 .why")
    assert 0 <= rectangles(page, "#photo-2")[0][1] < 768
    page.emulate_media(media="print")
    assert not page.is_visible("#why") and page.pdf().count(b"/Type /Page\n") == 2
