"""Write docs/settings.md from the typed settings and the presets. Run it after changing either."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from storymine.conf.loading import FOLDER, flatten, presets, read_yaml
from storymine.conf.settings import Section, Settings

INTRODUCTION = """\
# Settings

`python docs/settings_page.py` generates this page. The defaults apply first, then `--config` (a preset or a
YAML file), then each `--set key=value`. Unknown or repeated keys in a file are errors.

```yaml
extends: cpu  # a preset, or another file
rules: {min_count: 5}
spark: {properties: {spark.driver.memory: 16g}}
```
"""


def page() -> str:
    """The whole page, as Markdown."""
    lines = [
        INTRODUCTION,
        "## Presets\n",
        *map(_preset_line, presets()),
        "\n## All settings\n",
        "| Setting | Default | Meaning |",
        "| --- | --- | --- |",
        *_setting_rows(Settings()),
    ]
    return "\n".join(lines) + "\n"


def _preset_line(name: str) -> str:
    """A preset's purpose is the comment on its file's first line."""
    path = FOLDER / "presets" / f"{name}.yaml"
    purpose = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
    changes = ", ".join(f"`{key}={_written(value)}`" for key, value in flatten(read_yaml(path)))
    return f"- **`{name}`**: {purpose} {changes}."


def _setting_rows(section: BaseModel, prefix: str = "") -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        if isinstance(default := getattr(section, name), BaseModel):
            yield from _setting_rows(default, f"{prefix}{name}.")
            continue
        meaning = _description(type(section), name)
        choices = [f"`{choice}`" for choice in _choices(field.annotation)]
        if not all(choice in meaning for choice in choices):
            meaning += f" Choices: {', '.join(choices)}."
        yield f"| `{prefix}{name}` | `{_written(default)}` | {meaning} |"


def _description(section: type[BaseModel], name: str) -> str:
    """A field that only overrides its base class's default keeps the base's description."""
    described = (_docstrings(base) for base in section.__mro__ if issubclass(base, Section))
    text = next(each[name] for each in described if name in each)
    return " ".join(text.split()).replace("|", r"\|")


def _docstrings(section: type) -> dict[str, str]:
    """The string under each field. pydantic could read them, but would do so at every start of a command."""
    statements = ast.parse(inspect.getsource(section)).body[0].body
    return {
        field.target.id: after.value.value
        for field, after in pairwise(statements)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for member in get_args(annotation) for choice in _choices(member)]


def _written(value: object) -> str:
    """The value as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
