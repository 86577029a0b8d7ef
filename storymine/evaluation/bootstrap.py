"""Bootstrap confidence intervals and paired tests, with albums as the resampled unit (Koehn, 2004)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.special import chdtri, stdtrit

from storymine.conf.metrics import ALL_METRICS
from storymine.errors import InputError
from storymine.evaluation.metrics.texts import Floats
from storymine.evaluation.scorer import Statistics

ALPHA = 0.05
_SAMPLES_AT_ONCE = 100


@dataclass(frozen=True)
class Estimate:
    value: float
    """The mean over seeds."""
    low: float
    high: float
    seeds: list[float]
    spread: float | None
    """The seeds' standard deviation."""


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float
    """The two-sided p-value: the share of resamples whose error is at least as large as the difference."""


class Bootstrap:
    """A paired bootstrap: all systems and seeds get the same resamples, so their shared noise cancels."""

    def __init__(
        self, systems: Mapping[str, Sequence[Statistics]], albums: Sequence[str], samples: int, seed: int = 0
    ) -> None:
        """`albums` gives each item's album. An album's items are not independent, and are drawn together."""
        names, album_of = np.unique(albums, return_inverse=True)
        count, self._seed = len(names), seed
        if count < 2:
            raise InputError(
                "One album is too few for a bootstrap test, but `storymine evaluate` scores it. To compare, "
                "put more albums in the split: with a split column, or with split.val and split.test."
            )
        random = np.random.default_rng(seed)
        parts: dict[tuple[str, str], list[list[Floats]]] = {}
        chances = [1 / count] * count
        # The first pass scores the original corpus, which holds each album once.
        for start in range(-_SAMPLES_AT_ONCE, samples, _SAMPLES_AT_ONCE):
            size = min(_SAMPLES_AT_ONCE, samples - start)
            drawn = random.multinomial(count, chances, size) if start >= 0 else np.ones((1, count))
            counts = drawn[:, album_of].astype(np.float64)
            for name, seeds in systems.items():
                scores = [statistics.scores(counts) for statistics in seeds]
                for metric in scores[0]:
                    parts.setdefault((name, metric), []).append([each[metric] for each in scores])
        # Student's correction: a resample of few albums varies less than fresh albums would.
        widening = np.sqrt(count / chdtri(count - 1, _stratified(samples, random)))
        self._values = {key: np.array(chunks[0])[:, 0] for key, chunks in parts.items()}
        self._errors = {
            key: (np.concatenate(chunks[1:], axis=1) - self._values[key][:, None]) * widening
            for key, chunks in parts.items()
        }

    def estimate(self, system: str, metric: str) -> Estimate:
        values = self._values[system, metric]
        errors = self._errors[system, metric].mean(axis=0) + self._seed_errors(metric, system)
        bounds = values.mean() + np.quantile(errors, (0.025, 0.975))
        low, high = np.clip(bounds, 0, ALL_METRICS[metric].highest).tolist()
        spread = float(values.std(ddof=1)) if len(values) > 1 else None
        return Estimate(float(values.mean()), low, high, values.tolist(), spread)

    def difference(self, system: str, other: str, metric: str) -> Difference:
        """Estimate by how much `system` scores above `other`."""
        value = float(self._values[system, metric].mean() - self._values[other, metric].mean())
        errors = self._errors[system, metric].mean(axis=0) - self._errors[other, metric].mean(axis=0)
        sizes = np.sort(abs(errors + self._seed_errors(metric, system, other)))
        # With this margin, the interval excludes zero exactly when p is below ALPHA.
        margin = float(sizes[1 - ceil(ALPHA * (1 + len(sizes)))])
        p = (1 + int((sizes >= abs(value)).sum())) / (1 + len(sizes))
        return Difference(value, value - margin, value + margin, p)

    def _seed_errors(self, metric: str, *systems: str) -> Floats | float:
        """Sample the error due to training seeds: the part of their variance that albums do not explain."""
        variances, freedoms = [], []
        for system in systems:
            values, errors = self._values[system, metric], self._errors[system, metric]
            if len(values) > 1:
                unexplained = values.var(ddof=1) - errors.var(axis=0, ddof=1).mean()
                variances.append(max(unexplained, 0) / len(values))
                freedoms.append(len(values) - 1)
        if not (total := sum(variances)):
            return 0.0
        freedom = total**2 / np.sum(np.square(variances) / freedoms)  # the Welch–Satterthwaite equation
        quantiles = _stratified(errors.shape[1], np.random.default_rng([self._seed, 1]))
        return np.sqrt(total) * stdtrit(freedom, quantiles)


def _stratified(count: int, random: np.random.Generator) -> Floats:
    """Return evenly spaced probabilities, shuffled. Independent draws would misjudge a heavy tail."""
    return (random.permutation(count) + 0.5) / count
