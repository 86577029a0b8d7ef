"""A line-up's scores, with their intervals and the tests between its systems."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from storymine.conf.metrics import METRICS
from storymine.evaluation.bootstrap import Bootstrap, Difference, Estimate
from storymine.evaluation.human_row import HUMANS
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.scorer import Scorer

SAMPLES = 1000
# Those of VSCMR's Table 2.
_COMPREHENSIVE = ("bleu_1", "bleu_4", "meteor", "rouge_l", "cider")
# BLEU gives a trace below this where no n-gram matches. Scaled up, it would be worth a whole point.
_TIE = 1e-4


@dataclass(frozen=True)
class Comprehensive:
    """VSCMR, section 4.5: the sum over metrics of (score − low) / (high − low)."""

    bounds: dict[str, tuple[float, float]]
    floor: str | None
    """The system whose scores are the lower bounds. None: each metric's lowest score is."""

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
        return list(next(iter(self.scores.values())))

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
    lineup: Lineup, metrics: Collection[str] = METRICS, human: bool = False, samples: int = SAMPLES
) -> Comparison:
    """With `human`, a human story is scored too, and it is a reference for nobody."""
    lineup = lineup.with_second_references() if human else lineup
    systems = lineup.systems | ({HUMANS: [lineup.humans]} if human else {})
    with Scorer() as scorer:
        statistics = {
            name: [scorer.statistics(*lineup.as_scored(stories, reduced=human), metrics) for stories in seeds]
            for name, seeds in systems.items()
        }
    albums = [item.album_id or key for key, item in lineup.items.items()]
    bootstrap = Bootstrap(statistics, albums, samples)
    scores = {
        name: {metric: bootstrap.estimate(name, metric) for metric in seeds[0].metrics}
        for name, seeds in statistics.items()
    }
    return Comparison(lineup, samples, scores, bootstrap)
