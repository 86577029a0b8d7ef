import base64
import io
import json
import re
import subprocess
import sys
import tarfile
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from PIL import Image

from storymine import Storyteller
from storymine.telling.serving.answers import MAX_BYTES
from tests.albums import trip


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A model that the first release stored, its server, and the server's port."""
    folder = tmp_path_factory.mktemp("served")
    with tarfile.open(Path(__file__).parents[2] / "stored" / "formats-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    command = [Path(sys.executable).with_name("storymine"), "serve", "--model", "2", "--port", "0"]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/invocations", server.stdout.readline())[1])
            yield Storyteller.load(2, workspace=folder / "workspace"), server, port
        finally:
            server.kill()


def post(port, *albums, headers=(), **params):
    rows = [{"photos": [base64.b64encode(photo).decode() for photo in album]} for album in albums]
    return send(port, {"dataframe_records": rows, "params": params}, headers)


def send(port, body, headers=()):
    connection = HTTPConnection("127.0.0.1", port, timeout=300)
    connection.request(
        "POST", "/invocations", json.dumps(body), {"Content-Type": "application/json", **dict(headers)}
    )
    with connection.getresponse() as answer:
        return answer.status, json.load(answer)


def test_it_listens_on_loopback_and_arranges_an_album_as_its_folder(served, tmp_path):
    storyteller, server, port = served
    assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    status, answer = post(
        port, [path.read_bytes() for path in sorted(trip(tmp_path).iterdir())], arrange=True
    )
    expected = storyteller.tell(tmp_path).as_json()
    assert (status, answer["predictions"][0]["chapters"]) == (200, expected["chapters"])


def test_a_request_cannot_choose_the_writer(served):
    status, answer = post(served[2], [b"unread"], writer="http://127.0.0.1:1/v1")
    assert status == 400 and "no parameter 'writer'" in answer["message"]


def test_too_many_bytes_or_pixels_are_refused_before_they_are_read_or_decoded(served):
    assert post(served[2], [], headers={"Content-Length": str(MAX_BYTES + 1)})[0] == 413
    Image.new("1", (15_000, 15_000)).save(file := io.BytesIO(), "PNG")
    status, answer = post(served[2], *[[file.getvalue()] * 14] * 2)
    assert status == 400 and "6,300 megapixels" in answer["message"]
    status, answer = send(served[2], {"inputs": {"photos": [["AAAA"] * 300] * 2}})
    assert status == 400 and "600 photos" in answer["message"]


def test_an_id_that_pandas_has_rounded_is_refused(served):
    rows = [{"album_id": 72157594452417361, "photos": ["AAAA"]}, {"photos": ["AAAA"]}]
    status, answer = send(served[2], {"dataframe_records": rows})
    assert status == 400 and "lost digits" in answer["message"]
