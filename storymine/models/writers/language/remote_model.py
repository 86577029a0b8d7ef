"""A chat model behind an OpenAI-compatible endpoint, such as Ollama's, vLLM's or llama.cpp's."""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from storymine.errors import InputError
from storymine.models.writers.language.completion import Continuation, Request
from storymine.models.writers.language.prompt import TITLE
from storymine.models.writers.wishes import Endpoint
from storymine.text.sensitive import SENSITIVE

KEY_VARIABLE = "STORYMINE_WRITER_KEY"
_OPENAI = "https://api.openai.com/"
# The client tries again after a time-out, a lost connection, and the statuses 408, 409, 429 and 5xx.
TIMEOUT_SECONDS, RETRIES = 180.0, 2
_LABEL = re.compile(
    r"^(?:[-*•\s]+|\([^)]*\)\s+|\w[.)]\s+|\d+[.)]\s*|(?:title|version \d+|sentence \d+):\s*)*", re.IGNORECASE
)


class RemoteModel:
    """Servers differ on `n` and on continuing an answer, so each request asks for versions of one line."""

    def __init__(self, endpoint: Endpoint, pictures: Sequence[bytes]) -> None:
        """`pictures` has each photo as a small JPEG, or is empty if only words may be sent."""
        from openai import OpenAI

        self._endpoint, self._pictures = endpoint, pictures
        # Many users have OpenAI's variable set for other tools, and its key must not reach another server.
        fallback = os.environ.get("OPENAI_API_KEY", "") if endpoint.url.startswith(_OPENAI) else ""
        self._key = os.environ.get(KEY_VARIABLE, fallback).strip()
        # The client insists on a key, and a server that needs none ignores it.
        self._client = OpenAI(
            base_url=endpoint.url, api_key=self._key or "none", timeout=TIMEOUT_SECONDS, max_retries=RETRIES
        )

    def continuations(self, request: Request) -> list[Continuation]:
        start = request.start
        reply = re.sub(r"<think>.*?(</think>|$)", "", self._ask(request), flags=re.DOTALL)
        lines = (_LABEL.sub("", line).strip(' *"“”') for line in reply.splitlines())
        written = [line for line in lines if line and not line.endswith(":")]
        if not written:
            raise self._fault("sent a reply with no text in it")
        # A model that retells the story so far gives the new line after the settled ones.
        settled = {sentence for _, sentence in request.lines}
        new = [line for line in written if line not in settled] or written
        rests = (line[len(start) :] if line.lower().startswith(start.lower()) else line for line in new)
        return [Continuation(rest.strip()) for rest in rests][: len(request.temperatures)]

    def _ask(self, request: Request) -> str:
        from openai import APIConnectionError, APIError, APIStatusError, APITimeoutError

        *shared, album = *request.shared, *request.own
        so_far = ["The story so far:", *map(" ".join, request.lines)] if request.lines else []
        task = "Now write only the title." if request.opening == TITLE else _task(request)
        content: Any = "\n".join([album["content"], "", *so_far, task])
        if self._pictures and request.opening != TITLE:
            url = f"data:image/jpeg;base64,{b64encode(self._pictures[len(request.lines)]).decode()}"
            content = [{"type": "text", "text": content}, {"type": "image_url", "image_url": {"url": url}}]
        try:
            reply = self._client.chat.completions.create(
                model=self._endpoint.model,
                messages=[*shared, {"role": "user", "content": content}],
                temperature=min(2, max(request.temperatures)),  # the API's upper limit
                seed=request.seed,
            )
            return str(reply.choices[0].message.content or "")
        except APITimeoutError:
            raise self._fault(f"did not answer within {TIMEOUT_SECONDS:g} seconds") from None
        except APIConnectionError:
            raise self._fault("cannot be reached. Check the URL, and that the server is running") from None
        except APIStatusError as error:
            advice = {
                401: f" Set {KEY_VARIABLE}.",
                404: " The URL usually ends in /v1.",
                429: " Try again later.",
            }
            raise self._fault(
                f"answered with status {error.status_code}.{advice.get(error.status_code, '')} It said",
                error.message,
            ) from None
        except (
            APIError,
            AttributeError,
            IndexError,
            TypeError,
            ValueError,
        ):  # the client does not validate replies
            raise self._fault("sent a reply that is no chat completion") from None

    def _fault(self, what: str, quoted: str = "") -> InputError:
        """A URL may hold a password, and a server may quote the key."""
        url = re.sub(r"//[^/]*@|\?.*", lambda found: "//" * found[0].startswith("//"), self._endpoint.url)
        quoted = quoted.replace(self._key, "[key]") if self._key else quoted
        return InputError(f"The writer at {url} {what}{f': {quoted[:300]}' if quoted else '.'}")


def _task(request: Request) -> str:
    count = len(request.temperatures)
    versions = f"{count} different versions, one on each line, of " if count > 1 else ""
    begins = f' It begins with "{request.start}".' if request.start else ""
    banned = [word for word in request.banned if word not in SENSITIVE]
    return (
        f"Now write only {versions}the sentence for photo {request.opening}.{begins} "
        "Name no nationality, ethnicity, religion or illness."
        + (f" Do not use these words: {', '.join(banned)}." if banned else "")
    )
