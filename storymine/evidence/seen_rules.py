"""Evidence from rules that were mined over seen words."""

from collections.abc import Sequence

import pyarrow as pa

from storymine.evidence.protocol import Findings
from storymine.evidence.rules import MinedRules
from storymine.rules.transactions import top_seen_words
from storymine.store.arrays.matrices import Columns

_MOST_SHOWN = 5


class SeenRules(MinedRules):
    """Rules such as {a cake, candles} ⇒ birthday: the words that training stories use with what is seen."""

    @staticmethod
    def column(name: str, rows: pa.RecordBatch) -> pa.Array:
        return rows["concepts"]

    def observe(self, shrunk: Sequence[None], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        implied = self._index.infer(top_seen_words(earlier["concepts"], self.top_k))
        for photo, rows in zip(findings, implied.to_pylist(), strict=True):
            names = {each["antecedent"][0]: each["word"] for each in photo.concepts}
            new = [row for row in rows if row["word"] not in " ".join(names.values()).lower().split()]
            named = (row | {"channel_names": [names[x] for x in row["antecedent"]]} for row in new)
            photo.concepts = [*photo.concepts, *named][: len(names) + _MOST_SHOWN]
        return {"implied": implied}
