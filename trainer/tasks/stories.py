"""Learning to tell stories: a writer's batches and loss, and the stories that it writes for a split."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
from torch import Tensor, nn

from storymine.conf.metrics import METRICS
from storymine.conf.settings import Settings
from storymine.evaluation.levels import Item, Level, items
from storymine.evaluation.scorer import Scorer
from storymine.models.writers.protocol import TrainableWriter, Writer
from storymine.pipeline.launch.events import Event, emit
from storymine.text.tokens import drop_punctuation
from storymine.trainer.data.stories import Stories

Predictions = dict[tuple[str, ...], str]
"""A story for each photo sequence."""


class StoryScoring:
    """Any writer's stories for the validation or test split, and their scores."""

    def __init__(
        self, writer: Writer, splits: Mapping[str, Stories], settings: Settings, scorer: Scorer
    ) -> None:
        self.writer, self.splits, self.settings, self._scorer = writer, splits, settings, scorer
        only_captions = all((splits[split].lengths == 1).all() for split in ("val", "test"))
        punctuation = settings.evaluation.punctuation
        self.drops_punctuation = only_captions if punctuation == "auto" else punctuation == "drop"

    def items(self, split: str, level: Level) -> dict[str, Item]:
        return items(self.splits[split].references, level)

    def predict(self, split: str, chosen: Iterable[Item], steered: bool) -> Predictions:
        """Write a story for each item. The final stories, which are `steered`, report their progress."""
        stories, sequences, texts = self.splits[split], [item.photo_ids for item in chosen], []
        report = emit if steered else lambda event: None
        numbers = np.array([stories.numbers[sequence] for sequence in sequences])
        step = self.writer.albums_at_once(max(map(len, sequences)))
        for start in range(0, len(sequences), step):
            text = f"writing the {split} stories"
            report(Event(kind="progress", stage="train", text=text, completed=start, total=len(sequences)))
            albums = stories.albums(numbers[start : start + step])
            texts += self.writer.predict(albums, self.settings.seed + start, steered)
        report(Event(kind="progress", stage="train", text=f"scoring the {split} stories"))
        return dict(zip(sequences, texts, strict=True))

    def score(
        self, chosen: dict[str, Item], predictions: Predictions, metrics: Collection[str] = METRICS
    ) -> dict[str, float]:
        prepare = drop_punctuation if self.drops_punctuation else str
        stories = {key: prepare(predictions[item.photo_ids]) for key, item in chosen.items()}
        references = {key: [prepare(text) for text in item.references] for key, item in chosen.items()}
        return self._scorer.score(stories, references, metrics)


class StoryTask:
    """The training loop's `Task` for a writer that has weights."""

    def __init__(self, writer: TrainableWriter, scoring: StoryScoring) -> None:
        self._writer, self._scoring, self._settings = writer, scoring, scoring.settings
        self.criterion: str = self._settings.training.select_by
        self.seed, self._stories = self._settings.seed, scoring.splits["train"]
        chunks = map(self._stories.sentences, self._stories.chunks())
        tokens = np.concatenate([writer.count_tokens(sentences) for sentences in chunks])
        firsts = self._stories.lengths.cumsum() - self._stories.lengths
        self.weights = np.tile(np.add.reduceat(tokens, firsts), self._settings.training.repeats)

    @property
    def network(self) -> nn.Module:
        return self._writer.network

    def prepare(self, examples: np.ndarray) -> Any:
        numbers = examples % len(self._stories)
        return self._writer.prepare(self._stories.albums(numbers), self._stories.sentences(numbers))

    def loss(self, forward: Callable[..., Tensor], prepared: Any, epoch: int) -> Tensor:
        return self._writer.loss(forward, prepared, epoch)

    def validate(self) -> dict[str, float]:
        writer, scoring, stories = self._writer, self._scoring, self._scoring.splits["val"]
        loss, tokens = 0.0, 0
        for numbers in stories.chunks(4 * self._settings.training.batch_size):
            sentences = stories.sentences(numbers)
            loss += writer.loss(self.network, writer.prepare(stories.albums(numbers), sentences), 0).item()
            tokens += int(writer.count_tokens(sentences).sum())
        if not math.isfinite(loss) or self.criterion == "loss":
            return {"loss": loss / tokens}
        chosen = scoring.items("val", self._settings.evaluation.level)
        # METEOR needs a JVM and many seconds, so it is computed between epochs only if it is the criterion.
        metrics = [metric for metric in METRICS if metric != "meteor" or metric == self.criterion]
        predictions = scoring.predict("val", chosen.values(), steered=False)
        return {"loss": loss / tokens, **scoring.score(chosen, predictions, metrics)}
