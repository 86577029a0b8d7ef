import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ["conf", "schemas", "spark_jobs", "storymine", "trainer"]
# A package may import from the layers before its own, and from the others of its layer.
LAYERS = [
    {"conf", "schemas"},
    {"counts", "errors", "hardware"},
    {"store"},
    {"readers", "rules", "text", "vision"},
    {"models"},
    {"evidence"},
    {"albums"},
    {"evaluation", "reports", "telling"},
    {"ingest"},
    {"pipeline"},
    {"comparing", "studies"},
    {"cli"},
    {"spark_jobs", "trainer"},
]


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(["storymine", *(part for part in parts if part not in ("storymine", "__init__"))])


@cache
def import_graph():
    """Each module of the source, with those of ours that it imports, inside functions too."""
    paths = {module_name(path): path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "storymine":
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {member if member in paths else node.module for member in members}
    # The top module is the public API. It imports the storyteller only when that is asked for.
    return {name: imported - {"storymine"} for name, imported in graph.items() if name != "storymine"}


def package(module):
    return module.split(".")[1]


def test_the_import_graph_reaches_nested_packages():
    nested = import_graph()["storymine.models.writers.word_level.design"]
    assert {"storymine.models.encoders.photo_encoder", "storymine.conf.settings"} <= nested


def test_no_package_imports_from_a_layer_above_its_own():
    height = {name: number for number, names in enumerate(LAYERS) for name in names}
    pairs = [(name, other) for name, imported in import_graph().items() for other in imported]
    assert [pair for pair in pairs if height[package(pair[0])] < height[package(pair[1])]] == []


@pytest.mark.parametrize("names", [("spark_jobs", "trainer"), ("conf", "schemas")])
def test_the_two_fixed_folders_of_a_layer_do_not_import_each_other(names):
    pairs = {(package(name), package(x)) for name, imported in import_graph().items() for x in imported}
    assert not pairs & {names, names[::-1]}


def test_there_is_no_import_cycle():
    TopologicalSorter(import_graph()).prepare()  # raises CycleError, with the cycle


def test_only_its_own_folder_and_the_list_of_kinds_know_a_part():
    def part(module):
        steps = module.split(".")
        if steps[1:3] == ["models", "writers"] and (ROOT.joinpath(*steps[:4])).is_dir():
            return ".".join(steps[:4])
        return "evidence" if steps[1] == "evidence" and steps[2:] not in (["kinds"], ["protocol"]) else None

    outsiders = {
        (name, other)
        for name, imported in import_graph().items()
        for other in imported
        if part(other) not in (None, part(name), "storymine.models.writers") and not name.endswith(".kinds")
    }
    # The starter is built from named parts. The other two ask a question that any model can be asked.
    assert {pair for pair in outsiders if pair[0] != "storymine.telling.starter"} == {
        ("storymine.pipeline.rules.choosing", "storymine.evidence.rule_sets"),
        ("storymine.trainer.grid_search", "storymine.evidence.graphs"),
    }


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
