"""The DeepSpeed configuration that the settings name."""

import json
from pathlib import Path
from typing import Any

from storymine.conf import SettingsError
from storymine.conf.loading import FOLDER
from storymine.conf.settings import DeepSpeed

# The loop derives these from the settings, so that a run's recorded settings describe it completely.
_OURS = ("optimizer", "scheduler", "fp16", "bf16", "train_batch_size", "gradient_accumulation_steps")


def deepspeed_config(settings: DeepSpeed) -> dict[str, Any]:
    shipped = FOLDER / "deepspeed" / f"{settings.config}.json"
    path = shipped if shipped.is_file() else Path(settings.config).expanduser()
    try:
        config = dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise SettingsError(f"deepspeed.config must be zero0, zero1, zero2 or a JSON file: {error}") from None
    if taken := [key for key in _OURS if key in config]:
        raise SettingsError(
            f"{path} sets {taken[0]}. Use the training and deepspeed.precision settings instead."
        )
    if config.get("zero_optimization", {}).get("stage") == 3:
        raise SettingsError(
            f"{path} asks for ZeRO 3. Validation needs whole weights on one rank: use 0, 1 or 2."
        )
    return config | {"bf16": {"enabled": settings.precision == "bf16"}}
