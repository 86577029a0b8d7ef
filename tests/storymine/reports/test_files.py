import csv

import pytest
from matplotlib.figure import Figure

from storymine.conf.study import Published
from storymine.reports.document import Cell, Document, Plot, Table
from storymine.reports.files import write_report
from storymine.reports.published import beside

NAME = "=1+1 | <script>document.title='x'</script> 5% a_b\n\\input{x}"
TABLE = Table(
    "scores",
    "Scores",
    ["System", "METEOR"],
    [[NAME, Cell("35.0", {"": 0.35012, "low": -0.1}, True, ["p < 0.001"])]],
    [NAME],
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, figure = tmp_path_factory.mktemp("report"), Figure(figsize=(2, 1))
    stories = Table("stories", "Stories", ["Album", NAME], [["1", NAME]])
    write_report(Document(NAME, [NAME], [TABLE, Plot("curve", "A curve", figure)], stories), folder)
    return folder


def test_the_csv_has_unrounded_numbers_and_no_formula(folder):
    with (folder / "scores.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["System", "METEOR", "METEOR low"], [f"'{NAME}", "0.35012", "-0.1"]]


def test_markdown_and_latex_keep_a_name_as_text_in_one_cell(folder):
    row = r"| =1+1 \| \<script\>document.title='x'\</script\> 5% a\_b \\input{x} | **35.0**<br>p \< 0.001 |"
    assert row in (folder / "report.md").read_text().splitlines()
    name = r"=1+1 $|$ $<$script$>$document.title='x'$<$/script$>$ 5\% a\_b \textbackslash{}input\{x\} & "
    assert any(line.startswith(name) for line in (folder / "report.tex").read_text().splitlines())


def test_the_page_needs_no_other_file_and_shows_names_as_text(folder, page, tmp_path):
    alone = tmp_path / "report.html"
    alone.write_bytes((folder / "report.html").read_bytes())
    page.goto(alone.as_uri())
    assert page.locator("#scores td").first.text_content() == NAME
    assert page.locator("#stories td").last.text_content() == NAME
    assert page.locator("img").evaluate("image => image.naturalWidth") == 260


def test_published_figures_go_beside_the_row_of_their_name_and_others_follow():
    ours = Table("scores", "", ["System", "A", "B"], [["ours", Cell.of(0.5), Cell.of(0.25)]])
    paper = Published(source="it", columns=["B", "A"], rows={"theirs": ["2.1M", 3], "ours": ["35.5%", "-"]})
    assert beside(ours, paper).rows == [
        ["ours", Cell.of(0.5), Cell("0.250", {"": 0.25, "paper": 0.355}, details=["paper 35.5%"])],
        ["theirs (published)", Cell("paper 3", {"paper": 3}), Cell("paper 2.1M", {"paper": 2.1e6})],
    ]


def test_a_new_report_removes_the_old_ones_files_and_none_of_the_users(tmp_path):
    (tmp_path / "mine.png").write_text("my own plot")
    write_report(Document("Old", [], [TABLE, Plot("curve", "A curve", Figure(figsize=(2, 1)))]), tmp_path)
    write_report(Document("New", [], [TABLE]), tmp_path)
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names == {"mine.png", "scores.csv", "report.md", "report.tex", "report.html"}
