"""The scores of several systems, with confidence intervals and paired tests between the systems."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from storymine.conf.metrics import LEADING_METRICS, METRICS
from storymine.evaluation.bootstrap import Bootstrap, Difference, Estimate
from storymine.evaluation.human_row import HUMANS
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.metrics.texts import Albums
from storymine.evaluation.scorer import Scorer, Statistics

SAMPLES = 1000
# The metrics of VSCMR's Table 2.
_COMPREHENSIVE = ("bleu_1", "bleu_4", "meteor", "rouge_l", "cider")
# Scores closer than this are a tie. Where no n-gram matches, BLEU's smoothing gives values below it, and
# rescaling those would be worth a whole point of the comprehensive score.
_TIE = 1e-4


@dataclass(frozen=True)
class Comprehensive:
    """VSCMR, section 4.5: the sum over metrics of (score − low) / (high − low)."""

    bounds: dict[str, tuple[float, float]]
    floor: str | None
    """The system whose scores are the lower bounds. With None, each metric's lowest score is its bound."""

    def seeds(self, scores: Mapping[str, Estimate]) -> list[float]:
        """One system's score for each of its seeds. A metric whose bounds are equal adds nothing."""
        terms = [
            [(value - low) / (high - low) if high - low > _TIE else 0.0 for value in scores[metric].seeds]
            for metric, (low, high) in self.bounds.items()
        ]
        return [sum(seed) for seed in zip(*terms, strict=True)]


@dataclass(frozen=True)
class Comparison:
    lineup: Lineup
    samples: int
    scores: dict[str, dict[str, Estimate]]
    bootstrap: Bootstrap

    @property
    def metrics(self) -> list[str]:
        """The metrics in the order of a report: the papers' order, unless Found is there to lead."""
        metrics = list(next(iter(self.scores.values())))
        leading = [metric for metric in LEADING_METRICS if metric in metrics] if "found" in metrics else []
        return list(dict.fromkeys([*leading, *metrics]))

    def differences(self, system: str, other: str) -> dict[str, Difference]:
        return {metric: self.bootstrap.difference(system, other, metric) for metric in self.metrics}

    def comprehensive(self, floor: str | None = None) -> Comprehensive:
        bounds = {}
        for metric in filter(self.metrics.__contains__, _COMPREHENSIVE):
            values = {name: each[metric].value for name, each in self.scores.items()}
            bounds[metric] = (values[floor] if floor else min(values.values()), max(values.values()))
        return Comprehensive(bounds, floor)

    def ranked(self, metric: str) -> list[str]:
        return sorted(self.scores, key=lambda name: -self.scores[name][metric].value)


def compare(
    lineup: Lineup,
    metrics: Collection[str] = METRICS,
    human: bool = False,
    samples: int = SAMPLES,
    albums: Albums | None = None,
) -> Comparison:
    """Score every system. With `human`, one human story is scored too, and leaves everyone's references."""
    lineup = lineup.with_second_references() if human else lineup
    systems = lineup.systems | ({HUMANS: [lineup.humans]} if human else {})
    with Scorer() as scorer:
        statistics = {
            name: [system_statistics(scorer, lineup, stories, metrics, albums, human) for stories in seeds]
            for name, seeds in systems.items()
        }
    bootstrap = Bootstrap(statistics, lineup.album_ids, samples)
    scores = {
        name: {metric: bootstrap.estimate(name, metric) for metric in seeds[0].metrics}
        for name, seeds in statistics.items()
    }
    return Comparison(lineup, samples, scores, bootstrap)


def system_statistics(
    scorer: Scorer,
    lineup: Lineup,
    stories: Sequence[str],
    metrics: Collection[str],
    albums: Albums | None = None,
    reduced: bool = False,
) -> Statistics:
    """Measure one story for each item. `reduced` leaves the line-up's `humans` out of every reference."""
    if albums and reduced:
        kept = {album: list(texts) for album, texts in albums.stories.items()}
        for key, story in zip(lineup.items, lineup.humans, strict=True):
            kept[albums.of_item[key]].remove(story)
        albums = replace(albums, stories=kept)
    return scorer.statistics(*lineup.as_scored(stories, reduced), metrics, stories, albums)
