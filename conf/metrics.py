"""The metrics that score stories. Settings, commands and reports all read these tables."""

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
"""The metrics that are computed by default, and the only ones of trainings, studies and `promote`."""
OPTIONAL_METRICS = {
    "found": Metric("Found", "found"),
    "grounding": Metric("Grounding", "grounding"),
    "non_redundancy": Metric("Non-redundancy", "non_redundancy"),
}
"""`evaluate` and `compare` add these when asked. Found and grounding run the two networks named below."""
ALL_METRICS = METRICS | OPTIONAL_METRICS
LEADING_METRICS = ("found", "grounding", "meteor")
"""Those that agree with model-labelled overall ratings, best first by system. See docs/evaluation.md."""

SENTENCE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
IMAGE_TEXT_MODEL = "google/siglip2-base-patch16-224"

if TYPE_CHECKING:
    MetricName = str
    AnyMetricName = str
    Criterion = str
else:
    MetricName = Literal[*METRICS]
    AnyMetricName = Literal[*ALL_METRICS]
    Criterion = Literal[*METRICS, "loss"]
