import json

import pytest

from storymine.errors import InputError
from storymine.readers.stories import read_stories

SENTENCES = ["We came, at last.", "It didn't rain."]


def read(tmp_path, text, name="stories.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_stories(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"photos": ["a/1.jpg", "b/1.jpg"], "sentences": SENTENCES}),
        json.dumps([{"Images": ["./a/1.jpg", "b\\1.jpg"], "Story": " ".join(SENTENCES)}], indent=1),
        'story,order,image,text\n1,10,b/1.jpg,It didn\'t rain.\n1,9,a/1.jpg,"We came, at last."\n',
        "\ufeffOur trip;;\r\n\r\nStory ID;Photo Path;Caption\r\n1;a/1.jpg;We came, at last.\r\n;;\r\n"
        "1;b/1.jpg;It didn't rain.\r\n",
        "story;order;image;text\n1.0;1.0;a/1.jpg;We came, at last.\n1;2.0;b/1.jpg;It didn't rain.\n",
        "photos\tsentences\na/1.jpg|b/1.jpg\tWe came, at last.|It didn't rain.\n",
        f"photos\tsentences\n{['a/1.jpg', 'b/1.jpg']}\t{SENTENCES}\n",
        "photo1;text1;photo2;text2;photo3;text3\na/1.jpg;We came, at last.;b/1.jpg;It didn't rain.;;\n",
    ],
)
def test_every_layout_gives_the_same_story(tmp_path, text):
    corpus = read(tmp_path, text, "stories.json" if text.startswith("[") else "stories.txt")
    assert corpus.stories == [("1", "", "", ["a/1", "b/1"], ["we came , at last .", "it did n't rain ."])]
    assert not corpus.rejects


def test_rows_without_a_story_id_form_one_story_an_album(tmp_path):
    corpus = read(tmp_path, "album,split,photo,sentence\nx,Dev,1.jpg,a\nx,,2.jpg,b\ny,test,3.jpg,c\n")
    assert corpus.stories == [("x", "x", "val", ["1", "2"], ["a", "b"]), ("y", "y", "test", ["3"], ["c"])]


def test_rows_with_lists_are_whole_stories_even_of_one_photo(tmp_path):
    line = json.dumps({"album": "x", "photos": ["1.jpg"], "sentences": ["a"]}) + "\n"
    assert [story.story_id for story in read(tmp_path, line * 2).stories] == ["1", "2"]


def test_faulty_stories_are_rejected_with_their_reason(tmp_path):
    stories = [(["p"] * 32, ["s"] * 32), (["p"] * 33, ["s"] * 33), (["p", "q"], ["s"]), (["p"], [None])]
    corpus = read(tmp_path, "\n".join(json.dumps({"photos": p, "sentences": s}) for p, s in stories))
    assert [story.story_id for story in corpus.stories] == ["1"]
    assert [reject[:2] for reject in corpus.rejects] == [
        ("2", "too_many_photos"),
        ("3", "story_lacks_sentence"),
        ("4", "story_lacks_sentence"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo,sentence\n1.jpg,We came, at last\n", "line 2 has more cells"),
        ('title\nphoto,sentence\n1.jpg,"open\n2.jpg,b\n', "line 3.*quotes"),
        ("photo,sentence,split\n1.jpg,a,holdout\n", "line 2.*'holdout'"),
        ("story,photo,sentence,split\n1,1.jpg,a,train\n1,2.jpg,b,test\n", "line 3.*both"),
        ("story,photo,sentence\n1,1.jpg,a\n,2.jpg,b\n", "line 3 has no story"),
        ("a,b\n1,2\n", "no header"),
        ('{"photo": "1.jpg", "text": "a"}\n\n{"photo": ', "line 3.*not valid JSON"),
        ('{"photo": {"path": "1.jpg"}, "text": "a"}', "line 1: expected text"),
        ("photo,sentence\n1.jpg,犬、猫\n".encode("shift_jis"), "UTF-8"),
        ('{"annotations": [{"image_id": 1, "caption": "a"}]}', "captions:FILE"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
