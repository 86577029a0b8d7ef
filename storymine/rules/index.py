"""Concept inference (VSCMR, section 3.1.3) through a trie of antecedents."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.conf.settings import Rules
from storymine.rules.calibration import TOTALS, Calibration
from storymine.rules.trie import Trie, build_trie
from storymine.schemas import CONCEPT
from storymine.store.arrays.ragged import Ragged

_COLUMNS = 4 + len(TOTALS)


class _Consequents(NamedTuple):
    """The rules in order of node. Those of node n are `range(first[n], first[n + 1])`."""

    first: np.ndarray
    word: np.ndarray
    joint_count: np.ndarray
    antecedent_count: np.ndarray
    confidence: np.ndarray


class _Query(NamedTuple):
    """The photos to infer concepts for. The defaults apply every rule as it is stored."""

    channels: Ragged
    words: Ragged
    album_offsets: np.ndarray
    subtract: bool = False
    """Whether each album's own photos are subtracted from the counts of the rules."""
    min_count: int = 0
    min_confidence: float = 0.0


class RuleIndex:
    """Finds the rules that fire on a photo by visiting only the antecedents inside its channels.

    Each word comes from its best rule: the highest confidence, then the highest count, then the shortest
    antecedent, then the lowest. Its score is that rule's confidence or, given a `Calibration`, comes from
    all the rules that fire for it. Concepts are in order of falling score, then of word.
    """

    def __init__(self, rules: pa.Table) -> None:
        """`rules` has the columns of `schemas.RULES`, in any row order."""
        self._antecedents = rules["antecedent"].combine_chunks()
        self._trie, ends = build_trie(Ragged.of(self._antecedents))
        self._words = pc.unique(rules["word"]).sort()
        self._rows = np.argsort(ends)
        self._consequents = _Consequents(
            np.searchsorted(ends[self._rows], np.arange(len(self._trie.label) + 1)),
            pc.index_in(rules["word"], self._words).to_numpy()[self._rows],
            *(rules[name].to_numpy()[self._rows] for name in ("count", "antecedent_count", "confidence")),
        )

    def infer(
        self,
        channels: Sequence[Sequence[int]] | np.ndarray | pa.Array,
        calibration: Calibration | None = None,
    ) -> pa.Array:
        """Return one list of `schemas.CONCEPT` for each photo's channels."""
        photos = _photos(channels)
        no_words = Ragged(np.zeros_like(photos.offsets), photos.values[:0])
        return self._concepts(_Query(photos, no_words, np.arange(len(photos.offsets))), calibration)

    def infer_leak_free(
        self,
        channels: pa.Array,
        words: pa.Array,
        album_offsets: np.ndarray,
        settings: Rules,
        calibration: Calibration | None = None,
    ) -> pa.Array:
        """Infer each training photo's concepts from the rules that mining without its album would give.

        The index must hold the rule candidates. Photos `album_offsets[i]:album_offsets[i + 1]` are all the
        mined photos of one album.
        """
        return self._concepts(self._leak_free(channels, words, album_offsets, settings), calibration)

    def outcomes(
        self, channels: pa.Array, words: pa.Array, album_offsets: np.ndarray, settings: Rules
    ) -> pa.RecordBatch:
        """A row for each concept of `infer_leak_free`: its `TOTALS`, and `hit` if its photo has the word."""
        query = self._leak_free(channels, words, album_offsets, settings)
        found, _ = self._fired(query)
        width = len(self._words) + 1
        inferred = found[:, 0] * width + self._consequents.word[found[:, 1]]
        hits = np.isin(inferred, query.words.owners() * width + query.words.values)
        return pa.record_batch([*found[:, 4:].T, hits], [*TOTALS, "hit"])

    def _leak_free(
        self, channels: pa.Array, words: pa.Array, album_offsets: np.ndarray, settings: Rules
    ) -> _Query:
        # Words that are in no rule share one extra id.
        ids = pc.index_in(pc.list_flatten(words), self._words).fill_null(len(self._words))
        photos = _photos(channels), Ragged.of(words, ids.to_numpy()), album_offsets.astype(np.int64)
        return _Query(*photos, True, settings.min_count, settings.min_confidence)

    def _fired(self, query: _Query) -> tuple[np.ndarray, np.ndarray]:
        found, confidence = _best_rules(self._trie, self._consequents, len(self._words), query)
        return found.reshape(-1, _COLUMNS), confidence

    def _concepts(self, query: _Query, calibration: Calibration | None) -> pa.Array:
        found, confidence = self._fired(query)
        score = calibration.scores(found[:, 4:]) if calibration else confidence
        order = np.lexsort((self._consequents.word[found[:, 1]], -score, found[:, 0]))
        photo, rule, count, antecedent_count = found[order, :4].T
        fields = [
            self._words.take(self._consequents.word[rule]),
            pa.array(score[order]),
            self._antecedents.take(self._rows[rule]),
            pa.array(count),
            pa.array(antecedent_count),
        ]
        concepts = pa.StructArray.from_arrays(fields, names=CONCEPT.names).cast(CONCEPT)
        offsets = np.searchsorted(photo, np.arange(len(query.channels.offsets)))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), concepts)


def _photos(channels: Sequence[Sequence[int]] | np.ndarray | pa.Array) -> Ragged:
    lists = channels if isinstance(channels, pa.Array) else pa.array(list(channels), pa.list_(pa.int32()))
    return Ragged.of(lists).ascending()


@numba.njit(cache=True)
def _walk(trie: Trie, channels: Ragged, photo: int, nodes: np.ndarray, resume: np.ndarray) -> np.ndarray:
    """Return, ascending, the trie nodes whose antecedents are subsets of a photo's sorted channels.

    `nodes` and `resume` are scratch arrays with room for every node.
    """
    nodes[0], resume[0] = 0, channels.offsets[photo]
    head, tail = 0, 1
    while head < tail:
        low, end = trie.first_child[nodes[head]], trie.first_child[nodes[head] + 1]
        for at in range(resume[head], channels.offsets[photo + 1]):
            high = end
            while low < high:
                middle = (low + high) // 2
                if trie.label[middle] < channels.values[at]:
                    low = middle + 1
                else:
                    high = middle
            if low == end:
                break
            if trie.label[low] == channels.values[at]:
                nodes[tail], resume[tail] = low, at + 1
                tail += 1
                low += 1
        head += 1
    return nodes[:tail]


@numba.njit(cache=True)
def _best_rules(trie: Trie, rules: _Consequents, n_words: int, query: _Query) -> tuple[np.ndarray, ...]:
    """Return flat rows for each photo's words, and the confidence of each word's best rule.

    A row has the photo, the best rule, its count and antecedent count, and then the `TOTALS`.
    """
    channels, words, album_offsets, subtract, min_count, min_confidence = query
    found = []
    scores: list[float] = []
    nodes, resume = np.empty(len(trie.label), np.int64), np.empty(len(trie.label), np.int64)
    # An album's own counts are valid only where the node is stamped with it, which saves clearing them.
    stamp = np.full(len(trie.label), -1)
    own_support, own_count = np.zeros(len(trie.label), np.int64), np.zeros(len(rules.word), np.int64)
    last_photo_with, fired_on = np.full(n_words + 1, -1), np.full(n_words, -1)
    row_of = np.zeros(n_words, np.int64)

    for album in range(len(album_offsets) - 1):
        start, end = album_offsets[album], album_offsets[album + 1]
        for photo in range(start, end if subtract else start):
            for at in range(words.offsets[photo], words.offsets[photo + 1]):
                last_photo_with[words.values[at]] = photo
            for node in _walk(trie, channels, photo, nodes, resume):
                again = stamp[node] == album
                stamp[node] = album
                own_support[node] = again * own_support[node] + 1
                for rule in range(rules.first[node], rules.first[node + 1]):
                    own_count[rule] = again * own_count[rule] + (last_photo_with[rules.word[rule]] == photo)

        for photo in range(start, end):
            # Nodes come shortest first, then lowest, so a later rule must be strictly better to win.
            for node in _walk(trie, channels, photo, nodes, resume):
                for rule in range(rules.first[node], rules.first[node + 1]):
                    count = rules.joint_count[rule] - own_count[rule]
                    support = rules.antecedent_count[rule] - own_support[node]
                    if count < min_count:
                        continue
                    score = count / support if subtract else rules.confidence[rule]
                    if score < min_confidence:
                        continue
                    word = rules.word[rule]
                    if fired_on[word] != photo:
                        fired_on[word], row_of[word] = photo, len(scores)
                        scores.append(-1.0)
                        for column in range(_COLUMNS):
                            found.append(0 if column else photo)
                    row = row_of[word]
                    at = _COLUMNS * row
                    if score > scores[row] or (score == scores[row] and count > found[at + 2]):
                        scores[row] = score
                        found[at + 1], found[at + 2], found[at + 3] = rule, count, support
                    found[at + 4] += 1
                    found[at + 5] += count
                    found[at + 6] += support
    return np.array(found), np.array(scores)
