import pytest

from storymine.errors import InputError
from storymine.readers.predictions import Entry, read_entries


@pytest.fixture
def read(tmp_path):
    def read(contents):
        path = tmp_path / "stories"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return read_entries(path)

    return read


@pytest.mark.parametrize(
    "contents",
    [
        '{"1": " a café", "1": "b"}',
        '\ufeff\r\n{"1": [" a café", "b"]}\r\n',
        "1\t a café\n1\tb",
        "\ufeff1\t a café\r\n\r\n\t\r\n1 \tb\r\n",
        'Results\nAlbum ID\tStory\n"1"\t" a café"\t\n1\tb',
        'Results,\r\nid,story\r\n1, " a café"\r\n,\r\n1,b\r\n',
        '1;" a café"\n1;b',
        'score,story,id\n0.5," a cafe\u0301",1.0\n0.2, b, 1',
        'id;prediction\n1;" a café"\n1;b',
        '[{"id": 1, "text": " a café"}, {"album_id": 1, "story": "b"}]',
        '[{"image_id": 1, "caption": " a café"}, {"Image_ID": "1", "Caption": "b"}]',
    ],
)
def test_every_format_keeps_order_repeats_and_text(read, contents):
    assert read(contents) == [Entry("1", " a café"), Entry("1", "b")]


def test_a_tab_within_a_story_is_no_separator(read):
    assert read("id,story\n1,a\tb\n2,c") == [Entry("1", "a\tb"), Entry("2", "c")]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('1\t"a\n""b"""\n2\t"c\td"\n', ['a\n"b"', "c\td"]),
        ('1\t" go , he said\n2\twe said no "\n', ['" go , he said', 'we said no "']),
    ],
)
def test_quotes_between_tabs_hold_a_text_together_but_never_join_rows(read, rows, texts):
    assert [entry.text for entry in read(rows)] == texts


@pytest.mark.parametrize("layout", ["{}\n\n{}\n", "[\n{},\n{}\n]"])
def test_a_jsonl_file_holds_a_record_a_line_or_one_list(tmp_path, layout):
    (tmp_path / "a.jsonl").write_text(layout.format('{"id": 1, "story": "a"}', '{"id": 2, "story": "b"}'))
    assert read_entries(tmp_path / "a.jsonl") == [Entry("1", "a"), Entry("2", "b")]


def test_the_challenge_format_gives_photo_sequences(read):
    story = '{"album_id": 5, "photo_sequence": ["7", 8], "story_text_normalized": "a"}'
    assert read(f'{{"team_name": "us", "Output_Stories": [{story}]}}') == [Entry("5", "a", ("7", "8"))]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "no stories"),
        ("{}", "no stories"),
        ('{"1": "a"', "not valid JSON"),
        ('{"1": null}', "'1' is not a story"),
        ('{"1": {"text": "a"}}', "'1' is not a story"),
        ('["a"]', "item 1 is not a JSON object"),
        ('{"output_stories": 3}', "not a list"),
        ('[{"image_id": 1, "caption": "a", "photo_sequence": "7"}]', "photo_sequence"),
        ("1\ta\n2,b", "line 2"),
        ("1\ta\n2\tb\0", "line 2, has a NUL character"),
        ("1\ta\t0.5", "more than 2 columns"),
        ("id,story\n1,a, b", "more than 2 columns"),
        ("id,ours,theirs\n1,a,b", "--column text=NAME"),
        ("1\ta".encode("utf-16-le"), "not UTF-8"),
        ('{"annotations": [[{"story_id": 1, "text": "a"}]]}', "give it as --references"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(contents)


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="Cannot read"):
        read_entries(tmp_path / name)
