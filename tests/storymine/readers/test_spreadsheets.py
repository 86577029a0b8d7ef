"""Tables as people keep them: with their own column names, and with what a spreadsheet does to cells."""

from pathlib import Path

import pytest

from storymine.errors import InputError
from storymine.readers.captions.layouts import read_captions
from storymine.readers.predictions import read_entries
from storymine.readers.stories import read_stories
from storymine.readers.tables.columns import parse_columns
from storymine.readers.text import read_text

CASES = Path(__file__).parents[2] / "cases"
STORIES = [["a", "b", "c"], ["d", "e", "f"], ["g", "h", "i"]]
IDS = "1 1 1 2 2 2 3 3 3"


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, reader=read_stories):
        (tmp_path / "sheet.csv").write_text(text)
        return reader(tmp_path / "sheet.csv", columns)

    return read


def sheet(photos="abcdefghi", **columns):
    """A row for each photo. Each further column is given as its values with spaces between."""
    cells = zip(*(values.split() for values in columns.values()), photos, strict=True)
    rows = (";".join([*row, f"{photo}.jpg", f"We saw {photo} there."]) for *row, photo in cells)
    return "\n".join([";".join([*columns, "photo", "sentence"]), *rows, ""])


def photos(corpus):
    return [story.photo_ids for story in corpus.stories]


@pytest.mark.parametrize("name", ["photo_number", "sort_order", "Reihenfolge", "順番"])
@pytest.mark.parametrize(
    "values", ["2 1 3 3 2 1 1 2 3", "1 0 2 2 1 0 0 1 2", "20 10 30 30 20 10 10 20 30", "2 1 3 6 5 4 7 8 9"]
)
def test_a_column_that_would_reorder_stories_stops_until_it_is_named(read, name, values):
    text = sheet("bacfedghi", story=IDS, **{name: values})
    with pytest.raises(InputError, match=f"--column '?position={name}"):
        read(text)
    assert photos(read(text, {"position": name})) == STORIES
    assert photos(read(text, {"position": ""}))[0] == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Folge", "3 1 4 5 2 1 1 2 4"),
        ("part", "2/3 1/3 3/3 3/3 2/3 1/3 1/3 2/3 3/3"),
        ("sort_key", "b a c c b a a b c"),
        ("sortOrder", "1.5 1 2 1 2 3 1 2 3"),
    ],
)
def test_positions_are_noticed_with_gaps_labels_letters_or_decimals(read, name, values):
    with pytest.raises(InputError, match=f"--column position={name}"):
        read(sheet(story=IDS, **{name: values}))


def test_a_numbering_that_starts_again_shows_two_stories_with_one_id(read):
    text = sheet(story="1 1 1 1 1 1 2 2 2", Folge="1 2 3 " * 3)
    with pytest.raises(InputError, match="--column position=Folge"):
        read(text)
    assert [reject[:2] for reject in read(text, {"position": "Folge"}).rejects] == [("1", "unclear_order")]


@pytest.mark.parametrize(
    "values", [IDS, "p q r r r s s t t", "p q r " * 3, "1.5.2024 " * 4 + "2.5.2024 " * 5, "p - - q - r - - -"]
)
def test_a_story_column_is_noticed_in_blocks_in_turns_and_in_merged_cells(read, values):
    with pytest.raises(InputError, match="--column story=trip"):
        read(sheet(trip=values).replace("-;", ";"))


def test_of_two_numberings_the_one_in_blocks_is_the_story(read):
    with pytest.raises(InputError, match="with `--column story=trip`"):
        read(sheet(Folge="1 2 3 " * 3, trip=IDS))


def test_positions_without_a_story_column_stop_unless_they_number_a_photos_captions(read):
    with pytest.raises(InputError, match="no column that joins its rows"):
        read(sheet(position="1 2 3 " * 3))
    assert len(read(sheet("aabbcc", index="0 1 " * 3)).stories) == 6


def test_dates_do_not_divide_albums(read):
    assert photos(read(sheet(album=IDS, day="1.5.2024 " * 2 + "2.5.2024 " * 3 + "3.5.2024 " * 4))) == STORIES


@pytest.mark.parametrize("mark", ["NA", "N/A", "nan", "NULL"])
def test_the_mark_of_a_missing_value_is_no_sentence_but_may_be_an_album(read, mark):
    corpus = read(f"album,photo,sentence\nx,a.jpg,{mark}\n{mark},b.jpg,We came.\n")
    assert (photos(corpus), [each.reason for each in corpus.rejects]) == ([["b"]], ["spreadsheet_error"])


@pytest.mark.parametrize(
    ("suffix", "message"),
    [
        ("ods", "is a spreadsheet.* as CSV"),
        ("xlsx", "as a workbook.*again"),
        ("parquet", "as Parquet.*again"),
    ],
)
@pytest.mark.parametrize("reader", [read_stories, read_captions, read_entries])
def test_a_damaged_or_unknown_binary_table_is_refused_by_its_format(tmp_path, reader, suffix, message):
    (tmp_path / f"a.{suffix}").write_bytes(b"PAR1\xff")
    with pytest.raises(InputError, match=message):
        reader(tmp_path / f"a.{suffix}")


def test_a_row_counter_called_index_does_not_hide_the_positions(read):
    with pytest.raises(InputError, match="position=Folge"):
        read(sheet(index="0 1 2 3 4 5 6 7 8", story=IDS, Folge="2 1 3 3 2 1 1 2 3"))


@pytest.mark.parametrize("name", ["Story Nr", "trip", "Reise"])
@pytest.mark.parametrize("beside", [{}, {"id": "1 2 3 4 5 6 7 8 9"}, {"album": "x x x x x x y y y"}])
def test_a_column_that_would_join_rows_stops_until_it_is_named(read, name, beside):
    text = sheet(**{name: "p p p q q q r r r"}, **beside)
    with pytest.raises(InputError, match=f"--column '?story={name}"):
        read(text)
    assert photos(read(text, {"story_id": name.upper()})) == STORIES
    assert len(read(text, {"story": ""}).stories) == (2 if "album" in beside else 9)


def test_one_message_names_every_overlooked_column_of_a_shuffled_sheet(read):
    text = sheet(
        "bdgaehcfi", Reise="p q r p q r p q r", Folge="2 1 1 1 2 2 3 3 3", Teil="train val test " * 3
    )
    with pytest.raises(InputError, match="split=Teil --column story=Reise --column position=Folge"):
        read(text)
    assert photos(read(text, {"split": "Teil", "story": "Reise", "position": "Folge"})) == STORIES


@pytest.mark.parametrize("joining", [{"story_id": IDS}, {"album": IDS}, {}])
@pytest.mark.parametrize(
    "extra",
    [
        {"Nr": "1 2 3 4 5 6 7 8 9"},
        {"num_likes": "12 7 33 54 9 2 18 77 41"},
        {"uv_index": "1 3 1 4 5 4 2 3 2"},
        {"rating": "5 3 4 4 4 2 5 1 3"},
        {"rating": "5 3 4 4 5 2 5 1 3"},
        {"likes": "120 7 33 54 910 2 18 77 41"},
        {"author": "ann bo ann bo cy ann cy bo ann"},
        {"author": "ann " * 9},
    ],
)
def test_a_harmless_column_is_ignored_and_listed(read, joining, extra):
    corpus = read(sheet(**joining, **extra))
    assert photos(corpus) == (STORIES if joining else [[photo] for photo in "abcdefghi"])
    assert corpus.columns["ignored"] == list(extra)


def test_ids_are_not_taken_for_sentences(read):
    with pytest.raises(InputError, match="sentence=Satz"):
        read("story,photo,Satz\n1,a.jpg,We came at last.\n1,b.jpg,We left at noon.\n")


@pytest.mark.parametrize("reader", [read_stories, read_text, read_captions])
def test_every_kind_of_table_takes_names_that_we_do_not_know(read, reader):
    text = "Mein Urlaub\nBild;Satz\na.jpg;We came.\n"
    with pytest.raises(InputError, match="--column sentence=NAME"):
        read(text, reader=reader)
    columns = {"sentence": "Satz"} | ({} if reader is read_text else {"photo": "Bild"})
    corpus = read(text, columns, reader)
    assert (corpus.stories[0].sentences, corpus.columns["used"]) == (["we came ."], columns)


def test_sentences_without_photos_are_joined_by_a_named_column_and_keep_a_refrain(read):
    text = "trip,text\nx,Row on.\nx,We sang.\nx,Row on.\ny,Hello.\ny,Hello.\ny,Bye.\n"
    with pytest.raises(InputError, match="story=trip"):
        read(text, reader=read_text)
    assert [len(story.sentences) for story in read(text, {"story": "trip"}, read_text).stories] == [3, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["trip"], "ROLE=NAME"),
        (["trip=story"], "role first"),
        (["story=tirp"], "no column 'tirp'.*'trip', 'photo'"),
        (["photo="], "needs a column"),
        (["story=a", "story=b"], "two columns"),
    ],
)
def test_a_wrong_option_is_explained(read, options, message):
    with pytest.raises(InputError, match=message):
        read(sheet(trip=IDS), parse_columns(options))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (sheet("abcdefgh", story="1 1 2 2 1 1 2 2"), 6),
        (sheet("abcd", story="1 1 2 2") + sheet("efgh", story="1 1 2 2"), 7),
        (sheet("ab", story="1 1") + "\ufeff" + sheet("cd", Story="1 1"), 5),
    ],
)
def test_pasted_sheets_that_share_a_story_id_are_refused(read, text, line):
    with pytest.raises(InputError, match=f"line {line}: the story id '1' starts again.*its own id"):
        read(text)


def test_pasted_sheets_with_positions_are_rejected_with_the_line(read):
    corpus = read(sheet("abcdef", story="1 1 2 2 1 1", position="1 2 1 2 1 2"))
    ((key, reason, detail),) = corpus.rejects
    assert (photos(corpus), key, reason, "line 6" in detail) == ([["c", "d"]], "1", "unclear_order", True)


@pytest.mark.parametrize(
    "text",
    [
        sheet("abcde", story="1 1 1 2 2") + sheet("fghi", story="2 3 3 3"),
        sheet("adgbehcfi", story="1 2 3 " * 3),
        sheet("abdefghic", story="1 1 2 2 2 3 3 3 1"),
        sheet("abcdef", story="1 1 1 2 2 2") + "photo;sentence;story\ng.jpg;G.;3\nh.jpg;H.;3\ni.jpg;I.;3\n",
    ],
)
def test_page_breaks_single_stray_rows_and_sheets_with_their_own_ids_are_read(read, text):
    assert photos(read(text)) == STORIES


@pytest.mark.parametrize(
    ("text", "doubled"),
    [
        (sheet("abbcdefghi", story="1 " + IDS), 1),
        (sheet("abcdefghia", story=IDS + " 1", n="1 2 3 4 5 6 7 8 9 10"), 1),
        (sheet("aabcdefghi", id="1 1 2 3 4 5 6 7 8 9", album="1 " + IDS), 1),
        (sheet(story=IDS, position="1 2 3 " * 3) * 2, 9),
        ("photos,sentences\n" + "".join(f"{'|'.join(each)},x|y|z\n" * 2 for each in STORIES), 3),
    ],
)
def test_a_doubled_row_is_read_once_and_counted(read, text, doubled):
    corpus = read(text)
    assert (photos(corpus), [each.reason for each in corpus.rejects]) == (STORIES, ["repeated_row"] * doubled)


@pytest.mark.parametrize(
    "error", ["#N/A", "#REF!", "#DIV/0!", "#NV", "#WERT!", "#¿NOMBRE?", "#Н/Д", "#ЗНАЧ!", "Err:502", "####"]
)
@pytest.mark.parametrize("place", range(1, 6))
def test_an_error_value_costs_its_story_and_is_named(read, error, place):
    cells = ["1", "2", "x", "train", "b.jpg", "B."]
    cells[place] = error
    header = "story,position,album,split,photo,sentence"
    corpus = read(f"{header}\n1,1,x,train,a.jpg,A.\n{','.join(cells)}\n2,1,y,val,c.jpg,#sunset!\n")
    ((key, reason, detail),) = corpus.rejects
    assert (photos(corpus), key, reason) == ([["c"]], "1", "spreadsheet_error")
    assert f"line 3 has the spreadsheet error {error}" in detail


def test_an_error_value_is_no_story_id_nor_caption_nor_text(read):
    with pytest.raises(InputError, match="line 3 has the spreadsheet error #REF! as its story"):
        read(sheet("abc", story="1 #REF! 1"))
    for reader in (read_captions, read_text):
        corpus = read("image,caption\na.jpg,#N/A\nb.jpg,A dog.\n", reader=reader)
        assert (len(corpus.stories), [each.reason for each in corpus.rejects]) == (1, ["spreadsheet_error"])


@pytest.mark.parametrize("role", ["story", "id", "album"])
@pytest.mark.parametrize("rounded", ["7.21576E+16", "7,21576E+16", "7e+16", "7.21576E16"])
def test_a_rounded_id_is_refused_with_its_line_and_cure(read, role, rounded):
    with pytest.raises(InputError, match=r"line 3.*rounded.*formatted as text"):
        read(sheet("abc", **{role: f"12e10 {rounded} {rounded}"}))


def test_the_case_of_rounded_album_ids_is_refused():
    with pytest.raises(InputError, match=r"line 2: the album 7.21576E\+16"):
        read_stories(CASES / "spreadsheet-ids/stories.csv")


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("St.Ives, beach.jpg", ["St.Ives, beach"]),
        ("v1.2024; day 1.png", ["v1.2024; day 1"]),
        ("St.Ives, beach.jpg, Mt.Fuji; top.JPEG;c.png", ["St.Ives, beach", "Mt.Fuji; top", "c"]),
    ],
)
def test_only_an_extension_ends_a_photos_name(read, cell, names):
    assert photos(read(f'photo,sentence\n"{cell}",{"|".join("A" * len(names))}\n')) == [names]


def test_two_stray_quotes_do_not_join_rows_but_a_text_may_have_lines(read):
    with pytest.raises(InputError, match=r"line 2: a quote opens here.*line 4"):
        read('photo,sentence\na.jpg,"Go, he said.\nb.jpg,We went.\nc.jpg,It was 12"\n')
    assert photos(read('photo,sentence\na.jpg,"We went.\nAt last, rain."\n')) == [["a"]]


def test_flagged_captions_are_left_out_and_counted():
    flagged, filtered = (read_captions(CASES / f"flagged-captions/{n}.json") for n in ("val", "val-filtered"))
    assert (flagged.stories, flagged.captions, len(flagged.stories)) == (
        filtered.stories,
        filtered.captions,
        12,
    )
    assert [reject.reason for reject in flagged.rejects] == ["flagged_caption"] * 12


@pytest.mark.parametrize("reader", [read_stories, read_captions])
def test_a_tables_flag_column_is_used_however_it_is_spelled(read, reader):
    corpus = read("Image,Caption,Is Rejected\na.jpg,Spam.,TRUE\nb.jpg,A dog.,FALSE\n", reader=reader)
    assert (photos(corpus), [each.reason for each in corpus.rejects]) == ([["b"]], ["flagged_caption"])
    assert corpus.columns["ignored"] == []
