"""Detecting which tool wrote a file or folder of scene graphs."""

from pathlib import Path

from storymine.errors import InputError
from storymine.readers.graphs.kern import Kern
from storymine.readers.graphs.predicted import Predictions
from storymine.readers.graphs.scene_graph_benchmark import SceneGraphBenchmark
from storymine.readers.names import files_under


def open_graphs(path: Path) -> Predictions:
    """Open a tool's predictions. This reads the names of the photos and labels, but not yet the graphs."""
    file = _graph_file(path) if path.is_dir() else path
    return SceneGraphBenchmark(file) if file.suffix.lower() == ".json" else Kern(file)


def _graph_file(folder: Path) -> Path:
    endings = ("custom_prediction.json", ".pkl", ".pickle")
    found = [name for name in files_under(folder) if name.lower().endswith(endings)]
    if not found:
        raise InputError(
            f"{folder} has neither KERN's .pkl nor Scene-Graph-Benchmark's custom_prediction.json. "
            "Give the file of predictions itself."
        )
    if len(found) > 1:
        raise InputError(f"{folder} has several files of graphs ({', '.join(found[:5])}). Give one of them.")
    return folder / found[0]
