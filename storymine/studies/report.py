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
# These settings say where, on what and how fast a study runs. Changing one is not a departure from it.
_NOT_DEPARTURES = ("spark.", "deepspeed.", "tables", "data.", "evaluation.score_test")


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
    for index, part in enumerate(parts):
        if isinstance(part, Table) and part.name in study.published:
            parts[index] = beside(part, study.published[part.name])
    return Document(study.title, notes, parts, stories_table(lineup, order))


def floor_of(arms: Sequence[Arm]) -> str | None:
    """The arm that gives the comprehensive score its lower bounds: as in VSCMR, the smallest baseline."""
    return arms[0].name if arms[0].share else None


def _models_table(trained: Mapping[str, Sequence[Trained]]) -> Table:
    rows: list[list[str | Cell]] = []
    for name, seeds in trained.items():
        sizes = (Cell.of(mean(model.figures[key] for model in seeds), ",.0f") for key in _SIZES)
        rows.append([name, *sizes, ", ".join(model.mark for model in seeds)])
    note = "Counts are means over seeds, and leave out pretrained parts, the graph encoder among them."
    return Table("models", "Models", ["System", *_SIZES.values(), "Versions"], rows, [note])


def _departures(study: Study, base: Settings) -> Iterator[str]:
    intended = dict(flatten(load_settings(study.config).model_dump(mode="json")))
    used = (pair for pair in flatten(base.model_dump(mode="json")) if not pair[0].startswith(_NOT_DEPARTURES))
    changed = [f"{key}={value}" for key, value in used if value != intended.get(key)]
    if changed:
        yield f"This run departs from the study's own settings: {', '.join(changed)}."
    for departure in study.departures:
        yield f"Difference from the paper: {departure}"


def _same_trainings(trained: Mapping[str, Sequence[Trained]]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, seeds in trained.items():
        names.setdefault(seeds[0].run_id, []).append(name)
    for same in filter(lambda each: len(each) > 1, names.values()):
        yield f"With these settings, {' and '.join(same)} are the same models."
