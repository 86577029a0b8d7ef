"""A study's tables and plots."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean

from storymine.conf.loading import flatten, load_settings
from storymine.conf.settings import Settings
from storymine.conf.study import Study
from storymine.errors import InputError
from storymine.evaluation.comparison import Comparison
from storymine.evaluation.text_measures import diversity_of, relevance_of
from storymine.reports.comparison import intervals_plot, scores_table, stories_table
from storymine.reports.diversity import diversity_parts
from storymine.reports.document import Cell, Document, Plot, Table
from storymine.reports.published import beside
from storymine.reports.relevance import relevance_table
from storymine.reports.training_size import size_plot
from storymine.store.trained import Trained
from storymine.studies.arms import Arm

_SIZES = {
    "photo_encoder_parameters": "Photo encoder parameters",
    "parameters": "All parameters",
    "stories/train": "Training stories",
}
# These say where and how fast a study runs, and not what it finds.
_PLACE = ("spark.", "deepspeed.", "tables", "data.", "evaluation.score_test")


def study_document(
    study: Study,
    base: Settings,
    arms: Sequence[Arm],
    trained: Mapping[str, Sequence[Trained]],
    comparison: Comparison,
    sweep: Table | None,
    glove: Path | None,
) -> Document:
    lineup, order = comparison.lineup, [arm.name for arm in arms]
    firsts = {arm.share: arm.name for arm in reversed(arms)}
    against = {arm.name: firsts[arm.share] for arm in arms}
    notes = [lineup.describe(), *lineup.notes, *_departures(study, base), *_same_trainings(trained)]
    parts: list[Table | Plot] = [sweep] if sweep else []
    parts.append(scores_table(comparison, against, study.metric, floor_of(arms)))
    if study.sizes:
        points = {arm.name: (arm.variant, arm.share or 1) for arm in arms}
        parts.append(size_plot(comparison, points, study.metric, floor_of(arms)))
    else:
        parts.append(intervals_plot(comparison, order))
    parts.append(_models_table(trained))
    if study.diversity:
        parts += diversity_parts(diversity_of(lineup))
    if study.relevance:
        try:
            parts.append(relevance_table(relevance_of(lineup, glove)))
        except InputError as error:
            notes.append(f"Relevance is left out. {error}")
    parts = [
        beside(part, study.published[part.name])
        if isinstance(part, Table) and part.name in study.published
        else part
        for part in parts
    ]
    return Document(study.title, notes, parts, stories_table(lineup, order))


def floor_of(arms: Sequence[Arm]) -> str | None:
    """VSCMR's lower bounds are the scores of its baseline on the smallest share."""
    return arms[0].name if arms[0].share else None


def _models_table(trained: Mapping[str, Sequence[Trained]]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            name,
            *(Cell.of(mean(model.figures[key] for model in seeds), ",.0f") for key in _SIZES),
            ", ".join(model.mark for model in seeds),
        ]
        for name, seeds in trained.items()
    ]
    note = "Counts are means over seeds, and leave out pretrained parts, the graph encoder among them."
    return Table("models", "Models", ["System", *_SIZES.values(), "Versions"], rows, [note])


def _departures(study: Study, base: Settings) -> Iterator[str]:
    meant, used = (
        dict(flatten(each.model_dump(mode="json"))) for each in (load_settings(study.config), base)
    )
    changed = [
        f"{key}={value}"
        for key, value in used.items()
        if value != meant.get(key) and not key.startswith(_PLACE)
    ]
    if changed:
        yield f"This run departs from the study's own settings: {', '.join(changed)}."
    for departure in study.departures:
        yield f"Against the paper: {departure}"


def _same_trainings(trained: Mapping[str, Sequence[Trained]]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, seeds in trained.items():
        names.setdefault(seeds[0].run_id, []).append(name)
    for same in filter(lambda each: len(each) > 1, names.values()):
        yield f"With these settings, {' and '.join(same)} are the same models."
