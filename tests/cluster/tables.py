"""Comparing two workspaces' tables."""

import numpy as np
import pytest

from storymine.pipeline.targets import spark_stages

OVERRIDES = ["model=fused", "training.epochs=1"]
WEIGHTED = ["concepts={method: weighted, count: 5}"]
FROM_TEXT = ["model=seen", "seen.rules=true"]
_KEYS = "photo_id", "split", "antecedent", "word", "fold", "channel"


def assert_same_tables(ours, theirs, target="training"):
    """Floats may differ in their last digits, because photos share their batches differently."""
    stages = spark_stages(ours, target)
    assert [stage.output for stage in stages] == [stage.output for stage in spark_stages(theirs, target)]
    for stage in stages:
        found, expected = (_rows(plan, stage.output) for plan in (ours, theirs))
        assert expected, stage.label
        _assert_close(found, expected)


def _rows(plan, part):
    rows = plan.tables.read(part).to_pylist()
    return sorted(rows, key=lambda row: str([row.get(key) for key in _KEYS]))


def _assert_close(found, expected):
    if isinstance(expected, dict):
        _assert_close(list(found.values()), list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            _assert_close(*pair)
    elif isinstance(expected, bytes):
        np.testing.assert_allclose(*(np.frombuffer(each, "<f2") for each in (found, expected)), 2e-3, 2e-3)
    else:
        assert found == (pytest.approx(expected, abs=1e-4) if isinstance(expected, float) else expected)
