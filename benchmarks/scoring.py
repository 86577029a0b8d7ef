"""Time BLEU, ROUGE-L and CIDEr-D against pycocoevalcap on the same stories, and time the bootstrap.

Usage: python benchmarks/scoring.py PREDICTIONS REFERENCES
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from storymine.comparing.systems import Choices, single_system
from storymine.conf.metrics import METRICS
from storymine.evaluation.bootstrap import Bootstrap
from storymine.evaluation.comparison import SAMPLES
from storymine.evaluation.scorer import Scorer
from storymine.store.workspace import Workspace

T = TypeVar("T")
WITHOUT_METEOR = [metric for metric in METRICS if metric != "meteor"]


def fastest(work: Callable[[], T]) -> tuple[float, T]:
    """The least processor time of three calls, and the result."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def toolkit_scores(predictions: dict[str, str], references: dict[str, list[str]]) -> list[float]:
    listed = {key: [story] for key, story in predictions.items()}
    bleu = Bleu().compute_score(references, listed, verbose=0)[0]
    return [*bleu, *(metric.compute_score(references, listed)[0] for metric in (Rouge(), Cider()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predictions")
    parser.add_argument("references", type=Path)
    arguments = parser.parse_args()
    lineup, _ = single_system(
        Workspace(Path("workspace")), arguments.predictions, Choices(arguments.references)
    )
    ((stories,),) = lineup.systems.values()
    texts = lineup.as_scored(stories, reduced=False)

    ours, scores = fastest(lambda: Scorer().score(*texts, WITHOUT_METEOR))
    theirs, expected = fastest(lambda: toolkit_scores(*texts))
    np.testing.assert_allclose(list(scores.values()), expected, rtol=1e-9)
    print(f"{len(stories):,} albums, equal values: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}x")

    with Scorer() as scorer:
        statistics = {"system": [scorer.statistics(*texts)]}
    seconds, _ = fastest(lambda: Bootstrap(statistics, list(lineup.items), SAMPLES))
    print(f"{SAMPLES:,} bootstrap samples of all seven scores: {seconds:.2f} s")


if __name__ == "__main__":
    main()
