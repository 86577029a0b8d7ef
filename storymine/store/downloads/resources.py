"""What pip cannot install: Delta's jars and spaCy's English model. Each is fetched on first need."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from storymine.errors import InputError
from storymine.store.downloads.cache import cache_root, cached, is_cached
from storymine.store.downloads.java import require_java

INSTALL_ALL = "Run `pip install 'storymine[all]'`, or `make install` in the repository."
SPACY_MODEL = "en_core_web_sm"
_SPACY_VERSION = "3.8.0"
_SPACY_FOLDER = f"{SPACY_MODEL}-{_SPACY_VERSION}"

# Delta also depends on Hadoop, Parquet, Jackson and log4j. Spark ships its own, which a second copy would
# clash with; the excluded ones are most of the download.
_DELTA_GROUPS = ("io.delta_", "io.unitycatalog_")
_EXCLUDED = (
    "org.apache.hadoop:hadoop-client-api",
    "org.apache.hadoop:hadoop-client-runtime",
    "org.apache.parquet:parquet-hadoop",
    "org.apache.logging.log4j:log4j-core",
    "org.apache.logging.log4j:log4j-slf4j2-impl",
)


def _delta_package() -> str:
    try:
        spark, delta = metadata.version("pyspark"), metadata.version("delta-spark")
    except metadata.PackageNotFoundError:
        return ""
    major, minor, *_ = spark.split(".")
    return f"io.delta:delta-spark_{major}.{minor}_2.13:{delta}"


DELTA_PACKAGE = _delta_package()
"""The Maven coordinate that suits the installed pyspark and delta-spark. Empty without them."""
_DELTA_FOLDER = DELTA_PACKAGE.replace(":", "-")


def has_delta_jars() -> bool:
    return bool(DELTA_PACKAGE) and is_cached(_DELTA_FOLDER)


def delta_jars() -> list[Path]:
    """The jars that Spark needs beyond its own to read and write Delta tables."""
    if not DELTA_PACKAGE:
        raise InputError(f"pyspark and delta-spark are not both installed. {INSTALL_ALL}")
    return sorted(cached(_DELTA_FOLDER, _resolve_delta).glob("*.jar"))


def spark_home() -> Path:
    return Path(str(metadata.distribution("pyspark").locate_file("pyspark")))


def _resolve_delta(scratch: Path) -> Path:
    """Fetch Delta's jars by submitting an empty job, so that the mirrors in `spark-defaults.conf` apply."""
    require_java()
    job = scratch / "empty.py"
    job.touch()
    command = [
        str(spark_home() / "bin" / "spark-submit"),
        *("--master", "local[1]"),
        *("--packages", DELTA_PACKAGE),
        *("--exclude-packages", ",".join(_EXCLUDED)),
        *("--conf", f"spark.jars.ivy={scratch}"),
        job.name,
    ]
    environment = os.environ | {"SPARK_HOME": str(spark_home()), "PYSPARK_PYTHON": sys.executable}
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, errors="replace")
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        cause = next((line for line in lines if line.startswith("Exception")), " ".join(lines[-3:]))
        raise InputError(
            f"Could not fetch {DELTA_PACKAGE} from Maven Central: {cause.strip()}\n"
            "Check the network and run `storymine doctor --fix`. Offline, copy the folder "
            f"{cache_root() / _DELTA_FOLDER} from a machine that has it."
        )
    for jar in (scratch / "jars").iterdir():
        if not jar.name.startswith(_DELTA_GROUPS):
            jar.unlink()
    return scratch / "jars"


def has_spacy_model() -> bool:
    return find_spec(SPACY_MODEL) is not None or is_cached(_SPACY_FOLDER)


def spacy_model() -> str:
    """A name or folder for `spacy.load`. A model that is installed as a package wins."""
    if find_spec("spacy") is None:
        raise InputError("This needs spaCy. Run `pip install 'storymine[text]'`, or `[all]` to train.")
    if find_spec(SPACY_MODEL) is not None:
        return SPACY_MODEL
    return str(cached(_SPACY_FOLDER, _fetch_spacy_model))


def _fetch_spacy_model(scratch: Path) -> Path:
    try:
        # This needs its own thread, because a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _unpack_conda_package(scratch)).result()
    except Exception as error:  # rattler's errors share no base class
        raise InputError(
            f"Could not fetch spaCy's {SPACY_MODEL} from conda-forge: {error}\n"
            "Check the network and run `storymine doctor --fix`, "
            f"or run `python -m spacy download {SPACY_MODEL}`."
        ) from error
    return scratch / "package" / "site-packages" / SPACY_MODEL / _SPACY_FOLDER


async def _unpack_conda_package(scratch: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    spec = f"spacy-model-{SPACY_MODEL} =={_SPACY_VERSION}"
    client = Client.default_client()
    gateway = Gateway(cache_dir=scratch / "index", client=client)
    found = await gateway.query(["conda-forge"], ["noarch"], [spec], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"it has no {spec}")
    newest = max(records, key=lambda record: record.build_number)
    await download_and_extract(client, newest.url, scratch / "package", newest.sha256)
