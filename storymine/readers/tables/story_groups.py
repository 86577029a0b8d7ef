"""Grouping a table's rows into stories, allowing for duplicated rows and for sheets pasted together."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise

from storymine.errors import InputError
from storymine.readers.corpus import Reject
from storymine.readers.documents import as_text
from storymine.readers.tables.overlooked_columns import check_story_columns
from storymine.readers.tables.records import Row, Table
from storymine.readers.tables.spreadsheet_damage import check_intact


def cell_text(row: Row, role: str) -> str:
    return as_text(row.fields.get(role), row.where)


def story_role(rows: list[Row], whole_stories: bool) -> str | None:
    """Return the role whose column holds the story ids, or None if each row is a story of its own."""
    given = [role for role in ("story", "id", "album") if any(cell_text(row, role) for row in rows)]
    if whole_stories:
        return next((role for role in given if role != "album"), None)
    # If only duplicated rows share an `id`, then that column numbers the rows and not the stories.
    if given == ["id", "album"]:
        distinct = {(cell_text(row, "id"), repr(row.fields)) for row in rows}
        return "album" if len(dict(distinct)) == len(distinct) else "id"
    return given[0] if given else None


def group_rows(
    table: Table, role: str | None, whole_stories: bool
) -> tuple[dict[str, list[Row]], list[Reject]]:
    """Return each story's rows by story id, and a reject for each duplicated row."""
    named = [(_story_id(row, role) if role else str(number), row) for number, row in enumerate(table.rows, 1)]
    # JSON records without ids were written by a program, and may be equal on purpose.
    named, duplicates = _without_duplicates(table, named, role) if role or table.is_sheet else (named, [])
    kept = replace(table, rows=[row for _, row in named])
    check_story_columns(kept, [story_id for story_id, _ in named], whole_stories)
    blocks = defaultdict(list)
    for (story_id, _), run in groupby(named, key=lambda pair: (pair[0], pair[1].sheet)):
        blocks[story_id].append([row for _, row in run])
    stories = {story_id: [row for block in own for row in block] for story_id, own in blocks.items()}
    following = {before.where: after for before, after in pairwise(kept.rows)}
    for story_id, rows in stories.items():
        if whole_stories and len(rows) > 1:
            raise InputError(
                f"{rows[1].where}: the story id {story_id!r} is also at {rows[0].where.rpartition(', ')[2]}. "
                "In a file where some row lists several photos, each row is a story. Give each its own id."
            )
        if not any(cell_text(row, "position") for row in rows):
            _check_not_pasted(story_id, blocks[story_id], following, opens_file=story_id == named[0][0])
    return stories, duplicates


def _story_id(row: Row, role: str) -> str:
    check_intact(row.fields.get(role), row.where, role)
    if not (story_id := cell_text(row, role)):
        raise InputError(f"{row.where} has no {role}, and other rows have one. Fill it in on every row.")
    return story_id


def _without_duplicates(
    table: Table, named: list[tuple[str, Row]], role: str | None
) -> tuple[list[tuple[str, Row]], list[Reject]]:
    firsts: dict[str, int] = {}
    origins = []
    for number, (story_id, row) in enumerate(named):
        content = [row.fields["photo"], row.fields["sentence"]]
        content += [cell_text(row, each) for each in ("position", "album", "split")]
        origins.append(firsts.setdefault(repr([story_id if role else row.others, content]), number))

    def is_refrain(at: int) -> bool:
        """Whether the row is a sentence, with no photo or position, that its story repeats on purpose."""
        story_id, row = named[at]
        alone = all(origins[near] == near for near in (at - 1, at + 1) if near < len(named))
        has_no_photo = "photo" not in table.used and len(row.fields["photo"]) == 1
        unplaced = has_no_photo and not cell_text(row, "position")
        return unplaced and alone and origins[at] < at - 1 and named[at - 1][0] == story_id

    kept, duplicates = [], []
    for at, (story_id, row) in enumerate(named):
        if origins[at] == at or is_refrain(at):
            kept.append((story_id, row))
        else:
            line, first = (each.where.rpartition(", ")[2] for each in (row, named[origins[at]][1]))
            duplicates.append(
                Reject(line, "repeated_row", f"{row.where} repeats {first}. Delete one of them")
            )
    return kept, duplicates


def _check_not_pasted(
    story_id: str, blocks: list[list[Row]], following: dict[str, Row], opens_file: bool
) -> None:
    """Refuse a story id that starts a second block of rows, which is probably another story.

    Single rows of a story may still be scattered among those of other stories.
    """
    for before, after in pairwise(blocks):
        # A header within a story is a page break, unless both sheets start with that story.
        if following[before[-1].where] is after[0]:
            pasted = opens_file
        else:
            pasted = before[0].sheet != after[0].sheet or min(len(before), len(after)) > 1
        if pasted:
            raise InputError(
                f"{after[0].where}: the story id {story_id!r} starts again here, after its rows from "
                f"{before[0].where.rpartition(', ')[2]}, as when two sheets are pasted together. "
                "Give each story its own id. If this is one story, put its rows together under one header, "
                "or number them in a `position` column."
            )
