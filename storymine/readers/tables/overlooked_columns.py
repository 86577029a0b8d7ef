"""Heuristics that detect an ignored column which, by its values or its name, should have been given a role.

Such a column is an error, with the `--column` option that settles it, but only if it would change the result.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES
from storymine.readers.documents import listed
from storymine.readers.tables.columns import BY_HUMAN, BY_MODEL, option, plain
from storymine.readers.tables.records import Table
from storymine.schemas import MAX_PHOTOS

Groups = list[list[int]]
"""The row indices of each story."""
Columns = dict[str, list[str]]
"""The values of columns, by name."""

# A few untidy stories must not hide a column's role.
_MOST = 0.8
_CHANCE = 0.01
_DATE = re.compile(r"\d{1,4}([-/.:])\d\d?\1\d{1,4}\b.*")
# A number may have a label, as in `Photo 2`, `2nd` and `2/5`.
_WHOLE = re.compile(r"\D{0,8}(\d{1,15})([.,]0+|\.|[a-z]{2}|(/| of )\d+)?")
_MARK = re.compile(rf"{_WHOLE.pattern}|\d+[.,]\d+|[A-Za-z]")
_ORDER_WORDS = {"order", "sort", "position", "sequence", "seq", "index", "idx", "step"}
_NUMBER_WORDS = {"number", "num", "no", "nr", "pos"}


def check_story_columns(table: Table, story_ids: Sequence[str], whole_stories: bool) -> None:
    """Refuse a table of stories in which an ignored column looks as if it has a role.

    `story_ids` has each row's story according to the known columns. `whole_stories` says that each row is one
    story.
    """
    ignored = _ignored(table)
    found = {"sentence": _sentence_column(table, ignored), "split": _split_column(table, ignored)}
    ignored = {name: values for name, values in ignored.items() if name not in found.values()}
    keys: Sequence[Hashable] = story_ids
    if not whole_stories:
        # Where albums join the rows, a story column would divide each album.
        albums = story_ids if has_repeats(story_ids) else [""] * len(story_ids)
        if name := _story_column(table, ignored, albums, _groups(story_ids)):
            found["story"], keys = name, list(zip(albums, ignored.pop(name), strict=True))
        found["position"] = _position_column(table, ignored, _groups(keys))
    found["album"] = _album_column(table, ignored, len(set(keys)))
    _refuse_suspects(table, found)
    if not whole_stories and not has_repeats(story_ids):
        _check_no_positions(table)


def check_caption_columns(table: Table) -> None:
    ignored = _ignored(table)
    _refuse_suspects(
        table, {"sentence": _sentence_column(table, ignored), "split": _split_column(table, ignored)}
    )


def check_scored_column(table: Table) -> None:
    """Refuse a table with two columns of prose, unless the user or a column's name says which to score."""
    wanted = table.roles.names["text"][0]
    own, other = (BY_MODEL, BY_HUMAN) if wanted in BY_MODEL else (BY_HUMAN, BY_MODEL)
    length = _mean_words(_role(table, "text"))
    if "text" in table.roles.chosen or (length and _name_contains(table.used["text"], own)):
        return
    for name, values in _ignored(table).items():
        rival = (
            _mean_words(values) >= max(2, length / 3) and _varies(values) and not _name_contains(name, other)
        )
        if rival or (_name_contains(name, own) and _mean_words(values) > 1):
            role, used = table.roles.option_names.get("text", "text"), table.used["text"]
            raise InputError(
                f"{table.path} has text in both {used!r} and {name!r}. "
                f"Rename the one to score `{wanted}`, or give {option(role, name)} or {option(role, used)}."
            )


def _refuse_suspects(table: Table, suspects: dict[str, str | None]) -> None:
    if found := {role: name for role, name in suspects.items() if name}:
        looks = " and ".join(f"{name!r} looks like the {role} column" for role, name in found.items())
        use = " ".join(option(role, name) for role, name in found.items())
        leave = " ".join(option(role, table.used.get(role, "")) for role in found)
        raise InputError(
            f"{table.path}: {looks}, but not by a name that we know. To read the file that way, give it "
            f"with `{use}`. Otherwise give it with `{leave}`."
        )


def _check_no_positions(table: Table) -> None:
    """Refuse positions that restart without a story column, unless they number the captions of one photo."""
    positions, photos = _role(table, "position"), _role(table, "photo")
    if "story" in table.roles.chosen or not 1 < len(set(positions)) < len(positions):
        return
    if "photo" not in table.used or 2 * sum(a != b for a, b in pairwise(photos)) > len(photos):
        raise InputError(
            f"{table.path} has positions in {table.used['position']!r}, but no column that joins its rows "
            "into stories. Add a `story` column, or name yours with `--column story=NAME`. "
            "If each row is a story, give the file with `--column story=`."
        )


def _sentence_column(table: Table, ignored: Columns) -> str | None:
    """Find an ignored column of prose, if the column that was taken for sentences holds ids or titles."""
    used = _role(table, "sentence")
    words, distinct = _mean_words(used), len(set(used))
    if "sentence" in table.roles.chosen or (words > 1 and 2 * distinct > len(used)):
        return None
    prose = (name for name, values in ignored.items() if _mean_words(values) >= max(3, words))
    return next((name for name in prose if len(set(ignored[name])) >= 1.5 * distinct or words <= 1), None)


def _split_column(table: Table, ignored: Columns) -> str | None:
    if "split" in table.roles.chosen or "split" in table.used:
        return None
    for name, values in ignored.items():
        filled = [value.lower() for value in values if value]
        if 2 * sum(value in SPLIT_NAMES for value in filled) > max(len(filled), len(values) / 10):
            return name
    return None


def _album_column(table: Table, ignored: Columns, stories: int) -> str | None:
    """Find an ignored album column by its name: by its values it looks like a column of authors."""
    if "album" in table.roles.chosen or "album" in table.used:
        return None
    named = (name for name in ignored if "album" in _words(name))
    return next((name for name in named if 1 < len(set(ignored[name])) < stories), None)


def _story_column(table: Table, ignored: Columns, albums: Sequence[str], stories: Groups) -> str | None:
    """Find the ignored column that most probably holds story ids, if the table has no such column yet."""
    if "story" in table.roles.chosen or any(_role(table, "story")) or has_repeats(_role(table, "id")):
        return None
    photos = _role(table, "photo") if "photo" in table.used else [str(at) for at in range(len(albums))]
    evidence = {}
    for name, values in ignored.items():
        keys = list(zip(albums, _filled_down(values), strict=True))
        groups = _groups(keys)
        # The captions of one photo are no story.
        if groups == stories or all(len({photos[at] for at in group}) == 1 for group in groups):
            continue
        numberings = [_role(table, "position"), *(ignored[other] for other in ignored if other != name)]
        # The tuples are compared in order, so the strongest evidence comes first.
        evidence[name] = (
            "story" in _words(name),
            any(_count_up(each, groups) and not _count_up(each, stories) for each in numberings),
            _are_blocks(keys) and not (any(albums) and _DATE.fullmatch(keys[0][1])),
            not any(albums) and not has_repeats(photos) and _are_equal_sized(groups),
        )
    return max((name for name in evidence if any(evidence[name])), key=evidence.__getitem__, default=None)


def _position_column(table: Table, ignored: Columns, stories: Groups) -> str | None:
    positions = _role(table, "position")
    # A column called `index` may only count the rows.
    counts_rows = plain(table.used.get("position", "")) in ("index", "idx") and not has_repeats(positions)
    if "position" in table.roles.chosen or (any(positions) and not counts_rows):
        return None
    stories = [sorted(story, key=lambda at: _natural(positions[at])) for story in stories if len(story) > 1]
    return next((name for name in ignored if _are_positions(ignored[name], stories, _words(name))), None)


def _filled_down(values: list[str]) -> list[str]:
    """Fill merged cells, which leave a story's name on its first row only.

    Irregular gaps are left unfilled.
    """
    filled = [at for at, value in enumerate(values) if value]
    if filled[0] > 0 or any(after - before == 1 for before, after in pairwise([*filled, len(values)])):
        return values
    spans = pairwise([*filled, len(values)])
    return [values[start] for start, end in spans for _ in range(start, end)]


def _are_blocks(keys: list[tuple[str, str]]) -> bool:
    """Whether equal values form consecutive runs of a story's length, and seldom recur after their run."""
    runs = [(value, len(list(run))) for (_, value), run in groupby(keys)]
    named = [size for value, size in runs if value]
    in_blocks = sum(size for size in named if 1 < size <= MAX_PHOTOS)
    distinct = len({key for key in keys if key[1]})
    share = 0.5 if len(named) == distinct else _MOST
    return 1 < len(named) <= 2 * distinct and in_blocks >= share * len(keys)


def _are_equal_sized(groups: Groups) -> bool:
    """Whether the groups all have one size that a story can have, as in a sheet sorted by another column."""
    sizes = set(map(len, groups))
    return len(groups) > 1 and len(sizes) == 1 and 1 < min(sizes) <= MAX_PHOTOS


def _count_up(values: list[str], groups: Groups) -> bool:
    """Whether the values number the rows of most groups, as 0, 1, 2 or 1, 2, 3 or 10, 20, 30 do."""
    counting = 0
    for group in groups:
        if 1 < len(group) <= MAX_PHOTOS and (numbers := sorted(_numbers(values[at] for at in group))):
            steps = {after - before for before, after in pairwise(numbers)}
            if steps in ({1}, {5}, {10}, {100}) and numbers[0] in (0, *steps):
                counting += len(group)
    return counting >= _MOST * sum(map(len, groups))


def _are_positions(values: list[str], stories: Groups, words: list[str]) -> bool:
    """Whether the values are positions that differ from the order of the rows."""
    marks = [[_natural(values[at]) for at in story if _MARK.fullmatch(values[at])] for story in stories]
    if all(own == sorted(own) for own in marks):
        return False
    if _count_up(values, stories) or _starts_again([_numbers(values[at] for at in each) for each in stories]):
        return True
    distinct = [own for own in marks if len(own) > 1 and len(set(own)) == len(own)]
    if all(own == sorted(own) for own in distinct):
        return False
    if _ORDER_WORDS.intersection(words) or _NUMBER_WORDS.intersection(words[-1:]):
        return 2 * len(distinct) >= len(stories)
    numbers = (_numbers(values[at] for at in story) for story in stories)
    numbered = [own for own in numbers if own and len(set(own)) == len(own)]
    return len(numbered) == len(stories) and _are_too_regular(numbered)


def _starts_again(stories: list[list[int]]) -> bool:
    """Whether the numbers run 1, 2, 3, 1, 2, as where two stories with one id follow each other."""
    steps = [pair for numbers in stories for pair in pairwise(numbers)]
    if not all(stories) or (first := stories[0][0]) > 1 or any(own[0] != first for own in stories):
        return False
    return all(after == before + 1 or first == after < before for before, after in steps)


def _are_too_regular(stories: list[list[int]]) -> bool:
    """Whether numbers that never repeat within a story are too regular for ratings, sizes or counts."""
    pool = Counter(number for numbers in stories for number in numbers)
    if max(pool.values()) == 1 and all(max(numbers) - min(numbers) < len(numbers) for numbers in stories):
        return len(stories) > 1  # the rows were numbered through, and then sorted
    if len(stories) > 2 and max(pool) <= MAX_PHOTOS and {*map(min, stories)} in ({0}, {1}):
        return True
    # Ratings from so small a pool would repeat within some story.
    log_chance = sum(math.log(1 - at / len(pool)) for numbers in stories for at in range(len(numbers)))
    return log_chance < math.log(_CHANCE)


def _ignored(table: Table) -> Columns:
    """Return the values of each ignored column that is not empty and does not hold lists or objects."""
    if not table.rows:
        return {}
    cells = {name: [row.others.get(name) for row in table.rows] for name in table.ignored}
    single = (name for name in cells if not isinstance(listed(cells[name][0]), list | dict))
    columns = {name: _texts(cells[name]) for name in single}
    return {name: values for name, values in columns.items() if any(values)}


def _role(table: Table, role: str) -> list[str]:
    return _texts(row.fields.get(role) for row in table.rows)


def has_repeats(values: Sequence[str]) -> bool:
    """Whether any non-empty value occurs twice."""
    filled = [*filter(None, values)]
    return len(set(filled)) < len(filled)


def _groups(keys: Iterable[Hashable]) -> Groups:
    groups = defaultdict(list)
    for number, key in enumerate(keys):
        groups[key].append(number)
    return list(groups.values())


def _texts(cells: Iterable[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _numbers(values: Iterable[str]) -> list[int]:
    """Parse the values as whole numbers. The result is empty if any of them is not one."""
    matches = [_WHOLE.fullmatch(value) for value in values]
    return [int(match[1]) for match in matches if match] if all(matches) else []


@lru_cache(maxsize=4096)
def _natural(value: str) -> tuple[tuple[float, str], ...]:
    """A sort key that puts `2nd` before `10th`."""
    parts = re.findall(r"(\d+(?:[.,]\d+)?)|(\D+)", value)
    return tuple((float(number.replace(",", ".") or "inf"), text.casefold()) for number, text in parts)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _name_contains(name: str, marks: Sequence[str]) -> bool:
    return not {*map(plain, marks)}.isdisjoint(map(plain, {name, *_words(name)}))


def _mean_words(values: list[str]) -> float:
    """Return the mean number of words in the first 1,000 values, counting only words that have a letter."""
    sample = values[:1000] or [""]
    return sum(any(map(str.isalpha, word)) for value in sample for word in value.split()) / len(sample)


def _varies(values: list[str]) -> bool:
    filled = [*filter(None, values)]
    return 2 * len(filled) > len(values) and (len(set(filled)) > 1 or len(filled) == 1)
