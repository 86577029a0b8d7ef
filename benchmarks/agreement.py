"""Measure how Found, grounding, non-redundancy and METEOR agree with model-labelled ratings of stories.

Usage: python benchmarks/agreement.py DATA

DATA holds `vist-mini/` and `story-ratings.csv`, with the columns photos, system, story, and overall_N and
false_N for the judges N = 1 and 2. The rated human stories are left out of every system's references.
"""

import argparse
import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from storymine.comparing.photos import in_folder
from storymine.comparing.semantic import with_albums
from storymine.conf.metrics import ALL_METRICS, SENTENCE_ENCODER
from storymine.evaluation.comparison import SAMPLES, system_statistics
from storymine.evaluation.lineup import Lineup, line_up
from storymine.evaluation.matching import Output, pair
from storymine.evaluation.metrics.texts import Floats
from storymine.evaluation.reference_sets import read_references
from storymine.evaluation.scorer import Scorer, Statistics
from storymine.readers.predictions import Entry

MEASURES = ("found", "grounding", "non_redundancy", "meteor")
PAIRS = [*((measure, "overall") for measure in MEASURES), ("grounding", "false")]


def rated_lineup(data: Path) -> tuple[Lineup, dict[str, Floats]]:
    """Return the rated stories, and the judges' mean of each rating as [systems, albums]."""
    references = read_references(data / "vist-mini" / "sis")
    album_of = {story.photo_ids: story.album_id for story in references.stories}
    entries: dict[str, list[Entry]] = {}
    rated = {}
    with (data / "story-ratings.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            photos = tuple(row["photos"].split())
            entries.setdefault(row["system"], []).append(Entry(album_of[photos], row["story"], photos))
            rated[row["system"], album_of[photos]] = row
    pairings = {name: [pair(Output(name, each, references), "album")] for name, each in entries.items()}
    lineup = line_up(pairings, "album", drops_punctuation=False, common=False).with_second_references()
    rows = [[rated[name, album] for album in lineup.items] for name in lineup.systems]
    return lineup, {
        rating: np.array(
            [[(int(x[f"{rating}_1"]) + int(x[f"{rating}_2"])) / 2 for x in each] for each in rows]
        )
        for rating in ("overall", "false")
    }


def spearman(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def correlations(systems: Sequence[Statistics], measure: str, ratings: Floats, counts: Floats) -> Floats:
    """Return [corpora, 2]: the story-level and system-level correlation. `counts` is [corpora, albums]."""
    albums = np.arange(ratings.shape[1])
    by_story = np.array([each.scores(np.eye(len(albums)))[measure] for each in systems])
    by_system = np.array([each.scores(counts)[measure] for each in systems]).T
    rows = []
    for count, scores in zip(counts, by_system, strict=True):
        drawn = albums.repeat(count.astype(int))
        rows.append([spearman(by_story[:, drawn], ratings[:, drawn]), spearman(scores, ratings @ count)])
    return np.array(rows)


def print_agreement(systems: Mapping[str, Statistics], ratings: Mapping[str, Floats]) -> None:
    size = ratings["overall"].shape[1]
    resamples = np.random.default_rng(0).multinomial(size, [1 / size] * size, SAMPLES)
    counts = np.vstack([np.ones(size), resamples])
    print(f"Spearman's ρ with model-labelled ratings, with 95% intervals over {size} albums.\n")
    print(f"| Measure | Rating | {size * len(systems)} stories | {len(systems)} systems |\n{'| --- ' * 4}|")
    for measure, rating in PAIRS:
        values, *resampled = correlations(list(systems.values()), measure, ratings[rating], counts)
        lows, highs = np.nanquantile(resampled, (0.025, 0.975), axis=0)
        cells = ("{:.2f} ({:.2f} to {:.2f})".format(*each) for each in zip(values, lows, highs, strict=True))
        print(f"| {ALL_METRICS[measure].label} | {rating.capitalize()} | {' | '.join(cells)} |")


def print_systems(systems: Mapping[str, Statistics], ratings: Mapping[str, Floats]) -> None:
    header = ["System", "Overall", "False", *(ALL_METRICS[measure].label for measure in MEASURES)]
    print(f"\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for number, (name, statistics) in enumerate(systems.items()):
        scores = statistics.corpus_scores()
        values = [*(each[number].mean() for each in ratings.values()), *(scores[x] for x in MEASURES)]
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in values)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lineup, ratings = rated_lineup(data)
    locate = in_folder(data / "vist-mini" / "images")
    lineup, albums = with_albums(lineup, locate, SENTENCE_ENCODER, needs_photos=True)
    with Scorer() as scorer:
        systems = {
            name: system_statistics(scorer, lineup, stories, MEASURES, albums, reduced=True)
            for name, (stories,) in lineup.systems.items()
        }
    print_agreement(systems, ratings)
    print_systems(systems, ratings)


if __name__ == "__main__":
    main()
