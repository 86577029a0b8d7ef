"""What a finished story training puts in MLflow: stories, scores, rule statistics and the model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc

from storymine.evaluation.levels import Item, Level
from storymine.pipeline.training import Example, Outcome
from storymine.rules.quality import concept_quality, rule_counts
from storymine.store.registry import Run
from storymine.telling.bundle import Bundle, Manifest
from storymine.vision.backbone import Extractor
from trainer.story_task import StoryTask

_LEVELS: tuple[Level, ...] = ("album", "sequence")
_EXAMPLES = 3


def score_split(task: StoryTask, split: str, run: Run, outcome: Outcome) -> None:
    """Tell every photo sequence of a split, and log the stories with their scores at both levels."""
    outcome.scores[split] = {}
    if not task.corpus.splits[split]:
        return
    told = task.tell(task.items(split, "sequence").values())
    scored: list[tuple[list[Item], dict[str, float]]] = []
    for level in _LEVELS:
        chosen = task.items(split, level)
        # Where each album is one sequence, as with captions, the two levels are the same.
        same = [scores for earlier, scores in scored if earlier == list(chosen.values())]
        scores = same[0] if same else task.score(chosen, told)
        scored.append((list(chosen.values()), scores))
        run.log_figures(scores, f"{split}/{level}/")
        run.log_json(
            {key: [told[item.photo_ids]] for key, item in chosen.items()}, f"stories/{split}.{level}.json"
        )
        run.log_json(
            {key: item.references for key, item in chosen.items()}, f"references/{split}.{level}.json"
        )
        if level == task.settings.evaluation.level:
            outcome.scores[split] = scores
            outcome.examples = [
                Example(album=key, story=told[item.photo_ids], reference=item.references[0])
                for key, item in list(chosen.items())[:_EXAMPLES]
            ]
    run.tag(punctuation="dropped" if task.drops_punctuation else "kept")


def log_rule_statistics(task: StoryTask, run: Run) -> None:
    """The size of the rule set, and VSCMR's Table 1 on the validation sequences."""
    corpus, plan = task.corpus, task.corpus.plan
    lemmas = {
        corpus.qualified(dataset, row["photo_id"]): row["words"]
        for dataset in plan.settings.data.score
        for row in corpus.read(plan.text_transactions(dataset)).filter(pc.field("split") == "val").to_pylist()
    }
    sequences = [item.photo_ids for item in task.items("val", "sequence").values()]
    inferred = [{word for photo in sequence for word in corpus.concepts[photo]} for sequence in sequences]
    references = [{word for photo in sequence for word in lemmas[photo]} for sequence in sequences]
    run.log_figures(rule_counts(corpus.read(plan.rules())), "rules/")
    run.log_figures(concept_quality(inferred, references), "val/concepts/")


def register(task: StoryTask, run: Run) -> str:
    corpus, plan, settings = task.corpus, task.corpus.plan, task.settings
    made_by = corpus.first(plan.features(settings.data.train[0]), ["backbone", "revision", "size"])
    manifest = Manifest(
        model=settings.model,
        design=task.network.design,
        extractor=Extractor(**made_by) if made_by and made_by["backbone"] else None,
        top_k=settings.rules.top_k,
        beam=settings.decoding.beam,
        max_tokens=settings.text.max_tokens,
        synthetic=plan.is_synthetic,
    )
    rules = corpus.read(plan.rules()) if settings.uses_concepts else None
    tags = {
        "model": settings.model,
        "trained_on": ",".join(settings.data.train),
        "synthetic": str(manifest.synthetic),
    }
    run.tag(**tags)
    with TemporaryDirectory() as folder:
        Bundle(manifest, task.network, rules).save(Path(folder, "storyteller"))
        return run.register_storyteller(Path(folder, "storyteller"), tags)
