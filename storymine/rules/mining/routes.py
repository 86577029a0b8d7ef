"""Which task counts which antecedents.

A photo that holds an antecedent holds its rarest channel. So the task that owns that channel can count the
antecedent from that channel's photos alone. A hot channel, with more photos than one task should hold, is
owned by several tasks, its shards, each with a share of the albums.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.store.arrays.ragged import Ragged


class Routes:
    def __init__(self, photos: Mapping[int, int], words: Sequence[str], task_photos: int) -> None:
        """`photos` counts the photos of each frequent channel. A task gets about `task_photos` of them."""
        self.channels = np.array(sorted(photos, key=lambda channel: (photos[channel], channel)), np.int32)
        """The frequent channels by rank, the rarest first."""
        self.words = pa.array(words, pa.string())
        counts = np.array([photos[channel] for channel in self.channels], np.int64)
        hot = counts > task_photos
        whole_tasks = int(-(-counts[~hot].sum() // task_photos))
        self._shards = -(-counts // task_photos)
        self._first_task = np.zeros(len(counts), np.int64)
        self._first_task[hot] = whole_tasks + np.cumsum(self._shards[hot]) - self._shards[hot]
        loads = [(0, task) for task in range(whole_tasks)]
        for rank in np.flatnonzero(~hot)[::-1]:
            load, self._first_task[rank] = lightest = loads[0]
            heapq.heapreplace(loads, (load + counts[rank], lightest[1]))
        self.whole = range(whole_tasks)
        """The tasks that see all the photos of their antecedents."""
        self.shards = range(whole_tasks, whole_tasks + int(self._shards[hot].sum()))

    def owned(self, task: int) -> np.ndarray:
        """Whether the task owns each rank."""
        return (self._first_task <= task) & (task < self._first_task + self._shards)

    def ranked(self, channels: pa.Array | pa.ChunkedArray) -> Ragged:
        """Convert lists of channels to ascending ranks. Infrequent channels are left out."""
        return Ragged.positions(channels, pa.array(self.channels)).ascending()

    def numbered(self, transactions: pa.RecordBatch) -> pa.RecordBatch:
        """Convert transactions to the `album`, channel ranks and word indices that `Photos` holds."""
        channels = self.ranked(transactions["channels"])
        words = Ragged.positions(transactions["words"], self.words)
        # A photo is copied to up to ten tasks, so its size decides that of the shuffle.
        lists = pa.list_(pa.uint16() if max(len(self.channels), len(self.words)) <= 2**16 else pa.int32())
        columns = [transactions["album"], channels.to_arrow().cast(lists), words.to_arrow().cast(lists)]
        return pa.record_batch(columns, ["album", "channels", "words"])

    def send_itemsets(self, itemsets: pa.RecordBatch, tasks: range) -> pa.RecordBatch:
        """Add a `task` column: a copy of each row for every owner of its `antecedent`'s rarest channel."""
        ranked = self.ranked(itemsets["antecedent"])
        rarest = ranked.values[ranked.offsets[:-1]]
        shards = self._shards[rarest]
        rows = np.repeat(np.arange(len(itemsets)), shards)
        owners = self._first_task[rarest[rows]] + np.arange(len(rows)) - (np.cumsum(shards) - shards)[rows]
        wanted = (tasks.start <= owners) & (owners < tasks.stop)
        return itemsets.take(rows[wanted]).append_column("task", pa.array(owners[wanted], pa.int32()))

    def send_transactions(
        self, transactions: pa.RecordBatch, tasks: range
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Yield each task with the numbered transactions that hold any channel that it owns."""
        numbered = self.numbered(transactions)
        ranks = pc.list_flatten(numbered["channels"]).to_numpy()
        rows = pc.list_parent_indices(numbered["channels"]).to_numpy()
        owners = self._first_task[ranks] + numbered["album"].to_numpy()[rows] % self._shards[ranks]
        needs = np.zeros((self.shards.stop, len(numbered)), bool)
        needs[owners, rows] = True
        for task in tasks:
            if needs[task].any():
                yield task, numbered.filter(needs[task])
