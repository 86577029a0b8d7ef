"""Settings from a preset or YAML file, with `key=value` overrides on top."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from storymine.conf import SettingsError
from storymine.conf.settings import Settings

FOLDER = files("storymine.conf")  # in a zip file under `spark-submit --py-files`
_FREE_FORM = "spark.properties"  # its own keys hold dots, and capitals
_MAX_BYTES = 2**20
_REMOVED = ("bridge", "network.language_model", "network.lora_rank")


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key, of which PyYAML would silently keep only the last."""
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats `{name}`. Merge them.")
            seen.add(name)
        return super().construct_mapping(node, deep)


def shipped(folder: str) -> list[str]:
    """The names of the YAML files that come with storymine."""
    names = (path.name for path in (FOLDER / folder).iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def presets() -> list[str]:
    return shipped("presets")


def flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each leaf of nested settings under its dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def without(tree: dict[str, Any], keys: Collection[str], prefix: str = "") -> dict[str, Any]:
    """Return nested settings without the leaves and sections that have these dotted keys."""
    return {
        name: without(value, keys, f"{prefix}{name}.") if isinstance(value, dict) else value
        for name, value in tree.items()
        if prefix + name not in keys
    }


def load_settings(config: str | None = None, overrides: Sequence[str] = ()) -> Settings:
    """Layer the defaults, the preset or file `config`, and the `key=value` overrides."""
    values = _read(config, ()) if config else {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise SettingsError(f"--set takes key=value, not {override!r}.")
        values |= _leaves({key.strip(): _parse(text, f"--set {override}")})
    try:
        return Settings.model_validate(_nest(values))
    except ValidationError as error:
        raise SettingsError(f"Bad setting {describe_faults(error)}") from None


def stored_settings(values: dict[str, Any] | None) -> Settings:
    """The settings that a workspace recorded, without those that only an earlier release had."""
    return Settings.model_validate(without(values or {}, _REMOVED))


def describe_faults(error: ValidationError) -> str:
    return "; ".join(
        ".".join(map(str, fault["loc"]))
        + ("" if fault["type"] == "missing" else f"={fault['input']!r}")
        + f": {fault['msg']}"
        for fault in error.errors()
    )


def read_yaml(path: Traversable) -> dict[str, Any]:
    with path.open("rb") as file:
        contents = file.read(_MAX_BYTES + 1)
    if len(contents) > _MAX_BYTES:
        raise SettingsError(f"{path} has over 1 MiB, the limit for settings. Is it another kind of file?")
    tree = _parse(contents, str(path)) or {}
    if not isinstance(tree, dict):
        raise SettingsError(f"{path} must hold `key: value` lines.")
    return tree


def _read(config: str, extending: tuple[Traversable, ...]) -> dict[str, Any]:
    if config.lower() in presets():
        path = FOLDER / "presets" / f"{config.lower()}.yaml"
    else:
        beside = Path(str(extending[-1])).parent if extending else Path()
        path = (beside / Path(config).expanduser()).resolve()
    if not path.is_file():
        raise SettingsError(
            f"{config!r} is neither a file nor a preset. The presets: {', '.join(presets())}."
        )
    if path in extending:
        raise SettingsError(f"{path} extends itself.")
    values = _leaves(read_yaml(path))
    base = values.pop("extends", None)
    return (_read(str(base), (*extending, path)) if base else {}) | values


def _leaves(tree: dict[str, Any]) -> dict[str, Any]:
    """Flatten settings to dotted keys, in lower case except for the names of Spark properties."""
    ours = len(_FREE_FORM)
    return {
        _FREE_FORM + key[ours:] if key.lower().startswith(_FREE_FORM) else key.lower(): value
        for key, value in flatten(tree)
    }


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{origin} is not valid YAML: {error}") from None


def _nest(values: dict[str, Any]) -> dict[str, Any]:
    defaults = dict(flatten(Settings().model_dump()))
    sections = sorted({key.partition(".")[0] for key in defaults if "." in key})
    tree: dict[str, Any] = {}
    for key, value in values.items():
        if key.startswith(f"{_FREE_FORM}."):
            path = [*_FREE_FORM.split("."), key.removeprefix(f"{_FREE_FORM}.")]
        elif key in defaults:
            path = key.split(".")
        elif key in (*sections, _FREE_FORM) and value is None:
            continue  # a heading whose lines are all commented out
        elif key.startswith(_REMOVED):
            raise SettingsError(f"{key} is no longer a setting. Use --config best, and see CHANGELOG.md.")
        else:
            raise SettingsError(f"Unknown setting {key!r}. Did you mean {_nearest(key, list(defaults))!r}?")
        is_list = key.startswith("data.") or isinstance(defaults.get(key), tuple)
        if is_list and not isinstance(value, list):
            value = defaults[key] if value is None else [name.strip() for name in str(value).split(",")]
        section = tree
        for name in path[:-1]:
            section = section.setdefault(name, {})
        section[path[-1]] = value
    return tree


def _nearest(key: str, known: list[str]) -> str:
    same_name = [name for name in known if name.endswith(f".{key}")]
    return difflib.get_close_matches(key, same_name or known, n=1, cutoff=0)[0]
