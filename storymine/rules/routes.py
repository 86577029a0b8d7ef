"""Which task counts which antecedents.

A photo that holds an antecedent holds its rarest channel. So the task that owns that channel can count the
antecedent from that channel's photos alone. A hot channel, with more photos than one task should hold, is
owned by several tasks, each with a share of the albums.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from storymine.rules.ragged import Ragged


class Routes:
    def __init__(self, photos: Mapping[int, int], task_photos: int) -> None:
        """`photos` counts the photos of each frequent channel. A task gets about `task_photos` of them."""
        self._channels = np.array(sorted(photos), np.int64)
        counts = np.array([photos[channel] for channel in self._channels], np.int64)
        rarest_first = np.argsort(counts, kind="stable")
        self._ranks = np.argsort(rarest_first)
        counts = counts[rarest_first]

        hot = counts > task_photos
        self._whole_tasks = int(-(-counts[~hot].sum() // task_photos))
        self._shards = -(-counts // task_photos)
        # Dealt out in turn, so that every task gets both rare and common channels.
        self._first_task = np.arange(len(counts)) % max(self._whole_tasks, 1)
        self._first_task[hot] = self._whole_tasks + np.cumsum(self._shards[hot]) - self._shards[hot]
        self.tasks = self._whole_tasks + int(self._shards[hot].sum())
        self.has_hot_channel = bool(hot.any())

    def is_shard(self, task: int) -> bool:
        """Whether the task sees only a share of its antecedents' photos."""
        return task >= self._whole_tasks

    def ranked(self, channels: pa.Array | pa.ChunkedArray) -> Ragged:
        """Lists of channels as ranks, 0 being the rarest frequent channel. The infrequent are left out."""
        lists = Ragged.of(channels)
        frequent = np.isin(lists.values, self._channels)
        ranks = self._ranks[np.searchsorted(self._channels, lists.values[frequent])]
        return Ragged(np.searchsorted(np.flatnonzero(frequent), lists.offsets), ranks.astype(np.int32))

    def send_itemsets(self, itemsets: pa.RecordBatch) -> pa.RecordBatch:
        """Add a `task` column: a copy of each row for every owner of its `antecedent`'s rarest channel."""
        ranked = self.ranked(itemsets["antecedent"])
        rarest = np.minimum.reduceat(ranked.values, ranked.offsets[:-1])
        shards = self._shards[rarest]
        rows = np.repeat(np.arange(len(itemsets)), shards)
        shard = np.arange(len(rows)) - (np.cumsum(shards) - shards)[rows]
        return _sent(itemsets, rows, self._first_task[rarest[rows]] + shard)

    def send_transactions(self, transactions: pa.RecordBatch) -> pa.RecordBatch:
        """Add a `task` column: a copy of each row for every task that owns any of its `channels`."""
        ranked = self.ranked(transactions["channels"])
        rows = ranked.owners()
        shard = transactions["album"].to_numpy()[rows] % self._shards[ranked.values]
        pairs = np.unique(rows * self.tasks + self._first_task[ranked.values] + shard)
        return _sent(transactions, *np.divmod(pairs, self.tasks))


def _sent(batch: pa.RecordBatch, rows: np.ndarray, tasks: np.ndarray) -> pa.RecordBatch:
    return batch.take(rows).append_column("task", pa.array(tasks, pa.int32()))
