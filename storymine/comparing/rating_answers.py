"""From the files that raters send back to a verdict on each criterion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.ratings import Rater, Verdict, count_votes, judge, merge_raters
from storymine.readers.ratings import CRITERIA, Answers, Criterion, Key, read_answers, read_key
from storymine.store.workspace import Workspace


@dataclass(frozen=True)
class Ratings:
    key: Key
    raters: list[Rater]
    verdicts: dict[Criterion, Verdict]
    """One verdict for each criterion that has at least one answer."""
    unanswered: int
    """The number of unanswered questions, summed over raters."""
    left_out: dict[str, list[Path]]
    """The ignored files, by reason: `another_page` or `not_answers`."""

    def notes(self) -> Iterator[str]:
        for reason, words in (("another_page", "answer another page"), ("not_answers", "hold no answers")):
            if files := self.left_out[reason]:
                names = ", ".join(file.name for file in files[:3])
                yield f"Files left out because they {words}: {len(files)}, such as {names}."
        for rater in self.raters:
            if rater.files > 1:
                yield (
                    f"{rater.files} files are from {rater.name}, who counts once. Answers that differ: "
                    f'{rater.changed}; the last saved is used. For two people, edit "rater" in one file.'
                )
        if self.unanswered:
            asked = len(self.raters) * len(self.key.placements) * len(CRITERIA)
            yield f"Unanswered, and not counted as ties: {self.unanswered:,} of {asked:,} questions."
        yield from (f"Nobody answered on {name}." for name in CRITERIA if name not in self.verdicts)


def kept_key(workspace: Workspace, page: str) -> Path:
    """The path of a page's key. It is kept apart from the reports, because those get passed around."""
    return workspace.folder / "rating_keys" / f"{page}.json"


def import_ratings(workspace: Workspace, paths: Sequence[Path], key_file: Path | None) -> Ratings:
    """Read raters' files and judge them. The default key is the workspace's for the page that they answer."""
    files, others = read_answers(paths)
    key_file = key_file or _find_key(workspace, files)
    key = read_key(key_file)
    matching = {path: answers for path, answers in files.items() if answers.page == key.page}
    if not matching:
        raise InputError(f"{key_file} is the key of page {key.page}, but the files answer {_pages(files)}.")
    for path, answers in matching.items():
        if (last := max(answers.choices, default=0)) > len(key.placements):
            raise InputError(f"{path} answers sequence {last}, but the page has {len(key.placements)}.")
    raters = merge_raters(matching.values())
    verdicts = {name: verdict for name in CRITERIA if (verdict := judge(count_votes(key, raters, name)))}
    if not verdicts:
        raise InputError(f"The files of page {key.page} were saved before any question was answered.")
    unanswered = sum(len(key.placements) * len(CRITERIA) - len(rater.choices) for rater in raters)
    left_out = {"another_page": [path for path in files if path not in matching], "not_answers": others}
    return Ratings(key, raters, verdicts, unanswered, left_out)


def _find_key(workspace: Workspace, files: Mapping[Path, Answers]) -> Path:
    keys = sorted({key for file in files.values() if (key := kept_key(workspace, file.page)).exists()})
    if not keys:
        raise InputError(
            f"{workspace.folder} has no key for {_pages(files)}. "
            "Give the --workspace that the page was exported from, or its --key."
        )
    if len(keys) > 1:
        raise InputError(f"The files answer several pages. Choose one: --key {' or '.join(map(str, keys))}")
    return keys[0]


def _pages(files: Mapping[Path, Answers]) -> str:
    return " and ".join(sorted({f"page {file.page}" for file in files.values()}))
