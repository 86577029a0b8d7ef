"""What a finished story training puts in MLflow: stories, scores, figures about its inputs, and the model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc

from storymine.evaluation.formats import challenge_document, vist_document
from storymine.evaluation.levels import Item, Level
from storymine.models.own_classes import requirements
from storymine.pipeline.launch.events import Event, emit
from storymine.pipeline.overlap import plan_overlap
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import Example, Outcome
from storymine.readers.predictions import Entry
from storymine.rules.quality import concept_quality
from storymine.store.registry import Run
from storymine.telling.bundle import Bundle
from storymine.telling.registering import register_storyteller
from storymine.trainer.data.stories import Stories, qualified
from storymine.trainer.tasks.stories import StoryScoring

_LEVELS: tuple[Level, ...] = ("album", "sequence")
_EXAMPLES = 3


def score_split(scoring: StoryScoring, split: str, run: Run, outcome: Outcome) -> None:
    """Tell every photo sequence of a split, and log the stories with their scores at both levels."""
    outcome.scores[split] = {}
    if not scoring.splits[split]:
        return
    if (limit := scoring.settings.evaluation.albums) and (count := scoring.splits[split].all_albums) > limit:
        text = f"scoring {limit:,} of the {count:,} {split} albums; evaluation.albums=null scores all"
        emit(Event(kind="note", text=text))
    sequences = scoring.items(split, "sequence").values()
    predictions = scoring.predict(split, sequences, steered=True)
    entries = [Entry(item.album_id, predictions[item.photo_ids], item.photo_ids) for item in sequences]
    run.log_json(challenge_document(entries, f"run {run.id}"), f"stories/{split}.json")
    run.log_json(vist_document(scoring.splits[split].references), f"references/{split}.json")
    scored: list[tuple[list[Item], dict[str, float]]] = []
    for level in _LEVELS:
        chosen = scoring.items(split, level)
        # Where each album is one sequence, as with captions, the two levels are the same.
        same = [scores for earlier, scores in scored if earlier == list(chosen.values())]
        scores = same[0] if same else scoring.score(chosen, predictions)
        scored.append((list(chosen.values()), scores))
        run.log_figures(scores, f"{split}/{level}/")
        if level == scoring.settings.evaluation.level:
            outcome.scores[split] = scores
            outcome.examples = [
                Example(album=key, story=predictions[item.photo_ids], reference=item.references[0])
                for key, item in list(chosen.items())[:_EXAMPLES]
            ]
    run.tag(punctuation="dropped" if scoring.drops_punctuation else "kept")


def log_concept_quality(tables: PinnedTables, stories: Stories, split: str, run: Run) -> None:
    """Log the figures of VSCMR's Table 1, except for stand-ins, whose concepts come from the references."""
    if not tables.plan.reads("concepts") or tables.plan.scores_stand_ins or not stories:
        return
    lemmas: dict[str, list[str]] = {}
    for dataset in tables.settings.data.score:
        rows = tables.read("text_transactions", dataset).filter(pc.field("split") == split)
        photos = qualified(tables, dataset, rows["photo_id"])
        lemmas |= zip(photos.to_pylist(), rows["words"].to_pylist(), strict=True)
    column = next(name for name, kind in tables.plan.columns.items() if kind.gives[name] == "concepts")
    albums = (stories.albums(np.array([number]), [column]) for number in stories.numbers.values())
    inferred = [set(album.photos[column].flatten().field("word").to_pylist()) for album in albums]
    references = [{word for photo in sequence for word in lemmas[photo]} for sequence in stories.numbers]
    run.log_figures(concept_quality(inferred, references), f"{split}/concepts/")


def log_inputs(plan: Plan, splits: dict[str, Stories], bundle: Bundle, run: Run) -> None:
    """Log what the model learned from."""
    run.log_figures({split: len(stories) for split, stories in splits.items()}, "stories/")
    run.log_figures({"stories/left_out": sum(stories.incomplete for stories in splits.values())})
    for source in bundle.evidence.values():
        run.log_figures(source.figures())
    if found := plan_overlap(plan):
        run.tag(overlap=found.describe())
        run.log_figures({"by_id": found.by_id, "by_content": found.by_content}, "overlap/")


def register(plan: Plan, bundle: Bundle, run: Run) -> str:
    tags = {
        "model": bundle.model,
        "trained_on": ",".join(plan.settings.data.train),
        "synthetic": str(bundle.synthetic),
        **({"scores": "stand-in"} if plan.scores_stand_ins else {}),
        **bundle.tags,
    }
    run.tag(**tags)
    with TemporaryDirectory() as folder:
        bundle.save(Path(folder, "storyteller"))
        own = requirements(list(plan.settings.network.own_parts.values()))
        return register_storyteller(run, Path(folder, "storyteller"), tags, own)
