"""A comparison as a table, a plot of its intervals, and stories side by side."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean, stdev

from matplotlib.figure import Figure

from storymine.conf.metrics import ALL_METRICS
from storymine.evaluation.bootstrap import ALPHA, Difference, Estimate
from storymine.evaluation.comparison import Comparison, Comprehensive
from storymine.evaluation.human_row import HUMANS
from storymine.evaluation.lineup import Lineup
from storymine.reports.document import Cell, Plot, Table

_STORIES_SHOWN = 100
_AGREEMENT = (
    "Found, grounding and METEOR come first because they agree, if weakly, with model-labelled overall "
    "ratings. Non-redundancy does not, and grounding does not predict how many sentences are false."
)


def scores_table(
    comparison: Comparison, against: Mapping[str, str], decides: str, floor: str | None = None
) -> Table:
    """Make a row for each key of `against`, tested against its value. Verdicts use the metric `decides`."""
    scores, metrics = comparison.scores, comparison.metrics
    overall = comparison.comprehensive(floor)
    best = {metric: max(each[metric].value for each in scores.values()) for metric in metrics}
    rows: list[list[str | Cell]] = []
    for name, other in against.items():
        tests = comparison.differences(name, other) if name != other else {}
        cells = [score_cell(scores[name][m], tests.get(m), scores[name][m].value == best[m]) for m in metrics]
        seeds = Cell.of(len(scores[name][decides].seeds), "d")
        rows.append([name, seeds, *cells, seeds_cell(overall.seeds(scores[name]))])
    baseline = ", or ".join(dict.fromkeys(against.values()))
    notes = [
        *verdicts(comparison, [(name, other) for name, other in against.items() if name != other], decides),
        f"Each cell: the score × 100, with ± the standard deviation over seeds; its 95% interval; and its "
        f"difference from {baseline}, with the p-value of a paired test. Both come from "
        f"{comparison.samples:,} bootstrap samples of albums. No p-value is corrected for multiple tests.",
        describe_bounds(overall),
    ]
    if any(len(each[decides].seeds) == 1 for name, each in scores.items() if name != HUMANS):
        notes.append("Where a system has one seed, its interval and tests leave out the noise of training.")
    if "found" in metrics:
        notes.append(_AGREEMENT)
    if HUMANS in scores:
        notes.append("The scored human story is left out of the references, which lowers every score.")
    header = ["System", "Seeds", *(ALL_METRICS[metric].label for metric in metrics), "Comprehensive"]
    return Table("scores", "Scores", header, rows, notes)


def verdicts(comparison: Comparison, pairs: Sequence[tuple[str, str]], metric: str) -> Iterator[str]:
    for name, other in pairs:
        test = comparison.bootstrap.difference(name, other, metric)
        direction = "is above" if test.value > 0 else "is below"
        relation = direction if test.p < ALPHA else "does not differ significantly from"
        yield (
            f"On {ALL_METRICS[metric].label}, {name} {relation} {other}: {100 * test.value:+.2f} "
            f"(95% interval {100 * test.low:+.2f} to {100 * test.high:+.2f}), {_p(test)}."
        )


def describe_bounds(overall: Comprehensive) -> str:
    bounds = (
        f"{ALL_METRICS[m].label} {100 * low:.1f}–{100 * high:.1f}"
        for m, (low, high) in overall.bounds.items()
    )
    floor = f"the scores of {overall.floor}" if overall.floor else "the lowest"
    return (
        f"The comprehensive score (VSCMR, section 4.5) sums the metrics, each scaled from 0 to 1 between "
        f"{floor} and the highest here. Its bounds: {', '.join(bounds)}."
    )


def score_cell(score: Estimate, test: Difference | None = None, strong: bool = False) -> Cell:
    text, details = f"{100 * score.value:.1f}", [f"{100 * score.low:.1f}–{100 * score.high:.1f}"]
    numbers = {"": score.value, "low": score.low, "high": score.high}
    if score.spread is not None:
        text += f" ± {100 * score.spread:.1f}"
        numbers["sd"] = score.spread
    if test:
        details.append(f"{100 * test.value:+.1f}, {_p(test)}")
        numbers |= {"difference": test.value, "p": test.p}
    return Cell(text, numbers, strong, details)


def seeds_cell(values: Sequence[float]) -> Cell:
    if len(values) == 1:
        return Cell.of(values[0], ".2f")
    return Cell(f"{mean(values):.2f} ± {stdev(values):.2f}", {"": mean(values), "sd": stdev(values)})


def intervals_plot(comparison: Comparison, order: Sequence[str]) -> Plot:
    metrics = [metric for metric in comparison.metrics if metric not in ("bleu_2", "bleu_3")]
    figure = Figure(figsize=(2.5 + 1.9 * len(metrics), 1.2 + 0.35 * len(order)), layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        for place, name in enumerate(order):
            score = comparison.scores[name][metric]
            axes.plot([100 * score.low, 100 * score.high], [place, place], color="C0")
            axes.plot([100 * value for value in score.seeds], [place] * len(score.seeds), "|", color="C1")
            axes.plot(100 * score.value, place, "o", color="C0")
        axes.set_yticks(range(len(order)), order, parse_math=False)
        axes.set(title=ALL_METRICS[metric].label, ylim=(len(order) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    return Plot("intervals", "Scores × 100 with 95% intervals; a tick marks each seed", figure)


def stories_table(lineup: Lineup, order: Sequence[str]) -> Table:
    keys, humans = list(lineup.items), lineup.humans
    names = [name for name in order if name in lineup.systems]
    shown = range(0, len(keys), -(-len(keys) // _STORIES_SHOWN))
    rows = [[keys[at], *(lineup.systems[name][0][at] for name in names), humans[at]] for at in shown]
    title = f"Stories for {len(rows):,} of the {len(keys):,} {lineup.level}s, from each system's first seed"
    return Table("stories", title, [lineup.level.capitalize(), *names, "A human story"], rows)


def _p(test: Difference) -> str:
    return f"p = {test.p:.3f}" if test.p >= 0.001 else "p < 0.001"
