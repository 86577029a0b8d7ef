"""Stories without photos: VIST's annotation files alone, rows of sentences, or a story on each line."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import Corpus
from storymine.readers.documents import as_text, decoded, listed
from storymine.readers.stories import corpus_of
from storymine.readers.tables.columns import TEXT_ONLY, Chosen
from storymine.readers.tables.formats import read_table
from storymine.readers.tables.overlooked_columns import has_repeats
from storymine.readers.tables.records import Row, Table
from storymine.readers.tables.story_groups import cell_text
from storymine.readers.vist import read_vist
from storymine.store.lineage import fingerprint
from storymine.text.sentences import split_prose


def read_text(path: Path, columns: Chosen | None = None) -> Corpus:
    """Read stories without photos.

    Each sentence gets a made-up photo id, derived from its story's text alone.
    """
    if path.is_dir():
        if columns:
            raise InputError(f"--column is for tables, and {path} is a folder. Leave it out.")
        return read_vist(path)
    if path.suffix.lower() == ".txt" and not columns:
        rows = [_as_story(row, split_prose(row.fields["sentence"])) for row in _lines(path)]
        corpus = corpus_of(Table(path, TEXT_ONLY, rows, {}, []))
    else:
        table = _table(path, columns)
        corpus = corpus_of(replace(table, rows=_with_dummy_photos(table.rows)))
    corpus.stories = [
        story._replace(photo_ids=[f"{fingerprint(story.sentences)}#{n}" for n in range(len(story.sentences))])
        for story in corpus.stories
    ]
    corpus.album_photos.clear()
    return corpus


def _lines(path: Path) -> list[Row]:
    """Read one story per line, or per paragraph if the text is hard-wrapped and has empty lines."""
    lines = [line.strip() for line in decoded(path).split("\n")]
    ended = sum(line.rstrip("\"”’') ").endswith((".", "!", "?", "…")) for line in lines)
    wrapped = 3 * ended < 2 * sum(map(bool, lines)) and "" in "\n".join(lines).strip().split("\n")
    stories: list[tuple[int, list[str]]] = []
    for number, (before, line) in enumerate(pairwise(["", *lines]), 1):
        if line and wrapped and before:
            stories[-1][1].append(line)
        elif line:
            stories.append((number, [line]))
    return [Row(f"{path}, line {number}", {"sentence": " ".join(parts)}) for number, parts in stories]


def _table(path: Path, columns: Chosen | None) -> Table:
    """Read a table.

    Next to a `description` column, a `story` column is the text if it is longer, else the id.
    """
    table = read_table(path, TEXT_ONLY.choosing(columns))

    def words(role: str) -> int:
        return sum(len(str(row.fields.get(role, "")).split()) for row in table.rows)

    if words("story") <= words("sentence") or table.roles.chosen.keys() & {"story", "sentence"}:
        return table
    return read_table(path, table.roles.choosing({"sentence": table.used["story"]}))


def _with_dummy_photos(rows: list[Row]) -> list[Row]:
    """Give the rows the shape of illustrated stories, with a made-up photo for each sentence."""
    sentences = list(map(_sentences, rows))
    joined = any(has_repeats([cell_text(row, role) for row in rows]) for role in ("story", "id", "album"))
    single = sum(len(each) <= 1 for each in sentences)
    # Rows of one sentence may be joined by a column that has no role yet, which `corpus_of` looks for.
    unnamed = not any("story" in row.fields for row in rows) and single == len(rows)
    has_lists = any(isinstance(row.fields.get("sentence"), list) for row in rows)
    if (joined or unnamed) and 2 * single > len(rows) and not has_lists:
        return [row._replace(fields=row.fields | {"photo": "none"}) for row in rows]
    return list(map(_as_story, rows, sentences))


def _sentences(row: Row) -> list[str]:
    if isinstance(cell := listed(row.fields.get("sentence")), list):
        return cell
    text = as_text(cell, row.where)
    return text.split("|") if "|" in text else split_prose(text)


def _as_story(row: Row, sentences: list[str]) -> Row:
    sentences = sentences or [""]
    return row._replace(fields=row.fields | {"sentence": sentences, "photo": ["none"] * len(sentences)})
