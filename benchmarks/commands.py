"""Time whole commands from a cold start, each against the least script that could do its job.

Usage: python benchmarks/commands.py FLICKR8K [status] [tell] [mine] [--workspace FOLDER]

Processor seconds are those of the whole machine, so nothing else should run on it.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import psutil
from figures import row, timed

from storymine.conf.settings import Features
from storymine.store.downloads.resources import delta_jars

Command = Sequence[str | Path]
STORYMINE, BACKBONE = Path(sys.executable).with_name("storymine"), Features().backbone
MODEL = "--config", "demo", "--set", f"features.backbone={BACKBONE}", "--set", "features.size=224"

BARE_BACKBONE = f"""
import sys, numpy, timm, torch
from PIL import Image
network = timm.create_model("{BACKBONE}", pretrained=True, num_classes=0).eval()
pixels = numpy.stack([Image.open(path).convert("RGB").resize((224, 224)) for path in sys.argv[1:]])
with torch.inference_mode():
    network(torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255)
"""
BARE_SPARK = """
import sys
from pyspark.sql import SparkSession
properties = {
    "spark.jars": sys.argv[1],
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[*]").config(map=properties).getOrCreate()
spark.range(1).write.format("delta").save(sys.argv[2])
spark.stop()
"""


def seconds(command: Command) -> tuple[float, float]:
    """The wall-clock and the processor seconds that a command takes."""
    before = psutil.cpu_times()
    wall, done = timed(partial(subprocess.run, command, capture_output=True, text=True))
    after = psutil.cpu_times()
    if done.returncode:
        raise SystemExit(done.stderr)
    return wall, after.user + after.system - before.user - before.system


def compare(
    name: str, ours: Callable[[], Command], peer: str, theirs: Callable[[], Command], runs: int
) -> None:
    """The medians of some runs in turn, after one that fills the caches."""
    measured = [(*seconds(ours()), *seconds(theirs())) for _ in range(1 + runs)][1:]
    wall, used, peer_wall, peer_used = map(median, zip(*measured, strict=True))
    note = f"{wall / peer_wall:.2f} times as long; {used:.3g} against {peer_used:.3g} processor seconds"
    row(name, wall, peer, peer_wall, f"{note}, {used / peer_used:.2f} times")


def main(flickr8k: Path, commands: list[str], workspace: Path, scratch: str) -> None:
    def storymine(*arguments: str | Path) -> Callable[[], Command]:
        return lambda: [STORYMINE, *arguments, "--workspace", workspace]

    def python(script: str, *arguments: str | Path) -> Callable[[], Command]:
        return lambda: [sys.executable, "-c", script, *arguments]

    if {"status", "tell"} & set(commands):
        seconds(storymine("run", *MODEL)())
    if "status" in commands:
        imports = "import deltalake, pyarrow"
        compare("`status`", storymine("status"), f"`{imports}`", python(imports), 7)
        compare("`run` with nothing to do", storymine("run", *MODEL), f"`{imports}`", python(imports), 7)
    if "tell" in commands:
        photos = sorted((flickr8k / "photos").glob("*.jpg"))[:5]
        ours = storymine("tell", *photos, "--model", "latest")
        compare("`tell`, five photos", ours, "Only the backbone", python(BARE_BACKBONE, *photos), 3)
    if "mine" in commands:
        jars, transactions = ",".join(map(str, delta_jars())), flickr8k / "transactions.jsonl"
        compare(
            "`mine --transactions`",
            lambda: [STORYMINE, "mine", "--transactions", transactions, "--workspace", mkdtemp(dir=scratch)],
            "Spark writing one row to Delta",
            lambda: python(BARE_SPARK, jars, mkdtemp(dir=scratch))(),
            2,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("commands", nargs="*", default=["status", "tell", "mine"])
    parser.add_argument("--workspace", type=Path, help="keep the model that is trained on the sample here")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        main(given.flickr8k, given.commands, given.workspace or Path(folder, "workspace"), folder)
