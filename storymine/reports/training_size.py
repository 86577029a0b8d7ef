"""Scores against the size of the training set, as in VSCMR's Figure 7."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from storymine.conf.metrics import METRICS
from storymine.evaluation.comparison import Comparison
from storymine.reports.document import Plot


def size_plot(
    comparison: Comparison, points: Mapping[str, tuple[str, float]], metric: str, floor: str | None
) -> Plot:
    """Plot scores by training share. `points` maps each system to its variant and share, by rising share."""
    figure, overall = Figure(figsize=(10, 4), layout="constrained"), comparison.comprehensive(floor)
    left, right = figure.subplots(1, 2, sharex=True)
    variants = list(dict.fromkeys(variant for variant, _ in points.values()))
    for number, variant in enumerate(variants):
        own = {name: share for name, (each, share) in points.items() if each == variant}
        shares, colour = 100 * np.array(list(own.values())), f"C{number}"
        totals = [overall.seeds(comparison.scores[name]) for name in own]
        left.plot(shares, [np.mean(seeds) for seeds in totals], "o-", color=colour)
        for share, seeds in zip(shares, totals, strict=True):
            left.scatter([share] * len(seeds), seeds, marker="_", color=colour)
        scores = [comparison.scores[name][metric] for name in own]
        value, low, high = 100 * np.array([(each.value, each.low, each.high) for each in scores]).T
        right.plot(shares, value, "o-", color=colour)
        right.fill_between(shares, low, high, color=colour, alpha=0.15, linewidth=0)
    left.set(title="Comprehensive score; a dash marks each seed", xscale="log")
    right.set(title=f"{METRICS[metric].label} × 100, with its 95% interval")
    ticks = sorted({100 * share for _, share in points.values()})
    ticks = ticks if len(ticks) <= 6 else [tick for tick in (1, 2, 5, 10, 20, 50, 100) if tick >= ticks[0]]
    for axes in (left, right):
        axes.set_xticks(ticks, [f"{tick:g}%" for tick in ticks])
        axes.set_xticks([], minor=True)
        axes.set_xlabel("Share of the training albums")
        axes.grid(alpha=0.3)
    for text in left.legend(left.lines, variants).get_texts():
        text.set_parse_math(False)
    return Plot("training_size", "Scores by the size of the training set", figure)
