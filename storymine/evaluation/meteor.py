"""METEOR 1.5 (Denkowski and Lavie, 2014) as the VIST papers run it: `-l en -t hter`, without `-norm`."""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.ngrams import Words
from storymine.store.java import java_command, require_java

_JAVA_OPTIONS = (
    "-Xmx2G",
    "-Dfile.encoding=UTF-8",
    # METEOR parses its own statistics by the locale, and fails where decimals have a comma.
    *("-Duser.language=en", "-Duser.country=US", "-Duser.language.format=en", "-Duser.country.format=US"),
    # The JVM's warnings would otherwise come between the answers on stdout.
    *("-Xlog:disable", "-Xlog:all=warning:stderr"),
)
# Left to itself, the jar misses its paraphrase table when its path has a space.
_METEOR_OPTIONS = ("-", "-", "-stdio", "-l", "en", "-t", "hter", "-a", "data/paraphrase-en.gz")


class Meteor:
    """A running METEOR process. Loading its paraphrases takes seconds, so keep it until `close`."""

    def __init__(self, folder: Path | None = None) -> None:
        """`folder` holds `meteor-1.5.jar` and `data/`; by default it is pycocoevalcap's."""
        require_java()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [java_command(), *_JAVA_OPTIONS, "-jar", "meteor-1.5.jar", *_METEOR_OPTIONS],
            cwd=folder or str(distribution("pycocoevalcap").locate_file("pycocoevalcap/meteor")),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
            errors="backslashreplace",
        )
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout

    def statistics(self, prediction: Words, references: Sequence[Words]) -> str:
        """One item's alignment counts against its best reference, in METEOR's own notation."""
        texts = [" ".join(words).replace("|||", "¦¦¦") for words in (*references, prediction)]
        return self._ask(["SCORE", *texts], answers=1)[0]

    def score(self, statistics: Sequence[str]) -> float:
        """The score of the items' summed counts, which is not the mean of their scores."""
        return float(self._ask(["EVAL", *statistics], answers=len(statistics) + 1)[-1])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._questions.close()
        self._answers.close()
        self._errors.close()

    def _ask(self, fields: Sequence[str], answers: int) -> list[str]:
        with suppress(BrokenPipeError):  # a dead process shows below, with its own message
            print(" ||| ".join(fields), file=self._questions, flush=True)
        lines = [self._answers.readline().strip() for _ in range(answers)]
        if not lines[-1][:1].isdigit():
            self._errors.seek(0)
            said = (self._errors.read().decode(errors="replace") + "\n".join(lines)).strip()
            raise InputError(
                f"METEOR stopped: {' '.join(said.splitlines()[:2]) or 'its process was killed'}\n"
                "It needs 2 GB of free memory and a working Java: see `storymine doctor`."
            )
        return lines
