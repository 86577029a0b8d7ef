"""A standalone Spark cluster and an S3 store, as processes on loopback."""

import os
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import psutil
import pyspark

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return found


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@contextmanager
def started(command, log, ready, **options):
    with log.open("w") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        wait_for(lambda: ready in log.read_text(), f"{ready!r} in {log}")
        yield process
    finally:
        kill(process)


def bare_python(folder):
    """A Python with storymine's dependencies but not storymine, whose editable install needs `site`."""
    script = folder / "python"
    packages = sysconfig.get_path("purelib")
    script.write_text(f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{packages}" exec "{sys.executable}" -S "$@"\n')
    script.chmod(0o755)
    return script


@contextmanager
def spark_cluster(folder, worker_options=""):
    """Gives the master's URL, and two workers of one core that have no cached model."""
    home, url = Path(pyspark.__file__).parent, f"spark://{LOOPBACK}:{(port := free_port())}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "SPARK_WORKER_OPTS": worker_options,
    } | {name: os.environ[name] for name in ("JAVA_HOME",) if name in os.environ}

    def daemon(kind, name, ready, *arguments):
        program = home / "bin" / "spark-class", f"org.apache.spark.deploy.{kind.lower()}.{kind}"
        command = [*program, "--host", LOOPBACK, "--webui-port", free_port(), *arguments]
        return started(command, folder / f"{name}.log", ready, env=environment, cwd=folder)

    with ExitStack() as stack:
        stack.enter_context(daemon("Master", "master", "elected leader", "--port", port))
        workers = [
            stack.enter_context(
                daemon(
                    "Worker", name, "Successfully registered", "-c", 1, "-m", "2g", "-d", folder / name, url
                )
            )
            for name in ("first", "second")
        ]
        yield url, workers


@contextmanager
def s3_store(folder, bucket):
    """SeaweedFS, with a bucket and a key made up for it. Gives the variables that a client needs."""
    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    variables = {
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": (secret := token_hex()),
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": (url := f"http://{LOOPBACK}:{ports['s3']}"),
        "AWS_ALLOW_HTTP": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = ["weed", "server", "-s3", f"-dir={folder}", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-volume.max=50",
    ]
    for name, port in ports.items():
        command += [f"-{name}.port={port}", f"-{name}.port.grpc={free_port()}"]
    ready = "Start Seaweed S3 API Server"
    with started(command, folder / "weed.log", ready, env=os.environ | variables):
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"tester:{secret}"]
        retry = ["--retry", "5", "--retry-connrefused"]
        subprocess.run(["curl", "-fsS", *retry, *signed, "-X", "PUT", f"{url}/{bucket}"], check=True)
        yield variables
