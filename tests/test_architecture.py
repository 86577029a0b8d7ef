import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "schemas": set(),
    "conf": set(),
    "storymine": {"schemas", "conf"},
    "spark_jobs": {"schemas", "conf", "storymine"},
    "trainer": {"schemas", "conf", "storymine"},
}
LAYERS = [
    {"cores", "errors", "InputError", "__version__"},
    {"store"},
    {"models", "readers", "vision", "text", "rules"},
    {"telling", "evaluation", "reports", "Storyteller"},
    {"pipeline"},
    {"studies"},
    {"cli"},
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_that_it_may(package):
    imported = {name[0] for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    assert (imported & MAY_IMPORT.keys()) - {package} <= MAY_IMPORT[package]


def test_no_layer_of_the_library_imports_one_above_it():
    height = {name: number for number, names in enumerate(LAYERS) for name in names}
    upward = [
        (path.name, ".".join(name))
        for path in (ROOT / "storymine").glob("*/*.py")
        for name in imports(path)
        if name[0] == "storymine" and height[name[1]] > height[path.parent.name]
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("storymine.cli", {"torch", "mlflow", "pyspark", "deltalake", "numpy"}),
        ("storymine.models.writers.word_level.network", {"pyspark", "deepspeed", "mlflow", "deltalake"}),
        ("storymine.telling.storyteller", {"pyspark", "deepspeed", "spacy"}),
    ],
)
def test_a_module_loads_no_library_that_it_can_do_without(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.split())
