"""Stories without photos: VIST's annotation files alone, rows of sentences, or a story on each line."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import Corpus
from storymine.readers.documents import as_text, listed, open_text
from storymine.readers.stories import corpus_of
from storymine.readers.tables.columns import TEXT_ONLY, Chosen
from storymine.readers.tables.records import Row, Table, read_table
from storymine.readers.vist import read_vist
from storymine.store.lineage import fingerprint
from storymine.text.sentences import split_prose


def read_text(path: Path, columns: Chosen | None = None) -> Corpus:
    """Each sentence of a file gets a photo id of its own, which depends only on its story's text."""
    if path.is_dir():
        if columns:
            raise InputError(f"--column is for tables, and {path} is a folder. Leave it out.")
        return read_vist(path)
    if path.suffix.lower() == ".txt" and not columns:
        rows = [_as_story(row, split_prose(row.fields["sentence"])) for row in _lines(path)]
        corpus = corpus_of(Table(path, TEXT_ONLY, rows, {}, []))
    else:
        table = _table(path, columns)
        corpus = corpus_of(replace(table, rows=_with_places(table.rows)))
    corpus.stories = [
        story._replace(photo_ids=[f"{fingerprint(story.sentences)}#{n}" for n in range(len(story.sentences))])
        for story in corpus.stories
    ]
    corpus.album_photos.clear()
    return corpus


def _lines(path: Path) -> list[Row]:
    """Each line or, where most stop in mid-sentence and some are empty, each paragraph."""
    with open_text(path) as file:
        lines = [line.strip() for line in file]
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
    """Beside a `description`, a `story` column may be the id or the story itself. The story is the longer."""
    table = read_table(path, TEXT_ONLY.choosing(columns))
    story, sentence = (
        sum(len(str(row.fields.get(role, "")).split()) for row in table.rows)
        for role in ("story", "sentence")
    )
    if story <= sentence or table.roles.chosen.keys() & {"story", "sentence"}:
        return table
    return read_table(path, table.roles.choosing({"sentence": table.used["story"]}))


def _with_places(rows: list[Row]) -> list[Row]:
    """The rows as those of illustrated stories, with a made-up photo for each sentence."""
    sentences = list(map(_sentences, rows))
    columns = (
        [as_text(row.fields.get(name), row.where) for row in rows] for name in ("story", "id", "album")
    )
    joined = any(len(set(given)) < len(given) for given in ([*filter(None, ids)] for ids in columns))
    single = sum(len(each) <= 1 for each in sentences)
    # Rows of one sentence may be joined by a column that has no role yet, which `corpus_of` looks for.
    unnamed = not any("story" in row.fields for row in rows) and single == len(rows)
    if (
        (joined or unnamed)
        and 2 * single > len(rows)
        and not any(isinstance(row.fields.get("sentence"), list) for row in rows)
    ):
        return [row._replace(fields=row.fields | {"photo": "none"}) for row in rows]
    return list(map(_as_story, rows, sentences))


def _sentences(row: Row) -> list[str]:
    if isinstance(cell := listed(row.fields.get("sentence")), list):
        return cell
    text = as_text(cell, row.where)
    return text.split("|") if "|" in text else split_prose(text)


def _as_story(row: Row, sentences: list[str]) -> Row:
    return row._replace(
        fields=row.fields | {"sentence": sentences or [""], "photo": ["none"] * (len(sentences) or 1)}
    )
