"""Time and peak memory of the mining job on generated transactions of several sizes.

Usage: python benchmarks/mining_scale.py [--photos N...] [--engines NAME...] [--peer] [--plot FILE]
       python benchmarks/mining_scale.py --photos N --workers 1 2    on a standalone cluster on loopback
"""

import argparse
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import pyarrow.parquet as pq
from figures import require, row, timed
from generated_transactions import CHANNELS, generate, min_count

from storymine.conf.loading import load_settings
from storymine.conf.settings import Rules

_WARM_UP_PHOTOS = 2000


class Result(NamedTuple):
    photos: int
    rules: int
    checksum: int
    seconds: float
    gigabytes: float


def measured(photos: int, work: Callable[[], tuple[int, int]]) -> Result:
    """The memory is the resident size of this process and all below it: the JVM and its Python workers."""
    process, seen, finished = psutil.Process(), [0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                seen.append(sum(each.memory_info().rss for each in [process, *process.children(True)]))

    threading.Thread(target=watch).start()
    try:
        seconds, totals = timed(work)
    finally:
        finished.set()
    return Result(photos, *totals, seconds, max(seen) / 1e9)


def spark_job(folder: Path, photos: int, engine: str, *cluster: str) -> Result:
    """From two Parquet tables to one, with Spark started and warmed."""
    from storymine.spark_jobs.mine_rules import mine_rules
    from storymine.spark_jobs.runtime.session import start_spark

    spark = start_spark(load_settings(None, cluster or ["spark.properties={spark.driver.memory: 2g}"]))

    def mine(name: str, count: int) -> tuple[int, int]:
        rows, output = spark.read.parquet(str(folder / name)), str(folder / "rules")
        images = rows.select("dataset", "photo_id", "channels")
        rules = mine_rules(images, rows.drop("channels"), Rules(engine=engine, min_count=min_count(count)))
        rules.write.parquet(output, mode="overwrite")
        counts = pq.read_table(output, columns=["count", "antecedent_count"])
        return len(counts), int(sum(column.to_numpy().sum() for column in counts.columns))

    mine("few", _WARM_UP_PHOTOS)
    return measured(photos, lambda: mine("all", photos))


def pyfim(folder: Path, photos: int) -> Result:
    from eclat import eclat, transactions

    def mine() -> tuple[int, int]:
        rows = transactions(pq.read_table(folder / "all", columns=["channels", "words"]))
        rules = eclat(rows, range(CHANNELS), Rules(min_count=min_count(photos)))
        return len(rules), sum(rule[2] + rule[3] for rule in rules)

    return measured(photos, mine)


def alone(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def on_cluster(folder: Path, photos: int, workers: list[int]) -> None:
    sys.path.append(str(Path(__file__).parents[1]))
    from tests.cluster.servers import LOOPBACK, spark_cluster

    with spark_cluster(folder) as (url, _):
        for count in workers:
            properties = {"cores.max": count, "executor.memory": "2g", "sql.shuffle.partitions": 4}
            properties |= {"driver.host": LOOPBACK, "ui.enabled": "false"}
            listed = ", ".join(f"spark.{name}: {value}" for name, value in properties.items())
            result = alone(
                spark_job, folder, photos, "auto", f"spark.master={url}", f"spark.properties={{{listed}}}"
            )
            print(
                f"{photos:,} photos, {count} of the workers: {result.seconds:.1f} s, {result.rules:,} rules"
            )


def plot(results: dict[str, list[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 5.5), layout="constrained")
    grid = figure.subplots(2, 2, sharex="col", sharey="row")
    for axes, (y, y_label) in zip(grid, {"seconds": "Seconds", "gigabytes": "Peak GB"}.items(), strict=True):
        for each, x in zip(axes, ("photos", "rules"), strict=True):
            for engine, points in results.items():
                xs, ys = ([getattr(point, name) for point in points] for name in (x, y))
                each.plot(xs, ys, "o-" if x == "photos" else "o", label=engine)
            each.set(xscale="log" if x == "photos" else "linear", xlabel=x.capitalize(), ylabel=y_label)
            each.label_outer()
    for each in grid[:, 0]:
        each.set(ylim=0)
    grid[0, 0].legend()
    figure.savefig(path, dpi=90)


def main(photos: list[int], engines: list[str], peer: bool, workers: list[int], picture: Path | None) -> None:
    results: dict[str, list[Result]] = {engine: [] for engine in engines}
    for size in photos:
        with TemporaryDirectory() as name:
            folder = Path(name)
            for table, count in (("few", _WARM_UP_PHOTOS), ("all", size)):
                (folder / table).mkdir()
                for number, rows in enumerate(generate(count)):
                    pq.write_table(rows, folder / table / f"{number}.parquet")
            if workers:
                on_cluster(folder, size, workers)
                continue
            theirs = alone(pyfim, folder, size) if peer else None
            for engine in engines:
                results[engine].append(ours := alone(spark_job, folder, size, engine))
                require(ours[:3] == (theirs or results[engines[0]][-1])[:3], "The rules' numbers or counts")
                stage = f"Mining job, `{engine}`, {size:,} photos"
                note = f"{ours.rules:,} rules, {ours.gigabytes:.1f} GB"
                if theirs:
                    note += f" against {theirs.gigabytes:.1f} GB"
                    row(stage, ours.seconds, "pyfim, loading included", theirs.seconds, note)
                else:
                    print(f"{stage}: {ours.seconds:.1f} s, {note}", flush=True)
    if picture:
        plot(results, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, nargs="+", default=[65_000, 650_000, 5_000_000])
    parser.add_argument("--engines", nargs="+", choices=["auto", "kernel", "fpgrowth"], default=["auto"])
    parser.add_argument("--peer", action="store_true", help="also run pyfim")
    parser.add_argument("--workers", type=int, nargs="+", choices=[1, 2], help="of one core each")
    parser.add_argument("--plot", type=Path, dest="picture")
    main(**vars(parser.parse_args()))
