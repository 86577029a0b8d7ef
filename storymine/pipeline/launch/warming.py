"""A first, tiny mining job, which archives Spark's classes and compiles the mining kernels for later ones."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from storymine.conf.settings import Settings, Spark
from storymine.ingest.transactions import mining_from
from storymine.pipeline.launch.java_options import class_archive
from storymine.pipeline.plan import Plan
from storymine.pipeline.running import update_tables
from storymine.store.workspace import Workspace


def warm_spark() -> None:
    archive = class_archive()
    archive.parent.mkdir(parents=True, exist_ok=True)
    for outdated in archive.parent.glob("*.jsa"):
        outdated.unlink()
    with TemporaryDirectory() as folder, TemporaryDirectory(dir=archive.parent) as beside:
        made, transactions = Path(beside, archive.name), Path(folder, "transactions.jsonl")
        rows = ({"photo_id": photo, "channels": [1, 2], "words": ["dog"]} for photo in "abc")
        transactions.write_text("\n".join(map(json.dumps, rows)))
        spark = Spark(properties={"spark.driver.extraJavaOptions": f'"-XX:ArchiveClassesAtExit={made}"'})
        workspace = Workspace(Path(folder, "workspace"))
        settings = mining_from(workspace, transactions, Settings(spark=spark))
        update_tables(Plan(workspace, settings), "rules", lambda event: None)
        made.replace(archive)
