"""Seeded transactions with the skew of Flickr8k's, in albums with near-duplicate photos."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

CHANNELS, WORDS, TOP_K, ALBUM = 2048, 5930, 10, 10
_CHUNK, _SCENES, _WORD_DRAWS = 100_000, 2000, 16
_NEAR_DUPLICATES = 0.2
_WORDS = pa.array([f"word{number}" for number in range(WORDS)])


def _shares(by_rank: dict[int, float], size: int) -> np.ndarray:
    return np.exp(
        np.interp(np.log(np.arange(1, size + 1)), np.log(list(by_rank)), np.log(list(by_rank.values())))
    )


# The share of Flickr8k's photos that have the channel, or the word, of some ranks.
_CHANNEL_SHARES = _shares(
    {1: 0.74, 2: 0.43, 3: 0.38, 4: 0.21, 7: 0.16, 10: 0.09, 20: 0.05, 50: 0.03, 100: 0.019, 200: 0.01}
    | {500: 0.0036, 1000: 0.001, 2048: 0.0001},
    CHANNELS,
)
_WORD_SHARES = _shares({1: 0.34, 3: 0.25, 20: 0.135, 50: 0.05, 200: 0.015, 1000: 0.0018, 5930: 0.0001}, WORDS)


def min_count(photos: int) -> int:
    """The paper's 3 at VIST's size, and in proportion above it."""
    return max(3, round(3 * photos / 65_000))


def generate(photos: int, seed: int = 0) -> Iterator[pa.Table]:
    """Rows with the columns of both transaction tables, some at a time.

    An album shows one scene, which gives its photos half their channels and a few of their words. A fifth
    of the photos repeat the one before, but for one channel.
    """
    random = np.random.default_rng(seed)
    scene_channels, scene_words = _channels(random, _SCENES), _words(random, _SCENES, 6)
    for start in range(0, photos, _CHUNK):
        count = min(_CHUNK, photos - start)
        numbers = start + np.arange(count)
        scenes = random.integers(_SCENES, size=count // ALBUM + 1).repeat(ALBUM)[:count]
        channels = np.where(
            random.random((count, TOP_K)) < 0.5, scene_channels[scenes], _channels(random, count)
        )
        repeats = (random.random(count) < _NEAR_DUPLICATES) & (numbers % ALBUM > 0)
        channels[:, :-1] = channels[np.maximum.accumulate(np.arange(count) * ~repeats), :-1]
        words = _words(random, count, _WORD_DRAWS + 1)
        words[:, :6] = np.where(random.random((count, 6)) < 0.7, scene_words[scenes], words[:, :6])
        distinct = _distinct(words)
        yield pa.table(
            {
                "dataset": pa.repeat("generated", count),
                "photo_id": pa.array(numbers).cast(pa.string()),
                "album_id": pa.array(numbers // ALBUM).cast(pa.string()),
                "split": pa.repeat("train", count),
                "channels": _distinct(channels),
                "words": pa.ListArray.from_arrays(distinct.offsets, _WORDS.take(distinct.values)),
            }
        )


def _channels(random: np.random.Generator, count: int) -> np.ndarray:
    """[count, TOP_K]. Each place draws from its own tenth of the shares, so a hot channel keeps its own."""
    ends = _CHANNEL_SHARES.cumsum()
    ends[1:] = ends[0] + (ends[1:] - ends[0]) * (TOP_K - ends[0]) / (ends[-1] - ends[0])
    return ends.searchsorted(np.arange(TOP_K) + random.random((count, TOP_K))).clip(max=CHANNELS - 1)


def _words(random: np.random.Generator, count: int, draws: int) -> np.ndarray:
    return random.choice(WORDS, (count, draws), p=_WORD_SHARES / _WORD_SHARES.sum())


def _distinct(rows: np.ndarray) -> pa.ListArray:
    rows = np.sort(rows).astype(np.int32)
    first = np.diff(rows, prepend=-1) > 0
    return pa.ListArray.from_arrays(np.append(0, first.sum(1).cumsum()).astype(np.int32), rows[first])
