import base64
import json
import os
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import mlflow
import psutil
import pytest

from storymine import Storyteller
from storymine.store.registry import Registry
from storymine.telling.registering import example_photo, register_storyteller
from tests.tiny_storyteller import photo, tiny_workspace

MODEL = "models:/storymine/1"
ALBUMS = [[photo("red"), photo("blue", "JPEG")], [photo("yellow", "BMP")]]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tiny_workspace(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def tell(workspace):
    storyteller = Storyteller.load(MODEL, workspace=workspace.folder)
    return lambda photos: storyteller.tell(photos).text


@pytest.fixture(scope="module")
def post(workspace, tmp_path_factory):
    """Sends a body to `mlflow models serve`, and gives the answer's status and document."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def send(body):
        connection = HTTPConnection("127.0.0.1", port, timeout=300)
        connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
        with connection.getresponse() as answer:
            return answer.status, json.load(answer)

    programs, log = Path(sys.executable).parent, tmp_path_factory.mktemp("served") / "server.log"
    command = [programs / "mlflow", "models", "serve", "-m", MODEL, "--env-manager=local", f"--port={port}"]
    variables = {"MLFLOW_TRACKING_URI": Registry(workspace).uri, "PATH": f"{programs}:{os.environ['PATH']}"}
    with log.open("w") as output:
        server = psutil.Popen(
            command, cwd=log.parent, env=os.environ | variables, stdout=output, stderr=subprocess.STDOUT
        )
    try:
        deadline = time.monotonic() + 300
        while f"running on http://127.0.0.1:{port}" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield send
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()


def encoded(photos):
    return [base64.b64encode(each).decode() for each in photos]


def request(*albums, key="dataframe_records"):
    return json.dumps({key: [{"photos": photos} for photos in albums]})


def test_the_logged_example_is_served_as_it_is(post, workspace, tell, tmp_path):
    folder = Registry(workspace).download(MODEL, tmp_path)
    answer = post((folder / "serving_input_example.json").read_bytes())
    assert (answer[0], answer[1]["predictions"][0]["story"]) == (200, tell([example_photo()]))


@pytest.mark.parametrize("key", ["dataframe_records", "inputs"])
def test_the_server_tells_what_tell_does(post, tell, key):
    _, answer = post(request(*map(encoded, ALBUMS), key=key))
    assert [each["story"] for each in answer["predictions"]] == list(map(tell, ALBUMS))


def test_an_app_sends_data_urls_and_parameters_and_gets_each_sentence_with_its_id(post, workspace):
    urls = [f"data:image/png;base64,{each}" for each in encoded(ALBUMS[0])]
    body = {"dataframe_records": [{"photos": urls, "album_id": 72157594234060064}]}
    _, answer = post(
        json.dumps(body | {"params": {"sentences": ["1=Hello."], "require": ["k"], "temperature": 2}})
    )
    (first,) = answer["predictions"]
    story = Storyteller.load(MODEL, workspace=workspace.folder).tell(
        ALBUMS[0], sentences={1: "Hello."}, require=["k"], temperature=2
    )
    assert (first["album_id"], first["sentences"], first["guesses"]) == (
        72157594234060064,
        [*story.sentences],
        [[], []],
    )
    _, answer = post(json.dumps(body | {"params": {"previous": json.dumps(first), "redo": [2]}}))
    hello, redone = answer["predictions"][0]["sentences"]
    assert hello == "Hello." and redone != story.sentences[1]
    status, answer = post(json.dumps(body | {"params": {"about": "Leeds"}}))
    assert status == 400 and "takes no context" in answer["message"]


@pytest.mark.parametrize(
    ("photos", "message"),
    [
        (encoded([photo("red"), b"text"]), "Photo 2 cannot be read"),
        (encoded([photo("red")] * 501), "It has 501 photos, and the limit is 500"),
        ([], "An album has no photos"),
        ([7], "Photo 1 is neither bytes nor base64"),
        ([None], "Photo 1 is neither bytes nor base64"),
        (None, "`photos` must hold a list"),
    ],
)
def test_a_bad_album_is_named_in_an_answer_of_400(post, photos, message):
    status, answer = post(request(encoded(ALBUMS[0]), photos))
    assert (status, answer["error_code"]) == (400, "INVALID_PARAMETER_VALUE")
    assert f"Album 2: {message}" in answer["message"]


def test_the_server_reads_no_path_or_url(post, tmp_path):
    (path := tmp_path / "private.png").write_bytes(photo("red"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/private.png"
        for name in (str(path), path.as_uri(), url, *encoded([bytes(path)])):
            assert post(request([name]))[0] == 400
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_loading_a_model_leaves_mlflows_store_and_the_environment_as_they_were(workspace):
    def state():
        variables = {name: value for name, value in os.environ.items() if name.endswith("_URI")}
        return mlflow.get_tracking_uri(), mlflow.get_registry_uri(), variables

    before = state()
    Storyteller.load(MODEL, workspace=workspace.folder)
    assert state() == before
    assert "MLFLOW_REGISTRY_URI" not in os.environ


def test_a_spark_udf_tells_what_tell_does(spark, workspace, tell):
    assert ALBUMS[1][0].endswith(b"\0")
    with Registry(workspace).as_default():
        story = mlflow.pyfunc.spark_udf(spark, MODEL, env_manager="local")
    albums = spark.createDataFrame([(photos,) for photos in ALBUMS], "photos array<binary>").coalesce(1)
    assert [row[0] for row in albums.select(story("photos")).collect()] == list(map(tell, ALBUMS))


def test_registering_loads_nothing_pickles_nothing_and_lists_the_requirements(
    workspace, tmp_path, monkeypatch
):
    loads = []
    monkeypatch.setattr(Storyteller, "load", loads.append)
    (bundle := tmp_path / "storyteller").mkdir()
    (bundle / "storyteller.json").touch()
    registry = Registry(workspace)
    uri = register_storyteller(registry.new_run("other", {}), bundle, {}, ["pytest"])
    folder = registry.download(uri, tmp_path / "fetched")
    registry.client.delete_model_version("storymine", uri.rpartition("/")[2])
    assert loads == []
    assert "pytest" in (folder / "requirements.txt").read_text().split()
    assert not [path for path in folder.rglob("*") if path.suffix in (".pkl", ".pt")]
