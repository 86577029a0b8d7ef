"""METEOR 1.5 (Denkowski and Lavie, 2014) as the VIST papers run it: `-l en -t hter`, without `-norm`."""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from storymine.errors import InputError
from storymine.evaluation.metrics.ngrams import Words
from storymine.evaluation.metrics.texts import Floats, ScoredTexts
from storymine.store.downloads.java import java_command, require_java

# Aligning a text of this length takes about half a minute.
_MAX_WORDS = 10_000
_JAVA_OPTIONS = (
    "-Xmx2G",
    "-Dfile.encoding=UTF-8",
    # METEOR parses its own statistics by the locale, and fails where decimals have a comma.
    *("-Duser.language=en", "-Duser.country=US", "-Duser.language.format=en", "-Duser.country.format=US"),
    # The JVM's warnings would otherwise come between the answers on stdout.
    *("-Xlog:disable", "-Xlog:all=warning:stderr"),
)
# Without `-a`, the jar cannot find its paraphrase table when its path has a space.
_METEOR_OPTIONS = ("-", "-", "-stdio", "-l", "en", "-t", "hter", "-a", "data/paraphrase-en.gz")
# The jar's parameters for `-t hter`. The matchers: exact, stem, synonym and paraphrase.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.40, 1.50, 0.35, 0.55
_MATCHER_WEIGHTS = (1.0, 0.2, 0.6, 0.8)
_CHUNKS = 20


class TooLong(InputError):
    """One item's texts cannot be aligned in METEOR's heap, or in reasonable time."""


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
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def statistics(self, prediction: Words, references: Sequence[Words]) -> list[float]:
        """One item's alignment counts against its best reference, which add up over a corpus.

        For the prediction and then the reference: words, and function words. For each of the four matchers:
        matched content words of both, and matched function words of both. Then chunks, and matches of both.
        """
        if max(map(len, (prediction, *references))) > _MAX_WORDS:
            raise TooLong
        texts = [" ".join(words).replace("|||", "¦¦¦") for words in (*references, prediction)]
        counts = [float(count) for count in self._request(["SCORE", *texts]).split()]
        if counts[_CHUNKS] == 1 and counts[-2:] == counts[:2]:
            counts[_CHUNKS] = 0  # METEOR does not count a perfect match as a fragment
        return counts

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._stdin.close()
        self._stdout.close()
        self._errors.close()

    def _request(self, fields: Sequence[str]) -> str:
        with suppress(BrokenPipeError):  # a dead process is reported below, with its own output
            print(" ||| ".join(fields), file=self._stdin, flush=True)
        line = self._stdout.readline().strip()
        if not line[:1].isdigit():
            self._errors.seek(0)
            output = (self._errors.read().decode(errors="replace") + line).strip()
            if "Java heap space" in output:
                raise TooLong
            raise InputError(
                f"METEOR stopped: {' '.join(output.splitlines()[:2]) or 'its process was killed'}\n"
                "It needs 2 GB of free memory and a working Java: see `storymine doctor`."
            )
        return line


def statistics(texts: ScoredTexts) -> Floats:
    rows = []
    for key, prediction, references in zip(texts.ids, texts.predictions, texts.references, strict=True):
        story, others = prediction.split(), [text.split() for text in references]
        try:
            rows.append(texts.shared(Meteor).statistics(story, others))
        except TooLong:
            raise InputError(
                f"The story for {key} has {len(story):,} words and its longest reference "
                f"{max(map(len, others)):,}, which is too many for METEOR to align. "
                "Shorten or remove the runaway text, or give --no-meteor."
            ) from None
    return np.array(rows)


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    """A corpus's score comes from its summed counts, and is not the mean of its items' scores."""
    lengths, function_words = sums[:, :2], sums[:, 2:4]
    matched = sums[:, 4:_CHUNKS].reshape(-1, len(_MATCHER_WEIGHTS), 2, 2)
    hits = np.einsum("cmks,m,k->cs", matched, _MATCHER_WEIGHTS, (_DELTA, 1 - _DELTA))
    with np.errstate(divide="ignore", invalid="ignore"):
        precision, recall = (hits / (_DELTA * (lengths - function_words) + (1 - _DELTA) * function_words)).T
        fragmentation = sums[:, _CHUNKS] / sums[:, -2:].mean(axis=1)
        mean = 1 / ((1 - _ALPHA) / precision + _ALPHA / recall)
    return {"meteor": np.nan_to_num(mean * (1 - _GAMMA * fragmentation**_BETA))}
