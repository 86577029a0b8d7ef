"""What a finished story training puts in MLflow: stories, scores, rule statistics and the model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc

from storymine.evaluation.formats import challenge_document, vist_document
from storymine.evaluation.levels import Item, Level
from storymine.models.own_classes import requirements
from storymine.pipeline.overlap import plan_overlap
from storymine.pipeline.training import Example, Outcome
from storymine.readers.predictions import Entry
from storymine.rules.quality import concept_quality, rule_counts
from storymine.rules.weighted import WeightedRules
from storymine.store.registry import Run
from storymine.telling.registering import register_storyteller
from trainer.bundling import story_bundle
from trainer.graphs import describe_graphs
from trainer.tasks.stories import StoryTask

_LEVELS: tuple[Level, ...] = ("album", "sequence")
_EXAMPLES = 3


def score_split(task: StoryTask, split: str, run: Run, outcome: Outcome) -> None:
    """Tell every photo sequence of a split, and log the stories with their scores at both levels."""
    outcome.scores[split] = {}
    if not task.corpus.splits[split]:
        return
    sequences = task.items(split, "sequence").values()
    told = task.tell(sequences, task.settings.decoding.steering)
    entries = [Entry(item.album_id, told[item.photo_ids], item.photo_ids) for item in sequences]
    run.log_json(challenge_document(entries, f"run {run.id}"), f"stories/{split}.json")
    run.log_json(vist_document(task.corpus.references(split)), f"references/{split}.json")
    scored: list[tuple[list[Item], dict[str, float]]] = []
    for level in _LEVELS:
        chosen = task.items(split, level)
        # Where each album is one sequence, as with captions, the two levels are the same.
        same = [scores for earlier, scores in scored if earlier == list(chosen.values())]
        scores = same[0] if same else task.score(chosen, told)
        scored.append((list(chosen.values()), scores))
        run.log_figures(scores, f"{split}/{level}/")
        if level == task.settings.evaluation.level:
            outcome.scores[split] = scores
            outcome.examples = [
                Example(album=key, story=told[item.photo_ids], reference=item.references[0])
                for key, item in list(chosen.items())[:_EXAMPLES]
            ]
    run.tag(punctuation="dropped" if task.drops_punctuation else "kept")


def log_rule_statistics(task: StoryTask, run: Run) -> None:
    rules = task.corpus.read(task.corpus.plan.concept_rules())
    run.log_figures(
        WeightedRules(rules).counts() if task.settings.weighs_rules else rule_counts(rules), "rules/"
    )


def log_concept_quality(task: StoryTask, split: str, run: Run) -> None:
    """VSCMR's Table 1. A stand-in's concepts are drawn from the very words that would judge them."""
    corpus, plan = task.corpus, task.corpus.plan
    if not task.settings.uses_concepts or plan.scores_stand_ins or not corpus.splits[split]:
        return
    lemmas = {
        corpus.qualified(dataset, row["photo_id"]): row["words"]
        for dataset in plan.settings.data.score
        for row in corpus.read(plan.text_transactions(dataset)).filter(pc.field("split") == split).to_pylist()
    }
    sequences = [item.photo_ids for item in task.items(split, "sequence").values()]
    concepts = corpus.concepts(corpus.find([photo for sequence in sequences for photo in sequence]))
    ends = concepts.offsets[np.cumsum(list(map(len, sequences)))]
    inferred = [{corpus.words[word] for word in words} for words in np.split(concepts.values, ends[:-1])]
    references = [{word for photo in sequence for word in lemmas[photo]} for sequence in sequences]
    run.log_figures(concept_quality(inferred, references), f"{split}/concepts/")


def log_inputs(task: StoryTask, run: Run, outcome: Outcome) -> None:
    """What the model learned from, and the size of its photo encoder as SGEmb's Table 1 counts it."""
    corpus, plan = task.corpus, task.corpus.plan
    encoder = sum(parameter.numel() for parameter in task.network.photo_encoder.parameters())
    run.log_figures({split: len(stories) for split, stories in corpus.splits.items()}, "stories/")
    run.log_figures({"stories/left_out": corpus.incomplete, "photo_encoder_parameters": encoder})
    if found := plan_overlap(plan):
        run.tag(overlap=found.describe())
        run.log_figures({"by_id": found.by_id, "by_content": found.by_content}, "overlap/")
    if task.settings.uses_graphs:
        outcome.graphs = describe_graphs(plan, plan.told, corpus.pinned)


def register(task: StoryTask, run: Run, outcome: Outcome) -> str:
    bundle = story_bundle(task.corpus, task.network)
    tags = {
        "model": task.settings.model,
        "trained_on": ",".join(task.settings.data.train),
        "synthetic": str(bundle.manifest.synthetic),
        **({"scores": "stand-in"} if task.corpus.plan.scores_stand_ins else {}),
        **({"graphs": outcome.graphs} if outcome.graphs else {}),
    }
    run.tag(**tags)
    with TemporaryDirectory() as folder:
        bundle.save(Path(folder, "storyteller"))
        own = requirements(list(task.settings.network.own_parts.values()))
        return register_storyteller(run, Path(folder, "storyteller"), tags, own)
