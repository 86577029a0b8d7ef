"""The real `openai` client and image-text model, against a scripted server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from storymine import InputError, Storyteller
from storymine.models.writers.language import remote_model
from tests.seen import drawn, small_starter

pytestmark = pytest.mark.xdist_group("seen")
KEY = "sk-not-to-be-shown"


def completion(text):
    return 200, json.dumps({"choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            (self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode())
        )
        status, body = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        if status is None:
            return time.sleep(1)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if body.startswith("<") else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        return self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("STORYMINE_WRITER_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def tell(server, *replies, **wishes):
    server.replies, url = list(replies), f"http://127.0.0.1:{server.server_port}/v1"
    return Storyteller(small_starter()).tell([drawn("house")], writer=url, writer_model="large", **wishes)


def test_only_words_are_sent_and_the_version_that_the_photo_bears_out_is_kept(server):
    versions = "Here are the versions:\n1. Our dog ate a cake.\n2. **We found a little house.**"
    story = tell(server, completion(versions), completion('Title: "Home"'), style="dry")
    assert (story.text, story.title, story.guesses) == ("We found a little house.", "Home", ((),))
    headers, body = server.requests[0]
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert "a house" in body and "Style: dry" in body and "image_url" not in body


def test_a_sentence_is_written_again_if_none_is_borne_out_and_marked_if_that_fails_too(server):
    false, true = completion("Our dog was there."), completion("The house was small.")
    assert tell(server, false, true).text == "The house was small."
    assert "Do not use these words: dog" in server.requests[1][1]
    assert tell(server, false).guesses == (("dog",),)


def test_photos_are_sent_only_when_asked_and_another_language_says_that_it_is_not_checked(server):
    story = tell(server, completion("Unser dog ist da."), send_photos=True, language="German")
    assert "data:image/jpeg;base64," in server.requests[0][1]
    assert story.guesses == ((),) and any("German" in note for note in story.notes)


def test_a_sensitive_or_forbidden_word_is_never_kept(server):
    versions = completion("My Asian friend has a house.\nIt was a great house.\nIt was our house.")
    assert tell(server, versions, forbid=["great"]).text == "It was our house."


def test_a_rate_limit_is_waited_out(server):
    assert tell(server, (429, "{}"), completion("We saw a house.")).text == "We saw a house."


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, "{}"), "status 429"),
        ((401, json.dumps({"error": {"message": f"Bad key {KEY}"}})), "Set STORYMINE_WRITER_KEY"),
        ((200, "<html>Welcome</html>"), "no chat completion"),
        ((200, '{"choices": ['), "no chat completion"),
        ((200, '{"choices": []}'), "no chat completion"),
        (completion(None), "no text"),
        ((None, ""), "did not answer within"),
    ],
)
def test_a_failing_server_gives_one_message_without_the_key(server, monkeypatch, reply, cause):
    monkeypatch.setattr(remote_model, "TIMEOUT_SECONDS", 0.3 if reply[0] is None else 60)
    with pytest.raises(InputError, match=cause) as raised:
        tell(server, reply)
    assert KEY not in str(raised.value)


def test_a_picture_that_is_no_scene_is_reported(server):
    server.replies, url = [completion("It was late.")], f"http://127.0.0.1:{server.server_port}/v1"
    story = Storyteller(small_starter()).tell([drawn("black")], writer=url, writer_model="large")
    assert story.notes == ("Little was seen in photo 1: it looks like a plain black image.",)


def test_a_sentence_that_was_made_to_begin_with_its_required_word_is_reported(server):
    (note,) = tell(server, completion("was in the house."), require=["iPhone"]).notes
    assert note.startswith("Sentence 1 was made to begin")


def test_openais_key_is_not_sent_to_another_server(server, monkeypatch):
    monkeypatch.delenv("STORYMINE_WRITER_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    tell(server, completion("We saw a house."))
    assert KEY not in str(server.requests[0][0])


@pytest.mark.parametrize(
    ("versions", "wishes", "kept"),
    [
        ("We had parties at the house.\nWe left.", {"forbid": ["party"]}, "We left."),
        ("東京の家です。\n家です。", {"forbid": ["東京"]}, "家です。"),
        ("家です。\n私の東京の家です。", {"require": ["東京"]}, "私の東京の家です。"),
        ("was in the house.", {"require": ["iPhone"]}, "iPhone was in the house."),
    ],
)
def test_wishes_hold_for_plurals_mixed_case_and_scripts_without_spaces(server, versions, wishes, kept):
    assert tell(server, completion(versions), **wishes).text == kept
