"""The metrics that score stories against references. Settings, commands and reports all read this table."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class Metric(NamedTuple):
    label: str
    module: str
    """The module in `storymine/evaluation/metrics/` whose `statistics` and `scores` compute it."""
    highest: float = 1.0


METRICS = {
    **{f"bleu_{order}": Metric(f"BLEU-{order}", "bleu") for order in (1, 2, 3, 4)},
    "meteor": Metric("METEOR", "meteor"),
    "rouge_l": Metric("ROUGE-L", "rouge"),
    "cider": Metric("CIDEr-D", "cider", highest=10.0),
}
if TYPE_CHECKING:
    MetricName = str
    Criterion = str
else:
    MetricName = Literal[*METRICS]
    Criterion = Literal[*METRICS, "loss"]
