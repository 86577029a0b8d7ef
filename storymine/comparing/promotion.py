"""Moving the `champion` alias, on validation data alone."""

from dataclasses import dataclass
from pathlib import Path

from storymine.comparing.systems import Choices, find_source, line_up_sources
from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.bootstrap import ALPHA, Difference
from storymine.evaluation.comparison import compare
from storymine.evaluation.levels import Level
from storymine.reports.comparison import verdicts
from storymine.store.registry import STORYTELLER, Registry, Run
from storymine.store.trained import CHAMPION, Trained, champion_uri, crown, find_trained
from storymine.store.workspace import Workspace


@dataclass(frozen=True)
class Promotion:
    challenger: str
    previous: str | None
    is_champion: bool
    reason: str
    metric: str | None = None
    test: Difference | None = None


def promote(
    workspace: Workspace, spec: str, metric: str | None, level: Level | None, common: bool, force: bool
) -> Promotion:
    """Move the alias if the challenger scores higher, and the difference is significant in a paired test."""
    registry = Registry(workspace)
    challenger = find_source(registry, spec)
    if isinstance(challenger, Path) or challenger.version is None:
        raise InputError(f"{spec} is not a registered version of {STORYTELLER}. Name a version or alias.")
    champion = find_trained(registry, CHAMPION)
    previous = champion_uri(registry)
    if previous and not champion and not force:
        raise InputError(f"The run of the {CHAMPION}, {previous}, was deleted. Restore it, or use --force.")
    if champion and champion.version == challenger.version:
        return Promotion(challenger.uri, previous, True, f"It is the {CHAMPION} already.")
    if champion is None or force:
        reason = "It was forced." if previous else f"There was no {CHAMPION}."
        promotion = Promotion(challenger.uri, previous, True, reason)
    else:
        choices = Choices(split="val", level=level, common=common)
        try:
            promotion = _contest(workspace, challenger, champion, metric, choices)
        except InputError as error:
            cure = "The test is on validation data. --force promotes without it."
            raise InputError(f"{error}\n{cure}") from None
    if promotion.is_champion:
        crown(challenger)
    Run(registry, challenger.run_id).tag(promotion=promotion.reason)
    return promotion


def _contest(
    workspace: Workspace, challenger: Trained, champion: Trained, metric: str | None, choices: Choices
) -> Promotion:
    # The default is the champion's criterion, so that a challenger cannot pick the metric that suits it.
    metric = metric or champion.parameters["training.select_by"].replace("loss", "meteor")
    if challenger.tags.get("scores") != champion.tags.get("scores"):
        raise InputError(
            "One of the two models was scored on stand-ins for photos, and the other on photos. "
            "Train with data.score naming a data set that has photos."
        )
    names = challenger.uri, champion.uri
    lineup = line_up_sources(workspace, {challenger.uri: [challenger], champion.uri: [champion]}, choices)
    comparison = compare(lineup, [metric])
    test = comparison.bootstrap.difference(*names, metric)
    reason = " ".join([*verdicts(comparison, [names], metric), f"That is on {lineup.describe()}"])
    if lineup.dropped:
        reason += f" Dropped: {counted(lineup.dropped, 'other')}."
    return Promotion(*names, test.value > 0 and test.p < ALPHA, reason, metric, test)
